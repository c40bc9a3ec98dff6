package readiness_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/readiness"
)

const (
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, generation: 2}\n"
	daemonSet  = "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: agent, generation: 2}\n"
	job        = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\n"
	pod        = "apiVersion: v1\nkind: Pod\nmetadata: {name: probe}\n"
	custom     = "apiVersion: example.com/v1\nkind: Job\nmetadata: {name: other}\n"

	rolledOut  = `replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]`
	notUpdated = "desiredNumberScheduled: 1, currentNumberScheduled: 1, numberAvailable: 1, numberReady: 1"
	jobFailed  = `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: gave up}]}`
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// verdict is a part of each result; an empty part means that there must be none.
type verdict struct{ lack, failed string }

func (v verdict) check(t *testing.T, lack string, failed error) {
	t.Helper()
	if (lack == "") != (v.lack == "") || !strings.Contains(lack, v.lack) {
		t.Errorf("it lacks %q, want %q", lack, v.lack)
	}
	if (failed == nil) != (v.failed == "") || (failed != nil && failed.Error() != v.failed) {
		t.Errorf("it failed with %v, want %q", failed, v.failed)
	}
}

func TestWorkload(t *testing.T) {
	for name, c := range map[string]struct {
		object string
		want   verdict
	}{
		"an object without a status is ready": {object: "apiVersion: v1\nkind: ConfigMap"},
		"a finished rollout":                  {object: deployment + "status: {observedGeneration: 2, " + rolledOut + "}"},
		"a status of the previous spec proves nothing": {
			object: deployment + "status: {observedGeneration: 1, " + rolledOut + "}", want: verdict{lack: "generation"},
		},
		"missing replicas are counted": {
			object: deployment + "spec: {replicas: 3}\nstatus: {observedGeneration: 2, " + rolledOut + "}", want: verdict{lack: "1/3"},
		},
		"nothing rolls out a DaemonSet with OnDelete": {
			object: daemonSet + "spec: {updateStrategy: {type: OnDelete}}\nstatus: {observedGeneration: 2, " + notUpdated + "}",
		},
		"but its controller must have seen the change": {
			object: daemonSet + "spec: {updateStrategy: {type: OnDelete}}\nstatus: {observedGeneration: 1, " + notUpdated + "}",
			want:   verdict{lack: "generation"},
		},
		"any other DaemonSet is waited for": {
			object: daemonSet + "status: {observedGeneration: 2, " + notUpdated + "}", want: verdict{lack: "Updated: 0/1"},
		},
		"a paused rollout would never end": {object: deployment + "spec: {paused: true}"},
		"the reason that no pod is made is added": {
			object: deployment + `status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`,
			want:   verdict{lack: "; exceeded quota"},
		},
		"a running Job is waited for":      {object: job + "status: {active: 1}", want: verdict{lack: "not completed"}},
		"a failed Job ends the wait":       {object: job + jobFailed, want: verdict{failed: "BackoffLimitExceeded: gave up"}},
		"a Job of another group is no Job": {object: custom + jobFailed},
		"a failed Pod ends the wait":       {object: pod + "status: {phase: Failed}", want: verdict{failed: "its phase is Failed"}},
		"a Pod that has run is ready":      {object: pod + "status: {phase: Succeeded}"},
		"a pending Pod is not":             {object: pod + "status: {phase: Pending}", want: verdict{lack: "Pending"}},
		"a custom resource speaks through Ready": {
			object: custom + `status: {conditions: [{type: Ready, status: "False", message: no volume}]}`, want: verdict{lack: "no volume"},
		},
		"a status of an unknown shape says nothing against it": {object: custom + "status: {conditions: fine}"},
	} {
		t.Run(name, func(t *testing.T) {
			lack, failed := readiness.ForWait(object(t, c.object), nil)
			c.want.check(t, lack, failed)
		})
	}
}

