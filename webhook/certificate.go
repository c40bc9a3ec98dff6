package webhook

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmward/helmward/internal/certs"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/registration"
)

type certificateSource interface {
	manager.Runnable
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Watched returns no kinds, as the webhook watches its Secrets and its configurations outside the process's caches.
func (Options) Watched() map[client.Object]cache.ByObject {
	return nil
}

func setUpCertificate(p *process.Process, options Options) (certificateSource, error) {
	var source certificateSource
	if options.Certificate.Mode == "" {
		var err error
		source, err = certwatcher.New(filepath.Join(options.CertDir, "tls.crt"), filepath.Join(options.CertDir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("reading the certificate in --cert-dir: %w", err)
		}
	} else {
		keeper := certs.NewKeeper(p.Live(), options.Certificate)
		if err := p.Add(registration.Watch(p, keeper.Configuration, keeper.Secret, keeper.Changed)); err != nil {
			return nil, err
		}
		source = keeper
	}
	return source, errors.Join(
		p.Add(manager.RunnableFunc(source.Start)),
		p.Require("certificate", func(*http.Request) error {
			_, err := source.GetCertificate(nil)
			return err
		}),
		metrics.OnScrape(func(report func(*prometheus.Desc, float64, ...string)) {
			if serving, err := source.GetCertificate(nil); err == nil {
				report(metrics.CertificateExpiry, float64(serving.Leaf.NotAfter.Unix()))
			}
		}),
	)
}
