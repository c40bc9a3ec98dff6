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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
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
	// recheck catches what no watch tells of, such as a Certificate that fails to renew.
	recheck = 5 * time.Minute

	// strangersStay is how long CAs that are not in the Secret stay trusted. It outlasts a rolling update.
	strangersStay = 10 * time.Minute

	managedBy  = "app.kubernetes.io/managed-by"
	fieldOwner = client.FieldOwner("helmward-webhook")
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
	client  client.Client
	changed chan struct{}
	serving atomic.Pointer[tls.Certificate]
	trouble atomic.Pointer[error]

	// trusted is the bundle that the configurations have had since trustedSince.
	trusted      []byte
	trustedSince time.Time
}

// NewKeeper returns a Keeper. The client must have no cache.
func NewKeeper(live client.Client, options Options) *Keeper {
	return &Keeper{Options: options, client: client.WithFieldOwner(live, string(fieldOwner)), changed: make(chan struct{}, 1)}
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

// Changed says that the Secret or a webhook configuration has.
func (k *Keeper) Changed() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// Start runs until ctx is done.
func (k *Keeper) Start(ctx context.Context) error {
	for told := ""; ctx.Err() == nil; {
		pause, err := k.sync(ctx)
		switch {
		case err == nil:
			told = ""
		case apierrors.IsConflict(err):
			pause = 0 // Another replica was first.
		default:
			if pause = retryPause; k.serving.Load() != nil {
				pause *= 10
			}
			if k.trouble.Store(&err); err.Error() != told && ctx.Err() == nil {
				told = err.Error()
				log.FromContext(ctx).Error(err, "The webhook's certificate is not in order")
			}
		}
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-time.After(min(pause, recheck)):
		}
	}
	return nil
}

func (k *Keeper) sync(ctx context.Context) (time.Duration, error) {
	// They are read before the Secret, so that a bundle that is out of date by the time it is written is refused.
	configurations, err := readConfigurations(ctx, k.client, k.Configuration)
	if err != nil {
		return 0, errors.Join(err, k.serveStored(ctx))
	}
	switch k.Mode {
	case CertManager:
		return recheck, errors.Join(k.order(ctx, configurations), k.serveStored(ctx))
	case Supplied:
		return recheck, k.take(ctx, configurations)
	default:
		return k.rotate(ctx, configurations)
	}
}

// take changes nothing for a Secret that would not work.
func (k *Keeper) take(ctx context.Context, configurations *configurations) error {
	secret, err := k.read(ctx)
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
func (k *Keeper) trust(ctx context.Context, configurations *configurations, bundle []byte) error {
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

func (k *Keeper) rotate(ctx context.Context, configurations *configurations) (time.Duration, error) {
	secret, err := k.read(ctx)
	if apierrors.IsNotFound(err) {
		// Unlike a create, an apply can be allowed for one name alone.
		return 0, k.client.Apply(ctx, corev1apply.Secret(k.Secret.Name, k.Secret.Namespace))
	} else if err != nil {
		return 0, err
	}
	if len(secret.Data) > 0 && secret.Labels[managedBy] != "helmward" {
		return 0, fmt.Errorf("the Secret %s is someone else's; name another, or delete it", k.Secret)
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
	metav1.SetMetaDataLabel(&secret.ObjectMeta, managedBy, "helmward")
	secret.Data, secret.OwnerReferences = data, configurations.asOwner()
	return 0, k.client.Update(ctx, secret)
}

func (k *Keeper) read(ctx context.Context) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := k.client.Get(ctx, k.Secret, secret); err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", k.Secret, err)
	}
	return secret, nil
}

func (k *Keeper) serveStored(ctx context.Context) error {
	secret, err := k.read(ctx)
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
