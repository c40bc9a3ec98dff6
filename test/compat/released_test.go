package compat

import (
	"slices"
	"testing"
)

const releasedFile = "testdata/released.txt"

func TestNothingReleasedIsGone(t *testing.T) {
	var today Surface
	for _, read := range []func(root string) (Surface, error){Source, Commands, CRDs} {
		facts, err := read("../..")
		if err != nil {
			t.Fatal(err)
		}
		today = append(today, facts...)
	}
	if Recording() {
		if err := Record(releasedFile, today, StaticKinds...); err != nil {
			t.Fatal(err)
		}
	}
	if err := Check(releasedFile, today, StaticKinds...); err != nil {
		t.Error(err)
	}
}

func TestEveryReleasedFactIsChecked(t *testing.T) {
	released, err := load(releasedFile)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.IsSorted(released) {
		t.Errorf("%s is not sorted; add to it with RECORD_SURFACE=1, not by hand", releasedFile)
	}
	checked := released.Only(slices.Concat(StaticKinds, RunningKinds)...)
	for _, fact := range released {
		if !slices.Contains(checked, fact) {
			t.Errorf("%q is of no kind that a test reads", fact)
		}
	}
}
