package readiness

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Pods returns how to list the pods of an object, if it is of a kind that has some.
func Pods(object *unstructured.Unstructured) (metav1.ListOptions, bool) {
	const enough = 50
	switch kindOf(object) {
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

// PodsState is what the pods of a workload that is not ready say about its prospects.
type PodsState struct {
	// Failing is true if a container cannot be started, or crashes in a pod that should run for ever.
	Failing bool
	// Starting is true if a pod has not been ready yet, is ready and not yet counted as available, or is being replaced.
	Starting bool
}

// StateOf sums up some pods.
func StateOf(pods []corev1.Pod) (state PodsState) {
	for _, pod := range pods {
		containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		// A Job counts its own retries, and says when they are used up.
		runsOnce := pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure || pod.Spec.RestartPolicy == corev1.RestartPolicyNever
		switch {
		case pod.DeletionTimestamp != nil:
			state.Starting = true
		case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
			// A pod that was evicted stays listed for a long time, and another has taken its place.
		case slices.ContainsFunc(containers, cannotStart), !runsOnce && slices.ContainsFunc(containers, crashes):
			state.Failing = true
		case isStarting(pod):
			state.Starting = true
		}
	}
	return state
}

const crashLoopBackOff = "CrashLoopBackOff"

func cannotStart(container corev1.ContainerStatus) bool {
	waiting := container.State.Waiting
	return waiting != nil && !slices.Contains([]string{"ContainerCreating", "PodInitializing", crashLoopBackOff}, waiting.Reason)
}

func crashes(container corev1.ContainerStatus) bool {
	if waiting := container.State.Waiting; waiting != nil {
		return waiting.Reason == crashLoopBackOff
	}
	// Between two back-offs, a container that crashes is running or has just ended. One restart may be long past.
	ended := container.State.Terminated
	return !container.Ready && (container.RestartCount > 1 && ended == nil || ended != nil && ended.ExitCode != 0)
}

func isStarting(pod corev1.Pod) bool {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return false
		}
		// The kubelet first sets Ready to false before it starts a container. A later change means that the pod was ready.
		wasReady := func(container corev1.ContainerStatus) bool {
			running := container.State.Running
			return running != nil && (container.RestartCount > 0 || running.StartedAt.Before(&c.LastTransitionTime))
		}
		if c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue && slices.ContainsFunc(pod.Status.ContainerStatuses, wasReady) {
			return false
		}
	}
	return true
}

// Controls tells whether a pod belongs to the workload with this kind, name and UID. A selector may match the pods of
// other workloads too.
func Controls(kind, name string, uid types.UID, pod *corev1.Pod) bool {
	controller := metav1.GetControllerOf(pod)
	if controller == nil {
		return false
	}
	// A Deployment names each of its ReplicaSets after itself and the hash of the pod template.
	replicaSet := name + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	return controller.UID == uid || kind == "Deployment" && controller.Kind == "ReplicaSet" && controller.Name == replicaSet
}
