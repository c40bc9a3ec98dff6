package main

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	jobComplete = `{"status":{"startTime":"2026-01-01T00:00:00Z","completionTime":"2026-01-01T00:00:01Z","succeeded":1,
		"conditions":[{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`
	jobFailed = `{"status":{"startTime":"2026-01-01T00:00:00Z","failed":1,
		"conditions":[{"type":"FailureTarget","status":"True"},{"type":"Failed","status":"True"}]}}`
	deploymentAvailable = `{"status":{"observedGeneration":%d,"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1,
		"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`
)

// playNodes ends Jobs, deletes those that expire, and makes Deployments available, late enough that Helmward has to wait
// for them. What fails is still to do the next time.
func (r *rig) playNodes(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for object, status := range r.journal.unfinished() {
			uid := object.GetUID()
			if r.cluster.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(status))) == nil && expires(object) {
				_ = r.cluster.Delete(ctx, object, client.Preconditions{UID: &uid}, client.PropagationPolicy(metav1.DeletePropagationBackground))
			}
		}
	}, 100*time.Millisecond)
}

// unfinished returns the status that each workload still lacks.
func (j *journal) unfinished() map[client.Object]string {
	j.mu.Lock()
	defer j.mu.Unlock()
	statuses := map[client.Object]string{}
	for _, b := range j.books {
		for name, object := range b.objects {
			switch object := object.(type) {
			case *batchv1.Job:
				if name == failingHook {
					statuses[object.DeepCopy()] = jobFailed
				} else if object.Status.Succeeded == 0 || expires(object) {
					statuses[object.DeepCopy()] = jobComplete
				}
			case *appsv1.Deployment:
				if object.Status.ObservedGeneration != object.Generation {
					statuses[object.DeepCopy()] = fmt.Sprintf(deploymentAvailable, object.Generation)
				}
			}
		}
	}
	return statuses
}
