package readiness_test

import (
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/readiness"
)

// sample is an object with the verdict that it must get. The README in testdata explains the fields.
type sample struct {
	Name    string                     `json:"name"`
	Source  string                     `json:"source"`
	Want    string                     `json:"want"`
	Differs string                     `json:"differs"`
	AlsoAs  []string                   `json:"alsoAs"`
	Object  *unstructured.Unstructured `json:"object"`
}

var stateNames = map[readiness.State]string{
	readiness.Ready: "Ready", readiness.Unobserved: "Unobserved", readiness.Progressing: "Progressing",
	readiness.Down: "Down", readiness.Failed: "Failed", readiness.Unknown: "Unknown",
}

func readList[T any](t *testing.T, path string) (list []T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &list)
	}
	if err != nil || len(list) == 0 {
		t.Fatalf("%s gives %d entries: %v", path, len(list), err)
	}
	return list
}

func builtInRules(t *testing.T) []v1.HealthCheck {
	t.Helper()
	return readList[v1.HealthCheck](t, "builtin.yaml")
}

// samples returns every case, once for each kind for which it holds.
func samples(t *testing.T) (all []sample) {
	t.Helper()
	for _, s := range slices.Concat(readList[sample](t, "testdata/argo-cd.yaml"), readList[sample](t, "testdata/written.yaml")) {
		for _, kind := range append(s.AlsoAs, s.Object.GetKind()) {
			one := s
			one.Object = retyped(s.Object, s.Object.GetAPIVersion(), kind)
			all = append(all, one)
		}
	}
	return all
}

func retyped(object *unstructured.Unstructured, apiVersion, kind string) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	return object
}

// readyWithoutRule judges by the usual conditions alone, as no rule is for the group example.com.
func readyWithoutRule(object *unstructured.Unstructured) bool {
	return readiness.Health(retyped(object, "example.com/v1", object.GetKind()), nil, false).State == readiness.Ready
}

func TestBuiltInVerdicts(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.Object.GetKind()+"/"+s.Name, func(t *testing.T) {
			if got := readiness.Health(s.Object, nil, false); stateNames[got.State] != s.Want {
				t.Errorf("it is %s (%s), want %s", stateNames[got.State], got.Message, s.Want)
			}
			if lack, failed := readiness.ForWait(s.Object, nil); failed != nil || (lack == "") != (s.Want == "Ready") {
				t.Errorf("a wait finds that it lacks %q and has failed with %v, though it is %s", lack, failed, s.Want)
			}
		})
	}
}

func TestBuiltInRulesAreValid(t *testing.T) {
	rules, path := builtInRules(t), field.NewPath("builtin")
	for _, err := range readiness.ValidateRules(path, rules) {
		t.Error(err)
	}
	readiness.SuspectRules(path, rules, func(path *field.Path, message string) { t.Errorf("%s: %s", path, message) })
}

func TestEachBuiltInRuleIsNeeded(t *testing.T) {
	all := samples(t)
	for _, rule := range builtInRules(t) {
		var ready, unready, misjudged int
		for _, s := range all {
			if !readiness.HasRule(s.Object.GroupVersionKind().GroupKind(), []v1.HealthCheck{rule}) {
				continue
			}
			if s.Want == "Ready" {
				ready++
			} else {
				unready++
			}
			if readyWithoutRule(s.Object) != (s.Want == "Ready") {
				misjudged++
			}
		}
		if ready == 0 || unready == 0 || misjudged == 0 {
			t.Errorf("%s %s has %d cases that are ready, %d that are not, and %d that are misjudged without it; it needs one of each",
				rule.APIVersion, rule.Kind, ready, unready, misjudged)
		}
	}
}

// Each rule is given the empty statuses, and those of all other kinds, which stand in for versions with other fields.
func TestBuiltInRulesCanAlwaysBeEvaluated(t *testing.T) {
	const bare = "kind: Bare\nmetadata: {generation: 1}\nspec: {}\n"
	objects := []*unstructured.Unstructured{
		object(t, bare+"status: {}"), object(t, bare+"status: {conditions: []}"), object(t, bare+"status: {observedGeneration: 1}"),
	}
	for _, s := range samples(t) {
		if s.Object.Object["status"] != nil {
			objects = append(objects, s.Object)
		}
	}
	for _, rule := range builtInRules(t) {
		for _, other := range objects {
			// An error on an empty status would pass for Unobserved, so each status is given one more field.
			probe := retyped(other, rule.APIVersion, rule.Kind)
			if err := unstructured.SetNestedField(probe.Object, true, "status", "unrelated"); err != nil {
				t.Fatal(err)
			}
			if got := readiness.Health(probe, nil, false); got.State == readiness.Unknown {
				t.Errorf("%s with the status %v: %s", rule.Kind, other.Object["status"], got.Message)
			}
		}
	}
}

// With -v, this prints the figures of docs/health-rules.md.
func TestDisagreementsWithArgoCDAreExplained(t *testing.T) {
	var before, after int
	all := readList[sample](t, "testdata/argo-cd.yaml")
	for _, s := range all {
		ready := s.Source == "Healthy" || s.Source == "Suspended"
		if readyWithoutRule(s.Object) == ready {
			before++
		}
		agrees := (readiness.Health(s.Object, nil, false).State == readiness.Ready) == ready
		if agrees {
			after++
		}
		if agrees != (s.Differs == "") {
			t.Errorf("%s: agreement with Argo CD is %t, and the reason to differ is %q", s.Name, agrees, s.Differs)
		}
	}
	t.Logf("of %d objects, %d agree without the rules and %d with them", len(all), before, after)
}
