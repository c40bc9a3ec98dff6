// Package adoption tells whether a revision that someone else has made is what a HelmRelease asks for.
//
// That takes Kustomize and Helm's merging of values, whose work a user's input can blow up. So Compare is called only in
// a renderer: see render.Pool.Compare.
package adoption

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/values"
)

// Comparison is how a revision that someone else made compares with what is wanted.
type Comparison struct {
	// SameChart is true if no difference can be seen. Of subcharts, Helm stores only names, versions and default values.
	SameChart bool
	// Changed are the paths at which the values differ.
	Changed []string
	// Unrendered, unless empty, says why the manifest may lack what post-rendering would do to it.
	Unrendered string
}

// Revision is what is compared of a stored revision.
type Revision struct {
	Chart    *chart.Chart
	Config   map[string]any
	Manifest string
	Hooks    []postrender.Hook
}

// Wanted is what a HelmRelease asks for.
type Wanted struct {
	Chart       *charts.Chart
	Values      map[string]any
	Steps       postrender.Steps
	HelmVersion string
}

// Compare tells whether a revision can be adopted as it is. It renders nothing, as charts use random values.
func Compare(s Revision, wanted Wanted) Comparison {
	comparison := Comparison{Changed: values.Changed(s.Config, wanted.Values), Unrendered: s.unrendered(wanted.Steps)}
	if s.rebuiltByFlux(wanted.Chart.Version) {
		if resolved, err := wanted.Chart.Resolve(wanted.HelmVersion, wanted.Values); err == nil {
			comparison.SameChart, comparison.Changed = s.compareRebuilt(resolved, wanted, comparison.Changed)
		}
		return comparison
	}
	// Helm stores a chart as it is after the values have switched subcharts on and off.
	resolved, err := wanted.Chart.Resolve(wanted.HelmVersion, s.Config)
	comparison.SameChart = err == nil && bytes.Equal(storedForm(s.Chart), storedForm(resolved))
	return comparison
}

// Flux puts these labels on every object of a manifest.
const (
	fluxName      = "helm.toolkit.fluxcd.io/name"
	fluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// fluxSuffix is a digest or a commit, the generation of a HelmChart, or both.
var fluxSuffix = regexp.MustCompile(`^([0-9a-f]{12}(\.\d+)?|\d+)$`)

// rebuiltByFlux tells whether the revision's chart has this version, with Flux's build metadata in place of its own.
func (s Revision) rebuiltByFlux(version string) bool {
	stored, badStored := semver.NewVersion(s.Chart.Metadata.Version)
	offered, badOffered := semver.NewVersion(version)
	return badStored == nil && badOffered == nil && stored.Equal(offered) && fluxSuffix.MatchString(stored.Metadata()) &&
		strings.Contains(s.Manifest, fluxName)
}

// compareRebuilt compares the values that templates see. Flux merges valuesFiles into the chart's defaults, while
// here they are among the values given, so neither half can be compared alone.
func (s Revision) compareRebuilt(resolved *chart.Chart, wanted Wanted, given []string) (sameChart bool, changed []string) {
	rebuilt := *resolved
	rebuilt.Metadata, rebuilt.Values = new(*resolved.Metadata), s.Chart.Values
	rebuilt.Metadata.Version = s.Chart.Metadata.Version
	before, badBefore := charts.Coalesce(wanted.HelmVersion, &rebuilt, s.Config)
	after, badAfter := charts.Coalesce(wanted.HelmVersion, resolved, wanted.Values)
	if badBefore != nil || badAfter != nil {
		return false, given
	}
	return bytes.Equal(storedForm(s.Chart), storedForm(&rebuilt)), values.Changed(withoutNulls(before), withoutNulls(after))
}

// withoutNulls drops every null. Helm keeps a null among a chart's defaults but removes the key of a null that is
// given, and that must not look like a difference.
func withoutNulls(all map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range all {
		if inner, isMap := value.(map[string]any); isMap {
			kept[key] = withoutNulls(inner)
		} else if value != nil {
			kept[key] = value
		}
	}
	return kept
}

// unrendered applies the steps to what is stored again. If that changes nothing, they count as applied. It quotes
// no error, since one of Kustomize may hold the content of a Secret.
func (s Revision) unrendered(steps postrender.Steps) string {
	again, err := steps.Patch(postrender.Rendered{Manifest: s.Manifest, Hooks: s.Hooks})
	if err == nil {
		again.Manifest, err = steps.SetMetadata(again.Manifest)
	}
	if err != nil {
		return "postRenderers cannot be applied to the stored manifest, so it cannot be shown to have them"
	}
	if change := firstChange(s.Manifest, again.Manifest, "the stored manifest"); change != "" {
		return change
	}
	for i, hook := range s.Hooks {
		if change := firstChange(hook.Manifest, again.Hooks[i].Manifest, "a stored hook"); change != "" {
			return change
		}
	}
	return ""
}

// firstChange says how post-rendering has changed the objects of a text, or "".
func firstChange(stored, again, where string) string {
	if again == stored {
		return ""
	}
	before, badBefore := withoutFluxLabels(stored)
	after, badAfter := withoutFluxLabels(again)
	if badBefore != nil || badAfter != nil || len(before) != len(after) {
		return "postRenderers would change which objects " + where + " has"
	}
	for i := range before {
		if !reflect.DeepEqual(before[i], after[i]) {
			return "postRenderers or commonMetadata would change " + manifest.Name(before[i]) + " in " + where
		}
	}
	return ""
}

// withoutFluxLabels parses a manifest. Flux sets its labels last, so a patch that replaces all labels spares them.
func withoutFluxLabels(text string) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Parse(text)
	for _, object := range objects {
		labels := object.GetLabels()
		delete(labels, fluxName)
		delete(labels, fluxNamespace)
		if len(labels) == 0 {
			labels = nil
		}
		object.SetLabels(labels)
	}
	return objects, err
}

func storedForm(c *chart.Chart) []byte {
	sorted := func(files []*chart.File) []*chart.File {
		files = slices.DeleteFunc(slices.Clone(files),
			func(f *chart.File) bool {
				return f == nil || f.Name == "requirements.lock" || f.Name == record.LookupFile
			})
		return slices.SortedFunc(slices.Values(files), func(a, b *chart.File) int { return cmp.Compare(a.Name, b.Name) })
	}
	form := chart.Chart{Metadata: c.Metadata, Templates: sorted(c.Templates), Files: sorted(c.Files), Schema: c.Schema}
	if len(c.Values) > 0 {
		form.Values = c.Values
	}
	// Both came from JSON or YAML, so both can be written.
	encoded, _ := json.Marshal(form)
	return encoded
}
