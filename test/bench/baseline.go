package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/testbed"
)

// loopVariable makes this program the SDK loop, so that it is measured alone, and holds its task.
const loopVariable = "HELMWARD_BENCH_LOOP"

// loop is what a program on Helm's SDK does at the least: no watch, admission, status or event.
type loop struct {
	workload
	// Tuned turns off client-side validation, and reads the cluster's capabilities once.
	Tuned bool

	flags        *genericclioptions.ConfigFlags
	capabilities *chartutil.Capabilities
	requests     atomic.Int64
}

// baseline sends the loop the name of each phase, and reads back how many requests it has made so far.
func baseline(tuned bool) func(context.Context, *testbed.Cluster, workload) error {
	return func(ctx context.Context, cluster *testbed.Cluster, w workload) error {
		self, selfErr := os.Executable()
		task, taskErr := json.Marshal(&loop{workload: w, Tuned: tuned})
		command := cluster.Command(self)
		command.Env, command.Stderr = append(command.Env, loopVariable+"="+string(task)), os.Stderr
		orders, ordersErr := command.StdinPipe()
		replies, repliesErr := command.StdoutPipe()
		if err := errors.Join(selfErr, taskErr, ordersErr, repliesErr, command.Start()); err != nil {
			return err
		}
		defer func() { _, _ = orders.Close(), command.Wait() }()
		var requests float64
		m := meter{releases: w.Releases, pids: func() []int { return []int{command.Process.Pid} }, requests: func() (float64, error) { return requests, nil }}
		for _, name := range []string{"install", "upgrade"} {
			if err := m.phase(name, func() error {
				_, orderErr := fmt.Fprintln(orders, name)
				_, replyErr := fmt.Fscanln(replies, &requests)
				return errors.Join(orderErr, replyErr)
			}); err != nil {
				return err
			}
		}
		return w.checkRevisions(ctx, cluster, 2)
	}
}

func serveLoop(task string) error {
	l := &loop{flags: genericclioptions.NewConfigFlags(true).WithDiscoveryQPS(-1)}
	l.flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.QPS = -1
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, &l.requests} })
		return config
	}
	if err := json.Unmarshal([]byte(task), l); err != nil {
		return err
	}
	loaded, err := loader.Load(l.Archive)
	if err != nil {
		return err
	}
	for {
		var phase string
		if _, err := fmt.Scanln(&phase); errors.Is(err, io.EOF) {
			return nil
		}
		deploy := func(key client.ObjectKey) error {
			_, err := l.deploy(key, phase, loaded)
			return err
		}
		if l.Tuned && l.capabilities == nil {
			if l.capabilities, err = l.deploy(l.key(0), dryRun, loaded); err != nil {
				return err
			}
		}
		if err := l.each(l.Workers, deploy); err != nil {
			return err
		}
		fmt.Println(l.requests.Load())
	}
}

const dryRun = "dry-run"

// deploy returns the capabilities that Helm has used.
func (l *loop) deploy(key client.ObjectKey, phase string, shared *chart.Chart) (_ *chartutil.Capabilities, err error) {
	config := &action.Configuration{}
	if err := config.Init(l.flags, key.Namespace, "secret", func(string, ...any) {}); err != nil {
		return nil, err
	}
	config.Capabilities, config.KubeClient.(*kube.Client).Namespace = l.capabilities, key.Namespace
	// An action changes the chart that it is given.
	own := *shared
	own.Metadata = new(*shared.Metadata)
	if phase == "upgrade" {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.DisableOpenAPIValidation = key.Namespace, l.Tuned
		_, err = upgrade.Run(key.Name, &own, l.values(phase))
	} else {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.DisableOpenAPIValidation, install.DryRun = key.Name, key.Namespace, l.Tuned, phase == dryRun
		_, err = install.Run(&own, l.values(phase))
	}
	return config.Capabilities, err
}

type counter struct {
	next  http.RoundTripper
	count *atomic.Int64
}

func (c counter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.count.Add(1)
	return c.next.RoundTrip(request)
}
