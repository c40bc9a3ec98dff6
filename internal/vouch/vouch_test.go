package vouch

import (
	"slices"
	"testing"

	"helm.sh/helm/v3/pkg/release"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

func content() *release.Release {
	return &release.Release{
		Manifest: "kind: ConfigMap", Config: map[string]any{"replicas": 2.0, "image": map[string]any{"tag": "1"}},
		Hooks: []*release.Hook{
			{Name: "migrate", Kind: "Job", Path: "app/templates/job.yaml", Manifest: "kind: Job", Events: []release.HookEvent{"pre-upgrade"}},
			{Name: "test", Kind: "Pod", Weight: 1, DeletePolicies: []release.HookDeletePolicy{release.HookSucceeded}},
		},
	}
}

// Every later version must compute this digest, or it would take all stored records for changed.
func TestTheDigestIsAStoredFormat(t *testing.T) {
	if got := Digest(content()); got != "6b8c7f7e3830d53697b5c4089cf6b325cbd218e2" {
		t.Errorf("got %s", got)
	}
}

func TestWhatTheDigestCovers(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*release.Release)
		covered bool
	}{
		"the manifest":    {func(r *release.Release) { r.Manifest += " " }, true},
		"a value":         {func(r *release.Release) { r.Config["replicas"] = 3.0 }, true},
		"a hook's text":   {func(r *release.Release) { r.Hooks[0].Manifest += " " }, true},
		"a hook's events": {func(r *release.Release) { r.Hooks[0].Events = nil }, true},
		"a hook's weight": {func(r *release.Release) { r.Hooks[0].Weight = 2 }, true},
		"a delete policy": {func(r *release.Release) { r.Hooks[1].DeletePolicies = nil }, true},
		"a hook twice":    {func(r *release.Release) { r.Hooks = append(r.Hooks, r.Hooks[0]) }, true},
		"a run of a hook": {func(r *release.Release) {
			r.Hooks[0].LastRun.Phase, r.Hooks[0].DeletePolicies = "Succeeded", []release.HookDeletePolicy{release.HookBeforeHookCreation}
		}, false},
		"the order of the hooks": {func(r *release.Release) { slices.Reverse(r.Hooks) }, false},
	} {
		changed := content()
		c.change(changed)
		if differs := Digest(changed) != Digest(content()); differs != c.covered {
			t.Errorf("%s: the digest differs: %t", name, differs)
		}
	}
}

func TestCheck(t *testing.T) {
	vouched := &v1.Vouched{Revisions: []v1.VouchedRevision{{Revision: 2, Digest: "two"}, {Revision: 1, Digest: "one", Ended: true}}}
	for _, c := range []struct {
		why    string
		stored record.Record
		digest string
		passes bool
	}{
		{"as it was written", record.Record{Revision: 1, Marked: true, Status: record.Deployed}, "one", true},
		{"left pending by a reconciler", record.Record{Revision: 2, Marked: true, Status: record.PendingUpgrade}, "two", true},
		{"a rollback by hand", record.Record{Revision: 3, Status: record.Deployed}, "one", true},
		{"other content", record.Record{Revision: 1, Marked: true, Status: record.Deployed}, "other", false},
		{"the content of another revision", record.Record{Revision: 2, Status: record.Deployed}, "one", false},
		{"pending again", record.Record{Revision: 1, Marked: true, Status: record.PendingUpgrade}, "one", false},
		{"a copy that claims to be ours", record.Record{Revision: 3, Marked: true, Status: record.Deployed}, "one", false},
		{"an upgrade by hand", record.Record{Revision: 3, Status: record.Deployed}, "other", false},
	} {
		if _, err := Check(vouched, c.stored, c.digest); (ErrorIn(err) == nil) != c.passes {
			t.Errorf("%s: %v", c.why, err)
		}
	}
}

func TestTheListKeepsWhatARollbackNeeds(t *testing.T) {
	var (
		vouched *v1.Vouched
		history record.History
	)
	for revision := 1; revision <= 30; revision++ {
		vouched = With(vouched, v1.VouchedRevision{Revision: revision}, history)
		history = append(history, record.Record{Revision: revision, Status: record.Failed, Marked: true})
		history[0].Status = record.Deployed
	}
	if Find(vouched, 1) == nil || Find(vouched, 21) == nil || len(vouched.Revisions) != recent+1 || len(StillUsable(history)) != recent+1 {
		t.Errorf("got %v", vouched.Revisions)
	}
}
