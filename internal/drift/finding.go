package drift

import (
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/phrase"
)

// Finding is what a check has found of one object. Its texts name paths, never content.
type Finding struct {
	ID cluster.ID
	// Name is how messages call the object.
	Name string
	// Drift says how the object still differs from the manifest, as in "was deleted". Restored says how it did.
	Drift, Restored string
	// Failure says why the drift could not be restored. With no Drift, it says why the object could not be compared.
	Failure string
	// SparedUntil, unless zero, is when a field that someone keeps changing is next restored.
	SparedUntil time.Time
}

// Describe words the findings of drift, and those of objects that could not be compared.
func Describe(findings []Finding) (drifted, unchecked []string) {
	for _, f := range findings {
		switch {
		case f.Drift != "" && f.Failure != "":
			drifted = append(drifted, f.Name+" "+f.Drift+", and cannot be restored: "+f.Failure)
		case f.Drift != "":
			drifted = append(drifted, f.Name+" "+f.Drift)
		case f.Failure != "":
			unchecked = append(unchecked, f.Name+": "+f.Failure)
		}
	}
	return drifted, unchecked
}

// DescribeRestored words what was put back.
func DescribeRestored(findings []Finding) (restored []string) {
	for _, f := range findings {
		if f.Restored != "" {
			restored = append(restored, f.Name+" "+f.Restored)
		}
	}
	return restored
}

// describeChange names the paths of a patch, and the managers that have set those fields of the live object.
func describeChange(live *unstructured.Unstructured, patch []jsonpatch.Operation) string {
	const most = 5
	paths := pathsOf(patch)
	var managers []string
	for _, path := range paths[:min(len(paths), most)] {
		if manager := cluster.OtherManager(live, path); manager != "" && !slices.Contains(managers, manager) {
			managers = append(managers, manager)
		}
	}
	text := "was changed at " + phrase.FirstFew(paths, most, ", ")
	if len(managers) > 0 {
		text += " by " + strings.Join(managers, " and ")
	}
	return text
}

func describeFight(until time.Time) string {
	return " again and again, and is left so until " + until.UTC().Format(time.RFC3339)
}

func pathsOf(patch []jsonpatch.Operation) []string {
	paths := make([]string, len(patch))
	for i, operation := range patch {
		paths[i] = operation.Path
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
