package helm

import (
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmward/helmward/internal/readiness"
)

const (
	firstPoll   = 50 * time.Millisecond
	longestPoll = 2 * time.Second
	// explainAfter is when a wait starts to look at pods for the cause. Most are over before.
	explainAfter = 3 * time.Second
)

// await polls until check names nothing more to wait for. A wait for workloads is one that the Pace may call off.
func (c *cluster) await(workloads bool, check func() (waitingFor string, err error)) error {
	began := time.Now()
	for pause := firstPoll; ; pause = min(2*pause, longestPoll) {
		patience, interrupted := c.pace.State()
		if workloads && !patience.Workloads {
			return nil
		}
		waitingFor, err := check()
		if err != nil && !transient(err) || err == nil && waitingFor == "" {
			return err
		}
		waitingFor = c.secrets.From(waitingFor)
		left := patience.Timeout - time.Since(began)
		switch {
		case interrupted != "":
			c.interrupted = true
			return fmt.Errorf("%s while waiting for %s", interrupted, waitingFor)
		case left <= 0 && err != nil:
			return c.failure(fmt.Errorf("waiting for %s: %w", waitingFor, err))
		case left <= 0:
			return fmt.Errorf("timed out after %s waiting for %s", patience.Timeout, waitingFor)
		}
		if err := c.noteApplied(); err != nil {
			return err
		}
		if c.pace.handsOver(workloads && c.resumable) {
			c.handedOver, c.interrupted = true, true
			return ErrHandedOver
		}
		c.pace.WaitFor(waitingFor)
		c.pace.pause(min(pause, left))
	}
}

// Wait is where every install, upgrade and rollback passes once its objects are applied, so objects that are no
// longer wanted are removed here. Whether it then waits is up to the Pace.
func (c *cluster) Wait(objects kube.ResourceList, _ time.Duration) error {
	if err := c.sweep(objects); err != nil {
		return err
	}
	if c.revision != nil {
		c.applied = c.revision()
	}
	return c.awaitAll(objects, true, func(info *resource.Info) (string, error) {
		patience, _ := c.pace.State()
		return readiness.Workload(objectOf(info), patience.Jobs)
	})
}

// WaitWithJobs is Wait: the Pace says whether Jobs count.
func (c *cluster) WaitWithJobs(objects kube.ResourceList, timeout time.Duration) error {
	return c.Wait(objects, timeout)
}

// WatchUntilReady waits until the Jobs and Pods of a hook have run.
func (c *cluster) WatchUntilReady(objects kube.ResourceList, _ time.Duration) error {
	return c.awaitAll(objects.Filter(runs), false, func(info *resource.Info) (string, error) {
		return readiness.Finished(objectOf(info))
	})
}

func runs(info *resource.Info) bool {
	kind := info.Mapping.GroupVersionKind.GroupKind().String()
	return kind == "Pod" || kind == "Job.batch"
}

// awaitAll waits for objects in their order. It reads only the first that is not done, once a poll.
func (c *cluster) awaitAll(objects kube.ResourceList, workloads bool, lacks func(*resource.Info) (string, error)) error {
	began, polled := time.Now(), false
	return c.await(workloads, func() (string, error) {
		defer func() { polled = true }()
		patience, _ := c.pace.State()
		for ; len(objects) > 0; objects = objects[1:] {
			info := objects[0]
			lack, failed := lacks(info)
			if lack != "" && polled || c.unread {
				live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
				switch {
				case apierrors.IsNotFound(err) && runs(info) && (!workloads || objectOf(info).GetKind() == "Job"):
					continue // It has run and was cleared away, as ttlSecondsAfterFinished does.
				case apierrors.IsNotFound(err):
					return nameOf(info) + ": it has been deleted", nil
				case err != nil:
					return nameOf(info), err
				}
				info.Object = live
				lack, failed = lacks(info)
			}
			switch {
			case failed != nil:
				return "", fmt.Errorf("%s failed: %w%s", nameOf(info), failed, c.explain(info))
			case lack != "" && time.Since(began) >= min(explainAfter, patience.Timeout/2):
				return nameOf(info) + ": " + lack + c.explain(info), nil
			case lack != "":
				return nameOf(info) + ": " + lack, nil
			}
		}
		return "", nil
	})
}

// explain adds what the pods of a workload say. It is a help, so failing to list them is no error.
func (c *cluster) explain(info *resource.Info) string {
	options, ok := readiness.Pods(objectOf(info))
	if !ok {
		return ""
	}
	pods, err := c.core.Pods(info.Namespace).List(c.ctx, options)
	if err != nil {
		return ""
	}
	if trouble := readiness.Trouble(pods.Items); trouble != "" {
		return "; " + trouble
	}
	return ""
}
