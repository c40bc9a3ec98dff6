package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

// The pods of what is waited for are read for the cause of the delay, first after the shortest pause, which most waits
// do not outlast, and then ever more rarely.
const shortestExplain, longestExplain = 2 * time.Second, 15 * time.Second

var (
	errTimeout  = errors.New("timed out")
	errVanished = errors.New("it was deleted before it was seen to complete")
)

// followed is an object that is waited for, and what is known of it.
type followed struct {
	cluster.Object
	// live is its last known form.
	live *unstructured.Unstructured
	// deleted is true once that object has gone, even if another has taken its name.
	deleted bool
	// missed is true if that fell into an outage, so that a Job may have ended and expired unseen.
	missed bool
	// err is why it cannot be followed at the moment.
	err error
	// waitingFor is what is still awaited of it, or "" once it is done.
	waitingFor string
}

func follow(object cluster.Object, live *unstructured.Unstructured) *followed {
	// A hook with generateName has its name only now.
	object.SetName(live.GetName())
	return &followed{Object: object, live: live}
}

// wait is one wait for some objects.
type wait struct {
	*execution
	began   time.Time
	objects []*followed
	// judge returns what an object still lacks, or an error if it has failed for good.
	judge func(*followed) (lack string, failed error)
	// workloads is true of the wait that the WaitOptions can call off, and that is handed over at once.
	workloads bool
}

// awaitWorkloads waits until the applied objects are ready, if the options ask for that.
func (e *execution) awaitWorkloads(ctx context.Context, items []plan.Item) error {
	w := &wait{execution: e, began: time.Now(), workloads: true}
	// A process that resumes the revision does not start the timeout anew.
	if stored := e.revision.Record(); !stored.WaitingSince.IsZero() {
		w.began = stored.WaitingSince
	}
	for _, item := range items {
		if item.Live != nil {
			w.objects = append(w.objects, follow(item.Object, item.Live))
		}
	}
	w.judge = func(f *followed) (string, error) { return e.judgeWorkload(ctx, f, e.control.State().Rules) }
	err := w.run(ctx)
	if errors.Is(err, errTimeout) {
		return &lateError{err}
	}
	return err
}

// judgeWorkload returns what an object of the manifest lacks to be ready, or an error if it has failed for good.
func (s *Session) judgeWorkload(ctx context.Context, f *followed, rules []v1.HealthCheck) (lack string, failed error) {
	hasRule := readiness.HasRule(f.ID().Kind, rules)
	switch {
	case isJob(f.Object) && (f.deleted || !hasRule):
		return finished(f)
	case f.deleted:
		return "it has been deleted", nil
	case !hasRule && s.client.Cluster().BindsOnFirstUse(ctx, readiness.UnusedClaim(f.live)):
		return "", nil
	default:
		return readiness.ForWait(f.live, rules)
	}
}

// awaitCompletion waits until Jobs and Pods have run to their end. The timeout counts from began.
func (e *execution) awaitCompletion(ctx context.Context, began time.Time, objects ...*followed) error {
	return (&wait{execution: e, began: began, objects: objects, judge: finished}).run(ctx)
}

// finished judges a Job or a Pod. One that has gone counts only if its last form shows how it ended.
func finished(f *followed) (string, error) {
	lack, failed := readiness.Finished(f.live)
	switch {
	case lack == "" || !f.deleted:
		return lack, failed
	case f.missed:
		return "", cluster.ErrMissed
	default:
		return "", errVanished
	}
}

// awaitDeletion waits until objects have gone. The timeout counts from began.
func (e *execution) awaitDeletion(ctx context.Context, began time.Time, objects ...*followed) error {
	judge := func(f *followed) (string, error) {
		if f.deleted {
			return "", nil
		}
		if finalizers := f.live.GetFinalizers(); len(finalizers) > 0 {
			return "its deletion waits for the finalizer " + strings.Join(finalizers, ", "), nil
		}
		return "not deleted yet", nil
	}
	return (&wait{execution: e, began: began, objects: objects, judge: judge}).run(ctx)
}

func isJob(object cluster.Object) bool {
	return object.Runs() && object.GetKind() == "Job"
}

// objectUpdate is an update of one of the objects.
type objectUpdate struct {
	of *followed
	cluster.Update
}

