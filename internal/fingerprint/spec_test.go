package fingerprint_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/internal/inputs"
)

// configMap answers every read with this values file.
type configMap string

func (configMap) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (c configMap) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*corev1.ConfigMap).Data = map[string]string{v1.DefaultValuesKey: string(c)}
	return nil
}

func newRelease() *v1.HelmRelease {
	return &v1.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec:       v1.HelmReleaseSpec{Chart: v1.Chart{Repository: "https://charts.invalid", Name: "web", Version: "1.x"}},
	}
}

// specHash goes the way of the webhook and the reconciler. Either of the two sets of values may be empty.
func specHash(t *testing.T, release *v1.HelmRelease, file, inline string) string {
	t.Helper()
	if file != "" {
		release.Spec.ValuesFrom = []v1.ValuesSource{{ConfigMapKeyRef: &v1.KeyReference{}}}
	}
	if inline != "" {
		release.Spec.Values = &apiextensionsv1.JSON{Raw: []byte(inline)}
	}
	resolver := inputs.Resolver{Objects: configMap(file), Options: inputs.Options{MaxValuesSize: 1 << 20, MaxValuesReferences: 1}}
	composed, problems := resolver.Values(t.Context(), release, inputs.Supplies{})
	if len(problems) > 0 {
		t.Fatalf("%s in\n%s", inputs.Describe(problems), file)
	}
	return composed.SpecHash
}

func TestSpecHashFollowsOnlyWhatShapesTheRelease(t *testing.T) {
	type spec = v1.HelmReleaseSpec
	for name, c := range map[string]struct {
		edit    func(*spec)
		changes bool
	}{
		"defaults written out": {edit: func(s *spec) {
			s.ReleaseName, s.TargetNamespace, s.StorageNamespace, s.ResetValues = "shop-web", "shop", "shop", new(true)
		}},
		"empty values":  {edit: func(s *spec) { s.Values = &apiextensionsv1.JSON{Raw: []byte("{}")} }},
		"interval":      {edit: func(s *spec) { s.Interval = &metav1.Duration{Duration: time.Hour} }},
		"timeout":       {edit: func(s *spec) { s.Timeout = new(intstr.FromString("1h")) }},
		"chart address": {edit: func(s *spec) { s.Chart.Repository = "https://mirror.invalid" }},
		"chart range":   {edit: func(s *spec) { s.Chart.Version = ">=1" }},
		"how it is applied": {edit: func(s *spec) {
			s.Wait, s.MaxHistory, s.Suspend, s.ForceUpgrade, s.DeletionPolicy = new(false), new(int32(1)), true, true, v1.DeletionPolicyOrphan
		}},
		"post-rendering that does nothing": {edit: func(s *spec) {
			s.PostRenderers, s.CommonMetadata = []v1.PostRenderer{{}, {Kustomize: &v1.Kustomize{}}}, &v1.CommonMetadata{}
		}},
		"Helm 3 written out":  {edit: func(s *spec) { s.HelmVersion = v1.HelmV3 }},
		"skipping the schema": {edit: func(s *spec) { s.DisableSchemaValidation = true }},
		"hooks for a post-renderer that does nothing": {edit: func(s *spec) {
			s.PostRenderers = []v1.PostRenderer{{IncludeHooks: true}}
		}},
		"Helm 4": {func(s *spec) { s.HelmVersion = v1.HelmV4 }, true},
		"what follows it": {edit: func(s *spec) {
			s.Rollback, s.Test, s.DriftDetection = &v1.Rollback{Enable: true}, &v1.Test{Enable: true}, &v1.DriftDetection{Mode: v1.DriftCorrect}
		}},
		"a post-renderer": {func(s *spec) {
			s.PostRenderers = []v1.PostRenderer{{Kustomize: &v1.Kustomize{Images: []v1.Image{{Name: "a"}}}}}
		}, true},
		"common metadata":   {func(s *spec) { s.CommonMetadata = &v1.CommonMetadata{Labels: map[string]string{"a": ""}} }, true},
		"release name":      {func(s *spec) { s.ReleaseName = "other" }, true},
		"target namespace":  {func(s *spec) { s.ReleaseName, s.TargetNamespace, s.StorageNamespace = "shop-web", "other", "shop" }, true},
		"storage namespace": {func(s *spec) { s.StorageNamespace = "other" }, true},
		"resetValues":       {func(s *spec) { s.ResetValues = new(false) }, true},
		"redeployToken":     {func(s *spec) { s.RedeployToken = "again" }, true},
	} {
		t.Run(name, func(t *testing.T) {
			edited := newRelease()
			c.edit(&edited.Spec)
			if changed := specHash(t, edited, "", "") != specHash(t, newRelease(), "", ""); changed != c.changes {
				t.Errorf("the hash changed: %t, want %t", changed, c.changes)
			}
		})
	}
}

