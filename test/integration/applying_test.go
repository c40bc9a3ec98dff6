package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	kube "github.com/helmward/helmward/internal/cluster"
	manifests "github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/test/testcerts"
)

var (
	clientSide = kube.WriteOptions{}
	serverSide = kube.WriteOptions{ServerSide: true}
)

// applier plans and writes manifests as the executor does, but with no chart and no record, which is far quicker.
type applier struct {
	client   *kube.Client
	owner    plan.Owner
	previous []plan.Previous
	// writes counts the requests that are not reads, dry runs included.
	writes int
}

type observedTransport func(*http.Request) (*http.Response, error)

func (t observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t(request)
}

func newApplier() *applier {
	a := &applier{owner: plan.Owner{Name: "web", Namespace: namespace}}
	config := rest.CopyConfig(cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return observedTransport(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				a.writes++
			}
			return next.RoundTrip(request)
		})
	})
	a.client = must(must(kube.New(config)).Client(kube.ClientOptions{}))
	return a
}

func (a *applier) objects(text string) []kube.Object {
	GinkgoHelper()
	return must(a.client.Resolve(must(manifests.Parse(text)), namespace, nil))
}

func (a *applier) plan(text string) []plan.Item {
	GinkgoHelper()
	p := must(plan.Make(ctx, a.client, plan.Request{Owner: a.owner, Wanted: a.objects(text), Previous: a.previous}))
	Expect(p.Err()).To(Succeed())
	return p.Apply
}

// try writes each object after a dry run, which must end as the write does and change nothing.
func (a *applier) try(text string, options kube.WriteOptions) (written []*unstructured.Unstructured, err error) {
	GinkgoHelper()
	dry := options
	dry.DryRun = true
	for _, item := range a.plan(text) {
		given := func() string { return fmt.Sprint(item.Unstructured, item.Live, item.Earlier) }
		before := given()
		_, dryErr := a.client.Write(ctx, item.Object, item.Change(true), dry)
		Expect(given()).To(Equal(before))
		live, err := a.client.Write(ctx, item.Object, item.Change(true), options)
		Expect(dryErr == nil).To(Equal(err == nil), "%s: the dry run says %v, and the write %v", item, dryErr, err)
		if err != nil {
			a.fail(text)
			return nil, err
		}
		written = append(written, live)
	}
	a.previous = []plan.Previous{{Objects: a.objects(text), Succeeded: true}}
	return written, nil
}

// fail notes a revision that has failed.
func (a *applier) fail(text string) {
	a.previous = append(a.previous, plan.Previous{Objects: a.objects(text)})
}

func (a *applier) write(text string, options kube.WriteOptions) {
	GinkgoHelper()
	must(a.try(text, options))
}

// liveAt gives a JSON path of an object, such as "deployment/web".
func liveAt(object, path string) string {
	GinkgoHelper()
	return kubectl("get", object, "--show-managed-fields", "--output=jsonpath="+path)
}

// webDeployment takes fields of the spec, of the pod and of its container, each with a comma after it.
func webDeployment(spec, pod, container string) string {
	return fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s name: app, image: "example.invalid/app:1"}]}}}}
