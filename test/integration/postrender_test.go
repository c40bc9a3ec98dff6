package integration

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Post-rendering", func() {
	It("patches objects, replaces images, and sets common metadata outside selectors", func() {
		publish(app("1.0.0").With("templates/workload.yaml", workload))
		steps := `
wait: false
values: {hooks: [post-install]}
commonMetadata: {labels: {team: "123"}, annotations: {note: "true"}}
postRenderers:
  - kustomize:
      images: [{name: example.invalid/app, newName: example.invalid/mirror, newTag: "2"}]
      patches:
        - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}"
        - target: {kind: ConfigMap, name: w.*}
          patch: "[{op: replace, path: /data/message, value: patched}]"`
		deploy("web", steps)
		var deployed appsv1.Deployment
		Expect(cluster.Get(ctx, key("web"), &deployed)).To(Succeed())
		Expect(*deployed.Spec.Replicas).To(BeEquivalentTo(3))
		Expect(deployed.Spec.Template.Spec.Containers[0].Image).To(Equal("example.invalid/mirror:2"))
		Expect(deployed.Labels).To(And(HaveKeyWithValue("team", "123"), HaveKeyWithValue("app", "web")))
		Expect(deployed.Annotations).To(HaveKeyWithValue("note", "true"))
		Expect(deployed.Spec.Selector.MatchLabels).To(Equal(map[string]string{"app": "web"}))
		Expect(shown("web", "message")()).To(Equal("patched"))
		Expect(kubectl("get", "configmaps", "--selector=team=123,hook", "--output=name")).To(ContainSubstring("post-install"))

		By("not upgrading for a patch that is only written otherwise")
		edit("web", strings.Replace(steps, "spec: {replicas: 3}}", "spec: { replicas: 3 } } # three", 1))
		ready("web")
		settlesAt("web", once)
		edit("web", "commonMetadata: null")
		settlesAt("web", twice)
	})

	It("patches hooks if it is asked to, and runs them as they are then annotated", func() {
		deploy("web", `
values: {hooks: [pre-delete]}
postRenderers:
  - includeHooks: true
    kustomize:
      patches:
        - target: {labelSelector: hook}
          patch: "[{op: add, path: /metadata/annotations/helm.sh~1hook, value: post-install}]"`)
		Expect(kubectl("get", "configmaps", "--selector=hook", "--output=name")).To(ContainSubstring("pre-delete"))
	})

	It("takes an edit that is made during a slow upgrade", func() {
		deploy("web")
		edit("web", "values: {claim: data}")
		waiting("web", "PersistentVolumeClaim")
		edit("web", `postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: "[{op: replace, path: /data/message, value: patched}]"}]}}]`)
		Eventually(shown("web", "message")).Should(Equal("patched"))
		bind("data")
		ready("web")
	})

	It("leaves the release alone when a patch no longer fits the chart", func() {
		deploy("web", `postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: "[{op: remove, path: /data/message}]"}]}}]`)
		publish(app("1.0.1").With("templates/configmap.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n"))
		notReady("web", v1.ReasonUpgradeFailed, "spec.postRenderers[0]", "/data/message")
		Expect(revisions("web")()).To(Equal(once))
	})
})

var _ = Describe("forceUpgrade", func() {
	It("replaces an object, where a patch keeps what others have added", func() {
		deploy("web")
		kubectl("patch", "configmap", "web", `--patch={"data":{"added":"by hand"}}`)
		edit("web", "redeployToken: patched")
		ready("web")
		Expect(shown("web", "added")()).To(Equal("by hand"))
		edit("web", "{redeployToken: replaced, forceUpgrade: true}")
		ready("web")
		Expect(shown("web", "added")()).To(BeEmpty())
	})
})

var _ = Describe("An unknown field", func() {
	It("is told of in an event, unless validation is disabled", func() {
		publish(app("1.0.0").With("templates/typo.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }}}\ntpye: Opaque\n"))
		deploy("web")
		deploy("quiet", "disableOpenAPIValidation: true")
		Expect(events("web")()).To(ContainElement(containing("Warning ActionWarning", "tpye")))
		Expect(events("quiet")()).To(onlyTheInstall)
	})
})