func TestFinished(t *testing.T) {
	waiting := verdict{lack: "not completed"}
	for name, c := range map[string]struct {
		object string
		want   verdict
	}{
		"a complete Job":                   {job + `status: {conditions: [{type: Complete, status: "True"}]}`, verdict{}},
		"a false condition does not count": {job + `status: {conditions: [{type: Failed, status: "False"}]}`, waiting},
		"a failed try is not a failed Job": {job + "status: {failed: 1}", waiting},
		"a reason without a message":       {job + `status: {conditions: [{type: Failed, status: "True", reason: Late}]}`, verdict{failed: "Late"}},
		"a Pod that runs has not yet run":  {pod + "status: {phase: Running}", waiting},
		"a Pod that succeeded":             {pod + "status: {phase: Succeeded}", verdict{}},
	} {
		t.Run(name, func(t *testing.T) {
			lack, failed := readiness.Finished(object(t, c.object))
			c.want.check(t, lack, failed)
		})
	}
}

func TestPods(t *testing.T) {
	for name, c := range map[string]struct{ object, labels, fields string }{
		"a Pod is its own pod":             {object: pod, fields: "metadata.name=probe"},
		"labels select":                    {object: deployment + "spec: {selector: {matchLabels: {app: web}}}", labels: "app=web"},
		"expressions select":               {object: job + "spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}", labels: "app"},
		"no selector must not list all":    {object: deployment + "spec: {}"},
		"a broken selector lists none":     {object: job + "spec: {selector: {matchExpressions: [{key: app, operator: Near}]}}"},
		"another kind's selector is alien": {object: custom + "spec: {selector: {matchLabels: {app: web}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			options, ok := readiness.Pods(object(t, c.object))
			if ok != (c.labels+c.fields != "") || options.LabelSelector != c.labels || options.FieldSelector != c.fields {
				t.Errorf("got %+v, %t", options, ok)
			}
			if c.labels != "" && options.Limit == 0 {
				t.Error("the list has no limit")
			}
		})
	}
}

func TestTrouble(t *testing.T) {
	const (
		crashing = "status: {containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]}"
		running  = "status: {containerStatuses: [{name: app, state: {running: {}}}]}"
	)
	for name, c := range map[string]struct{ pods, want string }{
		"no pods": {"", ""},
		"no node fits": {
			`{metadata: {name: a}, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no cpu}]}}`,
			"pod a: Unschedulable: no cpu",
		},
		"a termination message may hold a log": {
			"{metadata: {name: a}, status: {containerStatuses: [{name: app, state: {terminated: {exitCode: 2, reason: Error, message: hunter2}}}]}}",
			"pod a, container app: exited with 2 (Error)",
		},
		"an init container is the cause of the others' wait": {
			`{metadata: {name: a}, status: {initContainerStatuses: [{name: done, state: {terminated: {exitCode: 0}}},
			{name: init, state: {waiting: {reason: ErrImagePull, message: denied}}}],
			containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}}`,
			"pod a, container init: ErrImagePull: denied",
		},
		"initializing is no trouble": {"{status: {containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]}}", ""},
		"a server that is not ready": {"{metadata: {name: a}, spec: {restartPolicy: Always}, " + running + "}", "pod a, container app: running, but not ready"},
		"a task need not be ready":   {"{spec: {restartPolicy: Never}, " + running + "}", ""},
		"the newest pod in trouble speaks": {
			`{metadata: {name: old, creationTimestamp: "2020-01-01T00:00:00Z"}, ` + crashing + `},
			{metadata: {name: fine, creationTimestamp: "2022-01-01T00:00:00Z"}},
			{metadata: {name: new, creationTimestamp: "2021-01-01T00:00:00Z"}, ` + crashing + "}",
			"pod new, container app: CrashLoopBackOff",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var pods []corev1.Pod
			if err := yaml.UnmarshalStrict([]byte("["+c.pods+"]"), &pods); err != nil {
				t.Fatal(err)
			}
			if got := readiness.Trouble(pods); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
