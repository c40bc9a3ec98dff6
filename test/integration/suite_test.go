// Package integration tests the real binary against a real kube-apiserver and etcd. Revisions are counted in Helm's
// own storage, never taken from a status.
package integration

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/helmward/helmward/test/testbed"
)

var (
	ctx        = context.Background()
	cluster    *testbed.Cluster
	webhook    *testbed.Webhook
	reconciler *testbed.Program
)

func TestIntegration(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(40 * time.Millisecond)
	RunSpecs(t, "Integration")
}

var _ = BeforeSuite(func() {
	cluster = startCluster()
	Expect(cluster.InstallCRDs()).To(Succeed())
	webhook = must(cluster.Webhook())
	DeferCleanup(func() { webhook.Kill() })
	reconciler = must(cluster.Reconciler())
	DeferCleanup(func() { reconciler.Kill() })
})

var _ = JustAfterEach(func() {
	if log := reconciler.Log(); CurrentSpecReport().Failed() {
		GinkgoWriter.Println(log[max(0, len(log)-3000):])
	}
})

func startCluster() *testbed.Cluster {
	started := must(testbed.Start("../.."))
	DeferCleanup(started.Stop)
	return started
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// restartReconciler kills the reconciler and starts one with an empty cache. Flags last until the spec ends.
func restartReconciler(flags ...string) {
	GinkgoHelper()
	reconciler.Kill()
	reconciler = must(cluster.Reconciler(flags...))
	if len(flags) > 0 {
		DeferCleanup(func() { restartReconciler() })
	}
}

// withoutReconciler makes changes while no reconciler runs.
func withoutReconciler(change func()) {
	GinkgoHelper()
	reconciler.Kill()
	defer restartReconciler()
	change()
}

// restartWebhook starts one whose flags last until the spec ends.
func restartWebhook(flags ...string) {
	GinkgoHelper()
	Expect(webhook.Restart(flags...)).To(Succeed())
	DeferCleanup(func() { Expect(webhook.Restart()).To(Succeed()) })
}
