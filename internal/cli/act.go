package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// Edit changes a release so that the reconciler does something.
type Edit func(*v1.HelmRelease) error

func token() string {
	return time.Now().UTC().Format(time.RFC3339Nano)
}

var errSuspended = errors.New("it is suspended")

func unlessSuspended(release *v1.HelmRelease) error {
	if release.Spec.Suspend {
		return fmt.Errorf("%w; run `helmward resume %s` first", errSuspended, release.Name)
	}
	return nil
}

// Sync has the sources asked now. That upgrades only if they have something new.
func Sync(release *v1.HelmRelease) error {
	metav1.SetMetaDataAnnotation(&release.ObjectMeta, v1.SyncAnnotation, token())
	return unlessSuspended(release)
}

// Redeploy asks for an upgrade with nothing else changed.
func Redeploy(release *v1.HelmRelease) error {
	release.Spec.RedeployToken = token()
	return unlessSuspended(release)
}

// Suspend stops anything new from starting.
func Suspend(release *v1.HelmRelease) error {
	release.Spec.Suspend = true
	return nil
}

// Resume ends that.
func Resume(release *v1.HelmRelease) error {
	release.Spec.Suspend = false
	return nil
}

// Act edits some releases, and prints each step of each until it has settled.
type Act struct {
	Edit Edit
	// Timeout bounds the wait for all of them together. With 0 there is none.
	Timeout time.Duration
	Out     io.Writer
}

// Run makes every edit before it waits for any. One release that fails does not stop the others.
func (a Act) Run(ctx context.Context, cluster client.Client, selection Selection) error {
	releases, err := selection.read(ctx, cluster)
	switch {
	case err != nil:
		return err
	case len(releases) == 0:
		return errors.New("there is " + selection.none())
	}
	var (
		failures []error
		edited   []*v1.HelmRelease
		judges   []judge
	)
	fail := func(release *v1.HelmRelease, err error) {
		if selection.Name == "" {
			err = fmt.Errorf("%s: %w", client.ObjectKeyFromObject(release), err)
		}
		failures = append(failures, err)
	}
	for _, release := range releases {
		switch ask, err := a.edit(ctx, cluster, release); {
		case errors.Is(err, errSuspended) && selection.Name == "":
			_, _ = fmt.Fprintf(a.Out, "%s: passed over, as it is suspended\n", client.ObjectKeyFromObject(release))
		case err != nil:
			fail(release, err)
		case a.Timeout > 0:
			edited, judges = append(edited, release), append(judges, ask)
		case selection.Name == "":
			_, _ = fmt.Fprintf(a.Out, "%s: requested\n", client.ObjectKeyFromObject(release))
		}
	}
	deadline := time.Now().Add(a.Timeout)
	for i, release := range edited {
		// One that is slow must not keep the later ones from being looked at.
		left := max(time.Until(deadline).Round(time.Second), min(a.Timeout, time.Second))
		if err := followUntil(ctx, cluster, client.ObjectKeyFromObject(release), left, a.Out, judges[i]); err != nil {
			fail(release, err)
		}
	}
	return errors.Join(failures...)
}

// edit returns the judge of what follows.
func (a Act) edit(ctx context.Context, cluster client.Client, release *v1.HelmRelease) (judge, error) {
	before := release.DeepCopy()
	if err := a.Edit(release); err != nil {
		return nil, err
	}
	if err := cluster.Patch(ctx, release, client.MergeFrom(before)); err != nil {
		return nil, err
	}
	syncing := release.Annotations[v1.SyncAnnotation] != before.Annotations[v1.SyncAnnotation]
	return func(now *v1.HelmRelease) (message string, done bool, err error) {
		if syncing && now.Status.LastHandledSync != now.Annotations[v1.SyncAnnotation] {
			return "", false, nil
		}
		if done, err = settled(now, syncing); !done && err == nil && isHeld(now) {
			err = errors.New("the change is held; `helmward pending` says by what")
		}
		return readiness(now).Message, done, err
	}, nil
}

// judge says how a release stands, and whether the wait for it is over. The message is empty if nothing is known yet.
type judge func(*v1.HelmRelease) (message string, done bool, err error)

// followUntil prints each new message about the present spec of a release, until the wait is over.
func followUntil(ctx context.Context, cluster client.Reader, key client.ObjectKey, timeout time.Duration, out io.Writer, ask judge) error {
	said := "no reconciler has answered"
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		var now v1.HelmRelease
		if err := cluster.Get(ctx, key, &now); err != nil || now.Status.ObservedGeneration != now.Generation {
			return false, err
		}
		message, done, err := ask(&now)
		if message = oneLine(message); message != said && message != "" {
			said = message
			_, _ = fmt.Fprintf(out, "%s: %s\n", key, message)
		}
		return done, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("gave up waiting after %s (--timeout): %s", timeout, said)
	}
	return err
}

func settled(release *v1.HelmRelease, syncing bool) (bool, error) {
	conditions := release.Status.Conditions
	switch fetched := meta.FindStatusCondition(conditions, v1.ConditionChartFetched); {
	case release.Spec.Suspend:
		return release.Status.Phase == v1.PhaseSuspended, nil
	case meta.IsStatusConditionTrue(conditions, v1.ConditionStalled):
		return false, errors.New("the release is stalled")
	case syncing && fetched != nil && fetched.Status == metav1.ConditionFalse && fetched.Reason != v1.ReasonVersionWithdrawn:
		return false, errors.New(fetched.Message)
	case syncing && slices.Contains([]string{v1.ReasonSourceNotFound, v1.ReasonSourceUnreachable, v1.ReasonAccessDenied}, readiness(release).Reason):
		return false, errors.New("a source has failed")
	default:
		return meta.IsStatusConditionTrue(conditions, v1.ConditionReady), nil
	}
}
