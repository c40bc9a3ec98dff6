package readiness_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/readiness"
)

func TestHealth(t *testing.T) {
	const statefulSet = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db, generation: 1}\n"
	for why, c := range map[string]struct {
		object string
		want   readiness.State
	}{
		"all pods":              {deployment + "status: {observedGeneration: 2, " + rolledOut + "}", readiness.Ready},
		"some pods":             {deployment + "spec: {replicas: 3}\nstatus: {observedGeneration: 2, " + rolledOut + "}", readiness.Progressing},
		"no pod":                {deployment + "status: {observedGeneration: 2, replicas: 1}", readiness.Down},
		"no pod, though paused": {deployment + "spec: {paused: true}\nstatus: {observedGeneration: 2}", readiness.Down},
		"no pod, with OnDelete": {statefulSet + "spec: {updateStrategy: {type: OnDelete}}\nstatus: {observedGeneration: 1}", readiness.Down},
		"scaled to zero":        {statefulSet + "spec: {replicas: 0}\nstatus: {observedGeneration: 1}", readiness.Ready},
		"no node is selected":   {daemonSet + "status: {observedGeneration: 2, desiredNumberScheduled: 0}", readiness.Ready},
		"no controller":         {statefulSet + "status: {replicas: 0, availableReplicas: 0}", readiness.Unobserved},
		"past its deadline": {
			deployment + "status: {observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", readiness.Failed,
		},
		"a running Job":   {job + "status: {active: 1, ready: 1}", readiness.Ready},
		"a stuck Job":     {job + "status: {active: 1, ready: 0}", readiness.Progressing},
		"being deleted":   {"apiVersion: v1\nkind: Service\nmetadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", readiness.Progressing},
		"a failed Job":    {job + jobFailed, readiness.Failed},
		"a failed Pod":    {pod + "status: {phase: Failed}", readiness.Failed},
		"Ready is false":  {custom + "status: {conditions: [{type: Ready, status: 'False'}]}", readiness.Down},
		"but Reconciling": {custom + "status: {conditions: [{type: Ready, status: 'False'}, {type: Reconciling, status: 'True'}]}", readiness.Progressing},
		"Stalled":         {custom + "status: {conditions: [{type: Stalled, status: 'True'}]}", readiness.Failed},
	} {
		if got := readiness.Health(object(t, c.object), nil, false); got.State != c.want {
			t.Errorf("%s: got %+v, want %d", why, got, c.want)
		}
	}
	if got := readiness.Health(object(t, job+"status: {active: 1, ready: 1}"), nil, true); got.State != readiness.Progressing {
		t.Errorf("a running Job that is waited for: got %+v", got)
	}
}

func TestStateOf(t *testing.T) {
	const running = "containerStatuses: [{state: {running: {startedAt: '2026-01-01T00:00:05Z'}}}]"
	starting, failing := readiness.PodsState{Starting: true}, readiness.PodsState{Failing: true}
	for status, want := range map[string]readiness.PodsState{
		"phase: Pending": starting,
		"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]":                                 starting,
		running + ", conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:00:00Z'}]": starting,
		running + ", conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:01:00Z'}]": {},
		"conditions: [{type: PodScheduled, status: 'False'}]":                                                  {},
		"phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 137}}}]":                           {},
		"containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]":                                  failing,
		"containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]":                                  failing,
		"containerStatuses: [{restartCount: 2, state: {running: {}}}]":                                         failing,
		"initContainerStatuses: [{state: {terminated: {exitCode: 1}}}]":                                        failing,
		"initContainerStatuses: [{restartCount: 3, state: {terminated: {exitCode: 0}}}]":                       starting,
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte("status: {"+status+"}"), &pod); err != nil {
			t.Fatal(err)
		}
		if got := readiness.StateOf([]corev1.Pod{pod}); got != want {
			t.Errorf("%s: got %+v, want %+v", status, got, want)
		}
	}
}

func TestStateOfAJobsPod(t *testing.T) {
	for reason, failing := range map[string]bool{"ImagePullBackOff": true, "CrashLoopBackOff": false} {
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		pod := corev1.Pod{
			Spec:   corev1.PodSpec{RestartPolicy: corev1.RestartPolicyOnFailure},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: waiting}}},
		}
		if got := readiness.StateOf([]corev1.Pod{pod}); got.Failing != failing {
			t.Errorf("%s: got %+v", reason, got)
		}
	}
}
