package integration

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/signers"
)

// serveRegistry starts one that has app 1.0.0, as the ChartSource charts.
func serveRegistry() *ociregistry.Registry {
	registry := ociregistry.Start(nil)
	DeferCleanup(registry.Close)
	registry.Push(app("1.0.0").Archive())
	create(chartSource("charts", "{url: "+registry.URL+", plainHTTP: true}"))
	return registry
}

// awaitPolls waits until a registry has been asked often enough for at least one whole pass to have happened.
func awaitPolls(registry *ociregistry.Registry) {
	GinkgoHelper()
	Eventually(registry.Requests).WithArguments("manifests").Should(BeNumerically(">=", registry.Requests("manifests")+6))
}

func signedBy(name string) func() string {
	return func() string { return get(name).Status.SignedBy }
}

var _ = Describe("A signature by cosign", func() {
	const verified = "chart: {verify: {provider: cosign, secretRef: {name: keys}}}"
	var (
		registry *ociregistry.Registry
		ours     signers.Cosign
	)
	BeforeEach(func() {
		registry, ours = serveRegistry(), signers.NewCosign(GinkgoT())
		create(secret("keys", "ci.pub", ours.Public))
	})

	It("is checked at admission and before each revision, and never removes what runs", func() {
		deploy("web", fromSource)
		Expect(tryEdit("web", verified)).To(MatchError(containing("spec.chart.verify", "app 1.0.0", "a key in ci.pub", "found none")))
		ours.Sign(registry, "app", "1.0.0", signers.NewFormat)
		edit("web", verified)
		Eventually(signedBy("web")).Should(containing("cosign key", "ci.pub"))
		Expect(revisions("web")()).To(Equal(once), "adding verify upgrades nothing")

		By("not falling back from a newer version that is not signed")
		registry.Push(app("1.1.0").Archive())
		notReady("web", v1.ReasonVerificationFailed, "app 1.1.0", "found none")
		refused(release("other", fromSource, verified), "app 1.1.0")
		Expect(kubectl("patch", "helmrelease", "web", "--type=merge", `--patch={"spec":{"values":{"message":"edited"}}}`)).
			To(containing("Warning", "not deployed until"))
		signers.NewCosign(GinkgoT()).Sign(registry, "app", "1.1.0", signers.OldFormat)
		notReady("web", "a signature by another key")
		Expect(revisions("web")()).To(Equal(once))
		Expect(signedBy("web")()).To(ContainSubstring("ci.pub"), "what is deployed is still signed")
		ours.Sign(registry, "app", "1.1.0", signers.OldFormat)
		ready("web", "app 1.1.0", "revision 2")
		Expect(get("web").Status.History[0].SignedBy).To(ContainSubstring("ci.pub"))

		By("deploying nothing from a warm cache once the signature is gone, through an outage and a restart too")
		folder := "--cache-dir=" + GinkgoT().TempDir()
		restartReconciler(folder)
		awaitPolls(registry)
		old, _ := registry.SignatureTags("app", "1.1.0")
		registry.Withdraw("app", old)
		notReady("web", v1.ReasonVerificationFailed, "found none")
		Expect(signedBy("web")()).To(BeEmpty())
		registry.Intercept(chartrepo.Status(http.StatusBadGateway))
		reconciler.Kill()
		edit("web", "values: {message: unverified}")
		restartReconciler(folder)
		notReady("web", v1.ReasonVerificationFailed, "502")
		Expect(revisions("web")()).To(Equal(twice))
		Expect(shown("web", "version")()).To(Equal("1.1.0"))
	})

	It("lets values change through an outage and a restart, if the chart was verified with these keys", func() {
		folder := "--cache-dir=" + GinkgoT().TempDir()
		restartReconciler(folder)
		ours.Sign(registry, "app", "1.0.0", signers.OldFormat)
		deploy("web", fromSource, verified)
		registry.Intercept(chartrepo.Status(http.StatusBadGateway))
		restartReconciler(folder)
		edit("web", "values: {message: edited}")
		ready("web", "revision 2", "unreachable")
		put(secret("keys", "ci.pub", signers.NewCosign(GinkgoT()).Public))
		notReady("web", "another key")
		edit("web", "values: {message: again}")
		Eventually(func() int64 { return get("web").Status.ObservedGeneration }).Should(Equal(get("web").Generation))
		notReady("web", "another key")
		Expect(revisions("web")()).To(Equal(twice))
	})

	It("stays with a withdrawn version whatever is below it, and still checks that with the present keys", func() {
		registry.Push(app("1.1.0").Archive())
		ours.Sign(registry, "app", "1.1.0", signers.OldFormat)
		deploy("web", fromSource, verified)
		registry.Withdraw("app", "1.1.0")
		ready("web", "no longer offers app 1.1.0")
		next := signers.NewCosign(GinkgoT())
		put(secret("keys", "ci.pub", ours.Public+next.Public))
		edit("web", "values: {message: edited}")
		ready("web", "app 1.1.0", "revision 2")
		Expect(get("web").Status.History[0].SignedBy).To(ContainSubstring("ci.pub"))

		put(secret("keys", "ci.pub", next.Public))
		notReady("web", v1.ReasonVerificationFailed, "app 1.1.0", "another key")
		Expect(signedBy("web")()).To(BeEmpty())
		edit("web", "values: {message: again}")
		Eventually(func() int64 { return get("web").Status.ObservedGeneration }).Should(Equal(get("web").Generation))
		notReady("web", "another key")
		Expect(revisions("web")()).To(Equal(twice))
	})

	It("is checked for the deployed chart while a newer one waits for approval", func() {
		next := signers.NewCosign(GinkgoT())
		ours.Sign(registry, "app", "1.0.0", signers.OldFormat)
		deploy("web", fromSource)
		edit("web", "gates: {approval: Always}")
		registry.Push(app("1.1.0").Archive())
		next.Sign(registry, "app", "1.1.0", signers.OldFormat)
		heldBy("web", v1.ReasonAwaitingApproval)
		enact(policyOf(fmt.Sprintf("requireSignatures: [{provider: cosign, keys: [%q]}]", next.Public)))
		Eventually(violators).Should(ConsistOf(HaveField("Message", containing("app 1.0.0", "another key"))))
		heldBy("web", v1.ReasonAwaitingApproval)
	})

	It("is required by a policy, with the policy's own keys", func() {
		deploy("web", fromSource)
		theirs := signers.NewCosign(GinkgoT())
		refused(policyOf("requireSignatures: [{provider: cosign, keys: [nonsense]}]"), "spec.requireSignatures[0]", "keys[0]")
		enact(policyOf(fmt.Sprintf("requireSignatures: [{sources: [%q], provider: cosign, keys: [%q]}]", registry.URL+"/*", theirs.Public)))
		Eventually(violators).Should(ConsistOf(HaveField("Message", containing("requireSignatures", "app 1.0.0", "found none"))))
		ready("web")
		deploy("elsewhere")

		ours.Sign(registry, "app", "1.0.0", signers.OldFormat)
		refused(release("other", fromSource, verified), "Forbidden: policy "+namespace, "keys[0]", "a signature by another key")
		Expect(tryEdit("web", "values: {message: edited}")).To(MatchError(ContainSubstring("requireSignatures")))
		registry.Push(app("1.1.0").Archive())
		stalled("web", v1.ReasonPolicyViolated, "app 1.1.0")
		Expect(revisions("web")()).To(Equal(once))
		theirs.Sign(registry, "app", "1.1.0", signers.NewFormat)
		ready("web", "app 1.1.0")
		Eventually(violators).Should(BeEmpty())
		Expect(signedBy("web")()).To(ContainSubstring("keys[0]"))
	})

	It("is only reported by a policy that warns", func() {
		enact(policyOf(fmt.Sprintf("{action: Warn, requireSignatures: [{provider: cosign, keys: [%q]}]}", ours.Public)))
		Expect(apply(release("web", fromSource))).To(containing("Warning", "requireSignatures", "found none"))
		ready("web")
		Eventually(violators).Should(HaveLen(1))
	})

	It("is checked for the earlier chart that a gate chooses", func() {
		ours.Sign(registry, "app", "1.0.0", signers.OldFormat)
		deploy("web", fromSource, verified, "gates: {minimumAge: 1h}")
		registry.PushAs("app", "next", app("1.1.0").Archive())
		ours.Sign(registry, "app", "next", signers.OldFormat)
		registry.Tag("app", "1.1.0", registry.Manifest("app", "next"))
		heldBy("web", v1.ReasonTooNew)
		old, _ := registry.SignatureTags("app", "1.0.0")
		registry.Withdraw("app", old)
		notReady("web", v1.ReasonVerificationFailed, "app 1.0.0")
		Expect(get("web").Status.Pending).To(HaveField("ChartVersion", "1.1.0"), "the way out stays in sight")
		edit("web", "values: {message: edited}")
		awaitPolls(registry)
		Expect(revisions("web")()).To(Equal(once))
	})
})

