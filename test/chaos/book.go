package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// book follows the one release of a namespace. It checks each change as it is made, since a later one may hide it.
type book struct {
	journal   *journal
	namespace string
	release   *v1.HelmRelease
	// objects are those that the chart has made, by resource and name.
	objects map[string]client.Object
	// madeBy has the revision that was the last when each of those was created.
	madeBy map[string]*revision
	// foreign are the names that a stranger's objects have.
	foreign sets.Set[string]
	// taken are the names of the release's objects that the stranger has set out to replace.
	taken sets.Set[string]
	// approvals are those that exist, by name, and spent those that a revision has used.
	approvals map[string]*v1.HelmReleaseApproval
	spent     sets.Set[types.UID]
	// terminating is true while the namespace is being deleted, which takes objects and records in any order.
	terminating bool
	// tampered is true from a person's change of the main ConfigMap until the release is next at rest.
	tampered bool
	// mainWrites counts the writes of that ConfigMap.
	mainWrites int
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
	// open are the edits that some generation has had with no closed window.
	open sets.Set[int]
	// uninstalling is set when a record says so, and dismantled once an object has gone since.
	uninstalling, dismantled bool
}

func newBook(j *journal, namespace string) *book {
	return &book{
		journal: j, namespace: namespace, life: newLife(),
		objects: map[string]client.Object{}, madeBy: map[string]*revision{},
		foreign: sets.New[string](), taken: sets.New[string](),
		approvals: map[string]*v1.HelmReleaseApproval{}, spent: sets.New[types.UID](),
	}
}

func newLife() life {
	return life{bySecret: map[string]*revision{}, specs: map[int]int{}, open: sets.New[int]()}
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
	case *v1.HelmReleaseApproval:
		b.tell("edit %s is approved", object.Labels[approvedEdit])
		b.approvals[c.name] = object
		return nil
	}
	switch name := c.resource + "/" + c.name; {
	case c.resource == "namespaces":
		b.noteNamespace(c.object)
	case c.resource == "approvals":
		delete(b.approvals, c.name)
	case c.resource == "helmreleases":
		b.tell("the HelmRelease is gone")
		if !b.terminating {
			b.flag(b.remains()...)
		}
		b.release, b.life = nil, newLife()
	case c.resource == "secrets":
		b.tell("%s is deleted", c.name)
		if r := b.bySecret[c.name]; r != nil {
			r.pruned = true
		}
	case b.foreign.Has(name) || c.object != nil && c.object.GetLabels()[strangerLabel] != "":
		b.noteForeign(name, c.object)
	case c.name != settingsName:
		b.noteObject(name, c.object)
	}
	return nil
}

func (b *book) noteNamespace(namespace client.Object) {
	if namespace == nil {
		b.tell("the namespace is gone")
		b.flag(b.remains()...)
	}
	b.terminating = namespace != nil && namespace.GetDeletionTimestamp() != nil
}

// noteForeign knows that the stranger creates each object, and never touches it again.
func (b *book) noteForeign(name string, object client.Object) {
	switch {
	case !b.foreign.Has(name):
		b.tell("a stranger creates %s", name)
		b.foreign.Insert(name)
	case object == nil && b.terminating && strings.HasPrefix(name, "configmaps/"):
		b.foreign.Delete(name)
	default:
		b.flag(found(onlyOurs, "the stranger's %s is changed or deleted", name))
	}
}

func (b *book) noteRelease(release *v1.HelmRelease) error {
	before := b.release
	b.release = release
	given, err := valuesOf(release)
	if err != nil {
		return err
	}
	if before == nil || before.Generation != release.Generation {
		b.specs[given.Edit]++
		if !isFrozen(release.Spec) {
			b.open.Insert(given.Edit)
		}
		b.tell("generation %d has edit %d; frozen: %t; being deleted: %t",
			release.Generation, given.Edit, isFrozen(release.Spec), release.DeletionTimestamp != nil)
	}
	if pending := release.Status.Pending; pending != nil && (before == nil || before.Status.Pending == nil) {
		for _, gate := range pending.HeldBy {
			b.journal.held[gate]++
		}
	}
	if before != nil && readiness(before) != readiness(release) {
		b.tell("Ready is %s", readiness(release))
	}
	if before != nil && !hasCondition(before, v1.ConditionReady) && hasCondition(release, v1.ConditionReady) && !b.terminating {
		b.flag(b.checkReady(given)...)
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
	r.update(secret)
	if r.status == before {
		return nil
	}
	b.tell("revision %d is %s %s", r.number, r.status, secret.Annotations["helmward.io/failure"])
	switch {
	case r.status == "uninstalling":
		b.uninstalling = true
	case r.status == "deployed" && (!r.postHookSucceeded || r.broken == badHook):
		b.flag(found(hooksCount, "revision %d is deployed, and not every post hook has succeeded", r.number))
	case b.terminating:
	case r.status == "deployed":
		b.flag(b.differences(r, b.tampered)...)
	case r.status == "failed" && r.refused && r.broken == sound && !b.taken.HasAny(slices.Collect(maps.Keys(r.objects))...):
		b.flag(found(converges, "revision %d has failed for good, and nothing is wrong with it", r.number))
	}
	return nil
}

func (b *book) noteRevision(r *revision) {
	if b.release == nil || b.uninstalling {
		b.flag(found(staysGone, "revision %d is made of a release that was deleted", r.number))
		return
	}
	if b.terminating {
		return
	}
	reason, err := b.explain(r)
	if err != nil {
		b.flag(found(explainable, "revision %d, of %s: %v", r.number, r.inputs, err))
		return
	}
	b.journal.explained[reason]++
	b.tell("revision %d is made of %s: %s", r.number, r.inputs, reason)
	if reason == firstInstall || reason == changedFingerprint {
		if err := b.checkGates(r); err != nil {
			b.flag(found(gatesHold, "revision %d, of %s: %v", r.number, r.inputs, err))
		}
	}
}

func (b *book) noteObject(name string, object client.Object) {
	existing := b.objects[name]
	if name == mainConfigMap {
		b.mainWrites++
	}
	if object == nil {
		b.tell("%s is deleted", name)
		b.dismantled = b.dismantled || b.uninstalling && existing != nil && !isHook(existing)
		delete(b.objects, name)
		return
	}
	b.objects[name] = object
	if existing != nil {
		if job, isJob := object.(*batchv1.Job); isJob && b.madeBy[name] != nil {
			b.madeBy[name].noteJob(name, job.Status)
		}
		return
	}
	b.tell("%s is created", name)
	b.madeBy[name] = b.last()
	switch last := b.last(); {
	case b.terminating:
	case last == nil || b.uninstalling && !isHook(object):
		b.flag(found(staysGone, "%s is created for a release that was deleted", name))
	case name == preDeleteHook && b.dismantled:
		// A real one may need them, and would then hold up the deletion for ever.
		b.flag(found(staysGone, "the pre-delete hook runs again after the release's objects were deleted"))
	case !isHook(object) && !last.has(name):
		b.flag(found(staysGone, "%s is created, and revision %d does not have it", name, last.number))
	}
}

func isHook(object client.Object) bool {
	return object.GetAnnotations()["helm.sh/hook"] != ""
}

// expires is true of a Job that goes by itself.
func expires(object client.Object) bool {
	job, isJob := object.(*batchv1.Job)
	return isJob && job.Spec.TTLSecondsAfterFinished != nil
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
