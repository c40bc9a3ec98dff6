package decide

import (
	"fmt"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/vouch"
)

// SeesRecordsFirst is true if the records are taken as they are: those of an earlier version or a backup when Helmward first
// sees their HelmRelease, and someone else's until its first adoption is done.
func (f Facts) SeesRecordsFirst() bool {
	switch {
	case f.OwnsRecords():
		return f.Vouched == nil
	case !f.MayAdopt():
		return false
	case vouch.HasRevisions(f.Vouched):
		return f.Vouched.Adopting
	default:
		// Admission can ask who may keep a release's values only if the release is there before the HelmRelease.
		return f.GetResetValues() || !f.installedAfterCreation()
	}
}

// installedAfterCreation is true if the release was installed after the HelmRelease was stored.
func (f Facts) installedAfterCreation() bool {
	current := f.History.Current()
	return len(current) > 0 && !f.CreationTimestamp.IsZero() && current[0].Created.After(f.CreationTimestamp.Time)
}

// AnnotatedRevision returns the revision that a person vouches for by the annotation, or 0.
func (f Facts) AnnotatedRevision() int {
	revision, _ := vouch.Annotated(f.HelmRelease)
	if !f.OwnsRecords() && !f.MayAdopt() || vouch.StillUsable(f.History).Find(revision) == nil {
		return 0
	}
	return revision
}

// HasRecordsToVouchFor is true if the records must be read although no action needs them.
func (f Facts) HasRecordsToVouchFor() bool {
	if f.Vouched == nil {
		return true
	}
	revision, digest := vouch.Annotated(f.HelmRelease)
	entry := vouch.Find(f.Vouched, revision)
	return revision > 0 && (entry == nil || entry.Digest != digest) && f.AnnotatedRevision() > 0
}

// UnvouchedNotice says that the deployed revision is not vouched for and what to do about it, or is empty.
func (f Facts) UnvouchedNotice() string {
	found := f.Unvouched
	if found == nil && f.Drift != nil && f.Drift.Revision == f.History.LastRevision() && f.WatchesDrift() {
		found = f.Drift.Unvouched
	}
	switch {
	case found == nil:
		return ""
	case f.GetResetValues():
		return f.describeUnvouched(found, deployAnew)
	default:
		return f.describeUnvouched(found, dropKeptValues+", and "+deployAnew)
	}
}

// The ways to do without a record.
const (
	deployAnew     = "change spec.redeployToken to deploy anew"
	dropKeptValues = "set spec.resetValues: true to do without its values"
)

// withoutRecord says how to get on without the record that a decision needs.
func withoutRecord(d Decision) string {
	switch {
	case d.Action == Rollback:
		return "mend the spec"
	case d.KeepValuesOf > 0:
		return dropKeptValues
	default:
		return deployAnew
	}
}

// describeUnvouched adds the ways out to an error: vouching, unless a policy forbids that, and another.
func (f Facts) describeUnvouched(found *vouch.Error, otherWay string) string {
	if denied := f.DeniedRecords[found.Revision]; len(denied) > 0 {
		return fmt.Sprintf("%v; %s, as it cannot be vouched for: it violates %v", found, otherWay, denied)
	}
	return fmt.Sprintf("%v; annotate the HelmRelease with %s=%s if `helm get all %s -n %s --revision %d` shows nothing amiss, or %s",
		found, v1.VouchAnnotation, found.Annotation, f.GetReleaseName(), f.GetStorageNamespace(), found.Revision, otherWay)
}
