package reconciler

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/notify"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
)

const (
	// reasonWarning is that of an event that passes on a warning of the API server, or of a failure that fails no revision.
	reasonWarning        = "ActionWarning"
	reasonDriftCorrected = "DriftCorrected"
	reasonDestructive    = "DestructiveChange"
	reasonApprovalVoid   = "ApprovalVoid"
	maxEvent             = 1024
	// eventLife is how long the API server keeps an event. An older revision gets none after a status is lost.
	eventLife = time.Hour
)

// events writes the events of one object. Client-go's recorder is not used: it drops all but 25 in a burst, and
// loses what it has queued when the process is killed.
type events struct {
	client  client.Client
	subject corev1.ObjectReference
	// notifier gets each event as a copy of notice. That names the HelmRelease even where the subject is its namespace.
	notifier *notify.Notifier
	notice   notify.Event
	// version is the resource version of the HelmRelease, and history has its records.
	version string
	history record.History
	// owesRecovery points into the cachedState, so only a pass may use it.
	owesRecovery *bool
}

func (p *pass) events() events {
	subject := corev1.ObjectReference{
		APIVersion: v1.GroupVersion.String(),
		Kind:       kindRelease,
		Namespace:  p.facts.Namespace,
		Name:       p.facts.Name,
		UID:        p.facts.UID,
	}
	return events{
		client: p.client, subject: subject, notifier: p.options.Notifier,
		// An action writes events while later passes change the HelmRelease.
		notice:  notify.Event{Release: subject, Annotations: maps.Clone(p.facts.Annotations)},
		version: p.facts.ResourceVersion, history: p.facts.History, owesRecovery: &p.state.owesRecovery,
	}
}

// about makes the notifications name a source revision, and say whether it works.
func (e events) about(revision string, works bool) events {
	e.notice.Revision, e.notice.Works = revision, works
	return e
}

// aboutEntry does that for the source revision of a Helm revision.
func (e events) aboutEntry(entry v1.Revision) events {
	stored := e.history.Find(entry.Revision)
	if stored == nil || !stored.Marked {
		return e
	}
	works := entry.Status == record.Deployed.String() && entry.Failure == ""
	return e.about(cmp.Or(stored.SourceRevision, stored.ChartVersion), works)
}

// announce tells of new revisions, of how they ended, of new trouble, and of changes of health.
func (e events) announce(ctx context.Context, before, after v1.HelmReleaseStatus) {
	toldOfFailure := false
	for _, entry := range slices.Backward(after.History) {
		known := decide.FindEntry(before.History, entry)
		identity := fmt.Sprint(entry.Revision, entry.Time.Unix())
		if known == nil && time.Since(entry.Time.Time) > eventLife && entry.Reason != v1.CauseAdoption {
			continue
		}
		if known == nil && entry.Message != "" {
			message := fmt.Sprintf("revision %d: %s", entry.Revision, entry.Message)
			if entry.ApprovedBy != "" {
				message += "; approved by " + entry.ApprovedBy
			}
			e.aboutEntry(entry).send(ctx, identity, corev1.EventTypeNormal, string(entry.Reason), message)
		}
		switch ended := known == nil || known.Status != entry.Status; {
		case entry.Failure != "" && (known == nil || known.Failure == ""):
			toldOfFailure = true
			e.aboutEntry(entry).send(ctx, identity, corev1.EventTypeWarning, "Failed",
				fmt.Sprintf("revision %d failed: %s", entry.Revision, entry.Failure))
		case ended && (known != nil || isOurDeployment(entry)) && entry.Status == record.Deployed.String():
			e.aboutEntry(entry).send(ctx, identity, corev1.EventTypeNormal, v1.ReasonSucceeded,
				fmt.Sprintf("revision %d is deployed", entry.Revision))
		}
	}
	for _, violation := range after.Violations {
		if violation.Action == v1.PolicyWarn && !slices.Contains(before.Violations, violation) {
			e.repeat(ctx, corev1.EventTypeWarning, v1.ReasonPolicyViolated, policy.Violation{Violation: violation}.String())
		}
	}
	// A warning names the attempted source revision. On the deployed one, no later event would clear its commit status.
	blamed := e
	if after.LastAttemptedRevision != after.Revision {
		blamed = e.about(after.LastAttemptedRevision, false)
	}
	blamed.announceTrouble(ctx, before.Conditions, after.Conditions, toldOfFailure)
	e.announceHealth(ctx, before, after)
	e.announcePending(ctx, before.Pending, after.Pending)
}

// announcePending tells of a held change, and again when another gate is the first to hold it. Settling is no news.
func (e events) announcePending(ctx context.Context, before, after *v1.PendingChange) {
	if after == nil || len(after.HeldBy) == 0 || after.HeldBy[0] == v1.ReasonSettling {
		return
	}
	reason := after.HeldBy[0]
	if before == nil || before.ID != after.ID || slices.Index(before.HeldBy, reason) != 0 {
		identity := fmt.Sprint(after.ID, after.Since.Unix())
		e.send(ctx, identity, corev1.EventTypeNormal, reason, after.Message+"; its id is "+after.ID)
	}
}

