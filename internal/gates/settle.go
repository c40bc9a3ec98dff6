package gates

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
)

const (
	// EditQuiet is how long nothing may have changed before an edit of the spec starts.
	EditQuiet = 2 * time.Second
	// DestructiveQuiet is how long that is for a destructive change with no edit of the spec.
	DestructiveQuiet = time.Minute
	// maxNamed is how many objects a message names.
	maxNamed = 5
)

// Admission is an update of a HelmRelease that the API server is still working on.
type Admission struct {
	// Release is its namespace and name.
	Release string
	// Until is when the API server will have given up.
	Until time.Time
}

// Settle has the facts for the gates that keep half of an apply from being deployed. One `kubectl apply` sends its
// objects one by one, in any order, and nothing says when the last has come.
type Settle struct {
	Activity
	// Time is how long nothing may have changed before a change of a referenced object starts.
	Time time.Duration
	// Admissions are those of the release and of its dependencies.
	Admissions []Admission
}

// Change is what the gates need to know of a change.
type Change struct {
	Release *v1.HelmRelease
	// FirstInstall is true if Helm has no record of the release.
	FirstInstall bool
	// OfReferences is true if the values or the chart's address differ, rather than only what the source offers.
	OfReferences bool
	// Edited is true if the records show that the change comes from the spec.
	Edited bool
}

// Settles tells whether one apply can hold several objects that bear on a release: it has values from a ConfigMap or
// a Secret, or dependencies.
func Settles(release *v1.HelmRelease) bool {
	fromCluster := func(from v1.ValuesSource) bool { return from.ConfigMapKeyRef != nil || from.SecretKeyRef != nil }
	spec := release.Spec
	return len(spec.DependsOn)+len(spec.ValueFileSecrets) > 0 || slices.ContainsFunc(spec.ValuesFrom, fromCluster)
}

// Quiet holds a change while an admission is under way, and until the inputs have been quiet for long enough.
func (s Settle) Quiet(change Change, now time.Time) *Hold {
	for _, admission := range s.Admissions {
		if now.Before(admission.Until) {
			return &Hold{
				Gate:    Settling,
				Until:   admission.Until,
				Message: "waiting for an update of " + admission.Release + " that is being admitted",
			}
		}
	}
	if change.FirstInstall || !Settles(change.Release) {
		return nil
	}
	quiet, wayOut := s.Time, "; `helmward sync` cuts that short"
	if s.Edited || s.Synced || change.Edited || !change.OfReferences {
		quiet, wayOut = min(EditQuiet, s.Time), ""
	}
	return holdUntil(s.ChangedAt.Add(quiet), now, Settling, "waiting until the inputs have been quiet for %s%s", quiet, wayOut)
}

// Destructive holds a change that would delete or recreate the named objects, unless it comes with an edit of the spec.
func (s Settle) Destructive(change Change, objects []string, now time.Time) *Hold {
	if len(objects) == 0 || change.FirstInstall || !Settles(change.Release) || s.Edited || change.Edited {
		return nil
	}
	named := phrase.FirstFew(objects, maxNamed, ", ")
	quiet := max(DestructiveQuiet, s.Time)
	return holdUntil(s.ChangedAt.Add(quiet), now, Destructive,
		"this change would delete or recreate %s, so it waits %s; revert it or set spec.suspend to stop it", named, quiet)
}

// Withdrawal holds the step down from a version that the source no longer offers. An index may be stale for a moment,
// so the source must lack the version for two more polls.
func (s Settle) Withdrawal(version string, interval time.Duration, now time.Time) *Hold {
	quiet := s.Time + 2*interval
	return holdUntil(s.ChartChangedAt.Add(quiet), now, Withdrawal,
		"the source no longer offers %s; a lower version is deployed if that lasts for %s", version, quiet)
}

func holdUntil(until, now time.Time, gate Gate, format string, args ...any) *Hold {
	if now.Before(until) {
		return &Hold{Gate: gate, Until: until, Message: fmt.Sprintf(format, args...)}
	}
	return nil
}
