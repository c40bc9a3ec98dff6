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

// surroundings is the cluster as templates see it, and what they have asked of it.
type surroundings struct {
	lookup func(Query) (map[string]any, error)
	// coming are the kinds that the chart's crds/ bring, and assumed are APIs that are pretended to exist.
	coming  []schema.GroupVersionKind
	assumed []string

	looked bool
	missed map[string]bool
}

// wholeAPIList finds a template that searches the list of APIs by itself, which leaves no trace.
var wholeAPIList = regexp.MustCompile(`\.Capabilities\.APIVersions[^.]`)

// doubt says why a failure may not be the chart's, or "".
func (w *surroundings) doubt(job Job, failed *Error) string {
	if w.looked {
		return "the chart uses lookup, which finds nothing here"
	}
	missed := slices.Sorted(maps.Keys(w.missed))
	if len(missed) == 0 {
		if job.Chart.Mentions(wholeAPIList) {
			return "the chart may need an API that is not installed yet"
		}
		return ""
	}
	hopeful := &surroundings{assumed: missed, missed: map[string]bool{}}
	if _, again := hopeful.render(job); again != nil && again.Message == failed.Message {
		return ""
	}
	return "the chart may need an API that is not installed yet: " + strings.Join(missed[:min(len(missed), 5)], ", ")
}

// asking is the job that runs. A list of strings has no other way to tell who it belongs to.
var asking *surroundings

// versionSet is Helm's, and notes what it is asked for in vain.
type versionSet []string

func (v versionSet) Has(version string) bool {
	has := slices.Contains(v, version)
	if !has {
		asking.missed[version] = true
	}
	return has
}

// capabilities is what templates know as .Capabilities. Only the list of APIs has another type than in Helm.
type capabilities struct {
	chartutil.Capabilities
	APIVersions versionSet
}

func (w *surroundings) capabilities(served *chartutil.Capabilities) *capabilities {
	asking = w
	versions := slices.Concat([]string(served.APIVersions), w.assumed)
	for _, kind := range w.coming {
		versions = append(versions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return &capabilities{*served, versions}
}

// GetClientFor is how Helm's lookup reaches the cluster. The parent knows which kinds have namespaces.
func (w *surroundings) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return finder{surroundings: w, query: Query{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// finder has the three methods that lookup calls.
type finder struct {
	dynamic.NamespaceableResourceInterface
	*surroundings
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
	if f.looked = true; f.lookup == nil {
		return nil, nil
	}
	found, err := f.lookup(f.query)
	if err != nil && slices.Contains(f.coming, schema.FromAPIVersionAndKind(f.query.APIVersion, f.query.Kind)) {
		return nil, nil // There is none of a kind that is yet to be installed.
	}
	return found, err
}
