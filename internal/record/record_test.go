package record

import (
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	sampleMark = Mark{
		Owner: "owner", SpecHash: "v1:" + strings.Repeat("00", 32), ChartDigest: "sha256:" + strings.Repeat("ff", 32),
		ChartName: "app", ChartVersion: "1.0.0+build", Goal: "goal", Attempt: 2,
	}
	// Clusters hold records with these labels, so they must be read like this for ever.
	sampleLabels = map[string]string{
		"helmward.io/owner":         "owner",
		"helmward.io/revision":      "3",
		"helmward.io/spec-hash":     "v1-" + strings.Repeat("a", 52),
		"helmward.io/chart-digest":  "sha256-" + strings.Repeat("7", 51) + "q",
		"helmward.io/chart-name":    "app",
		"helmward.io/chart-version": "1.0.0_build",
		"helmward.io/goal":          "goal",
		"helmward.io/attempt":       "2",
	}
)

func recordWith(version string) Record {
	return readRecord(&metav1.ObjectMeta{Labels: overlay(sampleLabels, map[string]string{
		"version": version, "status": "failed", "helmward.io/outcome": "interrupted.3",
	})})
}

func TestTheStoredFormatNeverChanges(t *testing.T) {
	if written := overlay(nil, sampleMark.labels(3)); !maps.Equal(written, sampleLabels) {
		t.Errorf("written: %v", written)
	}
	if read := recordWith("3"); read.Mark != sampleMark || !read.Marked || read.Outcome != Interrupted {
		t.Errorf("read: %+v", read)
	}
}

func TestInheritedLabelsSpeakForNoLaterRevision(t *testing.T) {
	if read := recordWith("4"); read.Marked || read.Outcome != "" {
		t.Errorf("read: %+v", read)
	}
}

func TestAnyChartGivesValidLabels(t *testing.T) {
	odd := sampleMark
	odd.ChartName, odd.ChartVersion = "a name, with=text", "1.0.0-"+strings.Repeat("long", 20)
	if errs := metavalidation.ValidateLabels(odd.labels(1), field.NewPath("labels")); len(errs) > 0 {
		t.Error(errs)
	}
}
