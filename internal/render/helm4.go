package render

import (
	"runtime/debug"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	common4 "helm.sh/helm/v4/pkg/chart/common"
	values4 "helm.sh/helm/v4/pkg/chart/common/util"
	engine4 "helm.sh/helm/v4/pkg/engine"
	releaseutil4 "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/helmward/helmward/internal/charts"
)

type helm4 struct{}

func (helm4) context(
	resolved *chart.Chart, given map[string]any, options chartutil.ReleaseOptions,
) (top, merged map[string]any, err error) {
	converted, err := charts.ToHelm4(resolved)
	if err != nil {
		return nil, nil, err
	}
	top, err = values4.ToRenderValuesWithSchemaValidation(converted, given, common4.ReleaseOptions(options), nil, true)
	if err != nil {
		return nil, nil, err
	}
	return top, top["Values"].(common4.Values), nil
}

// helm4Version has the patch level, as Helm's command line has. The library by itself knows only the minor version.
var helm4Version = sync.OnceValue(func() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "helm.sh/helm/v4" {
				return module.Version
			}
		}
	}
	return common4.DefaultCapabilities.HelmVersion.Version
})

func (helm4) capabilities(served *chartutil.Capabilities, observer *trace) any {
	kube := served.KubeVersion
	shown := &common4.Capabilities{
		KubeVersion: common4.KubeVersion{Version: kube.Version, Major: kube.Major, Minor: kube.Minor},
		APIVersions: common4.VersionSet(served.APIVersions),
		HelmVersion: common4.DefaultCapabilities.HelmVersion,
	}
	shown.HelmVersion.Version = helm4Version()
	if observer != nil {
		return observeCapabilities(observer, shown.KubeVersion, shown.APIVersions, shown.HelmVersion)
	}
	return shown
}

func (helm4) render(resolved *chart.Chart, top map[string]any, cluster *clusterView) (map[string]string, error) {
	converted, err := charts.ToHelm4(resolved)
	if err != nil {
		return nil, err
	}
	return engine4.RenderWithClientProvider(converted, top, cluster)
}

func (helm4) split(files map[string]string) (hooks []*release.Hook, documents []document, err error) {
	sortedHooks, sorted, err := releaseutil4.SortManifests(files, nil, releaseutil4.InstallOrder)
	for _, hook := range sortedHooks {
		hooks = append(hooks, &release.Hook{
			Name: hook.Name, Kind: hook.Kind, Path: hook.Path, Manifest: hook.Manifest, Weight: hook.Weight,
			Events:            retype[release.HookEvent](hook.Events),
			DeletePolicies:    retype[release.HookDeletePolicy](hook.DeletePolicies),
			OutputLogPolicies: retype[release.HookOutputLogPolicy](hook.OutputLogPolicies),
		})
	}
	for _, each := range sorted {
		documents = append(documents, document{source: each.Name, content: each.Content})
	}
	return hooks, documents, err
}

func retype[To, From ~string](from []From) (to []To) {
	for _, each := range from {
		to = append(to, To(each))
	}
	return to
}
