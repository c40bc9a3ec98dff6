package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testcerts"
)

// The race detector makes rendering many times slower.
const renderTimeout = "--render-timeout=1m"

// rig is everything that runs.
type rig struct {
	fail       context.CancelCauseFunc
	patience   time.Duration
	cluster    *testbed.Cluster
	repository *chartrepo.Repository
	registry   *ociregistry.Registry
	git        *gitserver.Server
	journal    *journal
	proxy      *proxy
	webhook    *testbed.Webhook
	reconciler *testbed.Program
	pair       *pair
	// controllers deletes what is in a namespace that is being deleted.
	controllers *testbed.Program
	// background is what starts programs until the run ends.
	background sync.WaitGroup
	mu         sync.Mutex
	// programs are all that were started, for their logs.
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
	ca, caFile := testcerts.NewCA(), filepath.Join(r.cluster.Dir, "registry-ca.crt")
	r.registry, r.git = ociregistry.Start(ca.Server()), gitserver.Start(filepath.Join(r.cluster.Dir, "git"), nil)
	r.cluster.Env = []string{"SSL_CERT_FILE=" + caFile}
	if err := os.WriteFile(caFile, ca.Certificate, 0o600); err != nil {
		return err
	}
	go func() { r.fail(follow(ctx, r.cluster.Etcd(), r.journal.note)) }()
	go r.playNodes(ctx)
	go r.playApprover(ctx)
	if err := r.cluster.InstallCRDs(); err != nil {
		return err
	}
	if r.proxy, err = startProxy(r.cluster, r.journal); err != nil {
		return err
	}
	if r.webhook, err = r.cluster.Webhook(); err != nil {
		return err
	}
	r.started(r.webhook.Program)
	if r.controllers, err = r.cluster.Controllers("namespace"); err != nil {
		return err
	}
	r.started(r.controllers)
	r.pair = &pair{rig: r}
	r.background.Go(func() { r.pair.keepRunning(ctx) })
	return errors.Join(r.restartWebhook(), r.startReconciler())
}

func (r *rig) started(program *testbed.Program) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.programs = append(r.programs, program)
}

// intercept makes all three sources fail in one way, or with nil ends that.
func (r *rig) intercept(fail chartrepo.Interceptor) {
	r.repository.Intercept(fail)
	r.registry.Intercept(fail)
	r.git.Intercept(fail)
}

func (r *rig) restartWebhook() error {
	if err := alive(r.webhook.Program); err != nil {
		return err
	}
	// Releases are also made during an outage.
	if err := r.webhook.Restart("--on-unreachable=warn", renderTimeout); err != nil {
		return err
	}
	r.started(r.webhook.Program)
	return nil
}

func (r *rig) startReconciler(flags ...string) error {
	started, err := r.cluster.Reconciler(append(flags,
		"--shard-selector="+shardLabel+"="+loneShard, "--kubeconfig="+r.proxy.kubeconfig, renderTimeout)...)
	if err == nil {
		r.reconciler = started
		r.started(started)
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
	r.background.Wait()
	var failures []error
	for _, program := range r.programs {
		program.Kill()
		for _, sign := range []string{"WARNING: DATA RACE", "An action panicked", "Observed a panic", "\npanic: ", "\nfatal error: "} {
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
		r.registry.Close()
		r.git.Close()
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
