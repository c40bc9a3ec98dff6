package crdcheck

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	releases  = "helmreleases.helmward.io"
	sources   = "chartsources.helmward.io"
	policies  = "helmreleasepolicies.helmward.io"
	approvals = "helmreleaseapprovals.helmward.io"
)

func parseCRD(t *testing.T, text string) *CRD {
	t.Helper()
	var parsed CRD
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return &parsed
}

// crdsByName plays the CRDs of a cluster.
type crdsByName map[string]*CRD

func copyOfBuiltIn() crdsByName {
	all := crdsByName{}
	for _, crd := range BuiltIn() {
		all[crd.Name] = crd.DeepCopy()
	}
	return all
}

func (c crdsByName) dropFromSpec(name, field string) {
	delete(c[name].Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, field)
}

// crdReader answers with these CRDs, or with err.
type crdReader struct {
	client.Reader
	crds crdsByName
	err  error
}

func (r crdReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if r.err != nil {
		return r.err
	}
	found, ok := r.crds[key.Name]
	if !ok {
		return apierrors.NewNotFound(apiextensionsv1.Resource("customresourcedefinitions"), key.Name)
	}
	found.DeepCopyInto(into.(*CRD))
	return nil
}

// checkStale expects exactly these faults and then the remedy, or no error if there are none.
func checkStale(t *testing.T, err error, faults []string) {
	t.Helper()
	if len(faults) == 0 {
		if err != nil {
			t.Errorf("got %v, want no error", err)
		}
		return
	}
	want := strings.Join(faults, "\n") + "\n" + ErrStale.Error()
	if !errors.Is(err, ErrStale) || err.Error() != want {
		t.Errorf("got:\n%v\nwant an ErrStale:\n%s", err, want)
	}
}

func TestYAMLIsAStreamOfTheBuiltInCRDs(t *testing.T) {
	var names []string
	for _, document := range strings.Split("\n"+string(YAML()), "\n---\n")[1:] {
		crd := parseCRD(t, document)
		if revision(crd) < 1 {
			t.Errorf("%s has no revision, so an older one could not be told from it", crd.Name)
		}
		names = append(names, crd.Name)
	}
	if want := []string{sources, approvals, policies, releases}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestCompare(t *testing.T) {
	const wanted = `
metadata: {annotations: {helmward.io/crd-revision: "2"}}
spec:
  versions:
    - name: v1
      served: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                chart: {properties: {name: {}, version: {}}}
                ports: {items: {properties: {port: {}}}}
                values: {x-kubernetes-preserve-unknown-fields: true}
`
	for why, c := range map[string]struct {
		// edits are pairs of an old and a new text, which turn the wanted CRD into the installed one.
		edits []string
		want  []string
	}{
		"the same CRD lacks nothing": {},
		"a newer CRD is fine, so that Helmward can be rolled back": {
			edits: []string{`"2"`, `"10"`, "name: {}", "name: {}, digest: {}"},
		},
		"the wanted version need not be the first": {
			edits: []string{"versions:", "versions:\n    - {name: v2, served: true}"},
		},
		"missing fields are named by their paths, in order": {
			edits: []string{"name: {}, version: {}", ""},
			want:  []string{"it lacks spec.chart.name, spec.chart.version"},
		},
		"a missing object is named without its fields": {
			edits: []string{"chart:", "other:"}, want: []string{"it lacks spec.chart"},
		},
		"the items of a list are compared too": {
			edits: []string{"port: {}", ""}, want: []string{"it lacks spec.ports[].port"},
		},
		"a list may have been something else": {
			edits: []string{"items: {properties: {port: {}}}", ""}, want: []string{"it lacks spec.ports[]"},
		},
		"values would be dropped if unknown fields are not kept": {
			edits: []string{"x-kubernetes-preserve-unknown-fields: true", ""}, want: []string{"it lacks spec.values.*"},
		},
		"a version that is not served does not count": {
			edits: []string{"served: true", "served: false"}, want: []string{"it does not serve v1"},
		},
		"nor does another version with the same fields": {
			edits: []string{"name: v1", "name: v1beta1"}, want: []string{"it does not serve v1"},
		},
		"a status cannot be written without its subresource": {
			edits: []string{"{status: {}}", "{}"}, want: []string{"it lacks the status subresource"},
		},
		"the revision tells of changes that add no field": {
			edits: []string{`"2"`, `"1"`}, want: []string{"its helmward.io/crd-revision is 1, not 2 or more"},
		},
		"a revision that is no number is the oldest": {
			edits: []string{`"2"`, "new"}, want: []string{"its helmward.io/crd-revision is 0, not 2 or more"},
		},
		"all that is lacking is told at once": {
			edits: []string{"chart:", "other:", "subresources: {status: {}}", "", `"2"`, `"1"`},
			want: []string{
				"it lacks spec.chart", "it lacks the status subresource",
				"its helmward.io/crd-revision is 1, not 2 or more",
			},
		},
	} {
		t.Run(why, func(t *testing.T) {
			installed := strings.NewReplacer(c.edits...).Replace(wanted)
			if len(c.edits) > 0 && installed == wanted {
				t.Fatal("the edits change nothing")
			}
			if got := Compare(parseCRD(t, wanted), parseCRD(t, installed)); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// clusters are the cases that Check and CheckPublished must judge alike.
var clusters = map[string]struct {
	change func(crdsByName)
	faults []string
}{
	"the built-in CRDs pass": {change: func(crdsByName) {}},
	"a fresh cluster is told of every CRD": {
		change: func(c crdsByName) { clear(c) },
		faults: []string{
			"CRD " + sources + " is not installed",
			"CRD " + approvals + " is not installed",
			"CRD " + policies + " is not installed",
			"CRD " + releases + " is not installed",
		},
	},
	"a missing CRD does not hide an older one": {
		change: func(c crdsByName) {
			delete(c, sources)
			c.dropFromSpec(releases, "suspend")
		},
		faults: []string{
			"CRD " + sources + " is not installed",
			"CRD " + releases + " is older than this Helmward: it lacks spec.suspend",
		},
	},
}

func TestCheck(t *testing.T) {
	for why, c := range clusters {
		t.Run(why, func(t *testing.T) {
			installed := copyOfBuiltIn()
			c.change(installed)
			checkStale(t, Check(t.Context(), crdReader{crds: installed}), c.faults)
		})
	}
}

// A caller falls back to CheckPublished when it may not read CRDs, so the cause must be kept.
func TestCheckDoesNotCallUnreadableCRDsStale(t *testing.T) {
	forbidden := apierrors.NewForbidden(apiextensionsv1.Resource("customresourcedefinitions"), "", errors.New("no role"))
	err := Check(t.Context(), crdReader{err: forbidden})
	if !apierrors.IsForbidden(err) || errors.Is(err, ErrStale) || !strings.Contains(err.Error(), sources) {
		t.Errorf("got %v", err)
	}
}
