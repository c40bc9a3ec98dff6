package integration

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// hookOf is the template of a hook. A Job whose name begins with "fails" does.
func hookOf(kind, name, events string, weight int, policies string) string {
	annotations := fmt.Sprintf(`helm.sh/hook: %q, helm.sh/hook-weight: "%d"`, events, weight)
	if policies != "" {
		annotations += fmt.Sprintf(", helm.sh/hook-delete-policy: %q", policies)
	}
	text := fmt.Sprintf("\n---\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\n", kind, name, annotations)
	if kind != "Job" {
		return text + "apiVersion: v1\n"
	}
	return text + "apiVersion: batch/v1\nspec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: example.invalid/job}]}}}\n"
}

// oracleChart has hooks of every event, weights that tie and that are negative, and every delete policy.
func oracleChart() testchart.Chart {
	const (
		pre  = "pre-install,pre-upgrade,pre-rollback,pre-delete"
		post = "post-install,post-upgrade,post-rollback,post-delete"
	)
	hooks := hookOf("ConfigMap", "z-first", pre, -5, "") +
		hookOf("Job", "tie", pre, 0, "before-hook-creation,hook-succeeded") +
		hookOf("ServiceAccount", "tie", pre, 0, "hook-succeeded") +
		hookOf("Secret", "a-tie", pre, 0, "before-hook-creation") +
		hookOf("Job", "ten", pre+","+post, 10, "") +
		hookOf("Job", "nine", post, 9, "hook-succeeded,hook-failed") +
		hookOf("ConfigMap", "fixture", "test", -1, "hook-succeeded") +
		hookOf("Job", "probe", "test", 0, "") +
		"{{ with .Values.failing }}" + hookOf("Job", "fails-kept", "{{ .event }}", 5, "{{ .policy }}") + "{{ end }}"
	return testchart.New("app", "1.0.0").
		With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: part, version: 1.0.0, condition: part.enabled}]\n").
		With("templates/hooks.yaml", hooks).
		With("templates/NOTES.txt", "revision {{ .Release.Revision }}, upgrade: {{ .Release.IsUpgrade }}").
		With("templates/workload.yaml", workload+"          env: {{ .Values.env | default list | toJson }}\n").
		With("templates/more.yaml", `
apiVersion: v1
kind: ServiceAccount
metadata:
  name: account
  annotations:
    shape: {{ regexReplaceAll "\\[.*\\]" (.Capabilities | toString) "[]" | quote }}
    type: {{ typeOf .Capabilities.APIVersions }}
{{- range $name, $policy := dict "kept" "keep" "odd" "other" }}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: {{ $name }}, annotations: {helm.sh/resource-policy: {{ $policy }}}}}
{{- end }}
{{- if not .Values.env }}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: dropped}}
{{- end }}`).
		Including("charts/part", testchart.New("part", "1.0.0").
			With("templates/configmap.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: part}, stringData: {message: {{ .Values.message }}}}"))
}

// playJobs ends the Jobs of a namespace as they come, until the spec ends.
func playJobs(in string) {
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	go wait.UntilWithContext(running, func(ctx context.Context) {
		var jobs batchv1.JobList
		_ = cluster.List(ctx, &jobs, client.InNamespace(in)) // What fails is done the next time.
		for _, job := range jobs.Items {
			status := jobComplete
			if strings.HasPrefix(job.Name, "fails") {
				status = jobFailed
			}
			if job.Status.StartTime == nil {
				_ = patchStatus(&job, status)
			}
		}
	}, 20*time.Millisecond)
}

var (
	timestamp = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]+"`)
	uuid      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// neutral returns JSON without what differs between any two runs.
func neutral(in string, value map[string]any) string {
	text := strings.ReplaceAll(string(must(json.Marshal(value))), in, "NAMESPACE")
	return uuid.ReplaceAllString(timestamp.ReplaceAllString(text, `"TIME"`), "UID")
}

// stateOf returns every object and record of a namespace, by name. It leaves out only what is meant to differ from
// Helm's: the description of a revision, the field manager, Helm 4's fields, and Helmward's own metadata.
func stateOf(in string) map[string]string {
	GinkgoHelper()
	var all unstructured.UnstructuredList
	const kinds = "configmaps,secrets,serviceaccounts,limitranges,roles,deployments,jobs"
	Expect(all.UnmarshalJSON([]byte(must(cluster.Kubectl("", "get", kinds, "--namespace", in, "--output=json"))))).To(Succeed())
	state := map[string]string{}
	for _, object := range all.Items {
		theirs := func(all map[string]string) map[string]string {
			maps.DeleteFunc(all, func(key, _ string) bool {
				return strings.HasPrefix(key, "helmward.io/") || strings.HasSuffix(key, "edAt")
			})
			if len(all) == 0 {
				return nil
			}
			return all
		}
		object.SetLabels(theirs(object.GetLabels()))
		object.SetAnnotations(theirs(object.GetAnnotations()))
		object.SetResourceVersion("")
		if encoded, isRecord, _ := unstructured.NestedString(object.Object, "data", "release"); isRecord {
			packed := must(base64.StdEncoding.DecodeString(string(must(base64.StdEncoding.DecodeString(encoded)))))
			var content map[string]any
			Expect(json.Unmarshal(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))), &content)).To(Succeed())
			unstructured.RemoveNestedField(content, "info", "description")
			unstructured.RemoveNestedField(content, "info", "rollback_revision")
			delete(content, "apply_method")
			object.Object["data"] = content
		}
		state[object.GetKind()+" "+object.GetName()] = neutral(in, object.Object)
	}
	return state
}

