package integration

import (
	"fmt"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A release name", func() {
	const shared = "releaseName: shared"

	It("goes to one of eight creates that come at once", func() {
		results := make([]error, 8)
		var creates sync.WaitGroup
		for i := range results {
			creates.Go(func() { results[i] = cluster.Create(ctx, release(fmt.Sprint("web-", i), shared)) })
		}
		creates.Wait()
		Expect(results).To(HaveEach(Or(Succeed(), MatchError(ContainSubstring("owns this release")))))
		Expect(kubectl("get", "helmreleases", "--output=name")).To(MatchRegexp(`^\S+\n$`))
	})

	It("is held across replicas while a create is on its way to be stored, but not by one that never arrives", func() {
		other, route := replica(), "/trusted/"+presentToken()+"/validate-helmrelease"
		Expect(other.post(route, release("first", shared), nil)).To(ContainSubstring(`"allowed":true`))
		second := make(chan error, 1)
		go func() { second <- cluster.Create(ctx, release("second", shared)) }()
		create(release("first", shared))
		Eventually(second).Should(Receive(MatchError(ContainSubstring("HelmRelease " + namespace + "/first owns this release"))))

		Expect(other.post(route, release("lost", "releaseName: free"), nil)).To(ContainSubstring(`"allowed":true`))
		create(release("third", "releaseName: free"))
	})

	It("is free again as soon as its HelmRelease is deleted", func() {
		deploy("first", shared)
		remove("first")
		// With this deadline, a review that had to wait for the first reservation to lapse would be refused.
		route := "/trusted/" + presentToken() + "/validate-helmrelease?timeout=3s"
		Expect(poster{address: webhook.Address}.post(route, release("second", shared), nil)).To(ContainSubstring(`"allowed":true`))
	})

	It("is refused by the route that fails closed if the reconciler could not see the clash, and that names nobody", func() {
		deploy("first", shared)
		Expect(poster{address: webhook.Address}.post("/validate-helmrelease", release("second", shared, "storageNamespace: default"), nil)).
			To(And(containing(`"allowed":false`, "another HelmRelease owns this release"), Not(ContainSubstring("first"))))
	})

	It("is not claimed in a namespace where the release's service account may not deploy", func() {
		theirs := newNamespace()
		own := func(name string) error {
			object := release(name)
			object.Namespace = theirs
			_, err := cluster.Kubectl(asJSON(object), "create", "--dry-run=server", "-f", "-")
			return err
		}
		grant(namespace, "secrets")
		create(
			release("records", "{serviceAccountName: deployer, targetNamespace: "+theirs+"}"),
			release("objects", "{serviceAccountName: deployer, targetNamespace: "+theirs+", storageNamespace: "+namespace+"}"),
			release("default", "{suspend: true, targetNamespace: "+theirs+"}"),
		)
		Expect(own("records")).To(Succeed())
		Expect(own("objects")).To(Succeed())
		Expect(own("default")).To(MatchError(ContainSubstring("owns this release")))
		restartWebhook("--default-service-account=deployer")
		Expect(own("default")).To(Succeed())

		grant(theirs, "configmaps")
		Eventually(own).WithArguments("objects").Should(MatchError(ContainSubstring("owns this release")))
	})
})
