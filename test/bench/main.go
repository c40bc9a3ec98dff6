// Bench measures the real binary on a real control plane, beside a plain loop over Helm's SDK. It reads /proc, and so
// needs Linux. docs/performance.md says what each figure means.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/test/testbed"
)

func main() {
	var (
		w     workload
		chart string
		churn time.Duration
	)
	flag.IntVar(&w.Releases, "n", 200, "releases")
	flag.IntVar(&w.PerNamespace, "per-namespace", 100, "releases in each namespace")
	flag.IntVar(&w.Workers, "workers", 10, "releases worked on at a time")
	flag.StringVar(&chart, "chart", "test/bench/chart", "chart archive or folder; the values that are set are podinfo's")
	flag.DurationVar(&churn, "churn", 20*time.Minute, "length of the subject churn")
	flag.Parse()
	subjects := map[string]func(context.Context, *testbed.Cluster, workload) error{
		"sdk":       baseline(false),
		"sdk-tuned": baseline(true),
		"helmward":  operator,
		"churn": func(ctx context.Context, c *testbed.Cluster, w workload) error {
			return runChurn(ctx, c, w, churn)
		},
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	if task := os.Getenv(loopVariable); task != "" {
		stop()
		err = serveLoop(task)
	}
	for _, name := range flag.Args() {
		if subjects[name] == nil {
			err = fmt.Errorf("%q is none of sdk, sdk-tuned, helmward and churn", name)
		} else if err == nil {
			fmt.Println(name)
			err = onFreshCluster(ctx, w, chart, subjects[name])
		}
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func onFreshCluster(ctx context.Context, w workload, chart string, subject func(context.Context, *testbed.Cluster, workload) error) error {
	loaded, err := loader.Load(chart)
	if err != nil {
		return err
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
