package render

import (
	"context"
	"slices"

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
	// trace, unless nil, notes what each template has asked for in vain.
	trace *trace

	// lookupMissed is true if a lookup has found nothing or has failed.
	usedLookup, lookupMissed bool
}

// capabilities returns what templates know as .Capabilities. That is Helm's own type, unless there is a trace.
func (v *clusterView) capabilities(helm engine, served *chartutil.Capabilities) any {
	shown := served.Copy()
	shown.APIVersions = slices.Concat(served.APIVersions, v.assumed)
	for _, kind := range v.coming {
		shown.APIVersions = append(shown.APIVersions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return helm.capabilities(shown, v.trace)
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

func (f finder) find() (found map[string]any, err error) {
	if f.trace != nil && f.query.APIVersion == traceAPI {
		f.trace.begin(f.query.Name)
		return nil, nil
	}
	f.usedLookup = true
	if f.lookup != nil {
		found, err = f.lookup(f.query)
	}
	if err != nil && slices.Contains(f.coming, schema.FromAPIVersionAndKind(f.query.APIVersion, f.query.Kind)) {
		found, err = nil, nil // No object can exist of a kind that is yet to be installed.
	}
	items, _ := found["items"].([]any)
	isEmptyList := f.query.Name == "" && len(items) == 0
	if err != nil || len(found) == 0 || isEmptyList {
		f.lookupMissed = true
		if f.trace != nil {
			f.trace.noteLookupInVain(f.query.Kind)
		}
	}
	return found, err
}
