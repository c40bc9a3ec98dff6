package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/testchart"
)

// app is the test chart, with templates that values switch on.
func app(version string) testchart.Chart {
	return testchart.New("app", version).With("templates/extras.yaml", `
{{- with .Values.claim }}
---
# With no controller to bind it, a claim is never ready.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ . }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
{{- end }}
{{- with .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . | quote }}}
{{- end }}
{{- range .Values.hooks }}
---
# Each run of a hook leaves one more ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  generateName: {{ . }}-
  labels: {hook: {{ . }}}
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
{{- with .Values.job }}
---
# With no node to run it, a Job ends when a test says so.
apiVersion: batch/v1
kind: Job
metadata:
  name: job
  {{- if ne . "plain" }}
  annotations: {helm.sh/hook: {{ . | quote }}}
  {{- end }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: example.invalid/job}]
{{- end }}
`)
}

// failsLate is the part of a spec that makes a revision of app fail as it is applied.
const failsLate = "{disablePreflight: true, values: {extra: Not_A_Name}}"

// definition is a CRD of the kind Widget, in a group that only this spec uses.
func definition(group, description string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, description: %[2]s, x-kubernetes-preserve-unknown-fields: true}}
`, group, description)
}

func hookRuns(hook string) func() int {
	return func() int {
		var runs corev1.ConfigMapList
		Expect(cluster.List(ctx, &runs, client.InNamespace(namespace), client.MatchingLabels{"hook": hook})).To(Succeed())
		return len(runs.Items)
	}
}

// setStatus plays the controller of an object, once that exists.
func setStatus(object client.Object, status string) {
	GinkgoHelper()
	Eventually(patchStatus).WithArguments(object, status).Should(Succeed())
}

func patchStatus(object client.Object, status string) error {
	newCondition := regexp.MustCompile(`\{[^{}]*"SuccessCriteriaMet"[^{}]*\},`)
	err := cluster.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))
	// Kubernetes 1.30 refuses a condition that later versions demand of a Job that is complete.
	if apierrors.IsInvalid(err) && newCondition.MatchString(status) {
		return patchStatus(object, newCondition.ReplaceAllString(status, ""))
	}
	return err
}

func bind(claim string) {
	GinkgoHelper()
	setStatus(&corev1.PersistentVolumeClaim{ObjectMeta: named(claim)}, `{"phase":"Bound"}`)
}

const (
	jobComplete = `{"startTime":"2026-01-01T00:00:00Z","completionTime":"2026-01-01T00:00:01Z","succeeded":1,"conditions":[
		{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}`
	jobFailed = `{"startTime":"2026-01-01T00:00:00Z","failed":1,"conditions":[
		{"type":"FailureTarget","status":"True","reason":"BackoffLimitExceeded"},{"type":"Failed","status":"True","reason":"BackoffLimitExceeded"}]}`
)

// packaged returns the path of a chart for Helm's command line.
func packaged(chart testchart.Chart) string {
	path := filepath.Join(GinkgoT().TempDir(), "chart.tgz")
	Expect(os.WriteFile(path, chart.Archive(), 0o600)).To(Succeed())
	return path
}

const workload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: &labels {app: {{ .Release.Name }}}
  annotations:
spec:
  replicas: 1
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: app
          image: example.invalid/app:1
          ports: [{containerPort: 80}]
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
`
