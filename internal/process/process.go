// Package process is what the webhook and the reconciler have in common as programs: the connection to the
// cluster, the checks at start, the caches, the probes, and the rule that nothing hangs without a word.
package process

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/certs"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/source"
)

// requestTimeout bounds every request to the API server but a watch.
const requestTimeout = 30 * time.Second

// Options are the settings of a process.
type Options struct {
	HealthAddr, MetricsAddr, PprofAddr string
	// SecureMetrics serves the metrics over TLS, and only to callers that the API server allows to get /metrics.
	SecureMetrics bool
	// MetricsCertDir has their tls.crt and tls.key. Without those, a self-signed certificate is made.
	MetricsCertDir string
	// StartTimeout bounds the wait for the API server and for the caches.
	StartTimeout time.Duration
	Sources      source.Options
	Inputs       inputs.Options
	Render       render.Options
	// Lease, unless empty, is the name of the lease that the process must hold to work.
	Lease, LeaseNamespace string
	Scope                 Scope
	// Watched narrows the caches of some kinds.
	Watched map[client.Object]cache.ByObject
	// StopTimeout is how long work may take to finish after a signal to stop.
	StopTimeout time.Duration
	// Trim makes a watched object smaller before it is cached.
	Trim func(metav1.Object)
}

// Process is a manager that has passed the checks at start.
type Process struct {
	manager.Manager
	// Inputs reads from the API server.
	Inputs  inputs.Resolver
	Cluster *cluster.Cluster
	Pool    *render.Pool

	live client.Client
	// unfenced is the configuration without the check of the lease.
	unfenced  *rest.Config
	discovery *discovery.DiscoveryClient
	required  []healthz.Checker
	options   Options
	// lease is nil for a process that needs none.
	lease resourcelock.Interface
	// fail ends the process at once.
	fail     func(error)
	failures chan error
	watches  *watchErrors
	synced   atomic.Bool
}

// Scheme has the types that Helmward reads and writes as such.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme, admissionregistrationv1.AddToScheme, authenticationv1.AddToScheme, authorizationv1.AddToScheme,
		coordinationv1.AddToScheme,
		apiextensionsv1.AddToScheme, certs.AddToScheme, v1.AddToScheme,
	)
	if err := builder.AddToScheme(scheme); err != nil {
		panic(err)
	}
	return scheme
}

// New checks the CRDs, and returns a process that is yet to be run.
func New(ctx context.Context, config *rest.Config, options Options) (*Process, error) {
	config = rest.CopyConfig(config)
	// The API server's fairness limits us better than a client's guess.
	config.QPS = -1
	p := &Process{options: options, unfenced: rest.CopyConfig(config), failures: make(chan error, 1)}
	p.fail = func(err error) {
		select {
		case p.failures <- err:
		default:
		}
	}
	p.watches = &watchErrors{fail: p.fail, synced: &p.synced, forbiddenSince: map[string]time.Time{}}

	if options.Lease != "" {
		held, err := newLease(config, options.LeaseNamespace, options.Lease)
		if err != nil {
			return nil, err
		}
		// Every client below is made from this configuration, so no write gets round the check.
		p.lease = held
		config.Wrap(cluster.Fence(held.check).Wrap)
	}

	bounded, scheme := rest.CopyConfig(config), Scheme()
	bounded.Timeout = min(requestTimeout, options.StartTimeout)
	boundedHTTP, err := rest.HTTPClientFor(bounded)
	if err != nil {
		return nil, err
	}
	if p.live, err = client.New(bounded, client.Options{Scheme: scheme, HTTPClient: boundedHTTP}); err != nil {
		return nil, err
	}
	if p.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(bounded, boundedHTTP); err != nil {
		return nil, err
	}
	if err := p.checkCRDs(ctx); err != nil {
		return nil, err
	}
	// Requests are still answered for a while after a signal to stop.
	sources, err := source.New(context.WithoutCancel(ctx), options.Sources)
	if err != nil {
		return nil, err
	}
	p.Inputs = inputs.Resolver{Objects: p.live, Accounts: p.live, Sources: sources, Options: options.Inputs}
	if p.Cluster, err = cluster.New(config); err != nil {
		return nil, err
	}
	p.Pool = render.NewPool(options.Render)
	if p.Manager, err = manager.New(config, p.managerOptions(ctx, scheme, boundedHTTP)); err != nil {
		return nil, err
	}
	return p, errors.Join(
		p.watchCRDs(ctx),
		p.AddHealthzCheck("ping", healthz.Ping),
		p.AddReadyzCheck("caches", func(*http.Request) error {
			if !p.synced.Load() {
				return errors.New("the caches have not synced")
			}
			return nil
		}),
	)
}

