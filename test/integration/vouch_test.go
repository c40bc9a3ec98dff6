package integration

import (
	"maps"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	v1 "github.com/helmward/helmward/api/v1"
)

// rewrite changes a record as someone can who has rights on Secrets alone. If the change gives it another number, the
// result is a new record.
func rewrite(name string, revision int, changes ...func(*helmrelease.Release)) {
	GinkgoHelper()
	records := storage.Init(driver.NewSecrets(must(kubernetes.NewForConfig(cluster.Config)).CoreV1().Secrets(namespace)))
	stored := must(records.Get(name, revision))
	for _, change := range changes {
		change(stored)
	}
	if stored.Version == revision {
		Expect(records.Update(stored)).To(Succeed())
	} else {
		Expect(records.Create(stored)).To(Succeed())
	}
}

const plantedObject = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: planted}\n"

func withPlantedHook(stored *helmrelease.Release) {
	stored.Hooks = append(stored.Hooks, &helmrelease.Hook{
		Name: "planted", Kind: "ConfigMap", Path: "app/templates/planted.yaml", Manifest: plantedObject,
		Events: []helmrelease.HookEvent{
			helmrelease.HookPostUpgrade, helmrelease.HookPreRollback, helmrelease.HookPreDelete, helmrelease.HookTest,
		},
	})
}

func withPlantedObject(stored *helmrelease.Release) {
	stored.Manifest += "\n---\n" + plantedObject
}

// pendingAs makes a record look like one that a reconciler was killed over.
func pendingAs(revision int, label string) func(*helmrelease.Release) {
	return func(stored *helmrelease.Release) {
		stored.Version, stored.Info.Status = revision, helmrelease.StatusPendingUpgrade
		maps.Copy(stored.Labels, map[string]string{"helmward.io/revision": label, "helmward.io/applied": label})
	}
}

// offeredVouch waits until a condition of a release offers the annotation that vouches for a record, and returns that.
func offeredVouch(name, kind string) string {
	GinkgoHelper()
	offer := regexp.MustCompile(`helmward.io/vouch=\S+`)
	Eventually(condition(name, kind)).Should(MatchRegexp(offer.String()))
	return offer.FindString(condition(name, kind)())
}