func TestSpecHashFollowsIncludeHooks(t *testing.T) {
	hash := func(includeHooks bool) string {
		release, changes := newRelease(), &v1.Kustomize{Images: []v1.Image{{Name: "a"}}}
		release.Spec.PostRenderers = []v1.PostRenderer{{Kustomize: changes, IncludeHooks: includeHooks}}
		return specHash(t, release, "", "")
	}
	if hash(true) == hash(false) {
		t.Error("the hash is the same")
	}
}

func TestSpecHashTellsApartWhatHelmDoes(t *testing.T) {
	seen := map[string]string{}
	for _, inline := range []string{
		`{}`, `{"a":null}`, `{"a":{}}`, `{"a":[]}`, `{"a":""}`, `{"a":0}`, `{"a":"0"}`, `{"a":false}`, `{"a":"false"}`, `{"a":"null"}`,
		`{"a":{"b":null}}`, `{"a.b":null}`, `{"A":null}`, `{"a":[1,2]}`, `{"a":[2,1]}`, `{"a":[[1],2]}`, `{"redeployToken":"x"}`,
	} {
		hash := specHash(t, newRelease(), "", inline)
		if other, ok := seen[hash]; ok {
			t.Errorf("%s and %s have the same hash", inline, other)
		}
		seen[hash] = inline
	}
}

func TestSpecRefusesValuesThatJSONCannotHold(t *testing.T) {
	if hash, err := fingerprint.Spec(newRelease(), map[string]any{"a": math.NaN()}); err == nil {
		t.Errorf("got %s", hash)
	}
}

// author makes up values, and writes them down in a different way each time.
type author struct{ *rand.Rand }

func (a author) table(depth int) map[string]any {
	keys := []string{"a", "b", "image", "on", "80", "a.b", "é", "<<"}
	table := map[string]any{}
	for range a.IntN(2 + depth) {
		table[keys[a.IntN(len(keys))]] = a.value(depth - 1)
	}
	return table
}

func (a author) value(depth int) any {
	switch kind := a.IntN(6); {
	case kind < 2 && depth > 0:
		return a.table(depth)
	case kind == 2 && depth > 0:
		return []any{a.value(depth - 1), a.value(depth - 1)}
	default:
		scalars := []any{nil, true, false, 0.0, 80.0, -1.0, 0.5, 1e15, "", "80", "yes", "a: b # c", "two\nlines\n", "<&>"}
		return scalars[a.IntN(len(scalars))]
	}
}

// write gives JSON, which is YAML too, with keys in any order and gap between them.
func (a author) write(value any, gap string) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, a.write(key, gap)+": "+a.write(value[key], gap))
		}
		a.Shuffle(len(parts), reflect.Swapper(parts))
		return "{" + strings.Join(parts, ","+gap) + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, a.write(item, gap))
		}
		return "[" + strings.Join(parts, ","+gap) + "]"
	case float64:
		return fmt.Sprintf([]string{"%v", "%.1f", "%e"}[a.IntN(3)], value)
	default:
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
}

// split deals the leaves of a table into two that merge to it again.
func (a author) split(table map[string]any) (first, second map[string]any) {
	first, second = map[string]any{}, map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[key].(map[string]any); ok {
			first[key], second[key] = a.split(inner)
		} else if a.IntN(2) == 0 {
			first[key] = table[key]
		} else {
			second[key] = table[key]
		}
	}
	return first, second
}

// change returns the value with one thing in it replaced, added or removed.
func (a author) change(value any) any {
	if table, ok := value.(map[string]any); ok {
		table = maps.Clone(table)
		keys := slices.Sorted(maps.Keys(table))
		switch at := a.IntN(len(keys) + 1); {
		case at == len(keys):
			table["added"] = a.value(0)
		case a.IntN(4) == 0:
			delete(table, keys[at])
		default:
			table[keys[at]] = a.change(table[keys[at]])
		}
		return table
	}
	if list, ok := value.([]any); ok {
		return []any{list[0], a.change(list[1])}
	}
	for {
		if other := a.value(1); !reflect.DeepEqual(other, value) {
			return other
		}
	}
}

func TestSpecHashProperties(t *testing.T) {
	const commented = " # a comment\r\n  "
	for seed := range uint64(500) {
		a := author{rand.New(rand.NewPCG(seed, 0))}
		table := a.table(4)
		original := a.write(table, "")
		want := specHash(t, newRelease(), "", original)

		first, second := a.split(table)
		for how, got := range map[string]string{
			"written again":        specHash(t, newRelease(), "", a.write(table, "\n")),
			"moved to a ConfigMap": specHash(t, newRelease(), a.write(table, commented), ""),
			"moved there in part":  specHash(t, newRelease(), a.write(first, commented), a.write(second, " ")),
		} {
			if got != want {
				t.Fatalf("seed %d: %s has another hash when %s", seed, original, how)
			}
		}
		if changed := a.write(a.change(table), ""); specHash(t, newRelease(), "", changed) == want {
			t.Fatalf("seed %d: %s and %s have the same hash", seed, original, changed)
		}
	}
}
