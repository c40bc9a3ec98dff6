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

func unlessSuspended(release *v1.HelmRelease) error {
	if release.Spec.Suspend {
		return fmt.Errorf("it is suspended; run `helmward resume %s` first", release.Name)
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

// Act makes an edit, and then prints each step of the release until it has settled. A timeout of 0 does not wait.
func Act(ctx context.Context, cluster client.Client, key client.ObjectKey, edit Edit, timeout time.Duration, out io.Writer) error {
	var release v1.HelmRelease
	if err := cluster.Get(ctx, key, &release); err != nil {
		return err
	}
	before := release.DeepCopy()
	if err := edit(&release); err != nil {
		return err
	}
	if err := cluster.Patch(ctx, &release, client.MergeFrom(before)); err != nil || timeout <= 0 {
		return err
	}
	syncing := release.Annotations[v1.SyncAnnotation] != before.Annotations[v1.SyncAnnotation]
	return followUntil(ctx, cluster, key, timeout, out, func(now *v1.HelmRelease) (message string, done bool, err error) {
		if syncing && now.Status.LastHandledSync != now.Annotations[v1.SyncAnnotation] {
			return "", false, nil
		}
		if done, err = settled(now, syncing); !done && err == nil && isHeld(now) {
			err = errors.New("the change is held; `helmward pending` says by what")
		}
		return readiness(now).Message, done, err
	})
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
