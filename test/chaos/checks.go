package main

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// The checks.
const (
	converges   = "every release converges"
	noOrphan    = "no object is orphaned"
	staysGone   = "nothing deleted comes back"
	notPending  = "nothing stays pending"
	explainable = "each revision is explained"
	readyIsTrue = "Ready means that the objects match the manifest"
	onlyOurs    = "no object of anyone else is touched"
	hooksCount  = "no failed hook ends in success"
	gatesHold   = "nothing passes a closed gate"
)

type finding struct{ check, detail string }

func found(check, format string, args ...any) finding {
	return finding{check, fmt.Sprintf(format, args...)}
}

// hasCondition tells whether a condition is true of the spec as it is now.
func hasCondition(release *v1.HelmRelease, condition string) bool {
	c := meta.FindStatusCondition(release.Status.Conditions, condition)
	return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == release.Generation
}

// checkReady says why a release with these values may not be called Ready.
func (b *book) checkReady(given values) (findings []finding) {
	switch last := b.last(); {
	case last == nil || last.status != "deployed" || last.edit != given.Edit:
		return []finding{found(readyIsTrue, "it is Ready, and edit %d is not what was last deployed", given.Edit)}
	case b.release.GetTest().Enable && !last.tested:
		return []finding{found(readyIsTrue, "it is Ready, and the test of revision %d has not passed", last.number)}
	default:
		for _, difference := range b.differences(last, b.tampered) {
			findings = append(findings, found(readyIsTrue, "it is Ready, and %s", difference.detail))
		}
		return findings
	}
}

// differences compares the objects with the manifest of a revision that has succeeded. With tampered, it leaves out
// the object that a person may have changed.
func (b *book) differences(r *revision, tampered bool) (findings []finding) {
	for _, name := range slices.Sorted(maps.Keys(b.objects)) {
		switch live := contentOf(b.objects[name]); {
		case expires(b.objects[name]) || tampered && name == mainConfigMap:
		case !r.has(name):
			findings = append(findings, found(noOrphan, "%s exists, and revision %d does not have it", name, r.number))
		case live != r.objects[name]:
			findings = append(findings, found(converges, "%s has %q, and revision %d says %q", name, live, r.number, r.objects[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.objects)) {
		if b.objects[name] == nil && !b.taken.Has(name) && (!tampered || name != mainConfigMap) {
			findings = append(findings, found(converges, "%s of revision %d is missing", name, r.number))
		}
	}
	return findings
}

// remains is what a HelmRelease that is gone has left.
func (b *book) remains() (findings []finding) {
	for _, name := range slices.Sorted(maps.Keys(b.objects)) {
		if !expires(b.objects[name]) {
			findings = append(findings, found(noOrphan, "%s has outlived the HelmRelease", name))
		}
	}
	for _, r := range b.revisions {
		if !r.pruned {
			findings = append(findings, found(noOrphan, "the record of revision %d has outlived the HelmRelease", r.number))
		}
	}
	return findings
}
