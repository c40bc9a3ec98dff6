package decide

import (
	"cmp"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// GoalToken names what an attempt is for. It is stored with revisions, and must stay the same for the same spec.
func GoalToken(release *v1.HelmRelease, specHash, chartDigest string) string {
	// The spec came from JSON, so it can be written. Going through a map makes the order of its fields not matter.
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(release.Spec)
	_ = json.Unmarshal(encoded, &fields)
	delete(fields, "gates") // Setting a gate is no reason to try a failed change again.
	encoded, _ = json.Marshal(fields)
	return record.Token(specHash, chartDigest, string(encoded))
}

// Owned tells whether the release that is installed now is this HelmRelease's.
func (f Facts) Owned() bool {
	return f.History.OwnedBy(f.HelmRelease)
}

// OwnsRecords is like Owned, but is also true of the records that an unfinished uninstall has left.
func (f Facts) OwnsRecords() bool {
	if len(f.History.Current()) > 0 {
		return f.Owned()
	}
	return len(f.History) > 0 && f.History.Last().Owner == record.OwnerToken(f.HelmRelease)
}

// HasReported tells whether the status has a revision in its history.
func (f Facts) HasReported(stored record.Record) bool {
	return FindEntry(f.Status.History, v1.Revision{Revision: stored.Revision, Time: metav1.NewTime(stored.Created)}) != nil
}

// Deployed returns the last revision that this HelmRelease made with success, or nil.
func (f Facts) Deployed() *record.Record {
	if !f.Owned() {
		return nil
	}
	current := f.History.Current()
	return cmp.Or(
		current.Newest(func(r record.Record) bool { return r.Marked && r.Succeeded() }),
		// Revisions made by hand may have pushed ours out of the history.
		current.Newest(func(r record.Record) bool { return r.Owner != "" && r.Succeeded() }),
	)
}

// LastAttempt returns the last install or upgrade that this HelmRelease made, or nil.
func (f Facts) LastAttempt() *record.Record {
	if !f.Owned() {
		return nil
	}
	return f.History.Current().LastAttempt()
}

// describeByHand describes a last revision that someone else made, or is empty.
func (f Facts) describeByHand() string {
	if !f.Owned() || !f.changedByHand() {
		return ""
	}
	last := f.History.Last()
	if last.Status.IsPending() {
		return fmt.Sprintf("revision %d is being made by hand", last.Revision)
	}
	return fmt.Sprintf("revision %d was made by hand and is %s; it stays until the spec hash or the chart changes",
		last.Revision, last.Status)
}

func failureReason(history record.History, failed *record.Record) string {
	if history.Current().Before(failed.Revision) == nil {
		return v1.ReasonInstallFailed
	}
	return v1.ReasonUpgradeFailed
}

func failureOf(r *record.Record) string {
	return cmp.Or(r.Failure, "see `helm history`")
}

func rollbackOf(r *record.Record) string {
	return cmp.Or(r.Message, fmt.Sprint("back to revision ", r.RollbackTo))
}
