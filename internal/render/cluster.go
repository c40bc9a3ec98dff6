package render

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// clusterView is the cluster as templates see it, and what they have asked of it.
type clusterView struct {
	lookup func(Query) (map[string]any, error)
	// coming are the kinds that the chart's crds/ bring, and assumed are APIs that are pretended to exist.
	coming  []schema.GroupVersionKind
	assumed []string

	usedLookup bool
	// missed, unless nil, collects the APIs that templates have asked for and that are not there.
	missed map[string]bool
}

// wholeAPIList finds a template that searches the list of APIs by itself, which leaves no trace.
var wholeAPIList = regexp.MustCompile(`\.Capabilities\.APIVersions[^.]`)

// doubt says why a failure may not be the chart's fault, or "". It renders again to learn which absent APIs the chart
// asks for, and once more to learn whether they would make a difference.
func (v *clusterView) doubt(job Job, failed *Error) string {
	if v.usedLookup {
		return "the chart uses lookup, which finds nothing here"
	}
	observed := &clusterView{missed: map[string]bool{}}
	_, _ = observed.render(job) // It fails as before.
	missed := slices.Sorted(maps.Keys(observed.missed))
	if len(missed) == 0 {
		if job.Chart.Mentions(wholeAPIList) {
			return "the chart may need an API that is not installed yet"
		}
		return ""
	}
	withAPIs := &clusterView{assumed: missed}
	if _, again := withAPIs.render(job); again != nil && again.Message == failed.Message {
		return ""
	}
	return "the chart may need an API that is not installed yet: " + strings.Join(missed[:min(len(missed), 5)], ", ")
}

// missedAPIs is where an observedVersions reports. A list of strings can hold no pointer to its job, and a child runs
// one job at a time.
var missedAPIs map[string]bool

// observedVersions is like Helm's VersionSet, but notes each API that it is asked for and lacks.
type observedVersions []string

func (o observedVersions) Has(version string) bool {
	has := slices.Contains(o, version)
	if !has {
		missedAPIs[version] = true
	}
	return has
}

// capabilities returns what templates know as .Capabilities. That is Helm's own type, unless APIs are being observed.
func (v *clusterView) capabilities(served *chartutil.Capabilities) any {
	shown := served.Copy()
	shown.APIVersions = slices.Concat(served.APIVersions, v.assumed)
	for _, kind := range v.coming {
		shown.APIVersions = append(shown.APIVersions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	if v.missed == nil {
		return shown
	}
	missedAPIs = v.missed
	// Some charts print the capabilities and match the text, so the fields are in Helm's order.
	return &struct {
		KubeVersion chartutil.KubeVersion
		APIVersions observedVersions
		HelmVersion any
	}{shown.KubeVersion, observedVersions(shown.APIVersions), shown.HelmVersion}
}

// GetClientFor is how Helm's lookup reaches the cluster. The parent knows which kinds have namespaces.
func (v *clusterView) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return finder{clusterView: v, query: Query{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// finder has the three methods that lookup calls.
type finder struct {
	dynamic.NamespaceableResourceInterface
	*clusterView
	query Query
}

func (f finder) Namespace(name string) dynamic.ResourceInterface {
	f.query.Namespace = name
	return f
}

func (f finder) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	f.query.Name = name
	found, err := f.find()
	return &unstructured.Unstructured{Object: found}, err
}

func (f finder) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := f.find()
	list := &unstructured.UnstructuredList{}
	list.SetUnstructuredContent(found)
	return list, err
}

func (f finder) find() (map[string]any, error) {
	f.usedLookup = true
	if f.lookup == nil {
		return nil, nil
	}
	found, err := f.lookup(f.query)
	if err != nil && slices.Contains(f.coming, schema.FromAPIVersionAndKind(f.query.APIVersion, f.query.Kind)) {
		return nil, nil // No object can exist of a kind that is yet to be installed.
	}
	return found, err
}
