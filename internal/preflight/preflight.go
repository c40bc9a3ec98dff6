// Package preflight sends the writes of a plan as dry runs, and says which of them the API server would refuse.
//
// A dry run sees the cluster as it is now, while the real write comes after the hooks and after the release's earlier
// objects. So an answer counts only if none of those could change it. judge.go is where to start on "why was this
// refused?": diagnose.go reads one answer, earlier.go finds what could change it, and finding.go says what follows.
package preflight

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// sideBySide is how many dry runs are under way at once.
const sideBySide = 8

// Writer says how the objects of a release are written, and by whom.
type Writer struct {
	Client  *cluster.Client
	Options cluster.WriteOptions
	// Recreates picks the objects that are made anew when an immutable field changes.
	Recreates func(*unstructured.Unstructured) bool
	// Mask takes the secrets out of a text that may quote an object.
	Mask func(object cluster.Object, text string) string
}

// Request is every write of a revision. They are listed in the order in which they are made.
type Request struct {
	Writer
	// Namespaces are created first. AbsentNamespaces are missing too, and the release waits for them.
	Namespaces       []cluster.Object
	AbsentNamespaces []string
	// CRDs are what crds/ holds, if that is applied.
	CRDs       []cluster.Object
	UpdateCRDs bool
	// SameCRDs says that the deployed revision has the same chart, so that only a missing CRD needs a dry run.
	SameCRDs bool
	// Record stands for the Secret of the revision. RecordPrunes says that an old one is deleted to make room for it.
	Record       cluster.Object
	RecordPrunes bool
	PreHooks     []cluster.Object
	Plan         *plan.Plan
	PostHooks    []cluster.Object
	// ComingKinds are not served until the release has created their CRDs.
	ComingKinds sets.Set[schema.GroupVersionKind]
	// HookConflicts are the objects of hooks that exist and may not be replaced.
	HookConflicts []*plan.Conflict

	Owner plan.Owner
	// User is who the Client impersonates, or "".
	User string
	// OtherIdentity says that the Client's rights are not those that the revision will be made with.
	OtherIdentity bool
	// Disabled sends only the dry runs that tell whether the plan is destructive, and finds only conflicts.
	Disabled bool
	// Timeout bounds all dry runs together.
	Timeout time.Duration
}

// Result is what a preflight has found.
type Result struct {
	Findings Findings
	// Recreated are the objects that would be deleted and made anew.
	Recreated []cluster.Object
}

// role is the part that an object plays in a revision.
type role int

const (
	asNamespace role = iota
	asCRD
	asRecord
	asHook
	asManifest
)

// write is one write of the revision, and what has come of its dry run.
type write struct {
	plan.Item
	role     role
	conflict *plan.Conflict

	// unchanged is true if the real write is known to change nothing.
	unchanged bool
	// recreated is true if the object would be deleted and made anew.
	recreated bool
	// timedOut is true if the time was up before the answer came.
	timedOut bool
	failure  *Failure
	warnings []string
}

// Run makes the dry runs.
func Run(ctx context.Context, request Request) (result Result) {
	request.Options.DryRun = true
	writes := request.writes()
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	var dryRuns errgroup.Group
	dryRuns.SetLimit(sideBySide)
	absent := sets.New(request.absentNamespaces()...)
	for _, w := range writes {
		if request.needsDryRun(w) && !absent.Has(w.GetNamespace()) {
			dryRuns.Go(func() error {
				request.try(ctx, w)
				return nil
			})
		}
	}
	_ = dryRuns.Wait() // Each write keeps its own answer.
	for _, w := range writes {
		if w.recreated {
			result.Recreated = append(result.Recreated, w.Object)
		}
	}
	result.Findings = request.judge(ctx, writes)
	return result
}

func (r Request) writes() (all []*write) {
	conflicts := map[cluster.ID]*plan.Conflict{}
	for _, conflict := range slices.Concat(r.HookConflicts, r.Plan.Conflicts) {
		conflicts[conflict.Object.ID()] = conflict
	}
	add := func(role role, objects ...cluster.Object) {
		for _, object := range objects {
			w := &write{Item: plan.Item{Object: object}, role: role}
			if role == asHook {
				w.conflict = conflicts[object.ID()]
			}
			all = append(all, w)
		}
	}
	add(asNamespace, r.Namespaces...)
	add(asCRD, r.CRDs...)
	add(asRecord, r.Record)
	add(asHook, r.PreHooks...)
	for _, item := range r.Plan.Apply {
		all = append(all, &write{Item: item, role: asManifest, conflict: conflicts[item.ID()]})
	}
	add(asHook, r.PostHooks...)
	return all
}

