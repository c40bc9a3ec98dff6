package decide

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source"
)

// Source is what the source says about the chart.
type Source struct {
	source.Resolved
	Problem *inputs.Problem
	// Address is a token of the source's URL.
	Address string
	// StaleFromDisk is true of a last good answer from an earlier process, which may be older than what is deployed.
	StaleFromDisk bool
	// AwaitingFirst is true while the first answer about a chart that the spec has just named is on its way.
	AwaitingFirst bool
	// RefusedIsNew is true if a chart is refused for its signature, and that chart is not the deployed one.
	RefusedIsNew bool
	// Kept is what can still be had of the chart of the revision that Facts.Kept returns.
	Kept source.Resolved
	// Deployed, unless nil, is the verdict on the signatures of the deployed chart, where the answer is another chart.
	Deployed *Verified
	// Offer is what the gates know of the answer. Chosen, unless nil, is the chart that they take, which may be an earlier one.
	Offer  gates.Offer
	Chosen *source.Resolved
}

// Verified is what the present keys say of a chart. The Problem is nil unless they refuse it.
type Verified struct {
	signature.Outcome
	Problem *inputs.Problem
}

// failsVerify is false of a nil Verified, and of a chart that only a policy refuses.
func (v *Verified) failsVerify() bool {
	return v != nil && v.Problem != nil && v.Problem.Reason == v1.ReasonVerificationFailed
}

// Taken returns the chart that was chosen, or else the newest.
func (s Source) Taken() source.Resolved {
	return *cmp.Or(s.Chosen, &s.Resolved)
}

// FailedWith tells whether the answer is a problem with this reason.
func (s Source) FailedWith(reason string) bool {
	return s.Problem != nil && s.Problem.Reason == reason
}

// Current is true of the newest answer that the source is known to have given.
func (s Source) Current() bool {
	unanswered := s.FailedWith(v1.ReasonProgressing) || s.FailedWith(v1.ReasonSourceUnreachable) ||
		s.FailedWith(v1.ReasonPolicyViolated) && !s.RefusedIsNew
	return !s.StaleFromDisk && !unanswered
}

// Chart is the chart that a release should have.
type Chart struct {
	Name, Version, Digest string
	// Revision is what the source calls it, and Source is a token of the source's URL.
	Revision, Source string
	// Tag is the Git tag that a range has selected, and SignedBy is who has signed the chart. Either may be empty.
	Tag, SignedBy string
	// Content is nil if the chart is that of a revision, and can no longer be had.
	Content *charts.Chart
	// Files lie beside it in Git.
	Files map[string][]byte
	// Withdrawn, unless empty, says that the source has taken this chart back.
	Withdrawn string
}

func (c *Chart) String() string {
	return c.Name + " " + c.Version
}

func chartOf(r *record.Record) *Chart {
	return &Chart{
		Name:     r.ChartName,
		Version:  r.ChartVersion,
		Digest:   r.ChartDigest,
		Revision: sourceRevision(r),
		Source:   r.Source,
		Tag:      r.SourceTag,
		SignedBy: r.SignedBy,
	}
}

func sourceRevision(r *record.Record) string {
	return cmp.Or(r.SourceRevision, r.ChartVersion)
}

// Chart returns what the source offers, unless there is a reason to stay with the chart of a revision. It returns nil
// if there is neither.
func (f Facts) Chart() *Chart {
	if kept := f.Kept(); kept != nil {
		chart := chartOf(kept)
		if f.Source.Current() {
			chart.Withdrawn = fmt.Sprintf(
				"the source no longer offers %s, which stays; to leave it, set spec.chart.version to another", chart)
		}
		for _, found := range []source.Resolved{f.Source.Resolved, f.Source.Kept} {
			// An earlier tag may have the same chart, with other files beside it.
			isEarlier := found.Tag != "" && found.Revision != chart.Revision && chart.Withdrawn != ""
			if found.Chart != nil && found.Chart.Digest == kept.ChartDigest && !isEarlier {
				chart.Content, chart.Files = found.Chart, found.Files
				chart.SignedBy = cmp.Or(found.Signatures.SignedBy, chart.SignedBy)
			}
		}
		return chart
	}
	// A stale answer is taken only for a version that the spec has moved to. With a ref there is no version to go by.
	taken := f.Source.Taken()
	offered := taken.Chart
	followsRef := f.Spec.Chart.Name == "" || f.Spec.Chart.Ref != ""
	if offered == nil || f.Source.StaleFromDisk && followsRef && f.History.Last() != nil {
		return nil
	}
	return &Chart{
		Name: offered.Name, Version: offered.Version, Digest: offered.Digest,
		Revision: taken.Revision, Source: f.Source.Address, Content: offered, Tag: taken.Tag, SignedBy: taken.Signatures.SignedBy,
		Files: taken.Files,
	}
}