func (p *Process) managerOptions(ctx context.Context, scheme *runtime.Scheme, bounded *http.Client) manager.Options {
	var namespaces map[string]cache.Config
	for _, name := range p.options.Scope {
		if namespaces == nil {
			namespaces = map[string]cache.Config{}
		}
		namespaces[name] = cache.Config{}
	}
	metrics := metricsserver.Options{BindAddress: p.options.MetricsAddr}
	if p.options.SecureMetrics {
		metrics.SecureServing, metrics.FilterProvider = true, filters.WithAuthenticationAndAuthorization
		metrics.CertDir = p.options.MetricsCertDir
	}
	return manager.Options{
		BaseContext:                         func() context.Context { return context.WithoutCancel(ctx) },
		GracefulShutdownTimeout:             new(p.options.StopTimeout + requestTimeout),
		Scheme:                              scheme,
		MapperProvider:                      p.mapper,
		HealthProbeBindAddress:              p.options.HealthAddr,
		Metrics:                             metrics,
		PprofBindAddress:                    p.options.PprofAddr,
		LeaderElection:                      p.options.Lease != "",
		LeaderElectionID:                    p.options.Lease,
		LeaderElectionResourceLockInterface: p.lease,
		LeaseDuration:                       new(leaseDuration),
		RenewDeadline:                       new(renewDeadline),
		LeaderElectionReleaseOnCancel:       true,
		Client:                              client.Options{HTTPClient: bounded, FieldOwner: "helmward"},
		Cache: cache.Options{
			DefaultNamespaces:           namespaces,
			ByObject:                    p.options.Watched,
			SyncPeriod:                  new(time.Duration(0)),
			ReaderFailOnMissingInformer: true,
			DefaultWatchErrorHandler:    p.watches.handle,
			DefaultTransform: func(object any) (any, error) {
				if metadata, ok := object.(metav1.Object); ok {
					p.options.Trim(metadata)
				}
				return object, nil
			},
		},
	}
}

// Live returns a client that has no cache, and a deadline on every request.
func (p *Process) Live() client.Client {
	return p.live
}

// Unfenced returns a client that writes even while the process stands by. It is only for writes that do no harm if two
// replicas make them.
func (p *Process) Unfenced() (client.Writer, error) {
	config := rest.CopyConfig(p.unfenced)
	config.Timeout = requestTimeout
	return client.New(config, client.Options{Scheme: p.live.Scheme(), Mapper: p.live.RESTMapper(), FieldOwner: "helmward"})
}

// SecuresMetrics tells whether the metrics are only for callers with the right to get them.
func (p *Process) SecuresMetrics() bool {
	return p.options.SecureMetrics
}

// Leads is true of a process that holds its lease, or needs none.
func (p *Process) Leads() bool {
	select {
	case <-p.Elected():
		return true
	default:
		return false
	}
}

// Require adds a check of readiness. If that has not passed by the start timeout, the process ends with its error.
func (p *Process) Require(name string, check healthz.Checker) error {
	p.required = append(p.required, check)
	return p.AddReadyzCheck(name, check)
}

// Run returns when ctx is done and the work is finished, or at once when the process cannot go on.
func (p *Process) Run(ctx context.Context) error {
	go func() { p.fail(p.Start(ctx)) }()
	go func() {
		bounded, cancel := context.WithTimeout(ctx, p.options.StartTimeout)
		defer cancel()
		switch {
		case p.GetCache().WaitForCacheSync(bounded):
			p.synced.Store(true)
			p.awaitRequired(bounded)
		case ctx.Err() == nil:
			p.fail(fmt.Errorf("the caches did not sync within %s (--start-timeout): %w", p.options.StartTimeout, p.watches.cause()))
		default:
			p.fail(nil)
		}
	}()
	return <-p.failures
}

func (p *Process) awaitRequired(ctx context.Context) {
	for _, check := range p.required {
		passes := func(context.Context) (bool, error) { return check(nil) == nil, nil }
		if errors.Is(wait.PollUntilContextCancel(ctx, time.Second, true, passes), context.DeadlineExceeded) {
			if err := check(nil); err != nil {
				p.fail(fmt.Errorf("not ready within %s (--start-timeout): %w", p.options.StartTimeout, err))
			}
		}
	}
}
