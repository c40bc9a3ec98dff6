package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// listing is app with a template that renders the objects in its values.
func listing(version string) testchart.Chart {
	return app(version).With("templates/objects.yaml", "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}")
}

// having is the part of a spec that makes listing render some objects, each in YAML's flow style.
func having(objects ...string) string {
	return "wait: false\nvalues: {objects: [" + strings.Join(objects, ", ") + "]}\n"
}

func jobWith(image string) string {
	var variables []string
	for i := range 20 {
		variables = append(variables, fmt.Sprintf("{name: VARIABLE_%d, value: some-value}", i))
	}
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, ` +
		`containers: [{name: job, image: "` + image + `", env: [` + strings.Join(variables, ", ") + `]}]}}}}`
}

func deploymentWith(spec, pod string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {` + spec + `selector: {matchLabels: {a: b}}, ` +
		`template: {metadata: {labels: {a: b}}, spec: {` + pod + `containers: [{name: app, image: example.invalid/app}]}}}}`
}

func configMapNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

const preHook = `{apiVersion: batch/v1, kind: Job, metadata: {name: job, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}, ` +
	`spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: example.invalid/job}]}}}}`

// admitted applies a release, and returns the warnings.
func admitted(object client.Object, flags ...string) (warnings []string) {
	GinkgoHelper()
	for line := range strings.Lines(must(apply(object, flags...))) {
		if text, ok := strings.CutPrefix(line, "Warning: "); ok && !strings.Contains(text, "last-applied-configuration") {
			warnings = append(warnings, strings.TrimSpace(text))
		}
	}
	return warnings
}

// forbidConfigMap has a ValidatingAdmissionPolicy deny a ConfigMap of that name in the spec's namespace.
func forbidConfigMap(name string) {
	GinkgoHelper()
	policy := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
  validations: [{expression: "object.metadata.name != '%[2]s'", message: that name is reserved}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, namespace, name)
	must(applyText(policy))
	DeferCleanup(func() { must(kubectlWith(policy, "delete", "-f", "-")) })
	Eventually(func() error { return cluster.Create(ctx, &corev1.ConfigMap{ObjectMeta: named(name)}, client.DryRunAll) }).
		Should(MatchError(ContainSubstring("reserved")))
}

