package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/phrase"
)

// Approve shows the pending change of a release, asks, approves it, and follows the rollout.
type Approve struct {
	Tools  Tools
	Config *rest.Config
	Name   string
	// ID, unless empty, is the only change to approve. If none is pending, it is approved in advance.
	ID string
	// Yes asks nothing.
	Yes       bool
	SkipGates bool
	// Timeout bounds the wait for the rollout. With 0 there is none.
	Timeout    time.Duration
	In         io.Reader
	Out, Notes io.Writer
}

// Run approves only the id that it has shown, so a change that comes meanwhile stays held.
func (a Approve) Run(ctx context.Context) error {
	cluster, err := Connect(a.Config)
	if err != nil {
		return err
	}
	key, release := client.ObjectKey{Namespace: a.Tools.Namespace, Name: a.Name}, &v1.HelmRelease{}
	if err := cluster.Get(ctx, key, release); err != nil && (a.ID == "" || client.IgnoreNotFound(err) != nil) {
		return err
	}
	if err := a.check(release); err != nil {
		return err
	}
	pending := release.Status.Pending
	switch {
	case pending != nil:
		if a.ID, err = a.show(ctx, cluster, release); err != nil {
			return err
		}
	case release.Name == "":
		_, _ = fmt.Fprintf(a.Notes, "warning: %s does not exist, so there is no diff to show. The approval waits %s for it.\n",
			key, phrase.Duration(gates.ApprovalLife))
	default:
		_, _ = fmt.Fprintf(a.Notes, "%s has no pending change, so there is no diff to show. The approval waits %s for its change.\n",
			key, phrase.Duration(gates.ApprovalLife))
	}
	if err := a.confirm(ctx); err != nil {
		return err
	}
	approval := &v1.HelmReleaseApproval{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, GenerateName: key.Name + "-"},
		Spec:       v1.HelmReleaseApprovalSpec{Release: key.Name, ID: a.ID, SkipGates: a.SkipGates},
	}
	if err := cluster.Create(ctx, approval); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(a.Out, "%s: approved %s\n", key, oneLine(a.ID)); err != nil || pending == nil || a.Timeout <= 0 {
		return err
	}
	return followUntil(ctx, cluster, key, a.Timeout, a.Out, a.rollout(release.Status.History))
}

// check finds a reason not to approve.
func (a Approve) check(release *v1.HelmRelease) error {
	pending := release.Status.Pending
	switch used := approvedRevision(release.Status.History, a.ID); {
	case a.ID != "" && pending == nil && !gates.ID(a.ID).IsWellFormed():
		return errors.New("--id is not the id of any change; copy it from `helmward diff`")
	case release.Spec.Suspend:
		return unlessSuspended(release)
	case pending == nil && a.ID == "":
		return errors.New("no change is pending; `helmward pending` lists those that are")
	case pending == nil && used != nil:
		return fmt.Errorf("that change has been approved already, and is revision %d", used.Revision)
	case pending == nil:
		return nil
	case release.Status.ObservedGeneration != release.Generation:
		return errMovedOn
	case a.ID != "" && !gates.ID(a.ID).Covers(gates.ID(pending.ID)):
		return otherID(release, pending.ID)
	case !a.SkipGates && !mayAwaitApproval(pending):
		return fmt.Errorf("it waits for no approval, and only --skip-gates gets it past the other gates: %s", oneLine(pending.Message))
	default:
		return nil
	}
}

// otherID is the error for an --id that does not cover the pending change.
func otherID(release *v1.HelmRelease, pendingID string) error {
	return fmt.Errorf("the pending change has the id %s; look at it with `helmward diff %s`", oneLine(pendingID), release.Name)
}

// mayAwaitApproval is also true while a change settles. Its plan may turn out destructive, and an approval ends the wait for that.
func mayAwaitApproval(pending *v1.PendingChange) bool {
	return slices.Contains(pending.HeldBy, v1.ReasonAwaitingApproval) || slices.Contains(pending.HeldBy, v1.ReasonSettling)
}

// show returns the id of what it has shown. It falls back on the status, as an approver may lack the right to read Helm's
// records, the values or the source.
func (a Approve) show(ctx context.Context, cluster client.Client, release *v1.HelmRelease) (id string, err error) {
	outlook, err := Diff{Tools: a.Tools, Config: a.Config}.previewStored(ctx, cluster, release)
	switch {
	case errors.Is(err, errMovedOn) || ctx.Err() != nil:
		return "", errors.Join(err, ctx.Err())
	case err == nil && !outlook.Blocked && a.ID != "" && !gates.ID(a.ID).Covers(gates.ID(outlook.ID)):
		return "", otherID(release, outlook.ID)
	case err == nil && !outlook.Blocked:
		return outlook.ID, printOutlook(a.Out, release, outlook)
	case err == nil:
		err = errors.New(outlook.Message)
	}
	_, _ = fmt.Fprintln(a.Notes, "warning: this is only what the status says, as no diff can be made from here:", oneLine(err.Error()))
	var t table
	addPending(&t, release.Status.Pending)
	_, err = io.WriteString(a.Out, t.String())
	return release.Status.Pending.ID, err
}

func (a Approve) confirm(ctx context.Context) error {
	if a.Yes {
		return nil
	}
	question := "Approve this change? [y/N] "
	if a.SkipGates {
		question = "Approve this change, and skip its windows, minimum age and promotion? [y/N] "
	}
	_, _ = fmt.Fprint(a.Notes, question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // No answer is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		if answer != "" {
			return errors.New("nothing was approved")
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was approved; --yes approves without asking")
}

// rollout returns a judge of how the approved change stands, given the history from before the approval.
func (a Approve) rollout(before []v1.Revision) judge {
	return func(release *v1.HelmRelease) (message string, done bool, err error) {
		ready, pending := readiness(release), release.Status.Pending
		made := approvedRevision(release.Status.History, a.ID)
		if made != nil && len(before) > 0 && made.Revision <= before[0].Revision {
			made = nil
		}
		switch {
		case made != nil && made.Failure != "":
			return ready.Message, false, fmt.Errorf("revision %d failed: %s", made.Revision, oneLine(made.Failure))
		case made != nil && made.Revision < release.Status.History[0].Revision:
			return ready.Message, false, fmt.Errorf("revision %d has been replaced already", made.Revision)
		case made != nil:
			done, err = settled(release, false)
			return ready.Message, done, err
		case pending == nil && meta.IsStatusConditionTrue(release.Status.Conditions, v1.ConditionReconciling):
			return ready.Message, false, nil
		case pending == nil:
			return ready.Message, false, errors.New("the change is no longer pending, and has not been deployed")
		case !gates.ID(a.ID).Covers(gates.ID(pending.ID)):
			return pending.Message, false, errors.New("the change is no longer the one that was approved; look at it again")
		case slices.Contains(pending.HeldBy, v1.ReasonAwaitingApproval) || a.SkipGates && isHeld(release):
			return "", false, nil // The reconciler has not seen the approval yet.
		default:
			return pending.Message, isHeld(release), nil
		}
	}
}

// approvedRevision returns the newest revision that was made under an id, or nil.
func approvedRevision(history []v1.Revision, id string) *v1.Revision {
	at := slices.IndexFunc(history, func(r v1.Revision) bool { return gates.ID(id).SameChange(gates.ID(r.ApprovalID)) })
	if at < 0 {
		return nil
	}
	return &history[at]
}
