package reconciler

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	maxEvent             = 1024
	// eventLife is how long the API server keeps an event. An older revision gets none after a status is lost.
	eventLife = time.Hour
)

// events writes the events of one object. Client-go's recorder is not used: it drops all but 25 in a burst, and
// loses what it has queued when the process is killed.
type events struct {
	client   client.Client
	notifier *notify.Notifier
	subject  corev1.ObjectReference
}

// recoveries is a set of the UIDs of HelmReleases.
type recoveries = sync.Map

func (p *pass) events() events {
	return events{client: p.client, notifier: p.options.Notifier, subject: corev1.ObjectReference{
		APIVersion: v1.GroupVersion.String(),
		Kind:       kindRelease,
		Namespace:  p.facts.Namespace,
		Name:       p.facts.Name,
		UID:        p.facts.UID,
	}}
}

// announce tells of new revisions, of how they ended, and of new trouble.
func (e events) announce(ctx context.Context, before, after v1.HelmReleaseStatus) {
	toldOfFailure := false
	for _, entry := range slices.Backward(after.History) {
		known := decide.FindEntry(before.History, entry)
		identity := fmt.Sprint(entry.Revision, entry.Time.Unix())
		if known == nil && time.Since(entry.Time.Time) > eventLife && entry.Reason != v1.CauseAdoption {
			continue
		}
		if known == nil && entry.Message != "" {
			e.send(ctx, identity, corev1.EventTypeNormal, string(entry.Reason),
				fmt.Sprintf("revision %d: %s", entry.Revision, entry.Message))
		}
		switch ended := known == nil || known.Status != entry.Status; {
		case entry.Failure != "" && (known == nil || known.Failure == ""):
			toldOfFailure = true
			e.send(ctx, identity, corev1.EventTypeWarning, "Failed",
				fmt.Sprintf("revision %d failed: %s", entry.Revision, entry.Failure))
		case ended && known != nil && entry.Status == record.Deployed.String():
			e.send(ctx, identity, corev1.EventTypeNormal, v1.ReasonSucceeded,
				fmt.Sprintf("revision %d is deployed", entry.Revision))
		}
	}
	for _, violation := range after.Violations {
		if violation.Action == v1.PolicyWarn && !slices.Contains(before.Violations, violation) {
			e.repeat(ctx, corev1.EventTypeWarning, v1.ReasonPolicyViolated, policy.Violation{Violation: violation}.String())
		}
	}
	e.announceTrouble(ctx, before.Conditions, after.Conditions, toldOfFailure)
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

// repeat writes an event each time that it is called.
func (e events) repeat(ctx context.Context, kind, reason, message string) {
	e.send(ctx, rand.Text(), kind, reason, message)
}

// send writes one event for an identity and a reason, however often it is called. A failure is only logged.
func (e events) send(ctx context.Context, identity, kind, reason, message string) {
	const maxPrefix, suffix = 200, 16
	now := metav1.Now()
	prefix := strings.TrimRight(e.subject.Name[:min(len(e.subject.Name), maxPrefix)], ".-")
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(e.subject.Namespace, metav1.NamespaceDefault),
			Name:      prefix + "." + record.Token(string(e.subject.UID), identity, reason)[:suffix],
		},
		InvolvedObject: e.subject, Type: kind, Reason: reason, Message: decide.Clip(message, maxEvent),
		Source: corev1.EventSource{Component: "helmward"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	err := e.client.Create(ctx, event)
	if apierrors.IsAlreadyExists(err) {
		return
	}
	e.notifier.Post(event)
	if err != nil {
		log.FromContext(ctx).Info("Cannot write an event", "reason", reason, "message", message, "error", err.Error())
	}
}
