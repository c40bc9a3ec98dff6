package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

const quotaWayOut = "raise the quota, or ask for less"

// demand is what the objects that a revision creates in one namespace add to its quotas.
type demand struct {
	total corev1.ResourceList
	// objects counts those that add to each entry.
	objects map[corev1.ResourceName]int
}

// checkQuotas finds the quotas that have room for each new object, and so pass every dry run, but not for all together.
func (r Request) checkQuotas(ctx context.Context, writes []*write) (found Findings) {
	demands := r.demands(writes)
	for _, namespace := range slices.Sorted(maps.Keys(demands)) {
		d := demands[namespace]
		if !slices.ContainsFunc(slices.Collect(maps.Values(d.objects)), func(count int) bool { return count > 1 }) {
			continue
		}
		quotas, err := r.Client.Core().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			continue // Few accounts may list quotas, and the dry runs have covered each object by itself.
		}
		for _, quota := range quotas.Items {
			if excess := d.excessOver(quota); excess != "" {
				found = append(found, Finding{
					Cause:       Denied,
					Message:     fmt.Sprintf("ResourceQuota %s/%s: %s; %s", namespace, quota.Name, excess, quotaWayOut),
					HookMayMend: slices.ContainsFunc(r.PreHooks, cluster.Object.Runs),
				})
			}
		}
	}
	return found
}

// demands leaves out the namespaces whose quotas the release changes, or have refused a dry run already.
func (r Request) demands(writes []*write) map[string]demand {
	demands, settled := map[string]demand{}, r.absentNamespaces()
	for _, w := range writes {
		namespace := w.GetNamespace()
		refused := w.failure != nil && cluster.ExceedsQuota(w.failure) && w.role == asManifest
		if w.GetKind() == "ResourceQuota" && !w.unchanged || refused {
			settled = append(settled, namespace)
		}
		adds := w.role == asManifest && w.Live == nil || w.role == asRecord && !r.RecordPrunes
		if namespace == "" || !adds {
			continue
		}
		if demands[namespace].total == nil {
			demands[namespace] = demand{total: corev1.ResourceList{}, objects: map[corev1.ResourceName]int{}}
		}
		for name, amount := range usage(w.Object) {
			amount.Add(demands[namespace].total[name])
			demands[namespace].total[name] = amount
			demands[namespace].objects[name]++
		}
	}
	maps.DeleteFunc(demands, func(namespace string, _ demand) bool { return slices.Contains(settled, namespace) })
	return demands
}

// usage is what an object counts for: itself, a claim's storage, and a Service's load balancer.
func usage(object cluster.Object) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	used := corev1.ResourceList{corev1.ResourceName("count/" + object.Resource.GroupResource().String()): one}
	if object.Resource.Group == "" {
		used[corev1.ResourceName(object.Resource.Resource)] = one
	}
	if kind, _, _ := unstructured.NestedString(object.Object, "spec", "type"); object.GetKind() == "Service" && kind == "LoadBalancer" {
		used[corev1.ResourceServicesLoadBalancers] = one
	}
	if storage := storageOf(object.Unstructured); !storage.IsZero() {
		used[corev1.ResourceRequestsStorage] = storage
	}
	return used
}

// storageOf returns the size that a claim asks for. It is zero for any other object.
func storageOf(object *unstructured.Unstructured) resource.Quantity {
	size, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resources", "requests", "storage")
	parsed, err := resource.ParseQuantity(fmt.Sprint(size))
	if err != nil || object.GetKind() != "PersistentVolumeClaim" {
		return resource.Quantity{}
	}
	return parsed
}

// excessOver describes the first entry of a quota that has no room for the demand, or returns "".
func (d demand) excessOver(quota corev1.ResourceQuota) string {
	if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
		return "" // It may not count these objects.
	}
	for _, name := range slices.Sorted(maps.Keys(d.total)) {
		hard, limited := quota.Status.Hard[name]
		used, requested := quota.Status.Used[name], d.total[name]
		after := used.DeepCopy()
		after.Add(requested)
		if limited && d.objects[name] > 1 && after.Cmp(hard) > 0 {
			return fmt.Sprintf("the release would exceed the quota on %s: it adds %s, and %s of %s are used",
				name, &requested, &used, &hard)
		}
	}
	return ""
}
