package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// MayRecreate tells whether an object whose immutable field changes may be deleted and made anew.
func (w Writer) MayRecreate(item plan.Item) bool {
	return item.Live != nil && w.Recreates(item.Unstructured) && !neverRecreated(item)
}

// neverRecreated is true of an object that is marked to be kept, and of one with data that the release did not make.
func neverRecreated(item plan.Item) bool {
	isTaken := plan.IsUnmarked(item.Live) || plan.TakenBy(item.Live) > 0
	return plan.IsKept(item.Object, item.Live) || plan.HoldsData(item.GetKind()) && isTaken
}

// isHeldByLiveObject is true if a create is refused only for what the deletion of the live object would free: its name,
// its share of a quota, or its ports and addresses.
func isHeldByLiveObject(item plan.Item, err error) bool {
	switch {
	case cluster.ExceedsQuota(err):
		wanted, held := storageOf(item.Unstructured), storageOf(item.Live)
		isOfOneClass := strings.Contains(err.Error(), ".storageclass.storage.k8s.io/")
		return wanted.Cmp(held) <= 0 && !isOfOneClass
	case matches(allocation, err):
		return !slices.ContainsFunc(fieldErrors(err), func(cause metav1.StatusCause) bool { return !holdsValue(item.Live, cause) })
	default:
		return apierrors.IsAlreadyExists(err)
	}
}

// allocated captures the port or the address in the message about one that is in use.
var allocated = regexp.MustCompile(`^Invalid value: [^:]*?(\d[\d.]*|"[\da-f:]+").*already allocated`)

// holdsValue is true if the port or the address that an error is about is a Service's own.
func holdsValue(service *unstructured.Unstructured, cause metav1.StatusCause) bool {
	match := allocated.FindStringSubmatch(cause.Message)
	spec, _ := service.Object["spec"].(map[string]any)
	if match == nil || spec == nil {
		return false
	}
	held := []any{spec["healthCheckNodePort"]}
	addresses, _ := spec["clusterIPs"].([]any)
	ports, _ := spec["ports"].([]any)
	for _, port := range ports {
		fields, _ := port.(map[string]any)
		held = append(held, fields["nodePort"])
	}
	return slices.ContainsFunc(append(held, addresses...), func(value any) bool {
		return fmt.Sprint(value) == strings.Trim(match[1], `"`)
	})
}

// StrandedPods says that recreating a StatefulSet leaves pods which the new one does not select, or is empty.
func StrandedPods(item plan.Item) string {
	if item.GetKind() != "StatefulSet" || item.IsCustom() || item.Live == nil {
		return ""
	}
	var wanted, live appsv1.StatefulSet
	converter := runtime.DefaultUnstructuredConverter
	if converter.FromUnstructured(item.Object.Object, &wanted) != nil || converter.FromUnstructured(item.Live.Object, &live) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(wanted.Spec.Selector)
	if err != nil || selector.Matches(labels.Set(live.Spec.Template.Labels)) {
		return ""
	}
	return "its new selector does not match its pods, which keep running and block the new ones until you delete those with " +
		metav1.FormatLabelSelector(live.Spec.Selector)
}