var _ = Describe("A record that someone else has changed", func() {
	const failing = "{values: {claim: never}, timeout: 1, rollback: {enable: true}}"
	AfterEach(func() {
		Expect(exists("planted", &corev1.ConfigMap{})()).To(BeFalse())
	})
	// reappear deletes a HelmRelease and leaves its records, changes those, and creates it again as a restore does.
	reappear := func(name string, meanwhile func(), overlays ...string) {
		GinkgoHelper()
		edit(name, "deletionPolicy: Orphan")
		remove(name)
		meanwhile()
		create(release(name, overlays...))
	}

	DescribeTable("is not resumed, and the status says so, also after a restart",
		func(spec, wanted string, changes ...func(*helmrelease.Release)) {
			deploy("web", "values: {hooks: [post-upgrade]}")
			edit("web", spec)
			ready("web")
			rewrite("web", 1, changes...)
			stalled("web", v1.ReasonRecordChanged, "changed by someone else")
			restartReconciler()
			stalled("web", v1.ReasonRecordChanged)
			Expect(hookRuns("post-upgrade")()).To(BeZero())

			edit("web", "{suspend: false, redeployToken: anew}")
			ready("web")
			settlesAt("web", wanted)
		},
		Entry("with a hook added", "{}", "1 failed, 2 deployed", withPlantedHook, pendingAs(1, "1")),
		Entry("while the release is suspended", "suspend: true", "1 failed, 2 deployed", withPlantedHook, pendingAs(1, "1")),
		Entry("if only its labels were changed", "{}", "1 failed, 2 deployed", pendingAs(1, "1")),
		Entry("if it is a copy under a new number", "{}", "1 superseded, 2 failed, 3 deployed", pendingAs(2, "2")),
	)

	It("is not run if it appears under a HelmRelease that has never been installed", func() {
		deploy("web")
		var original corev1.Secret
		Expect(cluster.Get(ctx, key("sh.helm.release.v1.web.v1"), &original)).To(Succeed())
		remove("web")
		create(release("web", "suspend: true"))
		Eventually(func() *v1.Vouched { return get("web").Status.Vouched }).ShouldNot(BeNil())
		original.ResourceVersion = ""
		create(&original)
		rewrite("web", 1, withPlantedHook, pendingAs(1, "1"))
		stalled("web", v1.ReasonRecordChanged)
	})

	It("is not tested, and no drift is corrected from it", func() {
		deploy("web")
		rewrite("web", 1, withPlantedHook, withPlantedObject)
		edit("web", "driftDetection: {mode: correct}")
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("Unknown " + v1.ReasonRecordChanged))
		edit("web", "test: {enable: true}")
		stalled("web", v1.ReasonRecordChanged, "cannot run the tests")
	})

	It("is not rolled back to", func() {
		deploy("web")
		rewrite("web", 1, withPlantedHook, withPlantedObject)
		edit("web", failing)
		stalled("web", v1.ReasonRecordChanged, "cannot roll back", "revision 1", "or mend the spec")
		settlesAt("web", "1 deployed, 2 failed")
	})

	It("is uninstalled with the hooks that are vouched for, and loses only objects with its marks", func() {
		deploy("web", "values: {hooks: [pre-delete]}")
		edit("web", "redeployToken: again")
		settlesAt("web", "1 superseded, 2 deployed")
		create(valuesMap("bystander", ""))
		rewrite("web", 2, withPlantedHook, func(stored *helmrelease.Release) {
			stored.Manifest += "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: bystander}\n"
		})
		remove("web")
		Expect(hookRuns("pre-delete")()).To(Equal(1))
		Expect(exists("web", &corev1.ConfigMap{})()).To(BeFalse())
		Expect(exists("bystander", &corev1.ConfigMap{})()).To(BeTrue())
		Expect(events("web")()).To(ContainElement(containing("revision 2 was made or changed by someone else", "hooks of revision 1")))
	})

	It("gives no values to resetValues: false, until a person vouches for it", func() {
		deploy("web", "resetValues: false")
		helm("upgrade", "web", packaged(app("1.0.0")), "--set=message=by-hand")
		edit("web", "values: {extra: more}")
		stalled("web", v1.ReasonRecordChanged, "helm get all web -n "+namespace+" --revision 2", "set spec.resetValues: true")
		_, err := kubectlWith("", "annotate", "helmrelease", "web", v1.VouchAnnotation+"=2")
		Expect(err).To(MatchError(ContainSubstring("copy the value from the status")))
		kubectl("annotate", "helmrelease", "web", offeredVouch("web", v1.ConditionStalled))
		ready("web", "revision 3")
		Expect(shown("web", "message")()).To(Equal("by-hand"))
	})

	It("cannot be vouched for against a policy, and the status names that and the other way out", func() {
		deploy("web", "resetValues: false")
		helm("upgrade", "web", packaged(app("1.0.0")), "--set=message=by-hand")
		enact(policyOf(`validations: [{expression: "values.message != 'by-hand'"}]`))
		edit("web", "values: {message: ours}")
		kubectl("annotate", "helmrelease", "web", offeredVouch("web", v1.ConditionStalled))
		stalled("web", "cannot be vouched for", "policy "+namespace, "set spec.resetValues: true")
		edit("web", "resetValues: true")
		ready("web", "revision 3")
	})

	DescribeTable("is reported before it is needed, and is rolled back to once a person has vouched for it",
		func(appear func(), reason, revision string) {
			appear()
			ready("web")
			annotation := offeredVouch("web", v1.ConditionDrifted)
			Expect(condition("web", v1.ConditionDrifted)()).To(ContainSubstring(reason))
			Expect(events("web")()).To(ContainElement(containing("Warning "+v1.ReasonRecordChanged, annotation)))
			Eventually(scrape).WithArguments(reconciler).Should(ContainSubstring(`helmward_release_drifted{name="web",release_namespace="` + namespace))

			kubectl("annotate", "helmrelease", "web", annotation)
			Eventually(condition("web", v1.ConditionDrifted)).ShouldNot(ContainSubstring(v1.VouchAnnotation))
			edit("web", failing)
			stalled("web", "rolled back to revision "+revision)
		},
		Entry("after `helm upgrade`", func() {
			deploy("web")
			helm("upgrade", "web", packaged(app("1.0.0")), "--set=message=by-hand")
		}, v1.ReasonExternalRevision, "2"),
		Entry("after a restore that brought the HelmRelease first", func() {
			deploy("web")
			var original corev1.Secret
			Expect(cluster.Get(ctx, key("sh.helm.release.v1.web.v1"), &original)).To(Succeed())
			reappear("web", func() { kubectl("delete", "secret", original.Name) }, "suspend: true")
			Eventually(func() *v1.Vouched { return get("web").Status.Vouched }).ShouldNot(BeNil())
			original.ResourceVersion = ""
			create(&original)
			edit("web", "suspend: false")
		}, v1.ReasonRecordChanged, "1"),
	)

	It("is still rolled back to if `helm rollback` has only copied ours", func() {
		deploy("web", "values: {message: first, hooks: [pre-rollback]}")
		edit("web", "values: {message: second}")
		settlesAt("web", "1 superseded, 2 deployed")
		helm("rollback", "web", "1", "--no-hooks")
		edit("web", failing)
		stalled("web", "rolled back to revision 3")
		Expect(hookRuns("pre-rollback")()).To(Equal(1))
	})

	DescribeTable("is taken as it is at first sight, with its hooks and no revision", func(appear func(spec string)) {
		const spec = "values: {hooks: [pre-rollback, pre-delete]}"
		appear(spec)
		ready("web")
		settlesAt("web", "1 deployed")
		edit("web", failing)
		stalled("web", "rolled back to revision 1")
		remove("web")
		Expect([]int{hookRuns("pre-rollback")(), hookRuns("pre-delete")()}).To(Equal([]int{1, 1}))
	},
		Entry("from a version that vouched for nothing", func(spec string) {
			deploy("web", spec)
			withoutReconciler(func() {
				kubectl("patch", "helmrelease", "web", "--subresource=status", "--type=merge", `--patch={"status":{"vouched":null}}`)
			})
		}),
		Entry("from a backup", func(spec string) {
			deploy("web", spec)
			reappear("web", func() {}, spec)
		}),
		Entry("by adoption", func(spec string) {
			helm("install", "web", packaged(app("1.0.0")), "--set=hooks={pre-rollback,pre-delete}")
			create(release("web", spec))
			stalled("web", v1.ReasonNotOwned)
			kubectl("annotate", "helmrelease", "web", v1.AdoptAnnotation+"=true")
		}),
	)

	It("is taken as it is if its old owner makes it while the adoption waits, but not once that is done", func() {
		chart := packaged(app("1.0.0"))
		create(valuesMap("settings", "message: second"))
		helm("install", "web", chart)
		adopter := release("web", "{valuesFrom: [{configMapKeyRef: {name: settings}}], driftDetection: {mode: warn}, suspend: true}")
		adopter.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		create(adopter)
		Eventually(func() *v1.Vouched { return get("web").Status.Vouched }).Should(HaveValue(HaveField("Adopting", true)))
		helm("upgrade", "web", chart, "--set=message=second")
		edit("web", "suspend: false")
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("False"))
		settlesAt("web", "1 superseded, 2 deployed")

		rewrite("web", 2, withPlantedObject, func(stored *helmrelease.Release) { stored.Labels = nil })
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("Unknown " + v1.ReasonRecordChanged))
	})

	It("is not taken at first sight if a policy denies it", func() {
		deploy("web")
		enact(policyOf(`validations: [{kinds: [ConfigMap], expression: "object.metadata.name != 'planted'"}]`))
		reappear("web", func() { rewrite("web", 1, withPlantedHook, pendingAs(1, "1")) })
		stalled("web", v1.ReasonRecordChanged)
		Expect(events("web")()).To(ContainElement(containing("whose origin is not known", "policy "+namespace)))
	})
})
