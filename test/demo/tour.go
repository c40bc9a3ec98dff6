package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testchart"
)

// tour is the stops of the demo. Each checks what it shows.
type tour struct {
	*testbed.Cluster
	repository *chartrepo.Repository
	webhook    *testbed.Webhook
	reconciler *testbed.Program
}

func (t *tour) start() (err error) {
	if t.webhook == nil {
		t.webhook, err = t.Webhook()
	} else {
		err = t.webhook.Restart()
	}
	if err == nil {
		t.reconciler, err = t.Reconciler("--health-delay=2s")
	}
	return err
}

func (t *tour) close() {
	if t.reconciler != nil {
		t.reconciler.Kill()
	}
	if t.webhook != nil && t.webhook.Program != nil {
		t.webhook.Kill()
	}
	t.repository.Close()
}

func (t *tour) manifest(version, rest string) string {
	return fmt.Sprintf(`apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: web
spec:
  chart: {repository: %q, name: shop, version: %q}
  interval: 1s
%s`, t.repository.URL, version, rest)
}

// show runs kubectl, and prints the command with its output.
func (t *tour) show(stdin string, args ...string) (string, error) {
	fmt.Print("$ kubectl ", strings.Join(args, " "))
	if stdin != "" {
		fmt.Print(" <<EOF\n", stdin, "EOF")
	}
	output, err := t.Kubectl(stdin, args...)
	fmt.Print("\n", output)
	return output, err
}

// helmward does the same with Helmward's command line.
func (t *tour) helmward(args ...string) error {
	output, err := t.Helmward("", args...)
	fmt.Print("$ helmward ", strings.Join(args, " "), "\n", output)
	return err
}

func (t *tour) apply(manifest string) error {
	_, err := t.show(manifest, "apply", "-f", "-")
	if err == nil {
		_, err = t.show("", "wait", "--for=condition=Ready", "helmrelease/web")
	}
	return err
}

// revisions counts Helm's own records, after three more polls of the repository.
func (t *tour) revisions(wanted int) error {
	polls := t.repository.Requests("index.yaml") + 3
	if err := testbed.Until(func() (bool, error) { return t.repository.Requests("index.yaml") >= polls, nil }); err != nil {
		return fmt.Errorf("waiting for polls: %w", err)
	}
	records, err := t.show("", "get", "secrets", "--selector=owner=helm", "--output=name")
	if found := strings.Count(records, "\n"); err == nil && found != wanted {
		return fmt.Errorf("there are %d revisions, not %d", found, wanted)
	}
	return err
}

func heading(text string) {
	fmt.Printf("\n=== %s\n\n", text)
}

func (t *tour) refusal() error {
	heading("1. A release that cannot work is refused")
	output, err := t.show(t.manifest("^7", "  valuesFrom:\n    - configMapKeyRef: {name: settings}\n"), "apply", "-f", "-")
	if err == nil || !strings.Contains(output, "spec.chart.version") || !strings.Contains(output, "spec.valuesFrom[0]") {
		return errors.New("the release was not refused for both of its faults")
	}
	return nil
}

func (t *tour) install() error {
	heading("2. One that can is installed")
	if err := t.apply(t.manifest("1.x", "  values: {message: hello, port: 80}\n")); err != nil {
		return err
	}
	_, err := t.show("", "get", "helmreleases")
	return err
}

func (t *tour) cosmeticEdit() error {
	heading("3. An edit that changes nothing makes no revision")
	if err := t.apply(t.manifest("^1.0", "  timeout: 5m\n  values:\n    port: 80.0 # the same number\n    message: 'hello'\n")); err != nil {
		return err
	}
	return t.revisions(1)
}

const migration = `apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "example.invalid/migrate:{{ .Values.migration | default "v1" }}"}]
`

func (t *tour) newVersion() error {
	heading("4. A new chart version makes exactly one")
	fmt.Println("(shop 1.0.1 is published)")
	t.repository.Publish(testchart.New("shop", "1.0.1").With("templates/job.yaml", migration).Archive())
	if _, err := t.show("", "wait", "--for=jsonpath={.status.chartVersion}=1.0.1", "helmrelease/web"); err != nil {
		return err
	}
	if _, err := t.show("", "events", "--for=helmrelease/web"); err != nil {
		return err
	}
	return t.revisions(2)
}

func (t *tour) immutableField() error {
	heading("5. An upgrade that the API server would refuse halfway is refused at once")
	fmt.Println("(shop 1.0.1 has a Job, whose image follows the value migration)")
	output, err := t.show(t.manifest("^1.0", "  values: {message: goodbye, port: 80, migration: v2}\n"), "apply", "-f", "-")
	if err == nil || !strings.Contains(output, "immutable") || !strings.Contains(output, "spec.recreate") {
		return errors.New("the change of an immutable field was not refused")
	}
	return t.revisions(2)
}

func (t *tour) health() error {
	heading("6. What goes wrong after a deployment is seen by watch")
	for _, command := range [][]string{
		{"patch", "helmrelease/web", "--type=merge", `--patch={"spec":{"driftDetection":{"mode":"warn"}}}`},
		{"delete", "configmap/default-web"},
		{"wait", "--for=condition=Drifted", "helmrelease/web"},
		{"wait", "--for=condition=Healthy=False", "helmrelease/web"},
	} {
		if _, err := t.show("", command...); err != nil {
			return err
		}
	}
	return t.helmward("status", "web")
}

func (t *tour) approval() error {
	heading("7. With a gate, a new version waits for its approval")
	if _, err := t.show("", "patch", "helmrelease/web", "--type=merge", `--patch={"spec":{"gates":{"approval":"Always"}}}`); err != nil {
		return err
	}
	fmt.Println("(shop 1.1.0 is published)")
	t.repository.Publish(testchart.New("shop", "1.1.0").Archive())
	if _, err := t.show("", "wait", "--for=condition=Pending", "helmrelease/web"); err != nil {
		return err
	}
	if err := errors.Join(t.revisions(2), t.helmward("pending")); err != nil {
		return err
	}
	if err := t.helmward("approve", "web", "--yes"); err != nil {
		return err
	}
	return t.revisions(3)
}

func (t *tour) oldCRD() error {
	heading("8. Helmward does not run on an old CRD")
	const field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/lastAttemptedRevision"
	if _, err := t.show("", "patch", "crd", "helmreleases.helmward.io", "--type=json", `--patch=[{"op":"remove","path":"`+field+`"}]`); err != nil {
		return err
	}
	fmt.Printf("(the running reconciler exits with %d, and the webhook with %d)\n", t.reconciler.ExitCode(), t.webhook.ExitCode())
	output, err := t.Helmward("", "reconciler", "--leader-elect=false")
	fmt.Print("$ helmward reconciler --leader-elect=false\n", output)
	if err == nil || !strings.Contains(output, "status.lastAttemptedRevision") {
		return errors.New("the old CRD was not refused")
	}
	return nil
}
