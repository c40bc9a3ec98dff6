package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmward/helmward/internal/certs"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/process"
)

type certificateSource interface {
	manager.Runnable
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Watched limits the caches for the certificate to the objects that the webhook's roles name.
func (o Options) Watched() map[client.Object]cache.ByObject {
	if o.Certificate.Mode == "" {
		return nil
	}
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
	secret := o.Certificate.Secret
	return map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Namespaces: map[string]cache.Config{secret.Namespace: {}}, Field: named(secret.Name)},
		&admissionregistrationv1.MutatingWebhookConfiguration{}:   {Field: named(o.Certificate.Configuration)},
		&admissionregistrationv1.ValidatingWebhookConfiguration{}: {Field: named(o.Certificate.Configuration)},
	}
}

func setUpCertificate(ctx context.Context, p *process.Process, options Options) (certificateSource, error) {
	var source certificateSource
	if options.Certificate.Mode == "" {
		var err error
		source, err = certwatcher.New(filepath.Join(options.CertDir, "tls.crt"), filepath.Join(options.CertDir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("reading the certificate in --cert-dir: %w", err)
		}
	} else {
		keeper := certs.NewKeeper(p.Live(), options.Certificate)
		for watched := range options.Watched() {
			if err := p.OnChange(ctx, watched, func(string) { keeper.Changed() }); err != nil {
				return nil, err
			}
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
