// Demo shows Helmward at work on a real control plane, with the real kubectl.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testchart"
)

func main() {
	// Libraries have put flags of their own in the default set.
	flags := flag.NewFlagSet("demo", flag.ExitOnError)
	keep := flags.Bool("keep", false, "stay up after the tour")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	// A closed pipe must not end the program before it has stopped its servers.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *keep)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) (err error) {
	fmt.Println("Starting etcd and kube-apiserver")
	cluster, err := testbed.Start(".")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	t := &tour{Cluster: cluster, repository: chartrepo.Start(nil)}
	defer t.close()
	t.repository.Publish(testchart.New("shop", "0.9.0").Archive(), testchart.New("shop", "1.0.0").Archive())

	fmt.Println("Starting the webhook, the reconciler and a chart repository")
	if err := errors.Join(t.InstallCRDs(), t.start()); err != nil {
		return err
	}
	for _, stop := range []func() error{t.refusal, t.install, t.cosmeticEdit, t.newVersion, t.immutableField, t.health, t.approval, t.oldCRD} {
		if err := errors.Join(ctx.Err(), stop()); err != nil {
			return err
		}
	}
	if !keep {
		fmt.Println("\nThat is all. `make demo KEEP=1` stays up for you to play with.")
		return nil
	}
	if err := errors.Join(t.InstallCRDs(), t.start()); err != nil {
		return err
	}
	fmt.Printf(`
The CRD is mended and Helmward runs again. The cluster has no nodes, so give a chart with pods "wait: false".
In another terminal:

  export KUBECONFIG=%s PATH=%s:$PATH
  kubectl get helmreleases
  kubectl edit helmrelease web

Press Ctrl-C here to remove it all.
`, cluster.Kubeconfig, filepath.Dir(cluster.Asset("kubectl")))
	<-ctx.Done()
	return nil
}