// isOurDeployment is false of a revision that was made by hand or adopted.
func isOurDeployment(entry v1.Revision) bool {
	return entry.Message != "" && entry.Reason != v1.CauseAdoption
}

// announceTrouble tells of each condition that has turned bad or has a new reason, and of each reason only once.
func (e events) announceTrouble(ctx context.Context, before, after []metav1.Condition, toldOfFailure bool) {
	// Neither of these is trouble.
	told := []string{v1.ReasonSuspended, v1.ReasonDependencyNotReady}
	for _, trouble := range []struct {
		kind   string
		status metav1.ConditionStatus
	}{
		{v1.ConditionReady, metav1.ConditionFalse},
		{v1.ConditionChartFetched, metav1.ConditionFalse},
		{v1.ConditionDrifted, metav1.ConditionTrue},
	} {
		now, earlier := meta.FindStatusCondition(after, trouble.kind), meta.FindStatusCondition(before, trouble.kind)
		if now == nil || now.Status != trouble.status || slices.Contains(told, now.Reason) {
			continue
		}
		known := earlier != nil && earlier.Reason == now.Reason || toldOfFailure && trouble.kind == v1.ConditionReady
		if !known {
			told = append(told, now.Reason)
			e.repeat(ctx, corev1.EventTypeWarning, now.Reason, now.Message)
		}
	}
}

// announceHealth tells when a release turns unwell or is so for another reason, and when it is healthy after that.
func (e events) announceHealth(ctx context.Context, before, after v1.HelmReleaseStatus) {
	earlier := meta.FindStatusCondition(before.Conditions, v1.ConditionHealthy)
	now := meta.FindStatusCondition(after.Conditions, v1.ConditionHealthy)
	wasUnwell := isUnwell(earlier) || *e.owesRecovery
	*e.owesRecovery = isUnwell(now) || wasUnwell && now != nil && now.Reason == v1.ReasonProgressing
	// The objects may be those of a revision that has failed, and so not of the one that the status calls deployed.
	at := slices.IndexFunc(after.History, func(entry v1.Revision) bool { return entry.Revision == after.InventoryRevision })
	if at >= 0 {
		e = e.aboutEntry(after.History[at])
	}
	// The version stays the same until the status is written, so a pass that is repeated repeats no event.
	switch {
	case isUnwell(now) && (earlier == nil || earlier.Reason != now.Reason):
		e.about(e.notice.Revision, false).send(ctx, e.version, corev1.EventTypeWarning, now.Reason, now.Message)
	case wasUnwell && now != nil && now.Status == metav1.ConditionTrue:
		e.send(ctx, e.version, corev1.EventTypeNormal, now.Reason, "healthy again: "+now.Message)
	}
}

// isUnwell is true of a Healthy condition that someone should look at.
func isUnwell(healthy *metav1.Condition) bool {
	return healthy != nil && (healthy.Status == metav1.ConditionFalse || healthy.Reason == v1.ReasonHealthUnknown)
}

// repeat writes an event each time that it is called. Flux passes on the same message only once in a few minutes.
func (e events) repeat(ctx context.Context, kind, reason, message string) {
	e.write(ctx, e.idOf(rand.Text(), reason), kind, reason, message)
}

// send writes one event for an identity and a reason, however often it is called.
func (e events) send(ctx context.Context, identity, kind, reason, message string) {
	e.notice.ID = e.idOf(identity, reason)
	e.write(ctx, e.notice.ID, kind, reason, message)
}

func (e events) idOf(identity, reason string) string {
	const length = 16
	return record.Token(string(e.subject.UID), identity, reason)[:length]
}

// write creates an event and posts it, unless it exists. A failure is only logged.
func (e events) write(ctx context.Context, id, kind, reason, message string) {
	const maxPrefix = 200
	now, clipped := metav1.Now(), decide.Clip(message, maxEvent)
	prefix := strings.TrimRight(e.subject.Name[:min(len(e.subject.Name), maxPrefix)], ".-")
	err := e.client.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(e.subject.Namespace, metav1.NamespaceDefault),
			Name:      prefix + "." + id,
		},
		InvolvedObject: e.subject, Type: kind, Reason: reason, Message: clipped,
		Source: corev1.EventSource{Component: "helmward"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if apierrors.IsAlreadyExists(err) {
		return
	}
	e.notice.Type, e.notice.Reason, e.notice.Message = kind, reason, clipped
	e.notifier.Post(e.notice)
	if err != nil {
		log.FromContext(ctx).Info("Cannot write an event", "reason", reason, "message", message, "error", err.Error())
	}
}