var _ = Describe("The preflight", func() {
	BeforeEach(func() { publish(listing("1.0.0")) })

	DescribeTable("refuses an immutable field in one line, and lets recreate replace the object", func(method string) {
		deploy("web", having(jobWith("app:1")), "applyMethod: "+method)
		before := uid("job/migrate")
		changed := release("web", having(jobWith("app:2")))
		_, err := apply(changed)
		Expect(err).To(MatchError(containing("Job "+namespace+"/migrate", "spec.template.spec.containers[0].image", "immutable", "spec.recreate")))
		Expect(err.Error()).NotTo(ContainSubstring("VARIABLE"))
		Expect(run(2, asJSON(changed), "diff", "-f", "-")).To(containing("Job "+namespace+"/migrate", "immutable"))
		Expect(revisions("web")()).To(Equal("1 deployed"))

		Expect(admitted(release("web", having(jobWith("app:2")), "recreate: [{kind: Job}]"))).To(BeEmpty())
		ready("web", "revision 2")
		Expect(uid("job/migrate")).NotTo(Or(BeEmpty(), Equal(before)))
		Expect(kubectl("get", "job/migrate", "--output=jsonpath={..image}")).To(Equal("app:2"))
	}, Entry("client-side", "ClientSide"), Entry("server-side", "ServerSide"))

	It("holds a change that admission has not seen, changes nothing, and goes on once the cause is gone", func() {
		publish(listing("1.0.0").With("templates/job.yaml", jobWith("app:1")))
		deploy("web")
		publish(listing("1.1.0").With("templates/job.yaml", jobWith("app:2")))
		notReady("web", v1.ReasonPreflightFailed, "Job "+namespace+"/migrate", "immutable")
		Expect(revisions("web")()).To(Equal("1 deployed"))
		Expect(shown("web", "version")()).To(Equal("1.0.0"))
		Expect(admitted(release("web", "values: {message: other}"))).To(ContainElement(containing("immutable", "it was so before")))
		Expect(cluster.Delete(ctx, &batchv1.Job{ObjectMeta: named("migrate")}, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
		ready("web", "1.1.0", "revision 2")
	})

	It("refuses each invalid object, even behind a hook, and shows nothing of a Secret", func() {
		_, err := apply(release("web", having(preHook, deploymentWith("replicas: -1, ", ""), configMapNamed("Upper"),
			`{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: eighty}]}}`,
			`{apiVersion: v1, kind: Secret, metadata: {name: app}, type: kubernetes.io/tls, stringData: {password: hunter2hunter2}}`)))
		Expect(err).To(MatchError(containing("Deployment "+namespace+"/app: spec.replicas", "ConfigMap "+namespace+"/Upper: metadata.name",
			"Service "+namespace+"/app", "ports.port", "Secret "+namespace+"/app: data[tls.crt]")))
		Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		Expect(kubectl("get", "all,configmaps,secrets", "--output=name")).To(BeEmpty())

		deploy("web", having(deploymentWith("", "")))
		Expect(tryEdit("web", having(deploymentWith("replicas: many, ", "")))).To(MatchError(And(
			containing("Deployment "+namespace+"/app", "replicas"), Not(ContainSubstring("example.invalid")))))
	})

	It("refuses a release that does not fit its record", func() {
		var noise strings.Builder
		for noise.Len() < 2<<20 {
			noise.WriteString(rand.Text())
		}
		publish(app("1.0.0").With("files/noise", noise.String()))
		refused(release("web"), "files/noise", ".helmignore")
	})

	It("refuses an object in the way, unless a hook, a dependency or a GitOps batch may clear it", func() {
		create(&corev1.ConfigMap{ObjectMeta: named("theirs")})
		inTheWay := having(configMapNamed("theirs"))
		refused(release("web", inTheWay), "ConfigMap "+namespace+"/theirs", "belongs to no release", "takeOwnership")
		Expect(admitted(release("web", inTheWay, "dependsOn: [{name: db}]"), "--dry-run=server")).
			To(ContainElement(containing("theirs", "a dependency may")))
		Expect(admitted(release("web", inTheWay), "--server-side", "--field-manager=kustomize-controller")).
			To(ConsistOf(containing("theirs", "batch")))
		notReady("web", v1.ReasonPreflightFailed, "theirs")
		Expect(revisions("web")()).To(BeEmpty())

		edit("web", having(configMapNamed("theirs"), preHook))
		waiting("web", "Job "+namespace+"/job")
		kubectl("delete", "configmap", "theirs")
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobComplete)
		ready("web", "revision 1")
	})

	It("writes nothing if the hook has not cleared the way after all", func() {
		create(&corev1.ConfigMap{ObjectMeta: named("z")})
		Expect(admitted(release("web", having(configMapNamed("a"), configMapNamed("z"), preHook)))).To(ConsistOf(containing("/z", "a hook")))
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobComplete)
		stalled("web", "/z exists")
		Expect(kubectl("get", "configmaps", "--output=name")).To(Equal("configmap/z\n"))
	})

	It("takes an object that is nobody's, and never another release's", func() {
		deploy("other")
		create(&corev1.ConfigMap{ObjectMeta: named("theirs"), Data: map[string]string{"kept": "yes"}})
		before := uid("configmap/theirs")
		deploy("web", having(configMapNamed("theirs")), "takeOwnership: true")
		Expect(uid("configmap/theirs")).To(Equal(before))
		Expect(kubectl("get", "configmap/theirs", "--output=yaml")).To(containing("release-name: web", "kept:"))

		Expect(admitted(release("web", having(configMapNamed("other")), "takeOwnership: true"))).
			To(ConsistOf(containing("belongs to release "+namespace+"/other", "waits")))
		notReady("web", v1.ReasonPreflightFailed, namespace+"/other")
		Expect(tryEdit("web", having("{apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.other.v1}}"))).
			To(MatchError(ContainSubstring("record of some Helm release")))
		Expect(revisions("web")()).To(Equal("1 deployed"))
	})

	DescribeTable("gives back what a failed revision has taken, and never deletes data that it took", func(method string) {
		const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, ` +
			`spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
		must(applyText("---\n" + claim + "\n---\n" + configMapNamed("theirs")))
		marks := func(object string) string { return kubectl("get", object, "--output=jsonpath={.metadata}") }
		deploy("web", "{takeOwnership: true, rollback: {enable: true}, timeout: 1s, applyMethod: "+method+"}")
		edit("web", "values: {objects: ["+claim+", "+configMapNamed("theirs")+"]}")
		stalled("web", v1.ReasonRolledBack)
		Expect(marks("pvc/data") + marks("configmap/theirs")).NotTo(Or(ContainSubstring("release-name"), ContainSubstring("deletionTimestamp")))
		Eventually(events("web")).Should(ContainElements(containing("/theirs", "is taken over"), containing("/theirs", "not deleted")))

		edit("web", "wait: false")
		ready("web")
		edit("web", "redeployToken: again")
		ready("web")
		remove("web")
		Expect(uid("configmap/theirs")).To(BeEmpty())
		Expect(marks("pvc/data")).NotTo(Or(ContainSubstring("release-name"), ContainSubstring("deletionTimestamp")))
	}, Entry("client-side", "ClientSide"), Entry("server-side", "ServerSide"))

	It("does not let a Service stay headless in silence", func() {
		service := func(spec string) string {
			return having("{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {" + spec + "ports: [{port: 80}]}}")
		}
		deploy("web", service("clusterIP: None, "))
		refused(release("web", service("")), "spec.clusterIP is immutable", "spec.recreate")
		edit("web", service("")+"recreate: [{kind: Service}]")
		ready("web", "revision 2")
		Expect(kubectl("get", "service/app", "--output=jsonpath={.spec.clusterIP}")).To(HavePrefix("10."))
	})

	It("does not refuse what the revision's own change to a policy's parameter allows", func() {
		policy := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
  validations: [{expression: "object.spec.replicas <= int(params.data.most)", message: too many}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny], paramRef: {name: limit, parameterNotFoundAction: Allow}}
`, namespace)
		spec := func(most, replicas string) *v1.HelmRelease {
			return release("web", having(`{apiVersion: v1, kind: ConfigMap, metadata: {name: limit}, data: {most: "`+most+`"}}`,
				deploymentWith("replicas: "+replicas+", ", "")))
		}
		create(spec("1", "1"))
		ready("web")
		must(applyText(policy))
		DeferCleanup(func() { must(kubectlWith(policy, "delete", "-f", "-")) })
		Eventually(func() error { _, err := apply(spec("1", "2"), "--dry-run=server"); return err }).Should(MatchError(ContainSubstring("too many")))
		Expect(admitted(spec("2", "2"), "--dry-run=server")).To(ConsistOf(containing("too many", "/limit of this release may change that")))
	})

	It("lets a user who may only read see a diff, and says what was not checked", func() {
		deploy("web")
		kubeconfig := must(cluster.User("reader"))
		kubectl("create", "role", "reader", "--verb=get,list", "--resource=configmaps,secrets,helmreleases.helmward.io")
		kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
		Expect(run(1, asJSON(release("web", having(jobWith("app:1")))), "diff", "-f", "-", "--kubeconfig="+kubeconfig)).To(containing(
			"would upgrade", "+++ wanted Job", "Job "+namespace+"/migrate was not checked", "ConfigMap "+namespace+"/web was not checked"))
	})

	It("refuses what a ValidatingAdmissionPolicy denies, unless it is switched off", func() {
		forbidConfigMap("reserved")
		refused(release("web", having(configMapNamed("reserved"))), "ConfigMap "+namespace+"/reserved", "that name is reserved")
		Expect(admitted(release("web", having(configMapNamed("reserved")), "disablePreflight: true"))).To(BeEmpty())
		stalled("web", v1.ReasonInstallFailed, "that name is reserved", "helmward redeploy web")
	})

	It("lets a release's own policy deny an object, unless the same revision changes that policy", func() {
		own := func(reserved string) string {
			return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: ` + namespace + `}, spec: {` +
				`matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + namespace + `}}, resourceRules: ` +
				`[{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}, ` +
				`validations: [{expression: "object.metadata.name != '` + reserved + `'", message: that name is reserved}]}}`
		}
		forbidConfigMap("reserved")
		deploy("web", having(own("reserved")), "takeOwnership: true")
		Expect(tryEdit("web", having(own("reserved"), configMapNamed("reserved")))).To(MatchError(ContainSubstring("is reserved")))
		Expect(admitted(release("web", having(own("other"), configMapNamed("reserved"))), "--dry-run=server")).
			To(ConsistOf(containing("is reserved", "of this release may change that")))
	})

	It("refuses what exceeds a quota, alone or together, unless the release raises it", func() {
		quota := &corev1.ResourceQuota{ObjectMeta: named("few"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{
			"count/configmaps": resource.MustParse("2"), "count/jobs.batch": resource.MustParse("0"),
		}}}
		create(quota)
		setStatus(quota, `{"hard":{"count/configmaps":"2","count/jobs.batch":"0"},"used":{"count/configmaps":"0","count/jobs.batch":"0"}}`)
		Eventually(func() error {
			_, err := apply(release("web", having(jobWith("app:1"))), "--dry-run=server")
			return err
		}).
			Should(MatchError(containing("Job "+namespace+"/migrate", "exceeded quota")))
		refused(release("web", having(configMapNamed("a"), configMapNamed("b"))), "ResourceQuota "+namespace+"/few", "adds 3")
		raised := `{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/jobs.batch: "1"}}}`
		Expect(admitted(release("web", having(raised, jobWith("app:1")), "takeOwnership: true"), "--dry-run=server")).
			To(ConsistOf(containing("exceeded quota", "of this release may change that")))
	})

	It("passes on unknown fields, Pod Security's warnings, an absent account and a destructive plan", func() {
		kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=baseline")
		objects := having(deploymentWith("replicaz: 2, ", "hostPID: true, serviceAccountName: absent, "))
		Expect(admitted(release("web", objects, "values: {claim: data, objects: ["+deploymentWith("", "")+"]}"))).To(BeEmpty())
		ready("web")
		Eventually(func() []string { return admitted(release("web", objects), "--dry-run=server") }).Should(ConsistOf(
			containing("Deployment "+namespace+"/app", `unknown field "spec.replicaz"`, "PodSecurity", "hostPID"),
			containing("ServiceAccount "+namespace+"/absent"),
			containing("deletes", "PersistentVolumeClaim "+namespace+"/data"),
		))
	})

	It("warns of a misspelt service account and of rights that are lacking, and waits for them", func() {
		grant(namespace, "configmaps")
		kubectl("create", "serviceaccount", "deployer")
		kubectl("create", "role", "creator", "--verb=get,create", "--resource=secrets")
		kubectl("create", "rolebinding", "creator", "--role=creator", "--serviceaccount="+namespace+":deployer")
		Eventually(func() []string { return admitted(release("web", "serviceAccountName: deployer"), "--dry-run=server") }).
			Should(ConsistOf(containing("Helm's record", "cannot update")))
		grant(namespace, "secrets")
		Expect(admitted(release("web", "serviceAccountName: deploier"), "--dry-run=server")).
			To(ContainElement(containing("spec.serviceAccountName", "no ServiceAccount deploier")))
		kubectl("create", "role", "reader", "--verb=get", "--resource=jobs")
		kubectl("create", "rolebinding", "reader", "--role=reader", "--serviceaccount="+namespace+":deployer")
		Expect(admitted(release("web", having(jobWith("app:1")), "serviceAccountName: deployer"))).
			To(ConsistOf(containing("Job "+namespace+"/migrate", "deployer", "cannot create", "waits")))
		notReady("web", v1.ReasonPreflightFailed, "cannot create")
		Expect(kubectl("get", "configmaps,secrets", "--output=name")).To(BeEmpty())
		grant(namespace, "jobs")
		ready("web", "revision 1")
	})

	It("says nothing of what the release brings itself, and installs a CRD before its object", func() {
		group, own := namespace+".example.com", namespace+"-own"
		widget := func(spec string) string {
			return "{apiVersion: " + group + "/v1, kind: Widget, metadata: {name: w}, spec: {" + spec + "}}"
		}
		withSchema := func(version, properties string) testchart.Chart {
			return listing(version).With("templates/crd.yaml", strings.Replace(definition(group, "a"), "x-kubernetes-preserve-unknown-fields: true",
				"properties: {spec: {type: object, properties: {"+properties+"}}}", 1))
		}
		publish(withSchema("1.0.0", "size: {type: integer, maximum: 1}"), withSchema("2.0.0", "size: {type: integer}, colour: {type: string}"))
		brought := []string{
			"{apiVersion: v1, kind: Namespace, metadata: {name: " + own + "}}",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: " + own + "}}",
			"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: " + own + "}, value: 1}",
			"{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {priorityClassName: " + own + ", containers: [{name: c, image: c}]}}",
		}
		Expect(admitted(release("web", having(append(brought, widget("size: 1"))...)))).To(BeEmpty())
		ready("web", "revision 1")
		larger := having(append(brought, widget("size: 2, colour: red"))...)
		refused(release("web", larger), "Widget "+namespace+"/w", "spec.size")
		next := release("web", larger)
		next.Spec.Chart.Version = "2.0.0"
		Expect(admitted(next)).To(BeEmpty())
		ready("web", "revision 2")
		Expect(kubectl("get", "widgets."+group+"/w", "--output=jsonpath={.spec}")).To(Equal(`{"colour":"red","size":2}`))
	})

	It("installs a chart that has its own target namespace, and whose CRD is a hook, through a restart", func() {
		group, own := namespace+".example.com", namespace+"-own"
		hook := strings.Replace(definition(group, "a"), "metadata: {", `metadata: {annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "1"}, `, 1)
		publish(listing("1.0.0").With("templates/crd.yaml", hook))
		objects := having(strings.Replace(preHook, "name: job,", "name: job, namespace: "+namespace+",", 1),
			"{apiVersion: v1, kind: Namespace, metadata: {name: "+own+"}}", "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: w}}")
		Expect(admitted(release("web", objects, "{createNamespace: true, targetNamespace: "+own+"}"))).To(BeEmpty())
		waiting("web", "Job")
		restartReconciler()
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobComplete)
		ready("web", "revision 1")
		Expect(cluster.Kubectl("", "get", "widgets."+group, "--namespace", own, "--output=name")).To(HaveSuffix("/w\n"))
	})

	It("admits a chart that holds a HelmRelease of itself and that release's source", func() {
		publish(app("1.0.0").With("templates/again.yaml", fmt.Sprintf(`apiVersion: helmward.io/v1
