package migrate

import (
	"context"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
)

// FromHelm converts a release from Helm's own record. That does not say where the chart came from, so chart must.
func FromHelm(ctx context.Context, config *rest.Config, namespace, name string, chart v1.Chart) (Result, error) {
	if problem := addressProblem(chart.Repository + chart.Git); problem != "" {
		return Result{}, fmt.Errorf("the chart's source: %s", problem)
	}
	target, err := cluster.New(config)
	if err != nil {
		return Result{}, err
	}
	history, stored, err := readDeployed(ctx, target, namespace, name)
	if err != nil {
		return Result{}, err
	}
	var result Result
	note := func(format string, args ...any) {
		result.Notes = append(result.Notes, fmt.Sprintf("release %s/%s: ", namespace, name)+fmt.Sprintf(format, args...))
	}
	if stored == nil {
		note("cannot be converted: Helm has no deployed revision of it; check --namespace, and convert a Helm 2 release with the helm-2to3 plugin")
		result.Failed, result.Count.FoundReleases = 1, 1
		return result, nil
	}
	if chart.Repository != "" {
		chart.Name, chart.Version = stored.Chart.Metadata.Name, stored.Chart.Metadata.Version
		note("pinned to the deployed version %s", chart.Version)
	}
	release := newRelease(metav1.ObjectMeta{Namespace: namespace, Name: name})
	release.Spec = v1.HelmReleaseSpec{
		Chart: chart, ReleaseName: name, TargetNamespace: stored.Namespace, StorageNamespace: namespace,
		Wait: new(false), MaxHistory: new(int32(v1.DefaultMaxHistory)),
		HelmVersion: makerOf(stored).helmVersion(), ApplyMethod: stored.ApplyMethod(),
	}
	if len(stored.Config) > 0 {
		encoded, err := json.Marshal(stored.Config)
		if err != nil {
			return Result{}, err
		}
		release.Spec.Values = &apiextensionsv1.JSON{Raw: encoded}
		note("spec.values may hold secrets; move those to a Secret in spec.valuesFrom before you commit or apply this")
	}
	if last := history.Last(); last.Revision != stored.Version {
		note("this is revision %d; revision %d is %s, so adoption upgrades", stored.Version, last.Revision, last.Status)
	}
	note("Helm records no login, and no flags such as --wait, --timeout and --post-renderer; add those that you use")
	result.Releases, result.Count.FoundReleases = append(result.Releases, release), 1
	return result, nil
}
