package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/certs"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/process"
)

// +kubebuilder:rbac:groups=helmward.io,resources=helmreleases;chartsources;helmreleasepolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets;namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;impersonate
// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

// Options are the settings of the webhook.
type Options struct {
	Listen string
	// CertDir holds tls.crt and tls.key, if Certificate has no mode.
	CertDir     string
	Certificate certs.Options
	// ClientCAFile, unless empty, has the CAs of the only callers that are served. No token is kept then.
	ClientCAFile string
	// TokenSecret is the name of the token's Secret, in the namespace of the certificate's.
	TokenSecret string
	// DefaultServiceAccount is the reconciler's.
	DefaultServiceAccount string
	// ReconcilerUser is who the reconciler runs as. Empty uses the webhook's own rights in its place.
	ReconcilerUser string
	// ShutdownDelay is how long requests are still served after a signal to stop.
	ShutdownDelay       time.Duration
	AdmitUnreachable    bool
	GitOpsFieldManagers []string
}

// Setup adds the webhook to a process. It serves once the caches have synced.
func Setup(ctx context.Context, p *process.Process, options Options) error {
	certificate, err := setUpCertificate(p, options)
	if err != nil {
		return err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.GetCertificate}
	tokens, err := setUpCallers(p, options, config)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	policies, err := p.Policies(ctx, p.Live())
	if err != nil {
		return err
	}
	owners := clusterOwners{
		cached: p.GetCache(), live: p.Live(), recent: lru.New[claim, client.ObjectKey](recentClaims, nil),
		authorizer: authorizer{p.Live()}, defaultAccount: options.DefaultServiceAccount,
	}
	reserved, err := newReservations(ctx, p, owners, options.Certificate.Secret.Namespace)
	if err != nil {
		return err
	}
	rules := &Admission{
		APIs:                  p.Cluster,
		Pool:                  p.Pool,
		Policies:              policies,
		Access:                owners.authorizer.mayGet,
		Inputs:                &p.Inputs,
		AdmitUnreachable:      options.AdmitUnreachable,
		GitOpsFieldManagers:   options.GitOpsFieldManagers,
		Owners:                owners,
		Cluster:               p.Cluster,
		DefaultServiceAccount: options.DefaultServiceAccount,
		ReconcilerUser:        options.ReconcilerUser,
		announcer:             &announcer{cached: p.GetCache(), writer: p.Live()},
		reservations:          reserved,
		exposure:              &exposure{cached: p.GetCache(), cluster: p.Cluster, inputs: &p.Inputs},
		readers:               fair.NewSlots(readerSlots, reservedReaderSlots),
		tokens:                tokens,
	}
	indexer := p.GetFieldIndexer()
	return errors.Join(
		indexer.IndexField(ctx, &v1.HelmRelease{}, byClaim, claimKeys),
		indexer.IndexField(ctx, &v1.HelmRelease{}, byDependency, dependenciesOf),
		indexer.IndexField(ctx, &v1.HelmRelease{}, bySource, sourcesOf),
		p.Add(&server{handler: rules.Handler(), listener: listener, config: config, delay: options.ShutdownDelay}),
	)
}

type server struct {
	handler  http.Handler
	listener net.Listener
	config   *tls.Config
	delay    time.Duration
	leaving  atomic.Bool
}

// Start serves until ctx is done, and then for as long as a Service may take to stop sending requests here.
func (s *server) Start(ctx context.Context) error {
	web := &http.Server{
		Handler: s, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		TLSConfig: s.config,
		ErrorLog:  slog.NewLogLogger(logr.ToSlogHandler(logr.FromContextOrDiscard(ctx)), slog.LevelInfo),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.ServeTLS(s.listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.leaving.Store(true)
	time.Sleep(s.delay)
	return web.Shutdown(context.WithoutCancel(ctx))
}

func (s *server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// The API server keeps connections open, and does not send a request again if one is closed under it.
	if s.leaving.Load() {
		w.Header().Set("Connection", "close")
	}
	s.handler.ServeHTTP(w, request)
}

// Trim keeps of a watched object only what the webhook looks up.
func Trim(object metav1.Object) {
	object.SetManagedFields(nil)
	object.SetAnnotations(nil)
	if release, ok := object.(*v1.HelmRelease); ok {
		status := v1.HelmReleaseStatus{AliasedSources: release.Status.AliasedSources}
		if !release.GetResetValues() {
			status.Vouched = release.Status.Vouched
		}
		release.Spec.Values, release.Status = nil, status
	}
}
