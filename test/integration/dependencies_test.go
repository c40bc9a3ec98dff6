package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("dependsOn", func() {
	const dependent = "{interval: 1h, dependsOn: [{name: db}]}"

	It("holds back installs and upgrades, and is woken by the dependency", func() {
		Expect(apply(release("web", dependent))).To(ContainSubstring("Warning: spec.dependsOn[0]"))
		notReady("web", v1.ReasonDependencyNotReady, namespace+"/db does not exist")
		create(release("db", "values: {claim: first}"))
		notReady("web", "db is not ready")
		Expect(revisions("web")()).To(BeEmpty())
		bind("first")
		ready("web")

		edit("db", "values: {claim: second}")
		waiting("db", "second")
		ready("web")
		edit("web", "values: {message: later}")
		notReady("web", "db is not ready")
		bind("second")
		Eventually(revisions("web")).Should(Equal(twice))
	})

	It("orders upgrades that have one cause, even if the dependency would not poll for an hour", func() {
		deploy("db", "{interval: 1h, values: {job: pre-upgrade}}")
		deploy("web", "dependsOn: [{name: db}]")
		publish(app("1.0.1"))
		waiting("db", "Job")
		settlesAt("web", once)
		endJob(jobComplete)
		Eventually(revisions("web")).Should(Equal(twice))
	})

	It("refuses a cycle, across namespaces too", func() {
		other := release("cache", "dependsOn: [{name: web, namespace: "+namespace+"}]")
		other.Namespace = newNamespace()
		create(release("db"), release("web", dependent), other)
		DeferCleanup(func() { Expect(cluster.Delete(ctx, other)).To(Succeed()) })
		Expect(tryEdit("db", "dependsOn: [{name: cache, namespace: "+other.Namespace+"}]")).
			To(MatchError(containing("spec.dependsOn[0]", "cycle", "/db needs "+other.Namespace+"/cache, which needs "+namespace+"/web, which needs")))
	})

	It("uninstalls a dependant first, also if it is deleted second", func() {
		deploy("db")
		deploy("web", dependent, "values: {job: pre-delete}")
		kubectl("delete", "hr", "db", "web", "--wait=false")
		waiting("db", "dependants are uninstalled: "+namespace+"/web")
		Expect(revisions("db")()).To(Equal(once))
		endJob(jobComplete)
		Eventually(exists("db", &v1.HelmRelease{})).Should(BeFalse())
	})

	It("does not keep a dependency that is deleted alone", func() {
		deploy("db")
		deploy("web", dependent)
		remove("db")
		Expect(revisions("web")()).To(Equal(once))
	})
})