// run returns when every object that counts is done, or one has failed, or the WaitControl ends the wait. A workload
// that was ready must still be so at the end.
func (w *wait) run(ctx context.Context) error {
	if w.workloads && !w.control.State().Workloads {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := map[*followed]error{}
	for _, f := range w.objects {
		f.waitingFor, failures[f] = w.judge(f)
	}
	var (
		updates      chan objectUpdate
		cause        = map[*followed]string{}
		explainPause = shortestExplain
	)
	explain := time.NewTimer(explainPause)
	defer explain.Stop()
	for {
		state := w.control.State()
		counted := slices.DeleteFunc(slices.Clone(w.objects), func(f *followed) bool { return !w.counts(f, state) })
		if at := slices.IndexFunc(counted, func(f *followed) bool { return failures[f] != nil }); at >= 0 {
			return fmt.Errorf("%s failed: %w%s", counted[at], failures[counted[at]], w.podTrouble(ctx, counted[at]))
		}
		at := slices.IndexFunc(counted, func(f *followed) bool { return f.waitingFor != "" })
		if at < 0 {
			return nil
		}
		first := counted[at]
		if err := w.checkControl(ctx, state, first); err != nil {
			return err
		}
		if updates == nil {
			updates = w.startFollowing(ctx)
			if err := w.recordApplied(ctx); err != nil {
				return err
			}
		}
		if state.HandOverAll || state.HandOverWorkloads && w.workloads {
			return operation.ErrHandedOver
		}
		w.control.WaitFor(w.shown(first.String() + ": " + first.waitingFor + cause[first]))
		select {
		case n := <-updates:
			if f := n.of; w.mayChange(f) {
				f.take(n.Update, w.workloads)
				f.waitingFor, failures[f] = w.judge(f)
			}
		case <-explain.C:
			// A verdict may rest on another object too, such as a claim's StorageClass.
			first.waitingFor, failures[first] = w.judge(first)
			cause[first] = w.podTrouble(ctx, first)
			explainPause = min(explainPause+time.Second, longestExplain)
			explain.Reset(explainPause)
		case <-time.After(time.Until(w.began.Add(state.Timeout))):
		case <-w.control.Changed():
			// The rules may have changed. An object that they have passed is not followed, and so stays passed.
			for _, f := range w.objects {
				if f.waitingFor != "" {
					f.waitingFor, failures[f] = w.judge(f)
				}
			}
		}
	}
}

// mayChange is false once an object has run to its end, or has been deleted as awaited. That is final.
func (w *wait) mayChange(f *followed) bool {
	return f.waitingFor != "" || w.workloads && !f.Runs()
}

// counts tells whether the wait depends on an object, by the options that hold now.
func (w *wait) counts(f *followed, state operation.WaitState) bool {
	return !w.workloads || state.Workloads && (state.Jobs || !isJob(f.Object))
}

// checkControl returns why the wait for an object cannot go on, or nil.
func (w *wait) checkControl(ctx context.Context, state operation.WaitState, f *followed) error {
	timedOut := time.Since(w.began) >= state.Timeout
	switch {
	case state.Interruption != "":
		return fmt.Errorf("%w while waiting for %s: %s", state.Interruption, f, f.waitingFor)
	case f.err != nil && (timedOut || !cluster.IsTransient(f.err)):
		return fmt.Errorf("waiting for %s: %w", f, f.err)
	case timedOut:
		return fmt.Errorf("%w after %s waiting for %s: %s%s", errTimeout, state.Timeout, f, f.waitingFor, w.podTrouble(ctx, f))
	default:
		return nil
	}
}

// startFollowing follows all unfinished objects side by side, so that none ends unseen while another is waited for.
// It also follows the Deployments and their like that are ready, as they may not stay so.
func (w *wait) startFollowing(ctx context.Context) chan objectUpdate {
	updates := make(chan objectUpdate)
	for _, f := range w.objects {
		if !w.mayChange(f) || f.waitingFor == "" && f.Resource.Group != "apps" {
			continue
		}
		go w.client.Follow(ctx, f.Object, f.live, func(update cluster.Update) {
			select {
			case updates <- objectUpdate{f, update}:
			case <-ctx.Done():
			}
		})
	}
	return updates
}

// take notes an update. A workload that someone makes anew is still waited for, but another run of a Job is not ours.
func (f *followed) take(update cluster.Update, workloads bool) {
	f.err = update.Err
	replaced := update.Live != nil && update.Live.GetUID() != f.live.GetUID()
	switch {
	case replaced && (!workloads || isJob(f.Object)):
		f.deleted = true
	case update.Live != nil:
		f.live, f.deleted = update.Live, update.Deleted
	case update.Deleted:
		f.deleted, f.missed = true, update.Missed
	}
}

// recordApplied says on the record that only the wait and the post hooks are left. A revision that never has to wait
// is spared this write.
func (w *wait) recordApplied(ctx context.Context) error {
	if !w.workloads || !w.revision.Record().WaitingSince.IsZero() {
		return nil
	}
	w.revision.SetApplied(w.began)
	return w.store.UpdateLabels(ctx, w.revision)
}

// podTrouble says what is wrong with the pods of an object. It is only a help, so failing to list them is no error.
func (w *wait) podTrouble(ctx context.Context, f *followed) string {
	options, hasPods := readiness.Pods(f.live)
	if !hasPods {
		return ""
	}
	pods, err := w.client.Core().Pods(f.GetNamespace()).List(ctx, options)
	if err != nil {
		return ""
	}
	return w.troubleOf(pods.Items)
}

// poll waits for something that cannot be watched. check names it, or returns "" once it has come about.
func (e *execution) poll(timeout time.Duration, check func() (waitingFor string, err error)) error {
	began := time.Now()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		waitingFor, err := check()
		state, timedOut := e.control.State(), time.Since(began) >= timeout
		switch {
		case err != nil && (timedOut || !cluster.IsTransient(err)):
			return err
		case err != nil:
			waitingFor = "the API server"
		case waitingFor == "":
			return nil
		}
		switch {
		case state.Interruption != "":
			return fmt.Errorf("%w while waiting for %s", state.Interruption, waitingFor)
		case timedOut:
			return fmt.Errorf("%w after %s waiting for %s", errTimeout, timeout, waitingFor)
		case state.HandOverAll:
			return operation.ErrHandedOver
		}
		e.control.WaitFor(waitingFor)
		select {
		case <-time.After(pause):
		case <-e.control.Changed():
		}
	}
}
