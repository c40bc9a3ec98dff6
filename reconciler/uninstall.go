package reconciler

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/operation"
)

// reasonRecordsLost is that of the event about a release that was uninstalled without its records.
const reasonRecordsLost = "RecordsLost"

// sweep returns the work that uninstalls a release whose records are lost, and says what it has found.
func (p *pass) sweep() work {
	session, tell := p.session, p.finalEvent()
	return func(ctx context.Context, control *operation.WaitControl) error {
		swept, err := session.Sweep(ctx, control)
		if err != nil {
			return err
		}
		if len(swept.RecordsIn) > 0 {
			tell(ctx, reasonRecordsLost,
				"has left its objects, as the release now has records in namespace "+strings.Join(swept.RecordsIn, ", "))
			return nil
		}
		message := "was uninstalled with no hooks, as Helm's records were deleted first; deleted outside their namespace: " +
			cmp.Or(strings.Join(swept.Deleted, ", "), "nothing")
		if len(swept.Unsearched) > 0 {
			message += "; objects may be left among what could not be listed: " + strings.Join(swept.Unsearched, ", ")
		}
		tell(ctx, reasonRecordsLost, message)
		return nil
	}
}

// giveUp lets a namespace go although the uninstall has failed, and says what that leaves.
func (p *pass) giveUp(ctx context.Context, next decide.Decision) error {
	left := "Helm's records were deleted first, so what is left cannot be told"
	if len(p.facts.History) > 0 {
		left = p.describeRemains(ctx)
	}
	p.finalEvent()(ctx, v1.ReasonUninstallFailed, "was not uninstalled; "+left+"; "+next.Message)
	return p.setFinalizer(ctx, false)
}

func (p *pass) describeRemains(ctx context.Context) string {
	var remains []string
	session, err := p.openOwnSession()
	if err == nil {
		remains, err = session.Remains(ctx, p.facts.Namespace)
	}
	if err != nil {
		return "what is left cannot be told: " + err.Error()
	}
	return "left outside the namespace: " + cmp.Or(strings.Join(remains, ", "), "nothing")
}

// finalEvent returns a function that writes the last event about the HelmRelease. If its namespace is being deleted, no
// event can be written in that, and it is written on the namespace instead.
func (p *pass) finalEvent() func(ctx context.Context, reason, message string) {
	to, terminating := p.events(), p.facts.NamespaceTerminating()
	subject := to.subject
	return func(ctx context.Context, reason, message string) {
		if terminating {
			namespace := metadataOf(kindNamespace)
			// Without its UID the event is still written, but `kubectl describe` does not show it.
			_ = to.client.Get(ctx, client.ObjectKey{Name: subject.Namespace}, namespace)
			to.subject = corev1.ObjectReference{
				APIVersion: "v1",
				Kind:       kindNamespace,
				Name:       subject.Namespace,
				UID:        namespace.UID,
			}
		}
		message = "HelmRelease " + subject.Name + " " + message
		log.FromContext(ctx).Info(message)
		to.send(ctx, string(subject.UID), corev1.EventTypeWarning, reason, message)
	}
}
