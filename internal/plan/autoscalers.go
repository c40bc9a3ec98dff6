package plan

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

// scaleTarget is a workload as an autoscaler names it. The API group is left out, since a reference may omit it.
type scaleTarget struct {
	kind, namespace, name string
}

// scaleTargets returns the workloads that the autoscalers of a manifest scale.
func scaleTargets(objects []cluster.Object) map[scaleTarget]bool {
	targets := map[scaleTarget]bool{}
	for _, object := range objects {
		switch object.ID().Kind.String() {
		case "HorizontalPodAutoscaler.autoscaling", "ScaledObject.keda.sh":
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", "kind")
			name, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", "name")
			// Only KEDA lets the kind be left out.
			targets[scaleTarget{cmp.Or(kind, "Deployment"), object.GetNamespace(), name}] = true
		}
	}
	return targets
}
