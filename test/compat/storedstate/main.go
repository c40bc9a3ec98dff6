// Storedstate has a Helmward binary write the state of releases that met kills and faults, and saves that state as a
// fixture for the integration suite. It takes about 18 minutes, as it sits out the pauses between ten faults.
//
//	go run ./test/compat/storedstate -binary RELEASED/bin/helmward -name stored-2
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
)

func main() {
	binary := flag.String("binary", "bin/helmward", "the Helmward that writes the state")
	name := flag.String("name", "", "folder under test/integration/testdata that gets the fixture, such as stored-2")
	flag.Parse()
	if *name == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*binary, *name); err != nil {
		log.Fatal(err)
	}
}

func run(binary, name string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	folder := filepath.Join("test", "integration", "testdata", name)
	fixture := filepath.Join(folder, "recovery.yaml")
	if _, err := os.Stat(fixture); err == nil {
		return fmt.Errorf("%s exists, and a fixture is never rewritten; give another -name", fixture)
	}

	cluster, err := testbed.Start(".")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	cluster.Binary = binary
	if err := cluster.InstallCRDs(); err != nil {
		return err
	}
	webhook, err := cluster.Webhook()
	if err != nil {
		return err
	}
	defer webhook.Kill()
	reconciler, err := cluster.Reconciler()
	if err != nil {
		return err
	}
	defer reconciler.Kill()
	repository := chartrepo.Start(nil)
	defer repository.Close()
	repository.Publish(chart.Archive())

	r := recording{cluster: cluster, namespace: name + "-recovery", repository: repository.URL}
	if err := r.play(ctx); err != nil {
		return fmt.Errorf("%w\nThe reconciler's log:\n%s", err, reconciler.Log())
	}
	reconciler.Kill()
	state, err := r.export(ctx)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(folder, 0o755),
		os.WriteFile(fixture, []byte(state), 0o644),
		os.WriteFile(filepath.Join(folder, "recovery-1.0.0.tgz"), chart.Archive(), 0o644),
	)
}
