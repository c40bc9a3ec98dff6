package integration

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/helmward/helmward/api/v1"
	kube "github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/drift"
	"github.com/helmward/helmward/internal/plan"
)

func helm4(args ...string) string {
	GinkgoHelper()
	return must(cluster.Helm4(append(args, "--namespace", namespace)...))
}

// storedRevision gives the JSON of a record of the release web.
func storedRevision(number int) string {
	GinkgoHelper()
	var stored corev1.Secret
	Expect(cluster.Get(ctx, key(fmt.Sprint("sh.helm.release.v1.web.v", number)), &stored)).To(Succeed())
	packed := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored.Data["release"]))
	return string(must(io.ReadAll(must(gzip.NewReader(packed)))))
}

func managersOf(object string) string {
	GinkgoHelper()
	return liveAt(object, "{range .metadata.managedFields[*]}{.manager}/{.operation} {end}")
}

var _ = Describe("A server-side apply", func() {
	var a *applier
	BeforeEach(func() { a = newApplier() })
	settings := func(data string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {" + data + "}}"
	}

	DescribeTable("drops a field that an earlier manager has written, and keeps those of others", func(verb ...string) {
		// No record tells of the field, so only the folding can remove it.
		must(kubectlWith(asJSON(a.plan(settings("kept: a, dropped: b"))[0].Unstructured), append(verb, "-f", "-")...))
		a.previous = []plan.Previous{{Objects: a.objects(settings("kept: a")), Succeeded: true}}
		kubectl("patch", "configmap/web", `--patch={"data":{"theirs":"c"}}`)
		kubectl("patch", "configmap/web", "--field-manager=helm-controller", `--patch={"metadata":{"finalizers":["example.com/a"]}}`)
		a.write(settings("kept: a"), serverSide)
		Expect(liveAt("configmap/web", "{.data} {.metadata.finalizers}")).To(Equal(`{"kept":"a","theirs":"c"} ["example.com/a"]`))
		Expect(managersOf("configmap/web")).To(And(HavePrefix("helm/Apply "), Not(MatchRegexp(" .*Apply|helm(ward|-operator)?/Update"))))
	},
		Entry("Helm 3", "create", "--field-manager=helm"),
		Entry("Helmward, client-side", "create", "--field-manager=helmward"),
		Entry("the Helm Operator", "create", "--field-manager=helm-operator"),
		Entry("Flux, client-side", "create", "--field-manager=helm-controller"),
		Entry("Flux, server-side", "apply", "--server-side", "--field-manager=helm-controller"),
	)

	It("takes back a field that someone has changed", func() {
		a.write(settings("a: ours"), serverSide)
		kubectl("patch", "configmap/web", `--patch={"data":{"a":"theirs"}}`)
		a.write(settings("a: ours"), serverSide)
		Expect(shown("web", "a")()).To(Equal("ours"))
	})

	DescribeTable("refuses for good, and names the way out of", func(container, problem string) {
		refusal := func() {
			GinkgoHelper()
			_, err := a.try(webDeployment("", "", container), serverSide)
			Expect(err).To(MatchError(containing(problem, "applyMethod: ClientSide")))
			Expect(apierrors.IsInvalid(err) && !kube.IsTransient(err)).To(BeTrue())
		}
		refusal()
		a.write(webDeployment("", "", ""), serverSide)
		refusal()
		a.write(webDeployment("", "", container), clientSide)
		refusal()
	},
		Entry("a repeated key", "env: [{name: A}, {name: A}],", `containers[name="app"].env: duplicate entries for key [name="A"]`),
		Entry("an unknown field", "imagePolicy: Always,", `containers[name="app"].imagePolicy: field not declared in schema`),
	)

	It("refuses for good a quantity that is none", func() {
		text := webDeployment("", "", "resources: {limits: {cpu: plenty}},")
		for range 2 {
			_, err := a.try(text, serverSide)
			Expect(err).To(MatchError(ContainSubstring("quantities must match")))
			Expect(kube.IsTransient(err)).To(BeFalse(), err.Error())
			a.write(webDeployment("", "", ""), serverSide)
		}
	})

	It("stays the only manager of what drift correction restores", func() {
		text := settings("a: ours") + secretWith("stringData: {a: ours}")
		a.write(text, serverSide)
		kubectl("patch", "configmap/web", `--patch={"data":{"a":"theirs"}}`)
		kubectl("delete", "secret/web")
		detector := drift.Detector{
			Client: a.client, Owner: a.owner, Correct: true, Fights: &drift.Fights{}, ServerSide: true, Mask: func(text string) string { return text },
		}
		Expect(drift.DescribeRestored(must(detector.Check(ctx, a.objects(text))))).To(HaveLen(2))
		Expect(must(detector.Check(ctx, a.objects(text)))).To(BeZero())
		Expect([]string{managersOf("configmap/web"), managersOf("secret/web")}).To(HaveEach("helm/Apply "))
	})
})

var _ = Describe("Helm 4's command line and Helmward", func() {
	chart := templated("1.0.1", webDeployment("", "", "env: [{name: {{ .Values.turn }} }, {name: TURN, value: {{ .Values.turn }} }],")+
		secretWith("data: { {{ .Values.turn }}: eA== }"))
	holds := func(turn string) {
		GinkgoHelper()
		Expect(liveAt("deployment/web", "{..env}")).To(MatchJSON(fmt.Sprintf(`[{"name":%q},{"name":"TURN","value":%[1]q}]`, turn)))
		Expect(liveAt("secret/web", "{.data}")).To(MatchJSON(fmt.Sprintf(`{%q:"eA=="}`, turn)))
	}

	DescribeTable("take turns on one release, and each removes what the other has set", func(method string, flags ...string) {
		publish(chart)
		archive := packaged(chart)
		helm4(append([]string{"install", "web", archive, "--set", "turn=one"}, flags...)...)
		adopting := release("web", "{wait: false, rollback: {enable: true}, values: {turn: one}}")
		adopting.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		create(adopting)
		ready("web")
		settlesAt("web", "1 deployed")

		edit("web", "values: {turn: two}")
		ready("web", "revision 2")
		holds("two")
		Expect(helm4("get", "metadata", "web")).To(ContainSubstring("APPLY_METHOD: " + method + "\n"))
		Expect(helm4("get", "values", "web")).To(ContainSubstring("turn: two"))
		Expect(storedRevision(1)).To(containing(`"superseded"`, `"modtime"`))
		Expect(helm4("get", "metadata", "web", "--revision=1")).To(ContainSubstring("APPLY_METHOD: " + method + "\n"))

		helm4("upgrade", "web", archive, "--set", "turn=three")
		holds("three")
		helm4("rollback", "web", "2")
		holds("two")
		settlesAt("web", "1 superseded, 2 superseded, 3 superseded, 4 deployed")

		edit("web", "values: {turn: five}")
		ready("web", "revision 5")
		holds("five")
		edit("web", "values: {turn: six, job: post-upgrade}")
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobFailed)
		stalled("web", v1.ReasonRolledBack)
		holds("five")
		Expect(helm4("history", "web", "--output=json")).To(MatchRegexp(`"revision":7,[^}]*"status":"deployed"`))
		Expect(storedRevision(7)).To(ContainSubstring(`"rollback_revision":5`))
	},
		Entry("server-side", "server-side apply"),
		Entry("client-side", "client-side apply", "--server-side=false"),
	)
})
