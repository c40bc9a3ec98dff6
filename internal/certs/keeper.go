package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/registration"
)

// Mode says who issues the certificate.
type Mode string

// The modes.
const (
	SelfManaged Mode = "self-managed"
	CertManager Mode = "cert-manager"
	// Supplied is a Secret that the user brings.
	Supplied Mode = "secret"
)

const (
	retryPause = time.Second
	// strangersStay is how long CAs that are not in the Secret stay trusted. It outlasts a rolling update.
	strangersStay = 10 * time.Minute
)

// Options say where the certificate is, and what it is for.
type Options struct {
	Mode   Mode
	Secret client.ObjectKey
	// Host is the name by which the API server calls the webhook.
	Host string
	// Configuration is the name of both webhook configurations.
	Configuration string
	// Lifetime is that of a certificate, which is renewed after two thirds of it.
	Lifetime time.Duration
	// Issuer, as Kind/name, is a cert-manager issuer to use instead of a CA of the webhook's own.
	Issuer string
}

// Keeper runs in every replica. They agree through the Secret, whose writes are conditional.
type Keeper struct {
	Options
	registration.Loop
	client  client.Client
	serving atomic.Pointer[tls.Certificate]
	trouble atomic.Pointer[error]

	// trusted is the bundle that the configurations have had since trustedSince.
	trusted      []byte
	trustedSince time.Time
}

// NewKeeper returns a Keeper. The client must have no cache.
func NewKeeper(live client.Client, options Options) *Keeper {
	return &Keeper{Options: options, client: client.WithFieldOwner(live, registration.FieldOwner), Loop: registration.NewLoop()}
}

// GetCertificate is for a tls.Config. Its error says why there is none yet.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := k.serving.Load(); serving != nil {
		return serving, nil
	}
	if trouble := k.trouble.Load(); trouble != nil {
		return nil, *trouble
	}
	return nil, errors.New("the certificate has not been read yet")
}

// Start runs until ctx is done.
func (k *Keeper) Start(ctx context.Context) error {
	k.Run(ctx, "The webhook's certificate is not in order", func(ctx context.Context) (time.Duration, error) {
		pause, err := k.sync(ctx)
		if err == nil {
			return pause, nil
		}
		k.trouble.Store(&err)
		if k.serving.Load() != nil {
			return 10 * retryPause, err
		}
		return retryPause, err
	})
	return nil
}

func (k *Keeper) sync(ctx context.Context) (time.Duration, error) {
	// They are read before the Secret, so that a bundle that is out of date by the time it is written is refused.
	read, err := registration.Read(ctx, k.client, k.Configuration)
	if err != nil {
		return 0, errors.Join(err, k.serveStored(ctx))
	}
	configurations := configurations{read}
	if k.Mode == CertManager {
		return registration.Recheck, errors.Join(k.order(ctx, configurations), k.serveStored(ctx))
	}
	if err := k.endInjection(ctx, configurations); err != nil {
		return 0, errors.Join(err, k.serveStored(ctx))
	}
	if k.Mode == Supplied {
		return registration.Recheck, k.take(ctx, configurations)
	}
	return k.rotate(ctx, configurations)
}

// take changes nothing for a Secret that would not work.
func (k *Keeper) take(ctx context.Context, configurations configurations) error {
	secret, err := registration.ReadSecret(ctx, k.client, k.Secret)
	if err != nil {
		return err
	}
	bundle := secret.Data[keyBundle]
	if len(bundle) == 0 {
		bundle = configurations.present()
	}
	if _, err := verify(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], bundle, k.Host, time.Now()); err != nil {
		return fmt.Errorf("the certificate in Secret %s does not do: %w; it needs tls.crt, tls.key, and their CA in ca.crt", k.Secret, err)
	}
	return errors.Join(k.trust(ctx, configurations, bundle), k.serve(ctx, secret))
}

// trust puts a bundle in the configurations, and in time takes all else out.
func (k *Keeper) trust(ctx context.Context, configurations configurations, bundle []byte) error {
	settled := bytes.Equal(bundle, k.trusted) && configurations.trust(bundle)
	alone := settled && time.Since(k.trustedSince) > strangersStay
	if err := configurations.inject(ctx, k.client, bundle, alone); err != nil {
		return err
	}
	if !settled || alone {
		k.trusted, k.trustedSince = bundle, time.Now()
	}
	return nil
}

func (k *Keeper) rotate(ctx context.Context, configurations configurations) (time.Duration, error) {
	secret, err := registration.OpenSecret(ctx, k.client, k.Secret)
	if err != nil {
		return 0, err
	}
	if err := k.trust(ctx, configurations, secret.Data[keyBundle]); err != nil {
		return 0, err
	}
	data, pause, err := rotation{host: k.Host, lifetime: k.Lifetime}.advance(secret.Data, time.Now(), time.Since(k.trustedSince))
	switch {
	case err != nil:
		return 0, err
	case maps.EqualFunc(data, secret.Data, bytes.Equal):
		return pause, k.serve(ctx, secret)
	}
	return 0, configurations.FillSecret(ctx, k.client, secret, data)
}

func (k *Keeper) serveStored(ctx context.Context) error {
	secret, err := registration.ReadSecret(ctx, k.client, k.Secret)
	if err != nil {
		return err
	}
	return k.serve(ctx, secret)
}

// serve keeps the certificate that it has when the Secret's is of no use.
func (k *Keeper) serve(ctx context.Context, secret *corev1.Secret) error {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return fmt.Errorf("tls.crt and tls.key of Secret %s are not a PEM certificate with its key", k.Secret)
	}
	if err := pair.Leaf.VerifyHostname(k.Host); err != nil {
		return fmt.Errorf("the certificate in Secret %s does not do: %w", k.Secret, err)
	}
	if time.Now().After(pair.Leaf.NotAfter) {
		return fmt.Errorf("the certificate in Secret %s expired at %s", k.Secret, pair.Leaf.NotAfter.Format(time.RFC3339))
	}
	if before := k.serving.Swap(&pair); before == nil || !before.Leaf.Equal(pair.Leaf) {
		log.FromContext(ctx).Info("Serving a new certificate", "expires", pair.Leaf.NotAfter)
	}
	return nil
}
