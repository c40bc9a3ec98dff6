// Package readiness says what an object still lacks, and why.
package readiness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Workload returns what an object lacks to be ready by the rules of kstatus, or "". It returns an error for one that
// never will be.
func Workload(object *unstructured.Unstructured, waitForJobs bool) (lack string, failed error) {
	switch object.GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		if !waitForJobs {
			return "", nil
		}
		return Finished(object)
	case "Deployment.apps":
		if paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused"); paused {
			return "", nil
		}
	case "DaemonSet.apps":
		// With OnDelete nothing replaces the old pods, so there is no rollout to wait for.
		strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type")
		observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		if strategy == string(appsv1.OnDeleteDaemonSetStrategyType) && observed >= object.GetGeneration() {
			return "", nil
		}
	case "Pod":
		if _, failed := Finished(object); failed != nil {
			return "", failed
		}
	}
	result, err := status.Compute(object)
	if err != nil || result.Status == status.CurrentStatus {
		return "", nil //nolint:nilerr // A status of a shape that kstatus cannot read says nothing against the object.
	}
	lack = cmp.Or(result.Message, result.Status.String())
	if refusal, ok := condition(object, "ReplicaFailure"); ok {
		lack += "; " + refusal.Message
	}
	return lack, nil
}

// Finished returns what a Job or a Pod lacks to have run, or "". It returns an error for one that has failed.
func Finished(object *unstructured.Unstructured) (lack string, failed error) {
	if object.GetKind() == "Job" {
		if failure, ok := condition(object, "Failed"); ok {
			return "", errors.New(join(failure.Reason, failure.Message))
		}
		if _, ok := condition(object, "Complete"); ok {
			return "", nil
		}
		return "not completed", nil
	}
	switch phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); corev1.PodPhase(phase) {
	case corev1.PodSucceeded:
		return "", nil
	case corev1.PodFailed:
		return "", errors.New("its phase is Failed")
	default:
		return "not completed", nil
	}
}

// UnusedClaim returns the StorageClass of a claim that is pending and that no pod has asked for yet, or "". If that
// class binds on first use, the claim is as ready as it can get: whatever mounts it is waited for by itself.
func UnusedClaim(object *unstructured.Unstructured) (storageClass string) {
	var claim corev1.PersistentVolumeClaim
	isClaim := object.GroupVersionKind().GroupKind().String() == "PersistentVolumeClaim"
	if !isClaim || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &claim) != nil {
		return ""
	}
	asked := claim.Annotations["volume.kubernetes.io/selected-node"] != "" || claim.Spec.VolumeName != ""
	if asked || claim.Status.Phase != corev1.ClaimPending || claim.DeletionTimestamp != nil {
		return ""
	}
	return ptr.Deref(claim.Spec.StorageClassName, "")
}

// condition returns a condition that is true.
func condition(object *unstructured.Unstructured, kind string) (status.BasicCondition, bool) {
	if parsed, err := status.GetObjectWithConditions(object.Object); err == nil {
		for _, c := range parsed.Status.Conditions {
			if c.Type == kind && c.Status == corev1.ConditionTrue {
				return c, true
			}
		}
	}
	return status.BasicCondition{}, false
}

// Pods returns how to list the pods of an object, if it is of a kind that has some.
func Pods(object *unstructured.Unstructured) (metav1.ListOptions, bool) {
	const enough = 50
	switch object.GroupVersionKind().GroupKind().String() {
	case "Pod":
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", object.GetName()).String()}, true
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch":
		var workload struct {
			Spec struct {
				Selector metav1.LabelSelector `json:"selector"`
			} `json:"spec"`
		}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &workload) == nil {
			selector, err := metav1.LabelSelectorAsSelector(&workload.Spec.Selector)
			if err == nil && !selector.Empty() {
				return metav1.ListOptions{LabelSelector: selector.String(), Limit: enough}, true
			}
		}
	}
	return metav1.ListOptions{}, false
}

// Trouble says what is wrong with the newest pod that has something wrong, or "". It leaves out termination
// messages, which a container may fill from its log.
func Trouble(pods []corev1.Pod) string {
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range pods {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
				return fmt.Sprintf("pod %s: %s", pod.Name, join(c.Reason, c.Message))
			}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if trouble := containerTrouble(container, pod.Spec.RestartPolicy); trouble != "" {
				return fmt.Sprintf("pod %s, container %s: %s", pod.Name, container.Name, trouble)
			}
		}
	}
	return ""
}

func containerTrouble(container corev1.ContainerStatus, restart corev1.RestartPolicy) string {
	switch state := container.State; {
	case state.Waiting != nil && state.Waiting.Reason != "PodInitializing":
		return join(state.Waiting.Reason, state.Waiting.Message)
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return fmt.Sprintf("exited with %d (%s)", state.Terminated.ExitCode, state.Terminated.Reason)
	case state.Running != nil && !container.Ready && restart == corev1.RestartPolicyAlways:
		return "running, but not ready"
	default:
		return ""
	}
}

func join(reason, message string) string {
	return strings.Trim(reason+": "+message, ": ")
}
