// Bench measures the real binary on a real control plane, beside a plain loop over Helm's SDK. It reads /proc, and so
// needs Linux. docs/performance.md says what each figure means.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/test/testbed"
)

const help = `Usage: bench [flags] SUBJECT...

Subjects:
  sdk, sdk-tuned  a loop over Helm's actions installs and upgrades the releases
  helmward        Helmward does so, and then idles, admits, restarts and reacts to edits
  admission       Helmward installs the releases, and then only admission is timed
  health          what it costs to watch the releases' objects
  churn           releases are edited, deleted and made anew for a long time, to find leaks

Flags:
`

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if task := os.Getenv(loopVariable); task != "" {
		return serveLoop(task)
	}
	var w workload
	// Libraries have put flags of their own in the default set.
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprint(os.Stderr, help)
		flags.PrintDefaults()
	}
	flags.IntVar(&w.Releases, "n", 200, "releases")
	flags.IntVar(&w.PerNamespace, "per-namespace", 100, "releases in each namespace")
	flags.IntVar(&w.Workers, "workers", 10, "releases worked on at a time")
	chart := flags.String("chart", "test/bench/chart", "chart archive or folder")
	flags.StringVar(&w.Set, "set", podinfoValues, "values, as for helm --set")
	flags.StringVar(&w.Change, "change", "ui.message", "path of the value that an upgrade changes")
	flags.IntVar(&w.Admissions, "admissions", 600, "dry runs that are timed")
	flags.DurationVar(&w.Period, "period", 100*time.Millisecond, "time from the start of one dry run to that of the next")
	churn := flags.Duration("churn", 20*time.Minute, "how long churn runs")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	subjects := map[string]func(context.Context, *testbed.Cluster, workload) error{
		"sdk":       baseline(false),
		"sdk-tuned": baseline(true),
		"helmward":  operator,
		"admission": admission,
		"health":    measureHealth,
		"churn": func(ctx context.Context, c *testbed.Cluster, w workload) error {
			return runChurn(ctx, c, w, *churn)
		},
	}
	if min(w.Releases, w.PerNamespace, w.Workers, w.Admissions) < 1 || min(w.Period, *churn) <= 0 {
		return errors.New("-n, -per-namespace, -workers, -admissions, -period and -churn must be above zero")
	}
	if w.Change == "" || strings.ContainsAny(w.Change, "=,") {
		return errors.New("-change must be the path of one value, such as ui.message")
	}
	if _, err := w.parseValues("text"); err != nil {
		return fmt.Errorf("-set or -change: %w", err)
	}
	if flags.NArg() == 0 || slices.ContainsFunc(flags.Args(), func(name string) bool { return subjects[name] == nil }) {
		return fmt.Errorf("after the flags, name one or more of %q; got %q", slices.Sorted(maps.Keys(subjects)), flags.Args())
	}
	// A closed pipe must not end the program before it has stopped its servers.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	for _, name := range flags.Args() {
		fmt.Println(name)
		if err := onFreshCluster(ctx, w, *chart, subjects[name]); err != nil {
			return err
		}
	}
	return nil
}

func onFreshCluster(ctx context.Context, w workload, chart string, subject func(context.Context, *testbed.Cluster, workload) error) error {
	loaded, err := loader.Load(chart)
	if err != nil {
		return fmt.Errorf("-chart: %w", err)
	}
	// The records of 10,000 releases are more than etcd's default quota.
	if err := os.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(8<<30)); err != nil {
		return err
	}
	cluster, err := testbed.Start(".")
	if err != nil {
		return err
	}
	w.Chart = loaded.Name()
	if w.Archive, err = chartutil.Save(loaded, cluster.Dir); err == nil {
		if err = w.createNamespaces(ctx, cluster); err == nil {
			err = subject(ctx, cluster, w)
		}
	}
	return errors.Join(err, cluster.Stop())
}
