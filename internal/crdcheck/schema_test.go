package crdcheck

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	webInShop  = "{name: web, namespace: shop}"
	validChart = "chart: {repository: https://charts.example.com, name: app}"
)

func objectText(kind, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: helmward.io/v1\nkind: %s\nmetadata: %s\nspec: {%s}\n", kind, metadata, spec)
}

func releaseText(spec string) string {
	return objectText("HelmRelease", webInShop, spec)
}

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestValidate(t *testing.T) {
	for why, c := range map[string]struct {
		text string
		want []string
	}{
		"a release needs only a chart": {releaseText(validChart), nil},
		"values may hold any field":    {releaseText(validChart + ", values: {a: {b: [1]}}"), nil},
		"a status is no concern of the author's": {
			releaseText(validChart) + "status: {phase: 1, unknown: true}", nil,
		},
		"a kind of another API is refused": {
			objectText("Kustomization", webInShop, ""), []string{"kind: Unsupported value"},
		},
		"so is Flux's kind of the same name": {
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease", []string{"apiVersion: Unsupported value"},
		},
		"an object needs metadata": {
			"apiVersion: helmward.io/v1\nkind: HelmRelease", []string{"metadata: Invalid value"},
		},
		"a label must be text": {
			objectText("HelmRelease", "{name: web, labels: {shard: 1}}", validChart), []string{"metadata: Invalid value"},
		},
		"a name must be a DNS name": {
			objectText("HelmRelease", "{name: Web, namespace: shop}", validChart),
			[]string{"metadata.name: Invalid value"},
		},
		"a release needs a namespace": {
			objectText("HelmRelease", "{name: web}", validChart), []string{"metadata.namespace: Required value"},
		},
		"a policy may have none": {
			objectText("HelmReleasePolicy", webInShop, "forbidPrereleases: true"),
			[]string{"metadata.namespace: Forbidden"},
		},
		"a required field is missed": {releaseText(""), []string{"spec.chart: Required value"}},
		"an enum is held to its values": {
			releaseText(validChart + ", deletionPolicy: Keep"), []string{"spec.deletionPolicy: Unsupported value"},
		},
		"the CRD's CEL rules run": {
			releaseText("chart: {repository: https://charts.example.com}"), []string{"spec.chart.name: Required value"},
		},
		"they do not run on a field of the wrong type, which would only add noise": {
			releaseText(validChart + ", interval: 5"), []string{"spec.interval: Invalid value"},
		},
		"misspelt fields are refused, in the metadata too, and not dropped": {
			objectText("HelmRelease", "{name: web, namespace: shop, lables: {}}", validChart+", suspended: true"),
			[]string{"metadata.lables: Forbidden", "spec.suspended: Forbidden"},
		},
		"a misspelt field is reported beside the rule that it breaks": {
			releaseText("chart: {repository: https://charts.example.com, chart: app}"),
			[]string{"spec.chart.name: Required value", "spec.chart.chart: Forbidden"},
		},
	} {
		t.Run(why, func(t *testing.T) {
			var got []string
			for _, err := range Validate(t.Context(), parseObject(t, c.text)) {
				got = append(got, fmt.Sprintf("%s: %s", err.Field, err.Type))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestValidateLeavesTheSpecAsAdmissionWouldSeeIt(t *testing.T) {
	policy := func(spec string) string { return objectText("HelmReleasePolicy", "{name: rules}", spec) }
	for why, c := range map[string]struct{ text, want string }{
		"the CRD's defaults are filled in":   {policy(""), policy("action: Deny")},
		"a default overrides nothing":        {policy("action: Warn"), policy("action: Warn")},
		"a null field is taken for no field": {releaseText(validChart + ", interval: null"), releaseText(validChart)},
		"a null value stays, as Helm uses it": {
			releaseText(validChart + ", values: {a: null}"), releaseText(validChart + ", values: {a: null}"),
		},
	} {
		t.Run(why, func(t *testing.T) {
			object := parseObject(t, c.text)
			if errs := Validate(t.Context(), object); len(errs) > 0 {
				t.Fatal(errs)
			}
			got, want := object.Object["spec"], parseObject(t, c.want).Object["spec"]
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
