package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/process"
)

// Options are the settings of the webhook.
type Options struct {
	Listen string
	// CertDir holds tls.crt and tls.key, which are read again when they change.
	CertDir             string
	AdmitUnreachable    bool
	GitOpsFieldManagers []string
}

// Setup adds the webhook to a process. It serves once the caches have synced.
func Setup(ctx context.Context, p *process.Process, options Options) error {
	certificates, err := certwatcher.New(filepath.Join(options.CertDir, "tls.crt"), filepath.Join(options.CertDir, "tls.key"))
	if err != nil {
		return fmt.Errorf("reading the certificate in --cert-dir: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	rules := &Admission{
		Inputs: &p.Inputs, AdmitUnreachable: options.AdmitUnreachable, GitOpsFieldManagers: options.GitOpsFieldManagers,
		Owners: clusterOwners{cached: p.GetCache(), live: p.GetAPIReader(), recent: lru.New[string, client.ObjectKey](recentClaims, nil)},
	}
	server := &http.Server{
		Handler: rules.Handler(), ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificates.GetCertificate},
		ErrorLog:  slog.NewLogLogger(logr.ToSlogHandler(p.GetLogger()), slog.LevelInfo),
	}
	return errors.Join(
		p.GetFieldIndexer().IndexField(ctx, &v1.HelmRelease{}, byClaim, func(object client.Object) []string { return claims(object.(*v1.HelmRelease)) }),
		p.Add(certificates),
		p.Add(manager.RunnableFunc(func(ctx context.Context) error { return serve(ctx, server, listener) })),
	)
}

func serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
