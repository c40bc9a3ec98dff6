package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
)

// The race detector makes rendering many times slower.
const renderTimeout = "--render-timeout=1m"

// rig is everything that runs.
type rig struct {
	fail       context.CancelCauseFunc
	patience   time.Duration
	cluster    *testbed.Cluster
	repository *chartrepo.Repository
	journal    *journal
	proxy      *proxy
	webhook    *testbed.Webhook
	reconciler *testbed.Program
	// programs are all Helmwards that were started, for their logs.
	programs []*testbed.Program
	subjects []*subject
	// turns keeps a crowd of subjects from making the webhook miss its deadline.
	turns chan struct{}
}

func (r *rig) start(ctx context.Context, binary string) (err error) {
	if r.cluster, err = testbed.Start("."); err != nil {
		return err
	}
	if r.cluster.Binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	r.repository, r.journal, r.turns = chartrepo.Start(nil), newJournal(), make(chan struct{}, 4)
	go func() { r.fail(follow(ctx, r.cluster.Etcd(), r.journal.note)) }()
	go r.playNodes(ctx)
	if err := r.cluster.InstallCRDs(); err != nil {
		return err
	}
	if r.proxy, err = startProxy(r.cluster, r.journal); err != nil {
		return err
	}
	if r.webhook, err = r.cluster.Webhook(); err != nil {
		return err
	}
	r.programs = append(r.programs, r.webhook.Program)
	return errors.Join(r.restartWebhook(), r.startReconciler())
}

func (r *rig) restartWebhook() error {
	if err := alive(r.webhook.Program); err != nil {
		return err
	}
	// Releases are also made during an outage.
	if err := r.webhook.Restart("--on-unreachable=warn", renderTimeout); err != nil {
		return err
	}
	r.programs = append(r.programs, r.webhook.Program)
	return nil
}

func (r *rig) startReconciler(flags ...string) error {
	started, err := r.cluster.Reconciler(append(flags, "--kubeconfig="+r.proxy.kubeconfig, renderTimeout)...)
	if err == nil {
		r.reconciler, r.programs = started, append(r.programs, started)
	}
	return err
}

func (r *rig) killReconciler() error {
	defer r.journal.disturb(everywhere, "the reconciler is killed")()
	err := alive(r.reconciler)
	r.reconciler.Kill()
	return err
}

func alive(program *testbed.Program) error {
	select {
	case <-program.Exited():
		log := program.Log()
		return fmt.Errorf("a Helmward has ended by itself, with code %d:\n%s", program.ExitCode(), log[max(0, len(log)-5000):])
	default:
		return nil
	}
}

// stop ends it all, and returns what the logs give away.
func (r *rig) stop() error {
	var failures []error
	for _, program := range r.programs {
		program.Kill()
		for _, sign := range []string{"WARNING: DATA RACE", "An action panicked", "Observed a panic"} {
			if _, rest, found := strings.Cut(program.Log(), sign); found {
				failures = append(failures, errors.New(sign+rest[:min(len(rest), 8000)]))
			}
		}
	}
	if r.proxy != nil {
		r.proxy.close()
	}
	if r.repository != nil {
		r.repository.Close()
	}
	if r.cluster != nil {
		failures = append(failures, r.cluster.Stop())
	}
	return errors.Join(failures...)
}

// until waits for a condition, and returns the reason if the run ends first.
func until(ctx context.Context, limit time.Duration, done func() bool) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, limit, true, func(context.Context) (bool, error) { return done(), nil })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
