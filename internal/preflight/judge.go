package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// maxJudged bounds the answers that are judged, since each is compared with all the writes before it.
const maxJudged = 200

// judge turns the answers into findings.
func (r Request) judge(ctx context.Context, writes []*write) (found Findings) {
	for _, unread := range r.Plan.Unread {
		found = append(found, Finding{Cause: Unchecked, Message: r.Mask(unread, unread.String()) + " was not checked, as it may not be read"})
	}
	judged, unchecked := 0, 0
	for i, w := range writes {
		hasAnswer := (w.failure != nil || len(w.warnings) > 0) && !r.Disabled
		switch {
		case w.timedOut && !r.Disabled:
			unchecked++
		case w.conflict == nil && !hasAnswer:
		case judged < maxJudged:
			judged++
			found = append(found, r.findings(ctx, w, writes[:i], writes)...)
		case w.conflict != nil || w.failure != nil:
			unchecked++
		}
	}
	if unchecked > 0 {
		message := fmt.Sprintf("%d of %d objects were not checked, as the time for that was up", unchecked, len(writes))
		found = append(found, Finding{Cause: Unchecked, Message: message})
	}
	if r.Disabled {
		return found
	}
	return slices.Concat(found, r.checkQuotas(ctx, writes), r.checkAccounts(ctx, writes))
}

// findings returns what the answer to one write means, given the writes that come before it.
func (r Request) findings(ctx context.Context, w *write, earlier, all []*write) Findings {
	var finding Finding
	name := r.Mask(w.Object, w.String())
	switch {
	case w.conflict != nil:
		finding = Finding{Cause: Unowned, Message: r.Mask(w.Object, w.conflict.Error())}
		if live := w.conflict.Live; !plan.IsUnmarked(live) || live.GetDeletionTimestamp() != nil {
			finding.Cause = OwnedByOther
		}
	case w.role == asRecord:
		return r.recordFindings(w)
	case r.needsEarlierWrite(ctx, w, earlier):
		return nil
	case w.failure == nil:
		finding = Finding{Cause: Warning, Message: name + ": " + r.shown(w.Object, strings.Join(w.warnings, "; "))}
	case w.failure.Cause == Unchecked, w.failure.Cause == NoRights && r.OtherIdentity:
		finding = Finding{Cause: Unchecked, Message: name + " was not checked: " + w.failure.answer}
	default:
		finding = Finding{Cause: w.failure.Cause, Message: name + ": " + w.failure.Message}
		if other := cmp.Or(r.mayChangeAnswer(ctx, w, earlier), changingDenier(w, all)); other != nil {
			excuse := r.Mask(w.Object, other.String()) + " of this release may change that"
			finding = Finding{Cause: Unchecked, Message: name + ": " + w.failure.answer + "; " + excuse}
		}
	}
	finding.HookMayMend = hookMayMend(finding.Cause, earlier)
	return Findings{finding}
}

// recordFindings counts only rights and quotas, as the Secret that was tried is not the one that will be stored.
func (r Request) recordFindings(w *write) Findings {
	switch {
	case w.failure == nil || r.OtherIdentity:
		return nil
	case w.failure.Cause == NoRights:
		return Findings{{Cause: NoRights, Message: "Helm's record: " + w.failure.Message}}
	case cluster.ExceedsQuota(w.failure) && !r.RecordPrunes:
		return Findings{{Cause: Missing, Message: "Helm's record: " + w.failure.Message}}
	default:
		return nil
	}
}
