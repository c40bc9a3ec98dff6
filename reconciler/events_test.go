package reconciler

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// eventStore keeps events as the API server does, in the order of their creation.
type eventStore struct {
	client.Client
	names, told []string
}

func (s *eventStore) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	event := object.(*corev1.Event)
	if slices.Contains(s.names, event.Name) {
		return apierrors.NewAlreadyExists(corev1.Resource("events"), event.Name)
	}
	s.names, s.told = append(s.names, event.Name), append(s.told, event.Type+" "+event.Reason)
	return nil
}

// withHealth returns a status whose Healthy condition has a reason, or that has no such condition for "-".
func withHealth(reason string) v1.HelmReleaseStatus {
	status := metav1.ConditionUnknown
	switch reason {
	case "-":
		return v1.HelmReleaseStatus{}
	case v1.ReasonHealthy:
		status = metav1.ConditionTrue
	case v1.ReasonDegraded, v1.ReasonObjectMissing:
		status = metav1.ConditionFalse
	}
	return v1.HelmReleaseStatus{Conditions: []metav1.Condition{{Type: v1.ConditionHealthy, Status: status, Reason: reason}}}
}

func TestEventsOfHealth(t *testing.T) {
	// Each key lists the reasons that the condition goes through. The first is the one that the process finds.
	for course, want := range map[string]string{
		"- Progressing Healthy Progressing Healthy":                    "",
		"- NotWatched Healthy":                                         "",
		"- Degraded":                                                   "Warning Degraded",
		"Healthy Degraded Degraded Healthy Healthy":                    "Warning Degraded, Normal Healthy",
		"Healthy Degraded ObjectMissing Degraded":                      "Warning Degraded, Warning ObjectMissing, Warning Degraded",
		"Healthy Degraded Healthy Degraded":                            "Warning Degraded, Normal Healthy, Warning Degraded",
		"Progressing HealthUnknown HealthUnknown Healthy":              "Warning HealthUnknown, Normal Healthy",
		"Degraded Healthy":                                             "Normal Healthy",
		"Degraded Progressing Progressing Healthy Progressing Healthy": "Normal Healthy",
		"Degraded Progressing Degraded":                                "Warning Degraded",
		"Degraded - Progressing Healthy":                               "",
		"Degraded NotWatched Healthy":                                  "",
	} {
		store, reasons := &eventStore{}, strings.Fields(course)
		e := events{client: store, subject: corev1.ObjectReference{Name: "web", UID: "1"}, owesRecovery: new(bool)}
		for i := range len(reasons) - 1 {
			e.version = strconv.Itoa(i)
			// A pass whose status could not be written is repeated.
			for range 2 {
				e.announce(t.Context(), withHealth(reasons[i]), withHealth(reasons[i+1]))
			}
		}
		if got := strings.Join(store.told, ", "); got != want {
			t.Errorf("%s: got %q, want %q", course, got, want)
		}
	}
}
