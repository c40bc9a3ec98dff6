package helm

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
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/values"
)

// Likeness is how a revision that someone else made compares with what is wanted.
type Likeness struct {
	// SameChart is as far as can be known: Helm stores no subcharts, only their names, versions and default values.
	SameChart bool
	// Changed are the paths at which the values differ.
	Changed []string
	// Unrendered, unless empty, says why the manifest may lack what post-rendering would do to it.
	Unrendered string
}

// Compare tells whether the revision can be adopted as it is. It renders nothing, as charts use random values.
func (s *Stored) Compare(candidate *charts.Chart, wanted map[string]any, steps postrender.Steps) Likeness {
	likeness := Likeness{Changed: values.Changed(s.Values(), wanted), Unrendered: s.unrendered(steps)}
	if s.rebuiltByFlux(candidate.Version) {
		if resolved, err := candidate.Resolve(wanted); err == nil {
			likeness.SameChart, likeness.Changed = s.compareRebuilt(resolved, wanted, likeness.Changed)
		}
		return likeness
	}
	// Helm stores a chart as it is after the values have switched subcharts on and off.
	resolved, err := candidate.Resolve(s.Values())
	likeness.SameChart = err == nil && bytes.Equal(storedForm(s.release.Chart), storedForm(resolved))
	return likeness
}

// Flux puts these labels on every object of a manifest.
const (
	fluxName      = "helm.toolkit.fluxcd.io/name"
	fluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// fluxSuffix is a digest or a commit, the generation of a HelmChart, or both.
var fluxSuffix = regexp.MustCompile(`^([0-9a-f]{12}(\.\d+)?|\d+)$`)

// rebuiltByFlux tells whether the revision's chart has this version, with Flux's build metadata in place of its own.
func (s *Stored) rebuiltByFlux(version string) bool {
	stored, badStored := semver.NewVersion(s.release.Chart.Metadata.Version)
	offered, badOffered := semver.NewVersion(version)
	return badStored == nil && badOffered == nil && stored.Equal(offered) && fluxSuffix.MatchString(stored.Metadata()) &&
		strings.Contains(s.release.Manifest, fluxName)
}

// compareRebuilt compares the values that templates see. Flux merges valuesFiles into the chart's defaults, while
// here they are among the values given, so neither half can be compared alone.
func (s *Stored) compareRebuilt(resolved *chart.Chart, wanted map[string]any, given []string) (sameChart bool, changed []string) {
	rebuilt := *resolved
	rebuilt.Metadata, rebuilt.Values = new(*resolved.Metadata), s.release.Chart.Values
	rebuilt.Metadata.Version = s.release.Chart.Metadata.Version
	before, badBefore := chartutil.CoalesceValues(&rebuilt, s.Values())
	after, badAfter := chartutil.CoalesceValues(resolved, wanted)
	if badBefore != nil || badAfter != nil {
		return false, given
	}
	return bytes.Equal(storedForm(s.release.Chart), storedForm(&rebuilt)), values.Changed(withoutNulls(before), withoutNulls(after))
}

// withoutNulls evens out that Helm keeps a null among a chart's defaults, and removes the key of one that is given.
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

// unrendered takes steps that change nothing in the stored manifest for applied. It quotes no error, since one of
// Kustomize may hold the content of a Secret.
func (s *Stored) unrendered(steps postrender.Steps) string {
	again, err := steps.Manifest(s.release.Manifest)
	if err != nil {
		return "postRenderers cannot be applied to the stored manifest, so it cannot be shown to have them"
	}
	if again == s.release.Manifest {
		return ""
	}
	before, badBefore := withoutFluxLabels(s.release.Manifest)
	after, badAfter := withoutFluxLabels(again)
	if badBefore != nil || badAfter != nil || len(before) != len(after) {
		return "postRenderers would change which objects the stored manifest has"
	}
	for i := range before {
		if !reflect.DeepEqual(before[i], after[i]) {
			return "postRenderers or commonMetadata would change " + manifest.Name(before[i]) + " in the stored manifest"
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
		files = slices.DeleteFunc(slices.Clone(files), func(f *chart.File) bool { return f == nil || f.Name == "requirements.lock" })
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
