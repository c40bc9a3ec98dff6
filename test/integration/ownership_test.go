package integration

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("An object that is not ours", func() {
	untouched := func(name string) func() {
		before := versionsOf("configmap/" + name)
		return func() {
			GinkgoHelper()
			Expect(versionsOf("configmap/" + name)).To(Equal(before))
		}
	}

	DescribeTable("stays, although a failed upgrade would have added one of its name", func(next func()) {
		deploy("web")
		edit("web", "values: {extra: x, job: pre-upgrade}")
		endJob(jobFailed)
		stalled("web")
		create(valuesMap("x", "by hand"))
		check := untouched("x")
		next()
		check()
	},
		Entry("when the change is reverted", func() { edit("web", "values: null"); ready("web", "revision 3") }),
		Entry("when it is tried again", func() {
			edit("web", "{disablePreflight: true, values: {job: null}}")
			notReady("web", "/x exists and cannot be imported")
		}),
		Entry("at the uninstall", func() { remove("web") }),
	)

	It("stays if it appears while a hook runs", func() {
		deploy("web")
		edit("web", "values: {extra: x, job: pre-upgrade}")
		waiting("web", "Job")
		create(valuesMap("x", "by hand"))
		check := untouched("x")
		endJob(jobComplete)
		stalled("web", "revision 2 failed", "belongs to no release")
		check()
	})

	It("stays if someone has put it in place of ours, but ours is still upgraded after it has lost its marks", func() {
		deploy("web", "{driftDetection: {mode: warn}, values: {extra: x}}")
		kubectl("annotate", "configmap", "web", "meta.helm.sh/release-name-", "meta.helm.sh/release-namespace-")
		edit("web", "values: {message: two}")
		ready("web", "revision 2")
		kubectl("delete", "configmap", "x")
		create(valuesMap("x", "by hand"))
		check := untouched("x")
		edit("web", "{disablePreflight: true, driftDetection: {mode: correct}, values: {message: three}}")
		notReady("web", "/x exists and cannot be imported")
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("Unknown", "belongs to no release"))
		remove("web")
		check()
	})

	It("stays with the release that it has moved to, through a rollback and the next upgrade", func() {
		deploy("web", "{rollback: {enable: true}, values: {extra: x}}")
		edit("web", "values: {extra: null, job: post-upgrade}")
		waiting("web", "Job")
		deploy("other", "values: {extra: x}")
		check := untouched("x")
		endJob(jobFailed)
		stalled("web", v1.ReasonRolledBack)
		Eventually(events("web")).Should(ContainElement(containing("left out of the rollback", "belongs to release "+namespace+"/other")))
		edit("web", "values: {extra: x, job: null}")
		notReady("web", "/x exists and cannot be imported")
		edit("web", "values: {extra: null, message: mended}")
		ready("web", "revision 4")
		check()
	})

	DescribeTable("is not replaced by a hook of its name", func(makeIt func(), why string) {
		publish(templated("1.0.0", hookOf("ConfigMap", "x", "pre-install", 0, "")+"data: {of: {{ .Release.Name }}}"))
		makeIt()
		check := untouched("x")
		said, _ := apply(release("web"), "--dry-run=server")
		Expect(said).To(containing("/x exists and cannot be replaced by a hook", why))
		create(release("web", "disablePreflight: true"))
		notReady("web", "ConfigMap "+namespace+"/x exists and cannot be replaced by a hook", why)
		Expect(revisions("web")()).To(BeEmpty())
		remove("web")
		check()
	},
		Entry("if it was made by hand", func() { create(valuesMap("x", "by hand")) }, "belongs to no release"),
		Entry("if it is another release's hook", func() { deploy("other") }, "/other"),
	)

	It("is shared, and not touched, if it is another release's hook with the same content", func() {
		publish(templated("1.0.0", hookOf("Secret", "login", "pre-install", 0, "")+"stringData: {user: robot}"))
		deploy("other")
		before := versionsOf("secret/login")
		deploy("web")
		Expect(versionsOf("secret/login")).To(Equal(before))
	})

	It("is not deleted if it is a claim that Helm has made for another release's hook", func() {
		chart := templated("1.0.0", claimHook)
		publish(chart)
		helm("install", "other", packaged(chart))
		before := versionsOf("pvc/data")
		deploy("web")
		Expect(versionsOf("pvc/data")).To(Equal(before))
	})

	It("is replaced if it is a hook that an uninstalled release has left", func() {
		publish(templated("1.0.0", hookOf("ConfigMap", "x", "pre-install", 0, "")))
		deploy(namespace)
		remove(namespace)
		left := uid("configmap/x")
		deploy("web")
		Expect(uid("configmap/x")).NotTo(BeElementOf("", left))
	})
})

var _ = Describe("A CRD that another release has among its templates", func() {
	It("is not updated from crds/", func() {
		group := namespace + ".example.com"
		publish(templated("1.0.0", definition(group, "theirs")), app("2.0.0").With("crds/widget.yaml", definition(group, "ours")))
		deploy("other")
		deploy("web", "{upgradeCRDs: true, chart: {version: 2.x}}")
		Expect(kubectl("get", "crd", "widgets."+group, "--output=jsonpath={..description}")).To(Equal("theirs"))
		Eventually(events("web")).Should(ContainElement(containing("was not updated", "/other")))
	})
})

