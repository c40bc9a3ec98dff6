// Package readiness judges one object: whether it is ready, what it still lacks, and why. The wait for a revision and the
// condition Healthy both ask it. The rules of the release come first, then the built-in ones, and then those of kstatus.
package readiness

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/helmward/helmward/api/v1"
)

// State is how an object stands at one moment.
type State int

// The states.
const (
	// Ready is an object that lacks nothing.
	Ready State = iota + 1
	// Unobserved is one for which no controller has written a status yet.
	Unobserved
	// Progressing is one that is being worked on, or a workload that has some of its pods.
	Progressing
	// Down is one that does not work, and does not say whether that will pass. So is a workload with no pod available.
	Down
	// Failed is one that says that it has failed.
	Failed
	// Unknown is one that cannot be judged, as when its rule cannot be evaluated.
	Unknown
)

// Verdict is the State of an object. Unless that is Ready, the message says why. It may quote the object's status.
type Verdict struct {
	State   State
	Message string
}

// ForWait returns what an object lacks for a wait to end, or "". It returns an error for one that never will be ready.
func ForWait(object *unstructured.Unstructured, rules []v1.HealthCheck) (lack string, failed error) {
	if rule := ruleFor(object, rules); rule != nil {
		verdict := evaluate(*rule, object)
		if verdict.State == Failed {
			return "", errors.New(verdict.Message)
		}
		return verdict.Message, nil
	}
	switch kindOf(object) {
	case "Job.batch":
		return Finished(object)
	case "Pod":
		if _, failed := Finished(object); failed != nil {
			return "", failed
		}
	}
	// Other failures may pass, or be left from the revision before. So they are waited out.
	return judgeByDefault(object).Message, nil
}

// Health judges an object that is deployed. A Job whose pods run counts against it only with waitForJobs.
func Health(object *unstructured.Unstructured, rules []v1.HealthCheck, waitForJobs bool) Verdict {
	if object.GetDeletionTimestamp() != nil && kindOf(object) != "Job.batch" {
		return BeingDeleted
	}
	if rule := ruleFor(object, rules); rule != nil {
		return evaluate(*rule, object)
	}
	if kind := kindOf(object); kind == "Job.batch" || kind == "Pod" {
		switch lack, failed := Finished(object); {
		case failed != nil:
			return Verdict{Failed, failed.Error()}
		case kind == "Pod":
		case lack != "" && waitForJobs:
			return Verdict{Progressing, lack}
		case lack != "" && statusInt(object, "active") > 0 && statusInt(object, "ready") == 0:
			// A Job whose pods cannot start never fails by itself.
			return Verdict{Progressing, "none of its pods is running"}
		default:
			return Verdict{State: Ready}
		}
	}
	verdict := judgeByDefault(object)
	wanted, available, isWorkload := podCounts(object)
	switch {
	case !isWorkload || verdict.State == Failed:
		return verdict
	case verdict.State != Ready && !hasStatus(object):
		return NoStatus
	case wanted > 0 && available == 0 && hasStatus(object):
		// That is also so of a workload that no wait waits for, such as a paused one.
		return Verdict{Down, fmt.Sprintf("0 of %d pods are available", wanted) + replicaFailure(object)}
	default:
		return verdict
	}
}

// BeingDeleted is the verdict on an object that only its finalizers keep.
var BeingDeleted = Verdict{Progressing, "it is being deleted"}

// NoStatus is the verdict on an object that is Unobserved.
var NoStatus = Verdict{Unobserved, "no controller has written its status yet"}

// judgeByDefault is for an object for which its release has no rule.
func judgeByDefault(object *unstructured.Unstructured) Verdict {
	if rule := ruleFor(object, builtIn()); rule != nil {
		return evaluate(*rule, object)
	}
	if hasNoRollout(object) {
		return Verdict{State: Ready}
	}
	result, err := status.Compute(object)
	if err != nil || result.Status == status.CurrentStatus {
		// A status of a shape that kstatus cannot read says nothing against the object.
		return Verdict{State: Ready}
	}
	// These are the pods that a rollout has yet to replace, whether or not they are terminating.
	message := strings.Replace(result.Message, "Pending termination", "Old pods left", 1)
	verdict := Verdict{Progressing, cmp.Or(message, result.Status.String()) + replicaFailure(object)}
	_, reconciling := condition(object, string(status.ConditionReconciling), corev1.ConditionTrue)
	_, unready := condition(object, "Ready", corev1.ConditionFalse)
	switch {
	case result.Status == status.FailedStatus:
		verdict.State = Failed
	case unready && !reconciling && !isStale(object), kindOf(object) == "PersistentVolumeClaim":
		verdict.State = Down
	}
	return verdict
}