var _ = Describe("Beside Helm's command line", func() {
	var (
		theirs, chart      string
		ourLog, theirLog   *journal
		theirHelm          func(args ...string) error
		sameWritesAndState func()
	)
	BeforeEach(func() {
		theirs, chart = newNamespace(), packaged(oracleChart())
		publish(oracleChart())
		ourLog, theirLog = record(namespace), record(theirs)
		playJobs(namespace)
		playJobs(theirs)
		theirHelm = func(args ...string) error {
			_, err := cluster.Helm(append(args, "--namespace", theirs)...)
			return err
		}
		sameWritesAndState = func() {
			GinkgoHelper()
			// Helm writes the objects of one kind side by side, so the LimitRanges have no order.
			ordered := func(w write) bool {
				bookkeeping := w.kind == "Event" || w.kind == "HelmRelease" || strings.HasPrefix(w.name, "sh.helm.release.")
				return !bookkeeping && w.kind != "LimitRange"
			}
			wanted := theirLog.take(ordered)
			Expect(wanted).NotTo(BeEmpty())
			Expect(ourLog.take(ordered)).To(Equal(wanted))
			ours, helms := stateOf(namespace), stateOf(theirs)
			for name, wanted := range helms {
				Expect(ours).To(HaveKey(name))
				Expect(ours[name]).To(MatchJSON(wanted), name)
			}
			Expect(ours).To(HaveLen(len(helms)))
		}
		Expect(theirHelm("install", "web", chart, "--set", "message=one")).To(Succeed())
		deploy("web", "{wait: false, values: {message: one}}")
		sameWritesAndState()
	})

	It("an install, an upgrade, the tests and an uninstall make the same writes, objects and records", func() {
		By("upgrading")
		Expect(theirHelm("upgrade", "web", chart, "--set", "env[0].name=A,part.enabled=false")).To(Succeed())
		edit("web", "values: {message: null, env: [{name: A}], part: {enabled: false}}")
		ready("web", "revision 2")
		// Helm deletes what is obsolete in the order of install, which no chart can depend on.
		for _, log := range []*journal{ourLog, theirLog} {
			log.forget("DELETE Role dropped")
		}
		sameWritesAndState()

		By("testing")
		Expect(theirHelm("test", "web")).To(Succeed())
		edit("web", "test: {enable: true, cleanup: false}")
		ready("web")
		sameWritesAndState()
		Expect(helm("status", "web")).To(MatchRegexp(`(?s)TEST SUITE: +probe.*Phase: +Succeeded`))

		By("uninstalling")
		Expect(theirHelm("uninstall", "web")).To(Succeed())
		remove("web")
		sameWritesAndState()
		Expect(stateOf(namespace)).To(And(HaveKey("LimitRange kept"), HaveKey("LimitRange odd")))
	})

	DescribeTable("a hook that fails, and the rollback, do too", func(event, policy string) {
		Expect(theirHelm("upgrade", "web", chart, "--set", "message=two,failing.event="+event+",failing.policy="+policy)).NotTo(Succeed())
		Expect(theirHelm("rollback", "web", "1")).To(Succeed())
		edit("web", fmt.Sprintf("{rollback: {enable: true}, values: {message: two, failing: {event: %s, policy: %s}}}", event, policy))
		stalled("web", v1.ReasonRolledBack, event)
		// Helm sends patches that change nothing: of stringData, and of a quantity that is stored in another spelling.
		theirLog.forget("UPDATE Secret part")
		theirLog.forget("UPDATE Deployment web")
		sameWritesAndState()
	},
		Entry("before the objects, and deleted", "pre-upgrade", "hook-failed"),
		Entry("after the objects, and kept", "post-upgrade", "hook-succeeded"),
	)
})

var _ = Describe("A namespace from createNamespace", func() {
	It("has the labels that Helm gives it", func() {
		ours, theirs := namespace+"-ours", namespace+"-theirs"
		must(cluster.Helm("install", "web", packaged(app("1.0.0")), "--create-namespace", "--namespace", theirs))
		deploy("web", "{createNamespace: true, targetNamespace: "+ours+"}")
		labelsOf := func(name string) string {
			var found corev1.Namespace
			Expect(cluster.Get(ctx, client.ObjectKey{Name: name}, &found)).To(Succeed())
			return strings.ReplaceAll(fmt.Sprint(found.Labels), name, "NAME")
		}
		Expect(labelsOf(ours)).To(Equal(labelsOf(theirs)))
	})
})
