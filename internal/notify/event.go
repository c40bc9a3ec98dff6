package notify

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// Flux discards metadata whose key has neither this prefix nor the API group of the object, and shows the rest without it.
const fluxPrefix = "event.toolkit.fluxcd.io/"

// maxAnnotations bounds, in bytes, what the annotations of a release add to each event in the queue.
const maxAnnotations = 4096

var commitHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Event is something that has happened to a HelmRelease.
type Event struct {
	Release corev1.ObjectReference
	// Annotations are those of the HelmRelease. Only the ones that are meant for Flux are posted.
	Annotations map[string]string
	// ID, unless empty, is the same each time that this very event is posted. It is then queued only once, and Flux
	// does not take it for a repeat of an earlier event with the same message.
	ID string
	// Type is Normal or Warning.
	Type            string
	Reason, Message string
	// Revision is the chart version or the Git commit that the event is about, if it is about one.
	Revision string
	// Works says that the revision is deployed and well. For a commit, that makes a successful commit status.
	Works bool
}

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

func (e Event) forFlux() fluxEvent {
	severity := "info"
	if e.Type == corev1.EventTypeWarning {
		severity = "error"
	}
	return fluxEvent{
		InvolvedObject: e.Release, Severity: severity, Timestamp: metav1.Now(), Reason: e.Reason, Message: e.Message,
		Metadata: e.metadata(), ReportingController: "helmward",
	}
}

func (e Event) metadata() map[string]string {
	metadata, ourPrefix := map[string]string{}, v1.GroupVersion.Group+"/"
	if e.ID != "" {
		metadata[ourPrefix+"token"] = e.ID
	}
	if e.Revision != "" {
		metadata[ourPrefix+"revision"] = e.Revision
	}
	// Flux passes every error to the providers of commit statuses, but any other event only if it has this key.
	if e.Works && commitHash.MatchString(e.Revision) {
		metadata[fluxPrefix+"commit"] = e.Revision
	}
	room := maxAnnotations
	for _, key := range slices.Sorted(maps.Keys(e.Annotations)) {
		if size := len(key) + len(e.Annotations[key]); strings.HasPrefix(key, fluxPrefix) && size <= room {
			metadata[key] = e.Annotations[key]
			room -= size
		}
	}
	return metadata
}