`, spec, pod, container)
}

func secretWith(fields string) string {
	return "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: web}, " + fields + "}\n"
}

// installKind serves a namespaced custom kind with no schema, until the spec ends.
func installKind(group, kind string) {
	GinkgoHelper()
	plural := strings.ToLower(kind) + "s"
	text := strings.NewReplacer("Widget", kind, "widgets", plural).Replace(definition(group, "any"))
	must(applyText(text))
	DeferCleanup(func() { kubectl("delete", "crd", plural+"."+group, "--ignore-not-found") })
	Eventually(kubectlWith).WithArguments("", "get", "--raw", "/apis/"+group+"/v1").Should(ContainSubstring(kind))
	Eventually(kubectlWith).WithArguments("", "get", "--raw", "/apis").Should(ContainSubstring(group))
}

var _ = DescribeTableSubtree("Applying", func(method kube.WriteOptions) {
	const fromField = "{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
	var a *applier
	BeforeEach(func() { a = newApplier() })

	It("keeps what others have added to a list, in its place, and lets the chart's entry win", func() {
		a.write(webDeployment("", "", "env: [{name: OLD, value: x}],"), method)
		kubectl("set", "env", "deployment/web", "A=by-hand", "THEIRS=kept")
		kubectl("patch", "deployment/web", "--type=json",
			`--patch=[{"op":"add","path":"/spec/template/spec/containers/0","value":{"name":"sidecar","image":"proxy"}}]`)
		a.write(webDeployment("", "", "env: ["+fromField+"],"), method)
		Expect(liveAt("deployment/web", "{..containers[*].name}")).To(Equal("sidecar app"))
		Expect(liveAt("deployment/web", "{..containers[1].env}")).To(MatchJSON(`[
			{"name":"A","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"metadata.name"}}},{"name":"THEIRS","value":"kept"}]`))

		a.write(webDeployment("", "", ""), method)
		Expect(liveAt("deployment/web", "{..env[*].name}")).To(Equal("THEIRS"))
	})

	It("puts back a volume and a probe that others have given another form", func() {
		text := webDeployment("", "volumes: [{name: v, configMap: {name: c}}],", "livenessProbe: {tcpSocket: {port: 80}},")
		a.write(text, method)
		kubectl("patch", "deployment/web", `--patch={"spec":{"template":{"spec":{
			"volumes":[{"name":"v","configMap":null,"emptyDir":{}}],
			"containers":[{"name":"app","livenessProbe":{"tcpSocket":null,"exec":{"command":["true"]}}}]}}}}`)
		a.write(text, method)
		Expect(liveAt("deployment/web", "{..volumes[0].configMap.name} {..tcpSocket.port}{..emptyDir}{..exec}")).To(Equal("c 80"))
	})

	It("drops a probe of which others have changed a part", func() {
		a.write(webDeployment("", "", "livenessProbe: {tcpSocket: {port: 80}},"), method)
		kubectl("patch", "deployment/web",
			`--patch={"spec":{"template":{"spec":{"containers":[{"name":"app","livenessProbe":{"periodSeconds":3}}]}}}}`)
		a.write(webDeployment("", "", ""), method)
		Expect(liveAt("deployment/web", "{..containers[0].livenessProbe}")).To(BeEmpty())
	})

	It("removes a key that leaves stringData, also if Helm 4 has applied it", func() {
		text := secretWith("stringData: {a: one, b: two}")
		marked := a.plan(text)[0]
		must(applyText(asJSON(marked.Unstructured), "--server-side", "--field-manager=helm"))
		a.previous = []plan.Previous{{Objects: a.objects(text), Succeeded: true}}
		kubectl("patch", "secret/web", `--patch={"data":{"theirs":"eA=="}}`)
		a.write(secretWith("stringData: {a: one}"), method)
		Expect(liveAt("secret/web", "{.data}")).To(MatchJSON(`{"a":"b25l","theirs":"eA=="}`))
	})

	It("quotes no content of a Secret that is malformed", func() {
		a.write(secretWith("stringData: {password: hunter2}"), method)
		for _, fields := range []string{"stringData: {password: hunter2, pin: 271828}", "data: {password: hunter2!}", "data: [hunter2]"} {
			_, err := a.try(secretWith(fields), method)
			Expect(err).To(HaveOccurred())
			Expect(err.Error()).NotTo(MatchRegexp("hunter2|aHVudGVy|271828"))
			Expect(kube.IsTransient(err)).To(BeFalse(), err.Error())
		}
	})

	Describe("when replicas leave the manifest", func() {
		replicas := func() string { return liveAt("deployment/web", "{.spec.replicas}") }
		autoscaler := func(target string) string {
			return `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 20, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ` + target + `}}}`
		}
		BeforeEach(func() { a.write(webDeployment("replicas: 8,", "", ""), method) })

		It("keeps the count for an autoscaler of the manifest, in later revisions too", func() {
			a.write(webDeployment("", "", "")+autoscaler("web"), method)
			a.write(webDeployment("replicas: null, minReadySeconds: 1,", "", "")+autoscaler("web"), method)
			Expect(replicas()).To(Equal("8"))
			a.write(webDeployment("", "", "")+autoscaler("web"), kube.WriteOptions{Replace: true})
			Expect(replicas()).To(Equal("8"))
		})

		It("keeps it for KEDA's", Serial, func() {
			installKind("keda.sh", "ScaledObject")
			a.client = must(a.client.Cluster().Client(kube.ClientOptions{})) // A new one looks for the kind.
			scaled := "---\n{apiVersion: keda.sh/v1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}}}"
			a.write(webDeployment("", "", "")+scaled, method)
			Expect(replicas()).To(Equal("8"))
		})

		It("keeps it if someone else has scaled the workload", func() {
			kubectl("scale", "deployment/web", "--replicas=5")
			a.write(webDeployment("minReadySeconds: 1,", "", ""), method)
			Expect(replicas()).To(Equal("5"))
		})

		It("goes back to one if the autoscaler is another workload's", func() {
			a.write(webDeployment("", "", "")+autoscaler("other"), method)
			Expect(replicas()).To(Equal("1"))
		})
	})

	DescribeTable("keeps an injected caBundle", func(kind, name, path, template string) {
		name = strings.ReplaceAll(name, "GROUP", namespace+".example.com")
		object := kind + "/" + name
		revision := 0
		write := func(bundle string) {
			GinkgoHelper()
			revision++
			metadata := fmt.Sprintf("metadata: {name: %s, labels: {revision: r%d}}", name, revision)
			a.write(strings.NewReplacer("METADATA", metadata, "GROUP", namespace+".example.com", "BUNDLE", bundle).Replace(template), method)
		}
		newBundle := func() string { return base64.StdEncoding.EncodeToString(testcerts.NewCA().Certificate) }
		live := func() string { return liveAt(object, "{..caBundle}") }
		write("caBundle: Cg==,")
		DeferCleanup(func() { kubectl("delete", object) })
		injected := newBundle()
		kubectl("patch", object, "--type=json", fmt.Sprintf(`--patch=[{"op":"add","path":%q,"value":%q}]`, path, injected))
		for _, placeholder := range []string{"caBundle: Cg==,", `caBundle: "",`, "caBundle: null,", "caBundle: Cg==,", ""} {
			write(placeholder)
			Expect(live()).To(Equal(injected), placeholder)
		}

		By("taking the chart's own")
		own := newBundle()
		write("caBundle: " + own + ",")
		Expect(live()).To(Equal(own))
	},
		Entry("in a CRD", "crd", "widgets.GROUP", "/spec/conversion/webhook/clientConfig/caBundle", `
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, METADATA, spec: {
  group: GROUP, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
    clientConfig: {BUNDLE service: {name: absent, namespace: default}}}}}}`),
		Entry("in a webhook configuration", "validatingwebhookconfiguration", "GROUP", "/webhooks/0/clientConfig/caBundle", `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, METADATA, webhooks: [{
  name: a.example.com, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {BUNDLE service: {name: absent, namespace: default}}}]}`),
		// While it exists, discovery fails for its group, which other specs would notice.
		Entry("in an APIService", Serial, "apiservice", "v1.GROUP", "/spec/caBundle", `
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, METADATA, spec: {BUNDLE
  group: GROUP, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: absent, namespace: default}}}`),
	)

	It("sends one request for an object that changes, and none for one that does not", func() {
		text := func(value string) string {
			return webDeployment("", "", "resources: {requests: {cpu: 0.5}}, ports: [{containerPort: 80}], env: [{name: A, value: "+value+"}],") +
				secretWith("stringData: {a: "+value+"}") + `---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {ingress: [{ports: [{port: 80}]}]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
		}
		for _, step := range []struct {
			value  string
			writes int
		}{{"one", 4}, {"two", 2}, {"two", 0}} {
			a.writes = 0
			a.write(text(step.value), method)
			Expect(a.writes).To(Equal(2*step.writes), "with a dry run of each")
		}
	})

	It("writes over no object that has appeared, changed or been replaced since it was checked", func() {
		raced := MatchError(apierrors.IsConflict, "a conflict")
		write := func(item plan.Item, stale bool) error {
			_, err := a.client.Write(ctx, item.Object, item.Change(stale), method)
			return err
		}
		absent := a.plan(secretWith("stringData: {a: ours}"))[0]
		create(secret("web", "a", "theirs"))
		Expect(write(absent, false)).To(MatchError(ContainSubstring("already exists")))
		Expect(liveAt("secret/web", "{.data.a}")).To(Equal("dGhlaXJz"))

		kubectl("delete", "secret/web")
		a.write(secretWith("stringData: {a: ours}"), method)
		checked := a.plan(secretWith("stringData: {a: newer}"))[0]
		kubectl("annotate", "secret/web", "meta.helm.sh/release-name=other", "--overwrite")
		Expect(write(checked, true)).To(raced)
		kubectl("delete", "secret/web")
		Expect(write(checked, false)).To(MatchError(MatchRegexp("not found|Operation cannot be fulfilled")))
		create(secret("web", "a", "theirs"))
		Expect(write(checked, false)).To(raced)
		Expect(liveAt("secret/web", "{.data.a}")).To(Equal("dGhlaXJz"))
	})
},
	Entry("client-side", clientSide),
	Entry("server-side", serverSide),
)

var _ = Describe("Applying a custom resource client-side", func() {
	It("leaves what others have changed, unless a manifest changes it or the object is not known to hold it", func() {
		group := namespace + ".example.com"
		installKind(group, "Route")
		a, object := newApplier(), "route."+group+"/web"
		route := func(host string, weight int) string {
			return fmt.Sprintf("{apiVersion: %s/v1, kind: Route, metadata: {name: web}, spec: {host: %s, weights: [%d]}}", group, host, weight)
		}
		shift := func() { kubectl("patch", object, "--type=merge", `--patch={"spec":{"weights":[50]}}`) }
		live := func() string { return liveAt(object, "{.spec.host} {.spec.weights}") }
		a.write(route("one", 100), clientSide)
		shift()
		a.write(route("two", 100), clientSide)
		Expect(live()).To(Equal("two [50]"))

		By("rolling back a revision that was written and then failed")
		deployed := a.previous
		a.write(route("failed", 100), clientSide)
		a.previous = deployed
		a.fail(route("failed", 100))
		a.write(route("two", 100), clientSide)
		Expect(live()).To(Equal("two [50]"))

		By("trying again a revision that failed before it was written")
		a.fail(route("two", 90))
		a.write(route("two", 90), clientSide)
		Expect(live()).To(Equal("two [90]"))

		By("writing all of an object that has lost its marks")
		shift()
		kubectl("annotate", object, "meta.helm.sh/release-name-")
		a.write(route("two", 90), clientSide)
		Expect(live()).To(Equal("two [90]"))

		By("writing all of an object that is taken over")
		item := a.plan(route("two", 90))[0]
		shift()
		kubectl("annotate", object, "meta.helm.sh/release-name-")
		item.Earlier, item.Live = nil, must(a.client.Get(ctx, item.Object))
		Expect(a.owner.Owns(must(a.client.Write(ctx, item.Object, item.Change(false), clientSide)))).To(BeTrue())
		Expect(live()).To(Equal("two [90]"))
	})
})
