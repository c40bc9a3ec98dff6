package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// The checks.
const (
	converges   = "every release converges"
	noOrphan    = "no object is orphaned"
	staysGone   = "nothing deleted comes back"
	notPending  = "nothing stays pending"
	explainable = "each revision is explained"
)

type finding struct{ check, detail string }

func found(check, format string, args ...any) finding {
	return finding{check, fmt.Sprintf(format, args...)}
}

// book follows the one release of a namespace. It checks each change as it is made, since a later one may hide it.
type book struct {
	journal   *journal
	namespace string
	release   *v1.HelmRelease
	// objects are those that the chart has made, by resource and name.
	objects map[string]client.Object
	life
	findings []finding
	story    []string
}

// life is what starts anew with each HelmRelease.
type life struct {
	revisions []*revision
	bySecret  map[string]*revision
	// specs counts the generations of the HelmRelease by the edit of their values.
	specs map[int]int
	// uninstalling is set when a record says so, and dismantled once an object has gone since.
	uninstalling, dismantled bool
}

func newBook(j *journal, namespace string) *book {
	return &book{journal: j, namespace: namespace, objects: map[string]client.Object{}, life: newLife()}
}

func newLife() life {
	return life{bySecret: map[string]*revision{}, specs: map[int]int{}}
}

func (b *book) tell(format string, args ...any) {
	b.story = append(b.story, fmt.Sprintf("%8.3fs %s", time.Since(began).Seconds(), fmt.Sprintf(format, args...)))
}

func (b *book) flag(findings ...finding) {
	for _, f := range findings {
		b.tell("!! %s", f.detail)
	}
	b.findings = append(b.findings, findings...)
}

func (b *book) note(c change) error {
	switch object := c.object.(type) {
	case *v1.HelmRelease:
		return b.noteRelease(object)
	case *corev1.Secret:
		return b.noteRecord(object)
	}
	switch {
	case c.resource == "helmreleases":
		b.tell("the HelmRelease is gone")
		b.flag(b.remains()...)
		b.release, b.life = nil, newLife()
	case c.resource == "secrets":
		b.tell("%s is deleted", c.name)
		if r := b.bySecret[c.name]; r != nil {
			r.pruned = true
		}
	case c.name != settingsName:
		b.noteObject(c.resource+"/"+c.name, c.object)
	}
	return nil
}

func (b *book) noteRelease(release *v1.HelmRelease) error {
	before := b.release
	if b.release = release; before == nil || before.Generation != release.Generation {
		edit, err := editOf(release)
		if err != nil {
			return err
		}
		b.specs[edit]++
		b.tell("generation %d has edit %d; being deleted: %t", release.Generation, edit, release.DeletionTimestamp != nil)
	}
	if before != nil && readiness(before) != readiness(release) {
		b.tell("Ready is %s", readiness(release))
	}
	return nil
}

func readiness(release *v1.HelmRelease) string {
	if ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady); ready != nil {
		return fmt.Sprintf("%s: %s", ready.Status, ready.Message)
	}
	return "unset"
}

func (b *book) noteRecord(secret *corev1.Secret) (err error) {
	r := b.bySecret[secret.Name]
	if r == nil || r.pruned {
		if r, err = readRevision(secret); err != nil {
			return err
		}
		b.noteRevision(r)
		b.revisions, b.bySecret[secret.Name] = append(b.revisions, r), r
	}
	before := r.status
	if r.update(secret); r.status == before {
		return nil
	}
	b.tell("revision %d is %s %s", r.number, r.status, secret.Annotations["helmward.io/failure"])
	switch {
	case r.status == "uninstalling":
		b.uninstalling = true
	case r.status == "deployed":
		b.flag(b.differences(r)...)
		if !r.hooked {
			b.flag(found(converges, "revision %d is deployed, and its post hook has not run", r.number))
		}
	case r.status == "failed" && r.refused && !r.broken:
		b.flag(found(converges, "revision %d has failed for good, and nothing is wrong with it", r.number))
	}
	return nil
}

func (b *book) noteRevision(r *revision) {
	if b.release == nil || b.uninstalling {
		b.flag(found(staysGone, "revision %d is made of a release that was deleted", r.number))
		return
	}
	reason, err := b.explain(r)
	if err != nil {
		b.flag(found(explainable, "revision %d, of %s: %v", r.number, r.inputs, err))
		return
	}
	b.journal.explained[reason]++
	b.tell("revision %d is made of %s: %s", r.number, r.inputs, reason)
}

func (b *book) noteObject(name string, object client.Object) {
	existing := b.objects[name]
	if object == nil {
		b.tell("%s is deleted", name)
		b.dismantled = b.dismantled || b.uninstalling && existing != nil && !isHook(existing)
		delete(b.objects, name)
		return
	}
	if b.objects[name] = object; existing != nil {
		return
	}
	b.tell("%s is created", name)
	switch last := b.last(); {
	case last == nil || b.uninstalling && !isHook(object):
		b.flag(found(staysGone, "%s is created for a release that was deleted", name))
	case name == preDeleteHook && b.dismantled:
		// A real one may need them, and would then hold up the deletion for ever.
		b.flag(found(staysGone, "the pre-delete hook runs again after the release's objects were deleted"))
	case name == postHook:
		last.hooked = true
	case !isHook(object) && !last.has(name):
		b.flag(found(staysGone, "%s is created, and revision %d does not have it", name, last.number))
	}
}

func isHook(object client.Object) bool {
	return object.GetAnnotations()["helm.sh/hook"] != ""
}

func (b *book) last() *revision {
	return b.newest(func(*revision) bool { return true })
}

func (b *book) newest(test func(*revision) bool) *revision {
	for _, r := range slices.Backward(b.revisions) {
		if test(r) {
			return r
		}
	}
	return nil
}

// differences compares the objects with the manifest of a revision that has succeeded.
func (b *book) differences(r *revision) (findings []finding) {
	for _, name := range slices.Sorted(maps.Keys(b.objects)) {
		switch live := contentOf(b.objects[name]); {
		case !r.has(name):
			findings = append(findings, found(noOrphan, "%s exists, and revision %d does not have it", name, r.number))
		case live != r.objects[name]:
			findings = append(findings, found(converges, "%s has %q, and revision %d says %q", name, live, r.number, r.objects[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.objects)) {
		if b.objects[name] == nil {
			findings = append(findings, found(converges, "%s of revision %d is missing", name, r.number))
		}
	}
	return findings
}

// remains is what a HelmRelease that is gone has left.
func (b *book) remains() (findings []finding) {
	for _, name := range slices.Sorted(maps.Keys(b.objects)) {
		findings = append(findings, found(noOrphan, "%s has outlived the HelmRelease", name))
	}
	for _, r := range b.revisions {
		if !r.pruned {
			findings = append(findings, found(noOrphan, "the record of revision %d has outlived the HelmRelease", r.number))
		}
	}
	return findings
}
