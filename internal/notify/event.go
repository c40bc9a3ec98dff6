package notify

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fluxEvent is the body that Flux's notification-controller takes.
type fluxEvent struct {
	InvolvedObject      corev1.ObjectReference `json:"involvedObject"`
	Severity            string                 `json:"severity"`
	Timestamp           metav1.Time            `json:"timestamp"`
	Reason              string                 `json:"reason"`
	Message             string                 `json:"message"`
	Metadata            map[string]string      `json:"metadata,omitempty"`
	ReportingController string                 `json:"reportingController"`
}

func forFlux(event *corev1.Event) fluxEvent {
	severity := "info"
	if strings.EqualFold(event.Type, corev1.EventTypeWarning) {
		severity = "error"
	}
	return fluxEvent{
		InvolvedObject: event.InvolvedObject, Severity: severity, Timestamp: event.LastTimestamp,
		Reason: event.Reason, Message: event.Message, ReportingController: event.Source.Component,
	}
}
