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
	"github.com/helmward/helmward/internal/record"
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
	history, err := record.List(ctx, target, namespace, name)
	if err != nil {
		return Result{}, err
	}
	var result Result
	note := func(format string, args ...any) {
		result.Notes = append(result.Notes, fmt.Sprintf("release %s/%s: ", namespace, name)+fmt.Sprintf(format, args...))
	}
	deployed := history.Current().Deployed()
	if deployed == nil {
		note("cannot be converted: Helm 3 has no deployed revision of it; check --namespace, and convert a Helm 2 release with the helm-2to3 plugin")
		result.Failed++
		return result, nil
	}
	client, err := target.Client(cluster.ClientOptions{})
	if err != nil {
		return Result{}, err
	}
	stored, err := record.NewStore(client, namespace, name, history).Get(ctx, deployed.Revision)
	if err != nil {
		return Result{}, err
	}
	if chart.Repository != "" {
		chart.Name, chart.Version = stored.Chart.Metadata.Name, stored.Chart.Metadata.Version
		note("pinned to the deployed version %s", chart.Version)
	}
	release := newRelease(metav1.ObjectMeta{Namespace: namespace, Name: name})
	release.Spec = v1.HelmReleaseSpec{
		Chart: chart, ReleaseName: name, TargetNamespace: stored.Namespace, StorageNamespace: namespace,
		Wait: new(false), MaxHistory: new(int32(v1.DefaultMaxHistory)),
	}
	if len(stored.Config) > 0 {
		encoded, err := json.Marshal(stored.Config)
		if err != nil {
			return Result{}, err
		}
		release.Spec.Values = &apiextensionsv1.JSON{Raw: encoded}
		note("spec.values may hold secrets; move those to a Secret in spec.valuesFrom before you commit or apply this")
	}
	if last := history.Last(); last.Revision != deployed.Revision {
		note("this is revision %d; revision %d is %s, so adoption upgrades", deployed.Revision, last.Revision, last.Status)
	}
	note("Helm records no login, and no flags such as --wait, --timeout and --post-renderer; add those that you use")
	result.Releases = append(result.Releases, release)
	return result, nil
}
