// Package vouch says which of Helm's records Helmward may run hooks and apply objects from.
//
// Whoever may write Secrets in the storage namespace may have fewer rights than the release. So before a record is
// created, a digest of its content is put in the HelmRelease's status, which that person cannot write. All here is pure.
package vouch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/release"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// recent is how many of the newest revisions are vouched for, besides those that a decision still needs.
const recent = 10

// Error is about a record that nothing may be run or applied from.
type Error struct {
	Revision int
	// Known is true if the revision was vouched for with other content, or has ended and is pending again.
	Known bool
	// Annotation is the value by which a person can vouch for the record.
	Annotation string
}

func (e *Error) Error() string {
	finding := "was made or changed by someone else"
	if e.Known {
		finding = "was changed by someone else"
	}
	return fmt.Sprintf("the record of revision %d %s, so nothing is run or applied from it", e.Revision, finding)
}

// ErrorIn returns the Error that an error wraps, or nil.
func ErrorIn(err error) *Error {
	found, _ := errors.AsType[*Error](err)
	return found
}

// Digest covers all of a revision that can reach the cluster. It leaves out what Helm changes when it runs a hook or
// rewrites a record. It is a stored format.
func Digest(content *release.Release) string {
	hooks := make([]string, len(content.Hooks))
	for i, hook := range content.Hooks {
		hooks[i] = HookDigest(hook)
	}
	// `helm test --filter` puts the hooks in another order.
	slices.Sort(hooks)
	return digestOf(struct {
		Manifest string
		Hooks    []string       `json:",omitempty"`
		Values   map[string]any `json:",omitempty"`
	}{content.Manifest, hooks, content.Config})
}

// HookDigest is the part of a Digest for one hook.
func HookDigest(hook *release.Hook) string {
	policies := hook.DeletePolicies
	if len(policies) == 0 {
		// Helm writes this default on the record when it runs the hook.
		policies = []release.HookDeletePolicy{release.HookBeforeHookCreation}
	}
	return digestOf(struct {
		Name, Kind, Path, Manifest string
		Weight                     int
		Events                     []release.HookEvent `json:",omitempty"`
		Policies                   []release.HookDeletePolicy
	}{hook.Name, hook.Kind, hook.Path, hook.Manifest, hook.Weight, hook.Events, policies})
}

func digestOf[T any](content T) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(content) // All of it has come from JSON, and a hash takes every write.
	return fmt.Sprintf("%x", hash.Sum(nil)[:20])
}

// Find returns the entry for a revision, or nil. The list may be nil.
func Find(vouched *v1.Vouched, revision int) *v1.VouchedRevision {
	return find(vouched, func(entry v1.VouchedRevision) bool { return entry.Revision == revision })
}

func find(vouched *v1.Vouched, test func(v1.VouchedRevision) bool) *v1.VouchedRevision {
	if vouched == nil {
		return nil
	}
	if at := slices.IndexFunc(vouched.Revisions, test); at >= 0 {
		return &vouched.Revisions[at]
	}
	return nil
}

// HasRevisions tells whether any revision has been vouched for.
func HasRevisions(vouched *v1.Vouched) bool {
	return vouched != nil && len(vouched.Revisions) > 0
}

// Check returns the entry that vouches for a record with this digest, or else an Error.
func Check(vouched *v1.Vouched, stored record.Record, digest string) (*v1.VouchedRevision, error) {
	entry, pending := Find(vouched, stored.Revision), stored.Status.IsPending()
	if entry == nil && !stored.Marked && !pending {
		// `helm rollback` makes a revision of content that may have been vouched for.
		entry = find(vouched, func(other v1.VouchedRevision) bool { return other.Digest == digest })
	}
	if entry == nil || entry.Digest != digest || entry.Ended && pending {
		return nil, &Error{Revision: stored.Revision, Known: entry != nil, Annotation: Annotation(stored, digest)}
	}
	return entry, nil
}

// Annotation is the value by which a person vouches for a record as it is now, and for no later change of it.
func Annotation(stored record.Record, digest string) string {
	if stored.Status.IsPending() {
		return fmt.Sprintf("%d-%s-%s", stored.Revision, digest, stored.ResourceVersion)
	}
	return fmt.Sprintf("%d-%s", stored.Revision, digest)
}

var annotationForm = regexp.MustCompile(`^([1-9][0-9]{0,8})-([0-9a-f]{40})(-.+)?$`)

// Annotated returns the revision and the digest that the annotation of a HelmRelease names. The revision is 0 if
// there is no annotation, or if it is malformed.
func Annotated(hr *v1.HelmRelease) (revision int, digest string) {
	parts := annotationForm.FindStringSubmatch(hr.Annotations[v1.VouchAnnotation])
	if parts == nil {
		return 0, ""
	}
	revision, _ = strconv.Atoi(parts[1])
	return revision, parts[2]
}

// StillUsable returns the records that may still be used: the recent ones, and those that a decision needs.
func StillUsable(history record.History) record.History {
	needed := history.Needed()
	return slices.DeleteFunc(slices.Clone(history), func(r record.Record) bool {
		return r.Revision <= history.LastRevision()-recent && !needed[r.Revision]
	})
}

// With returns a copy of the list with one entry added or replaced, and without the old ones that are of no use.
func With(vouched *v1.Vouched, added v1.VouchedRevision, history record.History) *v1.Vouched {
	next, needed := &v1.Vouched{Revisions: []v1.VouchedRevision{added}}, history.Needed()
	if vouched == nil {
		return next
	}
	for _, entry := range vouched.Revisions {
		if entry.Revision != added.Revision && (len(next.Revisions) < recent || needed[entry.Revision]) {
			next.Revisions = append(next.Revisions, entry)
		}
	}
	return next
}

// WithEnded returns a copy of the list that says which revisions have ended. It returns nil for nil.
func WithEnded(vouched *v1.Vouched, history record.History) *v1.Vouched {
	noted := vouched.DeepCopy()
	for _, stored := range history {
		if entry := Find(noted, stored.Revision); entry != nil && !stored.Status.IsPending() {
			entry.Ended = true
		}
	}
	return noted
}