// hasNoRollout is true of a workload whose old pods nothing replaces, so that there is nothing to wait for.
func hasNoRollout(object *unstructured.Unstructured) bool {
	switch kindOf(object) {
	case "Deployment.apps":
		paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused")
		return paused
	case "DaemonSet.apps":
		strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type")
		return strategy == string(appsv1.OnDeleteDaemonSetStrategyType) && statusInt(object, "observedGeneration") >= object.GetGeneration()
	default:
		return false
	}
}

// podCounts returns how many pods a workload should have, and how many of them are available.
func podCounts(object *unstructured.Unstructured) (wanted, available int64, isWorkload bool) {
	switch kindOf(object) {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps":
		wanted, found, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
		if !found {
			wanted = 1
		}
		return wanted, max(statusInt(object, "availableReplicas"), statusInt(object, "readyReplicas")), true
	case "DaemonSet.apps":
		return statusInt(object, "desiredNumberScheduled"), statusInt(object, "numberReady"), true
	default:
		return 0, 0, false
	}
}

// UpdatedPods returns how many pods of a workload have its present template. While that grows, a rollout is moving.
func UpdatedPods(object *unstructured.Unstructured) int64 {
	return statusInt(object, "updatedReplicas") + statusInt(object, "updatedNumberScheduled")
}

// hasStatus is false of the empty status that an object is created with. That of a StatefulSet has some zeros.
func hasStatus(object *unstructured.Unstructured) bool {
	fields, _ := object.Object["status"].(map[string]any)
	for _, value := range fields {
		if value != int64(0) {
			return true
		}
	}
	return false
}

// isStale is true if the status says that it is about an earlier spec.
func isStale(object *unstructured.Unstructured) bool {
	observed, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	return found && observed != object.GetGeneration()
}

func statusInt(object *unstructured.Unstructured, field string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, "status", field)
	return value
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// replicaFailure adds to a message why the pods of a workload cannot be created, if it says so.
func replicaFailure(object *unstructured.Unstructured) string {
	if refusal, ok := condition(object, "ReplicaFailure", corev1.ConditionTrue); ok {
		return "; " + refusal.Message
	}
	return ""
}

// Finished returns what a Job or a Pod lacks to have run, or "". It returns an error for one that has failed.
func Finished(object *unstructured.Unstructured) (lack string, failed error) {
	if object.GetKind() == "Job" {
		if failure, ok := condition(object, "Failed", corev1.ConditionTrue); ok {
			return "", errors.New(join(failure.Reason, failure.Message))
		}
		if _, ok := condition(object, "Complete", corev1.ConditionTrue); ok {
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
	isClaim := kindOf(object) == "PersistentVolumeClaim"
	if !isClaim || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &claim) != nil {
		return ""
	}
	asked := claim.Annotations["volume.kubernetes.io/selected-node"] != "" || claim.Spec.VolumeName != ""
	if asked || claim.Status.Phase != corev1.ClaimPending || claim.DeletionTimestamp != nil {
		return ""
	}
	return ptr.Deref(claim.Spec.StorageClassName, "")
}

// condition returns a condition that has the given status.
func condition(object *unstructured.Unstructured, kind string, is corev1.ConditionStatus) (status.BasicCondition, bool) {
	if parsed, err := status.GetObjectWithConditions(object.Object); err == nil {
		for _, c := range parsed.Status.Conditions {
			if c.Type == kind && c.Status == is {
				return c, true
			}
		}
	}
	return status.BasicCondition{}, false
}

func join(reason, message string) string {
	return strings.Trim(reason+": "+message, ": ")
}