// Kept returns the revision whose chart stays, or nil. A chart stays while the source does not answer, and when the
// source has withdrawn one that is deployed or is being deployed.
func (f Facts) Kept() *record.Record {
	deployed, attempt := f.Deployed(), f.LastAttempt()
	switch {
	case f.Source.Current() && attempt != nil && attempt.Status.IsPending() && f.isWithdrawn(attempt):
		return attempt
	case f.Source.Current() && deployed != nil && f.isWithdrawn(deployed):
		return deployed
	case f.Source.Current() || f.Source.AwaitingFirst:
		return nil
	case deployed != nil && f.History.LastMarked().Succeeded() && f.wasReadyWith(deployed):
		// The records are asked too, because a kill can leave a Ready status that knows nothing of a later revision.
		return deployed
	case attempt != nil && f.allows(attempt):
		return attempt
	case deployed != nil && f.allows(deployed):
		return deployed
	default:
		return nil
	}
}

// isWithdrawn is true if the source that a revision's chart came from now offers only lower versions in the range.
func (f Facts) isWithdrawn(r *record.Record) bool {
	spec, offered := f.Spec.Chart, f.Source.Chart
	byGitTag := spec.Path != "" && spec.Version != "" && source.Allows(spec.Version, r.SourceTag)
	switch {
	case f.movedFrom(r) || spec.Ref != "" || !byGitTag && !f.allows(r):
		return false
	case offered != nil && byGitTag:
		isPinnedElsewhere := spec.Digest != "" && spec.Digest != r.ChartDigest
		return offered.Name == r.ChartName && !isPinnedElsewhere && source.Withdrawn(spec.Version, r.SourceTag, f.Source.Tag)
	case offered != nil:
		return source.Withdrawn(spec.Version, r.ChartVersion, offered.Version)
	// A lower version is not taken, so it does not matter that it is unsigned.
	case f.Source.RefusedIsNew && byGitTag:
		return source.Withdrawn(spec.Version, r.SourceTag, f.Source.Tag)
	case f.Source.RefusedIsNew:
		return source.Withdrawn(spec.Version, r.ChartVersion, f.Source.Revision)
	}
	return f.Source.FailedWith(v1.ReasonChartNotFound) && f.Source.Problem.Field.Field == "spec.chart.version"
}

// withdrawalHold holds the step down from a version that has failed. A publisher may have withdrawn it for that very
// reason, so the release does not stay with it. But the index may also be stale for a moment.
func (f Facts) withdrawalHold() *gates.Hold {
	attempt, deployed := f.LastAttempt(), f.Deployed()
	if attempt == nil || attempt.Status.IsPending() || !f.Source.Current() || !f.isWithdrawn(attempt) {
		return nil
	}
	if deployed != nil && deployed.ChartDigest == attempt.ChartDigest {
		return nil
	}
	return f.Settle.Withdrawal(chartOf(attempt).String(), f.Interval, f.Now)
}

// movedFrom is true if the release now names another source than a revision's chart came from. That one is free to
// offer a lower version. A record that names no source yet is not taken to have moved.
func (f Facts) movedFrom(r *record.Record) bool {
	return r != nil && r.Source != "" && f.Source.Address != "" && r.Source != f.Source.Address
}

// unrecordedSource returns the deployed revision if the source offers its very chart, and its record names another source
// or another Git tag. That is so after a move to a mirror, and for a record of the first format. It returns nil otherwise.
func (f Facts) unrecordedSource() *record.Record {
	deployed, offered := f.Deployed(), f.Source.Chart
	if deployed == nil || offered == nil || !f.Source.Current() || offered.Digest != deployed.ChartDigest {
		return nil
	}
	if !deployed.Marked || deployed.Source == f.Source.Address && deployed.SourceTag == f.sourceTag(deployed) {
		return nil
	}
	return deployed
}

// sourceTag returns the tag that a range now selects for a revision's chart. A withdrawal is measured against that.
func (f Facts) sourceTag(r *record.Record) string {
	// A label cannot hold every tag.
	fitsLabel := len(validation.IsValidLabelValue(strings.ReplaceAll(f.Source.Tag, "+", "_"))) == 0
	if f.Source.Tag == "" || !fitsLabel || f.isWithdrawn(r) {
		return r.SourceTag
	}
	return f.Source.Tag
}

// allows tells, without the source, whether the spec can mean the chart of a revision. It cannot tell for Git, or for a
// tag that ref names.
func (f Facts) allows(r *record.Record) bool {
	spec := f.Spec.Chart
	isNamed := source.Allows(spec.Version, r.ChartVersion)
	if spec.Ref != "" {
		isNamed = source.DigestIn(spec.Ref) == sourceRevision(r)
	}
	return spec.Name == r.ChartName && (spec.Digest == "" || spec.Digest == r.ChartDigest) && isNamed
}

func (f Facts) wasReadyWith(deployed *record.Record) bool {
	ready := meta.FindStatusCondition(f.Status.Conditions, v1.ConditionReady)
	return IsReady(f.HelmRelease) && ready.Reason == v1.ReasonSucceeded && f.Status.ChartDigest == deployed.ChartDigest
}
