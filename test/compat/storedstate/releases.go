package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testcerts"
)

// recording brings releases into the states that the fixture holds. It only does what a user or a cluster would, and
// never writes to Helm's records.
type recording struct {
	cluster               *testbed.Cluster
	namespace, repository string
}

// step is one thing to do or to wait for.
type step func(context.Context) error

// play returns when the reconciler is to be killed.
func (r recording) play(ctx context.Context) error {
	ca := testcerts.NewCA()
	broken := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "out of order", http.StatusInternalServerError)
	}))
	broken.TLS = ca.Server()
	broken.StartTLS()
	defer broken.Close()

	const ready = "--for=condition=Ready"
	steps := []step{
		r.kubectl("create", "namespace", r.namespace),
		r.create(fmt.Sprintf(`{apiVersion: helmward.io/v1, kind: ChartSource, metadata: {name: charts}, spec: {url: %q}}`,
			r.repository)),

		// An upgrade that succeeds after a fault.
		r.install("recovered", "{}"),
		r.until("wait", ready, "helmrelease/recovered"),
		r.breakUpdates("recovered", broken.URL, ca),
		r.setValues("recovered", `{"message": "second"}`),
		r.untilRecord("recovered", "status=failed"),
		r.kubectl("delete", "validatingwebhookconfiguration", "recovered"),
		r.untilRecord("recovered", "status=deployed,helmward.io/faults"),

		// A deployed release whose hooks are still there.
		r.install("hooked", `{namedHook: "pre-install,pre-upgrade", jobHook: "post-install,post-upgrade"}`),
		r.completeJob("hooked-hook"),
		r.until("wait", ready, "helmrelease/hooked"),

		// An upgrade that meets faults until it is given up.
		r.install("faulted", "{}"),
		r.until("wait", ready, "helmrelease/faulted"),
		r.breakUpdates("faulted", broken.URL, ca),
		r.setValues("faulted", `{"message": "second"}`),
		r.untilRecord("faulted", "status=failed,helmward.io/faults=9"),

		// The last two wait for something that never comes, so they are begun just before the kill.
		r.install("waiting", "{countedHook: post-upgrade}"),
		r.until("wait", ready, "helmrelease/waiting"),
		r.setValues("waiting", `{"message": "second", "claim": true}`),
		r.untilRecord("waiting", "status=pending-upgrade,helmward.io/applied=2"),

		r.install("leaving", "{countedHook: pre-delete, jobHook: post-delete}"),
		r.until("wait", ready, "helmrelease/leaving"),
		r.kubectl("delete", "helmrelease/leaving", "--wait=false"),
		r.until("get", "job", "leaving-hook"),
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r recording) run(stdin string, args ...string) (string, error) {
	return r.cluster.Kubectl(stdin, append([]string{"--namespace", r.namespace}, args...)...)
}

func (r recording) kubectl(args ...string) step {
	return func(context.Context) error {
		_, err := r.run("", args...)
		return err
	}
}

func (r recording) create(manifest string) step {
	return func(context.Context) error {
		// Without the separator, kubectl takes a document that begins with a brace for JSON.
		_, err := r.run("---\n"+manifest, "create", "--filename=-")
		return err
	}
}

// install names a ChartSource, as the goal of a record covers the spec, and the repository's address will change.
func (r recording) install(name, values string) step {
	return r.create(fmt.Sprintf(`
apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: %[1]s}
spec:
  releaseName: %[1]s
  chart: {sourceRef: {name: charts}, name: recovery, version: 1.x}
  interval: 1s
  maxHistory: 4
  values: %[2]s`, name, values))
}

func (r recording) setValues(name, values string) step {
	return r.kubectl("patch", "helmrelease", name, "--type=merge", "--patch", `{"spec": {"values": `+values+`}}`)
}

// breakUpdates has the API server fail every update of one ConfigMap, by asking an admission webhook that is broken.
func (r recording) breakUpdates(name, url string, ca testcerts.Pair) step {
	register := r.create(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: broken.example.com
    clientConfig: {url: %[2]q, caBundle: %[3]s}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}]
    matchConditions: [{name: named, expression: "request.name == '%[1]s'"}]
    admissionReviewVersions: [v1]
    sideEffects: None`, name, url, base64.StdEncoding.EncodeToString(ca.Certificate)))
	return func(ctx context.Context) error {
		if err := register(ctx); err != nil {
			return err
		}
		return poll(ctx, "updates of "+name+" to fail", func() bool {
			_, err := r.run("", "label", "configmap", name, "probe=true", "--dry-run=server")
			return err != nil && strings.Contains(err.Error(), "broken.example.com")
		})
	}
}

// until repeats a kubectl command until it succeeds.
func (r recording) until(args ...string) step {
	return func(ctx context.Context) error {
		return poll(ctx, "kubectl "+strings.Join(args[:3], " "), func() bool {
			_, err := r.run("", args...)
			return err == nil
		})
	}
}

// completeJob waits for a Job, and writes the status that its controller would.
func (r recording) completeJob(name string) step {
	patch := func(conditions string) bool {
		_, err := r.run("", "patch", "job", name, "--subresource=status", "--type=merge", "--patch", `{"status": {"succeeded": 1,
			"startTime": "2026-01-01T00:00:00Z", "completionTime": "2026-01-01T00:00:01Z", "conditions": [`+conditions+`]}}`)
		return err == nil
	}
	const complete, criteriaMet = `{"type": "Complete", "status": "True"}`, `{"type": "SuccessCriteriaMet", "status": "True"}`
	return func(ctx context.Context) error {
		// Kubernetes 1.30 refuses the condition SuccessCriteriaMet, which later versions demand.
		return poll(ctx, "the Job "+name, func() bool { return patch(criteriaMet+","+complete) || patch(complete) })
	}
}

// untilRecord waits for one of a release's records to match a label selector.
func (r recording) untilRecord(name, selector string) step {
	return func(ctx context.Context) error {
		return poll(ctx, "a record of "+name+" with "+selector, func() bool {
			found, err := r.run("", "get", "secrets", "--selector=name="+name+","+selector, "--output=name")
			return err == nil && found != ""
		})
	}
}

func poll(ctx context.Context, what string, done func() bool) error {
	log.Println("Waiting for", what)
	condition := func(context.Context) (bool, error) { return done(), nil }
	if err := wait.PollUntilContextTimeout(ctx, 2*time.Second, 30*time.Minute, true, condition); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}
