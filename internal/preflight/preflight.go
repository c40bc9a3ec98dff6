// Package preflight sends the writes of a plan as dry runs, and says which of them the API server would refuse.
//
// A dry run sees the cluster as it is now, while the real write comes after the hooks and after the release's earlier
// objects. So an answer counts only if none of those could change it: see earlier.go.
package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
	// HookConflicts are the objects of hooks that exist and may not be replaced.
	HookConflicts []*plan.Conflict

	// User is who the Client impersonates, or "".
	User string
	// StandIn says that the Client's rights are not those that the revision will be made with.
	StandIn bool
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
	// late is true if the time was up before the answer came.
	late     bool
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
	absent := request.absentNamespaces()
	for _, w := range writes {
		if request.needsDryRun(w) && !slices.Contains(absent, w.GetNamespace()) {
			dryRuns.Go(func() error {
				request.try(ctx, w)
				return nil
			})
		}
	}
	_ = dryRuns.Wait() // Each write keeps its own answer.
	late := 0
	for i, w := range writes {
		if w.late {
			late++
		}
		if w.recreated {
			result.Recreated = append(result.Recreated, w.Object)
		}
		if !request.Disabled || w.conflict != nil {
			result.Findings = append(result.Findings, request.findings(ctx, w, writes[:i], writes)...)
		}
	}
	if request.Disabled {
		return result
	}
	if late > 0 {
		message := fmt.Sprintf("%d of %d objects were not checked, as the time for dry runs was up", late, len(writes))
		result.Findings = append(result.Findings, Finding{Cause: Unchecked, Message: message})
	}
	result.Findings = slices.Concat(result.Findings, request.checkQuotas(ctx, writes), request.checkAccounts(ctx, writes))
	return result
}

func (r Request) writes() (all []*write) {
	add := func(role role, objects ...cluster.Object) {
		for _, object := range objects {
			w := &write{Item: plan.Item{Object: object}, role: role}
			if role == asHook {
				w.conflict = conflictOf(object, r.HookConflicts)
			}
			all = append(all, w)
		}
	}
	add(asNamespace, r.Namespaces...)
	add(asCRD, r.CRDs...)
	add(asRecord, r.Record)
	add(asHook, r.PreHooks...)
	for _, item := range r.Plan.Apply {
		all = append(all, &write{Item: item, role: asManifest, conflict: conflictOf(item.Object, r.Plan.Conflicts)})
	}
	add(asHook, r.PostHooks...)
	return all
}

func conflictOf(object cluster.Object, conflicts []*plan.Conflict) *plan.Conflict {
	if at := slices.IndexFunc(conflicts, func(c *plan.Conflict) bool { return c.Object.ID() == object.ID() }); at >= 0 {
		return conflicts[at]
	}
	return nil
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
	case w.conflict != nil:
		return false
	case w.Live != nil && w.Live.GetDeletionTimestamp() != nil:
		return false // It is created once it has gone.
	case r.Disabled:
		return w.Live != nil && plan.HoldsData(w.GetKind()) && r.Recreates(w.Unstructured)
	default:
		return true
	}
}

// try sends the dry run of one write.
func (r Request) try(ctx context.Context, w *write) {
	err := r.send(cluster.WithWarnings(ctx, func(message string) { w.warnings = append(w.warnings, message) }), w)
	// These are no news: a hook replaces what an earlier run has left, and others may have made the rest meanwhile.
	if err == nil || apierrors.IsAlreadyExists(err) {
		return
	}
	w.failure = r.Diagnose(ctx, w.Item, err)
	if w.failure.Cause == Immutable && r.Recreates(w.Unstructured) {
		w.recreated, w.failure = true, r.tryDelete(ctx, w.Object)
	}
	if ctx.Err() != nil {
		w.late, w.failure = true, nil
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
	default:
		_, err := r.Client.Create(ctx, w.Object, r.Options)
		return err
	}
}

// sendCRD first looks whether the write is needed, because crds/ can hold megabytes.
func (r Request) sendCRD(ctx context.Context, w *write) error {
	live, _ := r.Client.GetMetadata(ctx, w.Object) // If it cannot be read, the dry run tells more.
	switch {
	case live != nil && !r.UpdateCRDs:
		w.unchanged = true
		return nil
	case live != nil && (r.SameCRDs || !plan.IsUnmarked(live)):
		return nil
	case r.UpdateCRDs:
		return r.Client.ApplyServerSide(ctx, w.Object, r.Options)
	default:
		_, err := r.Client.Create(ctx, w.Object, r.Options)
		return err
	}
}

func (r Request) tryDelete(ctx context.Context, object cluster.Object) *Failure {
	if err := r.Client.TryDelete(ctx, object); err != nil {
		return r.Diagnose(ctx, plan.Item{Object: object}, err)
	}
	return nil
}

// findings returns what the answer to one write means, given the writes that come before it.
func (r Request) findings(ctx context.Context, w *write, earlier, all []*write) Findings {
	var finding Finding
	name := r.Mask(w.Object, w.String())
	switch {
	case w.conflict != nil:
		finding = Finding{Cause: InTheWay, Message: r.Mask(w.Object, w.conflict.Error())}
		if live := w.conflict.Live; !plan.IsUnmarked(live) || live.GetDeletionTimestamp() != nil {
			finding.Cause = Taken
		}
	case w.role == asRecord:
		return r.recordFindings(w)
	case w.failure == nil && len(w.warnings) == 0, r.needsEarlierWrite(ctx, w, earlier):
		return nil
	case w.failure == nil:
		finding = Finding{Cause: Warning, Message: name + ": " + r.shown(w.Object, strings.Join(w.warnings, "; "))}
	case w.failure.Cause == Unchecked, w.failure.Cause == NoRights && r.StandIn:
		finding = Finding{Cause: Unchecked, Message: name + " was not checked: " + w.failure.answer}
	default:
		finding = Finding{Cause: w.failure.Cause, Message: name + ": " + w.failure.Message}
		if other := cmp.Or(r.mayChangeAnswer(w, earlier), changingDenier(w, all)); other != nil {
			message := fmt.Sprintf("%s: %s; %s of this release may change that", name, w.failure.answer, r.Mask(w.Object, other.String()))
			finding = Finding{Cause: Unchecked, Message: message}
		}
	}
	finding.HookMayMend = hookMayMend(finding.Cause, earlier)
	return Findings{finding}
}

// recordFindings counts only rights and quotas, as the Secret that was tried is not the one that will be stored.
func (r Request) recordFindings(w *write) Findings {
	switch {
	case w.failure == nil || r.StandIn:
		return nil
	case w.failure.Cause == NoRights:
		return Findings{{Cause: NoRights, Message: "Helm's record: " + w.failure.Message}}
	case cluster.ExceedsQuota(w.failure) && !r.RecordPrunes:
		return Findings{{Cause: Missing, Message: "Helm's record: " + w.failure.Message}}
	default:
		return nil
	}
}
