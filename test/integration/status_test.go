package integration

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// watchStatus runs `helmward status --watch` until the spec ends.
func watchStatus(args ...string) *gexec.Session {
	GinkgoHelper()
	command := cluster.Command(cluster.Binary, append([]string{"status", "--watch", "--namespace", namespace}, args...)...)
	session := must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { Eventually(session.Kill()).Should(gexec.Exit()) })
	return session
}

var _ = Describe("helmward status", func() {
	It("shows health and drift in the list and as a tree", func() {
		restartReconciler("--health-delay=1s")
		create(release("web", "{driftDetection: {mode: warn}, values: {claim: data}}"))
		bind("data")
		ready("web")
		one, all := watchStatus("web"), watchStatus()
		Eventually(all).Should(gbytes.Say(`READY +HEALTHY +DRIFTED +MESSAGE\n\S+ +web .* True +True +False +.*deployed`))
		Eventually(one).Should(gbytes.Say(`Healthy: +True(?s:.*)\nweb, revision 1\n└─ namespace ` + namespace +
			`\n   ├─ ConfigMap web +Healthy +- +-\n   └─ PersistentVolumeClaim data +Healthy +- +-\n`))

		setStatus(&corev1.PersistentVolumeClaim{ObjectMeta: named("data")}, `{"phase":"Lost"}`)
		kubectl("patch", "configmap", "web", "--patch", `{"data":{"message":"by hand"}}`)
		const (
			row  = `web .* True +False +True +Degraded: .*PersistentVolumeClaim.*; ObjectsChanged: .*ConfigMap`
			tree = `Healthy: +False: .*\nDrifted: +True(?s:.*)ConfigMap web +Healthy +- +True +drift: .*message.*\n.*PersistentVolumeClaim data +Degraded +20\d\d-\S+ \S+ +- +\S`
		)
		Eventually(all).Should(gbytes.Say(row))
		Eventually(one).Should(gbytes.Say(tree))
		Expect(run(0, "", "status")).To(MatchRegexp(row))
		Expect(run(0, "", "status", "web")).To(MatchRegexp(tree))
	})

	It("watches one release through its deletion and its return, and ends with 0 on Ctrl-C", func() {
		deploy("web")
		deploy("neighbour")
		session := watchStatus("web")
		Eventually(session).Should(gbytes.Say("deployed as revision 1"))
		edit("web", "values: {message: changed}")
		Eventually(session).Should(gbytes.Say("deployed as revision 2"))
		remove("neighbour")
		remove("web")
		Eventually(session).Should(gbytes.Say("HelmRelease " + namespace + "/web was deleted"))
		deploy("web")
		Eventually(session).Should(gbytes.Say("deployed as revision 1"))
		Eventually(session.Signal(os.Interrupt)).Should(gexec.Exit(0))
		Expect(string(session.Out.Contents())).NotTo(ContainSubstring("neighbour"))
		Expect(session.Err.Contents()).To(BeEmpty())
	})

	It("watches a list from when it is empty", func() {
		session := watchStatus()
		Eventually(session).Should(gbytes.Say("There is no HelmRelease in " + namespace))
		deploy("web")
		deploy("api")
		Eventually(session).Should(gbytes.Say(` api .* True .*\n.* web .* True `))
		remove("api")
		Eventually(session).Should(gbytes.Say(`/api was deleted\.\nNAMESPACE.*\n\S+ +web `))
	})

	It("asks the sources again only for another chart, and prints nothing twice", func() {
		deploy("web", "{interval: 1h, chart: {version: 1.0.0}}")
		session := watchStatus("web")
		Eventually(session).Should(gbytes.Say("1.0.0 in range, 1.0.0 newest"))
		publish(app("1.1.0"))
		withoutReconciler(func() {
			// The webhook does not fetch for a label, or for a release that is suspended.
			asked := repo.Requests("index.yaml")
			kubectl("label", "helmrelease", "web", "unseen=true")
			edit("web", "suspend: true")
			Eventually(session).Should(gbytes.Say(`1.0.0 in range, 1.0.0 newest\nBlocked by: +suspend`))
			Expect(repo.Requests("index.yaml")).To(Equal(asked))
		})
		edit("web", "{suspend: false, chart: {version: 1.1.0}}")
		Eventually(session).Should(gbytes.Say(`Deployed: +1.1.0\nAvailable: +1.1.0 in range, 1.1.0 newest`))

		previous := ""
		for _, printed := range strings.Split("\n"+string(session.Out.Contents()), "\n--- ")[1:] {
			_, view, _ := strings.Cut(printed, "\n")
			Expect(view).NotTo(Equal(previous))
			previous = view
		}
	})

	It("goes on watching across a restart of the API server", Serial, func() {
		deploy("web")
		session := watchStatus("web")
		Eventually(session).Should(gbytes.Say("deployed as revision 1"))
		Expect(cluster.RestartAPIServer()).To(Succeed())
		Eventually(func() error { return tryEdit("web", "suspend: true") }).Should(Succeed())
		Eventually(session, "2m").Should(gbytes.Say("Blocked by: +suspend"))
	})

	It("fails at once for a release that is absent, or a user who may not watch", func() {
		Expect(run(1, "", "status", "absent", "-w")).To(ContainSubstring(`"absent" not found`))
		kubectl("create", "role", "lister", "--verb=get,list", "--resource=helmreleases."+v1.GroupVersion.Group)
		kubectl("create", "rolebinding", "lister", "--role=lister", "--user="+namespace)
		asLister := "--kubeconfig=" + must(cluster.User(namespace))
		Eventually(func() error {
			_, err := cluster.Helmward("", "status", asLister, "-n", namespace)
			return err
		}).Should(Succeed())
		Expect(run(1, "", "status", "-w", asLister)).To(ContainSubstring("cannot watch"))
	})
})