// absentNamespaces are known not to exist yet, so nothing can be tried in them.
func (r Request) absentNamespaces() []string {
	absent := slices.Clone(r.AbsentNamespaces)
	for _, namespace := range r.Namespaces {
		absent = append(absent, namespace.GetName())
	}
	for _, item := range r.Plan.Apply {
		if item.GetKind() == "Namespace" && item.Live == nil && item.GetName() != "" {
			absent = append(absent, item.GetName())
		}
	}
	return absent
}

func (r Request) needsDryRun(w *write) bool {
	switch {
	case w.conflict != nil || r.ComingKinds.Has(w.GroupVersionKind()):
		return false
	case w.Live != nil && w.Live.GetDeletionTimestamp() != nil:
		return false // It is created once it has gone.
	case r.Disabled:
		return plan.HoldsData(w.GetKind()) && r.MayRecreate(w.Item)
	default:
		return true
	}
}

// try sends the dry run of one write.
func (r Request) try(ctx context.Context, w *write) {
	err := r.send(cluster.WithWarnings(ctx, func(message string) { w.warnings = append(w.warnings, message) }), w)
	// AlreadyExists is no failure. A hook replaces what an earlier run has left, and any other object is read again.
	if err == nil || apierrors.IsAlreadyExists(err) {
		return
	}
	w.failure = r.Diagnose(ctx, w.Item, err)
	if w.failure.Cause == Immutable && r.MayRecreate(w.Item) {
		w.recreated, w.failure = true, r.tryDelete(ctx, w.Object)
		if stranded := StrandedPods(w.Item); stranded != "" {
			w.warnings = append(w.warnings, stranded)
		}
	}
	if ctx.Err() != nil {
		w.timedOut, w.failure = true, nil
	}
}

func (r Request) send(ctx context.Context, w *write) error {
	switch w.role {
	case asManifest:
		answer, err := r.Client.Write(ctx, w.Object, w.Change(false), r.Options)
		w.unchanged = err == nil && sameContent(answer, w.Live)
		return err
	case asCRD:
		return r.sendCRD(ctx, w)
	}
	created, err := r.Client.Create(ctx, w.Object, r.Options)
	switch {
	case r.User == "":
		return err
	case w.role == asRecord && err == nil:
		// A record is written again when its revision ends. The right to that is checked before the Secret is looked for.
		if _, err := r.Client.Replace(ctx, w.Object, created, r.Options); cluster.LacksRights(err) {
			return err
		}
	case w.role == asHook && w.Runs() && apierrors.IsAlreadyExists(err):
		return r.Client.TryDelete(ctx, w.Object)
	}
	return err
}

// sendCRD first looks whether the write is needed, because crds/ can hold megabytes.
func (r Request) sendCRD(ctx context.Context, w *write) error {
	live, _ := r.Client.GetMetadata(ctx, w.Object) // If it cannot be read, the dry run tells more.
	switch {
	case live != nil && live.GetDeletionTimestamp() != nil && !r.SameCRDs:
		return errTerminating // It would pass for present now, and be missing a moment later.
	case live != nil && !r.UpdateCRDs:
		w.unchanged = true
		return nil
	case live != nil && (r.SameCRDs || !plan.IsUnmarked(live) && !r.Owner.Owns(live)):
		return nil
	case r.UpdateCRDs:
		_, err := r.Client.ApplyServerSide(ctx, w.Object, r.Options)
		return err
	default:
		return r.Client.CreateShared(ctx, w.Object, r.Options)
	}
}

func (r Request) tryDelete(ctx context.Context, object cluster.Object) *Failure {
	if err := r.Client.TryDelete(ctx, object); err != nil {
		return r.Diagnose(ctx, plan.Item{Object: object}, err)
	}
	return nil
}
