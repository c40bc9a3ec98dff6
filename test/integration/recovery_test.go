package integration

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// killedHelm runs Helm's command line until the revisions are as given, and then kills it.
func killedHelm(name, until string, args ...string) {
	GinkgoHelper()
	command := cluster.Command("../../bin/helm", append(args, "--namespace", namespace)...)
	Expect(command.Start()).To(Succeed())
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	Eventually(revisions(name)).Should(Equal(until))
}

var _ = Describe("After a kill", func() {
	It("an install goes on following the hook that was running, and repeats none that had succeeded", func() {
		create(release("web", "values: {job: pre-install, hooks: [pre-install, post-install, post-upgrade]}"))
		waiting("web", "Job")
		started := uid("job/job")
		restartReconciler()
		waiting("web", "finishing revision 1", "Job")
		endJob(jobComplete)
		ready("web")
		settlesAt("web", once)
		Expect(uid("job/job")).To(Equal(started))
		Expect([]int{hookRuns("pre-install")(), hookRuns("post-install")(), hookRuns("post-upgrade")()}).To(Equal([]int{1, 1, 0}))
	})

	DescribeTable("the timeout does not start anew", func(values string) {
		create(release("web", "{timeout: 8, values: "+values+"}"))
		waiting("web", "waiting for")
		Eventually(func() string {
			restartReconciler()
			polls()
			return revisions("web")()
		}).WithTimeout(time.Minute).Should(Equal("1 failed"))
		stalled("web", "timed out after 8s")
	},
		Entry("for a hook", "{job: pre-install}"),
		Entry("for the workloads", "{claim: data}"),
	)

	It("a hook that has failed meanwhile fails the revision", func() {
		create(release("web", "values: {job: pre-install}"))
		waiting("web", "Job")
		withoutReconciler(func() { endJob(jobFailed) })
		stalled("web", "BackoffLimitExceeded")
		settlesAt("web", "1 failed")
	})

	DescribeTable("a Job that has vanished meanwhile has not succeeded, and runs again", func(spec string) {
		create(release("web", spec))
		waiting("web", "Job")
		withoutReconciler(func() { kubectl("delete", "job", "job") })
		endJob(jobFailed)
		stalled("web", "BackoffLimitExceeded")
		settlesAt("web", "1 failed")
	},
		Entry("as a pre hook", "values: {job: pre-install}"),
		Entry("as a post hook", "values: {job: post-install}"),
		Entry("in the manifest", "{waitForJobs: true, values: {job: plain}}"),
	)

	It("an upgrade that only waited is finished, with its post hooks and no further revision", func() {
		deploy("web", "values: {extra: dropped, hooks: [post-install, post-upgrade]}")
		edit("web", "values: {claim: data, extra: null}")
		waiting("web", "PersistentVolumeClaim")
		withoutReconciler(func() { bind("data") })
		explained("web", v1.CauseSpecChanged, "values changed: claim, extra")
		settlesAt("web", twice)
		Expect([]int{hookRuns("post-install")(), hookRuns("post-upgrade")()}).To(Equal([]int{1, 1}))
	})

	It("an upgrade leaves no orphan, even with a history of one", func() {
		deploy("web", "maxHistory: 1")
		edit("web", "values: {claim: data, extra: halfway}")
		waiting("web", "PersistentVolumeClaim")
		withoutReconciler(func() { edit("web", "values: null") })
		ready("web")
		Expect(revisions("web")()).To(Equal("3 deployed"))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
		Expect(exists("halfway", &corev1.ConfigMap{})()).To(BeFalse())
	})

	It("an upgrade that had not superseded the revision before does so", func() {
		deploy("web")
		edit("web", "values: {message: next}")
		ready("web")
		withoutReconciler(func() { kubectl("label", "secret", "sh.helm.release.v1.web.v1", "status=deployed", "--overwrite") })
		settlesAt("web", twice)
		ready("web")
	})

	It("a corrupt record that was not superseded does not fail the release", func() {
		deploy("web")
		edit("web", "values: {message: next}")
		ready("web")
		withoutReconciler(func() {
			kubectl("patch", "secret", "sh.helm.release.v1.web.v1", "--patch", `{"metadata": {"labels": {"status": "deployed"}}, "data": {"release": "AAAA"}}`)
		})
		Eventually(func() string { return kubectl("get", "secrets", "--selector=status=superseded", "--output=name") }).Should(ContainSubstring("web.v1"))
		ready("web")
	})

	It("a hook that was to be deleted on success is deleted, even with a history of one", func() {
		publish(app("1.0.0").With("templates/passing.yaml", `{{ with .Values.passing }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1", helm.sh/hook-delete-policy: hook-succeeded}
{{ end }}`))
		deploy("web", "maxHistory: 1")
		edit("web", "values: {passing: passing, job: pre-upgrade}")
		waiting("web", "Job")
		withoutReconciler(func() {
			kubectl("delete", "job", "job")
			edit("web", "values: {passing: null}")
		})
		endJob(jobFailed)
		stalled("web", "revision 3 failed")
		Expect(exists("passing", &corev1.ConfigMap{})()).To(BeTrue())
		edit("web", "values: null")
		ready("web")
		Expect(exists("passing", &corev1.ConfigMap{})()).To(BeFalse())
		Expect(exists("job", &batchv1.Job{})()).To(BeTrue())
	})

	It("a hook that the next revision makes to stay is not taken for one that was left", func() {
		publish(app("1.0.0").With("templates/hook.yaml", `
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "-1", helm.sh/hook-delete-policy: "{{ .Values.policy }}"}`))
		deploy("web")
		edit("web", "values: {policy: hook-succeeded, job: pre-upgrade}")
		waiting("web", "Job")
		withoutReconciler(func() { edit("web", "values: {policy: before-hook-creation, job: null}") })
		ready("web")
		settlesAt("web", "1 superseded, 2 failed, 3 deployed")
		Expect(exists("hook", &corev1.ConfigMap{})()).To(BeTrue())
	})

	It("a hook that is gone keeps no record from being pruned", func() {
		publish(app("1.0.0").With("templates/hook.yaml", `
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ .Release.Revision }}
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded}`))
		deploy("web", "{maxHistory: 1, timeout: 1}")
		for revision := 2; revision <= 4; revision++ {
			edit("web", fmt.Sprintf("values: {claim: data, message: m%d}", revision))
			stalled("web", fmt.Sprintf("revision %d failed", revision))
		}
		settlesAt("web", "1 deployed, 4 failed")
	})

	It("an uninstall is finished", func() {
		deploy("web", "values: {job: pre-delete}")
		Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
		waiting("web", "uninstalling", "Job")
		restartReconciler()
		endJob(jobComplete)
		Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("an uninstall that has deleted the objects does not run its pre-delete hooks again", func() {
		deploy("web", "values: {hooks: [pre-delete], job: post-delete}")
		Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
		waiting("web", "uninstalling", "Job")
		withoutReconciler(func() { kubectl("delete", "job", "job") })
		endJob(jobComplete)
		Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
		Expect(hookRuns("pre-delete")()).To(Equal(1))
	})

	It("of someone else's upgrade, that is left alone until the timeout, and then the next change goes through", func() {
		deploy("web")
		killedHelm("web", "1 deployed, 2 pending-upgrade", "upgrade", "web", packaged(app("1.0.0")), "--set", "claim=data", "--wait")
		edit("web", "values: {message: next}")
		waiting("web", v1.ReasonExternalOperation)
		settlesAt("web", "1 deployed, 2 pending-upgrade")
		edit("web", "timeout: 1")
		ready("web")
		Expect(revisions("web")()).To(Equal("1 superseded, 2 failed, 3 deployed"))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
	})

	It("of someone else's uninstall, the release is installed again", func() {
		deploy("web", "{timeout: 2, values: {job: pre-delete}}")
		killedHelm("web", "1 uninstalling", "uninstall", "web")
		Eventually(revisions("web")).Should(Equal("1 uninstalled, 2 deployed"))
		ready("web")
	})
})

var _ = Describe("A release that someone else", func() {
	adopting := func(overlays ...string) *v1.HelmRelease {
		sent := release("web", overlays...)
		sent.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		return sent
	}

	It("installed is not touched, not even by deletion", func() {
		helm("install", "web", packaged(app("1.0.0")))
		create(release("web", "values: {message: mine}"))
		stalled("web", v1.ReasonNotOwned, v1.AdoptAnnotation)
		remove("web")
		Expect(revisions("web")()).To(Equal(once))
		Expect(shown("web", "message")()).To(Equal("default"))
	})

	It("installed alike is adopted by labels alone", func() {
		umbrella := app("1.0.0").Including("charts/part", app("0.1.0").With("templates/configmap.yaml", ""))
		publish(umbrella)
		helm("install", "web", packaged(umbrella), "--set", "message=hi,port=80")
		var before, after corev1.Secret
		Expect(cluster.Get(ctx, key("sh.helm.release.v1.web.v1"), &before)).To(Succeed())
		create(adopting("values: {message: hi, port: 80}"))
		ready("web")
		settlesAt("web", once)
		Expect(cluster.Get(ctx, key(before.Name), &after)).To(Succeed())
		Expect(after.Data).To(Equal(before.Data))
		Expect(events("web")()).To(ConsistOf("Normal Adoption: revision 1: adopted as it was"))
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("installed otherwise is adopted by one upgrade", func() {
		helm("install", "web", packaged(app("0.9.0")), "--set", "message=old")
		create(adopting())
		explained("web", v1.CauseAdoption, "adopted; chart 0.9.0 to 1.0.0; values changed: message")
		settlesAt("web", twice)
	})

	It("upgraded or rolled back is reported, and stays until the spec changes", func() {
		deploy("web")
		helm("upgrade", "web", packaged(app("1.0.0")), "--set", "message=by-hand")
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("True", "revision 2 was made by hand"))
		settlesAt("web", twice)
		edit("web", "values: {message: ours}")
		Eventually(shown("web", "message")).Should(Equal("ours"))
		ready("web")
		Expect(condition("web", v1.ConditionDrifted)()).To(BeEmpty())
		helm("rollback", "web", "1")
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("True", "revision 4 was made by hand"))
		settlesAt("web", "1 superseded, 2 superseded, 3 superseded, 4 deployed")
		Expect(get("web").Status).To(And(HaveField("ChartVersion", ""), HaveField("SpecHash", "")))

		By("also once Helm has pruned every revision of ours")
		for range 2 {
			helm("upgrade", "web", packaged(app("1.0.0")), "--history-max=1")
		}
		settlesAt("web", "5 superseded, 6 deployed")
	})

	It("uninstalled is installed again", func() {
		deploy("web")
		helm("uninstall", "web", "--keep-history")
		Eventually(revisions("web")).Should(Equal("1 uninstalled, 2 deployed"))
		Expect(shown("web", "version")()).To(Equal("1.0.0"))
	})
})
