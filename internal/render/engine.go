package render

import (
	_ "time/tzdata" // Templates call dateInZone, and the image has no zone files.

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	engine3 "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// engine is what differs between the versions of Helm. Both take and return Helm 3's types.
type engine interface {
	// context returns what templates know as the dot, and the values in it, which are the given ones over the defaults.
	context(
		resolved *chart.Chart, given map[string]any, options chartutil.ReleaseOptions,
	) (top, merged map[string]any, err error)
	// capabilities returns what templates know as .Capabilities. The trace may be nil.
	capabilities(served *chartutil.Capabilities, observer *trace) any
	// render returns the output of each template by its path.
	render(resolved *chart.Chart, top map[string]any, cluster *clusterView) (map[string]string, error)
	// split tells hooks from other documents, and puts both in the order of install.
	split(files map[string]string) ([]*release.Hook, []document, error)
}

// document is a part of a manifest, with the path of the template that made it.
type document struct{ source, content string }

type helm3 struct{}

func (helm3) context(
	resolved *chart.Chart, given map[string]any, options chartutil.ReleaseOptions,
) (top, merged map[string]any, err error) {
	top, err = chartutil.ToRenderValuesWithSchemaValidation(resolved, given, options, nil, true)
	if err != nil {
		return nil, nil, err
	}
	return top, top["Values"].(chartutil.Values), nil
}

func (helm3) capabilities(served *chartutil.Capabilities, observer *trace) any {
	if observer != nil {
		return observeCapabilities(observer, served.KubeVersion, served.APIVersions, served.HelmVersion)
	}
	return served
}

func (helm3) render(resolved *chart.Chart, top map[string]any, cluster *clusterView) (map[string]string, error) {
	return engine3.RenderWithClientProvider(resolved, top, cluster)
}

func (helm3) split(files map[string]string) (hooks []*release.Hook, documents []document, err error) {
	hooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	for _, each := range sorted {
		documents = append(documents, document{source: each.Name, content: each.Content})
	}
	return hooks, documents, err
}