var _ = Describe("An object of ours", func() {
	It("that has lost its marks is not deleted, and an event says so", func() {
		deploy("web")
		kubectl("annotate", "configmap", "web", "meta.helm.sh/release-name-", "meta.helm.sh/release-namespace-")
		remove("web")
		Expect(uid("configmap/web")).NotTo(BeEmpty())
		Expect(events("web")()).To(ContainElement(containing("/web was not deleted")))
	})

	It("stays when it becomes a hook, and is taken back when it stops being one", func() {
		const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, annotations: {{ .Values.notes | default dict | toJson }}}}"
		publish(templated("1.0.0", account))
		deploy("web")
		edit("web", `values: {notes: {helm.sh/hook: "pre-install,pre-upgrade"}}`)
		ready("web", "revision 2")
		Expect(exists("runner", &corev1.ServiceAccount{})()).To(BeTrue())
		edit("web", "values: null")
		ready("web", "revision 3")
		remove("web")
		Expect(exists("runner", &corev1.ServiceAccount{})()).To(BeFalse())
	})

	It("that may not be deleted fails no upgrade, and an event says that it stays", func() {
		deploy("web", "values: {extra: protected}")
		interpose(namespace, func(_ context.Context, w write) string {
			if writing(admissionv1.Delete, "ConfigMap", "protected")(w) {
				return "it is protected"
			}
			return ""
		})
		edit("web", "values: null")
		ready("web", "revision 2")
		Eventually(events("web")).Should(ContainElement(containing("Warning", "/protected", "it is protected", "stays")))
	})

	It("that is rendered twice has the fields of both, and drift correction leaves it at rest", func() {
		publish(templated("1.0.0", `{apiVersion: v1, kind: ConfigMap, metadata: {name: twice}, data: {message: first, version: first}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: twice}, data: {message: second}}`))
		deploy("web", "driftDetection: {mode: correct}")
		Expect(shown("twice", "message")() + " " + shown("twice", "version")()).To(Equal("second first"))
		before := versionsOf("configmap/twice")
		pollsFor(4)
		Expect(condition("web", v1.ConditionDrifted)()).To(HavePrefix("False"))
		Expect(versionsOf("configmap/twice")).To(Equal(before))
		Expect(events("web")()).To(ContainElement(containing("more than once")))
	})
})

var claimHook = hookOf("PersistentVolumeClaim", "data", "pre-install", 0, "") +
	"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

// many is a chart of thirty ConfigMaps, which are applied in the order of their numbers.
const many = `{{ range until 30 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: part-{{ . }}}, data: {message: {{ $.Values.message }}}}
{{ end }}`

var _ = Describe("In the middle of applying", func() {
	messages := func() []string {
		var parts corev1.ConfigMapList
		Expect(cluster.List(ctx, &parts, client.InNamespace(namespace))).To(Succeed())
		var all []string
		for _, part := range parts.Items {
			all = append(all, part.Data["message"])
		}
		return all
	}
	ofParts := func(w write) bool { return strings.HasPrefix(w.name, "part-") }
	BeforeEach(func() {
		instead()
		publish(templated("1.0.0", many))
	})

	It("a leader that is frozen, and thaws after the standby has deployed more, writes nothing", func() {
		first := candidate()
		deploy("web")
		candidate()
		slow := block(writing(admissionv1.Update, "ConfigMap", "part-10"))
		edit("web", "values: {message: old}")
		Eventually(slow.reached).Should(BeClosed())
		first.Freeze()
		slow.open()
		edit("web", "values: {message: new}")
		ready("web", "revision 3")
		writes := record(namespace)
		first.Thaw()
		Expect(first.ExitCode()).To(Equal(1))
		Expect(writes.take(func(w write) bool { return w.kind != "Lease" })).To(BeEmpty())
		Expect(messages()).To(HaveEach("new"))
		Expect(revisions("web")()).To(Equal("1 superseded, 2 failed, 3 deployed"))
	})

	It("a release that moves to another shard is finished there, with one writer and no further revision", func() {
		from, to := candidate("--shard-selector=shard!=a"), candidate("--shard-selector=shard=a")
		Eventually(leads(to)).Should(BeTrue())
		deploy("web")
		slow, writes := block(writing(admissionv1.Update, "ConfigMap", "part-10")), record(namespace)
		edit("web", "values: {message: moved}")
		Eventually(slow.reached).Should(BeClosed())
		kubectl("label", "hr", "web", "shard=a")
		ready("web", "revision 2")
		Expect(messages()).To(HaveEach("moved"))
		Expect(writes.take(ofParts)).To(HaveLen(31), "each part once, and the one that was held up again")

		By("letting the first shard go on only when the second has deployed more")
		edit("web", "values: {message: later}")
		ready("web", "revision 3")
		writes.take(ofParts)
		slow.open()
		Eventually(from.Log).Should(ContainSubstring("result=handed-over"))
		// The API server runs admission again for the write that was already sent, as the object has changed.
		Expect(writes.take(ofParts)).To(Or(BeEmpty(), HaveEach(fmt.Sprint(admissionv1.Update, " ConfigMap part-10"))))
		Expect(messages()).To(HaveEach("later"))
		Expect(revisions("web")()).To(Equal("1 superseded, 2 superseded, 3 deployed"))
	})
})
