package reconciler

import (
	"cmp"
	"encoding/json"
	"fmt"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

// ownerToken leaves out the UID, so that a HelmRelease restored from a backup still owns its release.
func ownerToken(release *v1.HelmRelease) string {
	return helm.Token(release.Namespace, release.Name)
}

// goalToken names what an attempt is for. It is stored with revisions, and must stay the same for the same spec.
func goalToken(release *v1.HelmRelease, specHash, chartDigest string) string {
	// The spec came from JSON, so it can be written. A map sorts its fields, wherever the type has them.
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(release.Spec)
	_ = json.Unmarshal(encoded, &fields)
	encoded, _ = json.Marshal(fields)
	return helm.Token(specHash, chartDigest, string(encoded))
}

// owns tells whether the release that is installed now is this HelmRelease's.
func owns(release *v1.HelmRelease, history helm.History) bool {
	stamped := history.Current().Stamped()
	return stamped != nil && stamped.Owner == ownerToken(release)
}

// ownsRecords is also true of what an uninstall that was cut short has left.
func ownsRecords(release *v1.HelmRelease, history helm.History) bool {
	if len(history.Current()) > 0 {
		return owns(release, history)
	}
	return len(history) > 0 && history.Last().Owner == ownerToken(release)
}

// deployedOf returns the last revision that this HelmRelease made with success, or nil.
func deployedOf(release *v1.HelmRelease, history helm.History) *helm.Record {
	if !owns(release, history) {
		return nil
	}
	current := history.Current()
	return cmp.Or(
		current.Newest(func(r helm.Record) bool { return r.Marked && r.Succeeded() }),
		// Revisions made by hand may have pushed ours out of the history.
		current.Newest(func(r helm.Record) bool { return r.Owner != "" && r.Succeeded() }),
	)
}

// triedOf returns the last revision that this HelmRelease made towards what it wanted, or nil.
func triedOf(release *v1.HelmRelease, history helm.History) *helm.Record {
	if !owns(release, history) {
		return nil
	}
	return history.Current().Newest(func(r helm.Record) bool { return r.Marked && r.RollbackTo == 0 })
}

// drift describes a last revision that someone else made, or is empty.
func drift(release *v1.HelmRelease, history helm.History) string {
	last := history.Last()
	if !owns(release, history) || last.Marked {
		return ""
	}
	return fmt.Sprintf("revision %d was made by hand and is %s; it stays until the spec hash or the chart changes", last.Revision, last.Status)
}

func failureReason(history helm.History, failed *helm.Record) string {
	if history.Current().Before(failed.Revision) == nil {
		return v1.ReasonInstallFailed
	}
	return v1.ReasonUpgradeFailed
}

func failureOf(record *helm.Record) string {
	return cmp.Or(record.Failure, "see `helm history`")
}

func rollbackOf(record *helm.Record) string {
	return cmp.Or(record.Message, fmt.Sprint("back to revision ", record.RollbackTo))
}