var _ = Describe("Helm's provenance", func() {
	It("is required by a ChartSource of all its releases, and keeps other content out", func() {
		key := signers.NewPGP(GinkgoT(), "charts@example.com", "rsa2048")
		create(secret("keys", "charts.asc", key.Armored), chartSource("charts", "verify: {provider: helm, secretRef: {name: keys}}"))
		refused(release("web", fromSource), "spec.chart.sourceRef.name", "app-1.0.0.tgz.prov")
		signed := key.Package(app("1.0.0"))
		repo.Publish(signed.Archive)
		repo.SetProvenance("app", "1.0.0", signed.Provenance)
		deploy("web", fromSource)
		Expect(signedBy("web")()).To(Equal("PGP key " + key.Fingerprint + " of charts@example.com"))
		publish(app("1.0.0").With("values.yaml", "message: tampered"))
		notReady("web", v1.ReasonVerificationFailed, "provenance for another archive")
		settlesAt("web", once)
	})
})

var _ = Describe("A signed tag", func() {
	It("is followed through a range, and stays when it is withdrawn", func() {
		server, key := gitserver.Start(GinkgoT().TempDir(), nil), signers.NewSSH(GinkgoT(), "ed25519")
		DeferCleanup(server.Close)
		create(secret("keys", "team.sshpub", key.Public))
		chart := fmt.Sprintf(`chart: {repository: "", name: "", git: %q, path: ., verify: {provider: git, secretRef: {name: keys}}}`, server.URL)
		first := server.Commit(app("1.0.0"))
		refused(release("web", chart), "spec.chart.version", "no tag of the repository is a version")
		server.TagSigned(key, "v1.0.0")
		server.Commit(app("1.1.0"))
		deploy("web", chart)
		Expect(get("web").Status.Revision).To(Equal(first))
		Expect(signedBy("web")()).To(ContainSubstring(key.Fingerprint))
		server.Git("tag", "v1.1.0")
		notReady("web", v1.ReasonVerificationFailed, "a commit with no signature")
		server.TagSigned(key, "v1.1.0")
		ready("web", "app 1.1.0")
		server.Git("tag", "--delete", "v1.1.0")
		ready("web", "no longer offers app 1.1.0")
		Expect(revisions("web")()).To(Equal(twice))
		edit("web", "values: {message: edited}")
		ready("web", "app 1.1.0", "revision 3")
		Expect(signedBy("web")()).To(ContainSubstring(key.Fingerprint))
	})
})