kind: ChartSource
metadata: {name: {{ .Release.Name }}}
spec: {url: %q}
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: {{ .Release.Name }}-again}
spec: {applyMethod: ServerSide, chart: {sourceRef: {name: {{ .Release.Name }}}, name: app}}
`, repo.URL)))
		for _, method := range []string{"ClientSide", "ServerSide"} {
			Expect(admitted(release("web", "applyMethod: "+method), "--dry-run=server")).NotTo(ContainElement(ContainSubstring("not checked")))
		}
	})

	It("only warns if a webhook is down, and asks nothing about objects that do not change", func() {
		deploy("web", having(configMapNamed("same")))
		// The API server does not know this server's certificate, so every call fails.
		server := httptest.NewTLSServer(http.NotFoundHandler())
		DeferCleanup(server.Close)
		down := &registrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: namespace},
			Webhooks: []registrationv1.ValidatingWebhook{{
				Name: "down.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
				ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL},
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
				Rules: []registrationv1.RuleWithOperations{{
					Operations: []registrationv1.OperationType{registrationv1.OperationAll},
					Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
				}},
			}},
		}
		create(down)
		DeferCleanup(func() { Expect(cluster.Delete(ctx, down)).To(Succeed()) })
		Eventually(func() []string {
			return admitted(release("web", having(configMapNamed("same"), jobWith("app:1"))), "--dry-run=server")
		}).Should(ConsistOf(containing("ConfigMap "+namespace+"/web", "not checked", "down.example.com")))
	})

	It("sends its dry runs side by side, and warns when the time is up", func() {
		const together = 4
		arrived := make(chan struct{}, 100)
		interposeDryRuns(namespace, func(ctx context.Context, w write) string {
			if w.kind == "ConfigMap" && w.name != "probe" {
				arrived <- struct{}{}
				<-ctx.Done()
			}
			return ""
		})
		shortenAdmission(3)
		objects := having(configMapNamed("a"), configMapNamed("b"), configMapNamed("c"))
		Expect(admitted(release("web", objects), "--dry-run=server")).To(ConsistOf(containing("4 of 5 objects were not checked")))
		Expect(arrived).To(HaveLen(together))
	})
})

// shortenAdmission gives the webhook's checks fewer seconds, until the spec ends.
func shortenAdmission(seconds int32) {
	GinkgoHelper()
	set := func(seconds int32) {
		Eventually(func() error {
			var configuration registrationv1.ValidatingWebhookConfiguration
			Expect(cluster.Get(ctx, client.ObjectKey{Name: "helmward"}, &configuration)).To(Succeed())
			for i, entry := range configuration.Webhooks {
				if strings.Contains(entry.Name, "validate.helmreleases") {
					configuration.Webhooks[i].TimeoutSeconds = &seconds
				}
			}
			return cluster.Update(ctx, &configuration)
		}).Should(Succeed())
	}
	set(seconds)
	DeferCleanup(set, int32(30))
}

var _ = Describe("lookup at admission", func() {
	const peek = `{{ $found := lookup "v1" "Secret" .Release.Namespace "password" }}` +
		`{{ if $found }}{{ fail (print "found " ($found.data.key | b64dec)) }}{{ end }}`

	It("is answered as the identity that will deploy, and what it reads is masked", func() {
		publish(app("1.0.0").With("templates/peek.yaml", peek))
		create(secret("password", "key", "hunter2hunter2"))
		refused(release("web"), "found ***")
		Expect(admitted(release("web", "serviceAccountName: powerless"), "--dry-run=server")).
			To(ContainElement(containing("lookup", "powerless")))
	})

	It("shows nothing to a release that a policy denies", func() {
		publish(app("1.0.0").With("templates/peek.yaml", peek))
		create(secret("password", "key", "hunter2hunter2"))
		enact(policyOf(`validations: [{expression: "has(release.spec.serviceAccountName)", message: name an account}]`))
		_, err := apply(release("web"))
		Expect(err).To(MatchError(And(ContainSubstring("name an account"), Not(ContainSubstring("found")))))
	})
})
