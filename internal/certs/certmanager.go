package certs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	cmv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// caLifetime is long, as cert-manager replaces a CA without an overlap.
const caLifetime = 10 * 365 * 24 * time.Hour

// AddToScheme registers the types of cert-manager.
var AddToScheme = cmv1.AddToScheme

// orders returns what to ask cert-manager for. The last is the webhook's own Certificate.
func (o Options) orders(owners []metav1.OwnerReference) []client.Object {
	named := func(kind, suffix string) (metav1.TypeMeta, metav1.ObjectMeta) {
		return metav1.TypeMeta{APIVersion: cmv1.SchemeGroupVersion.String(), Kind: kind},
			metav1.ObjectMeta{Namespace: o.Secret.Namespace, Name: o.Secret.Name + suffix, OwnerReferences: owners}
	}
	issuer := func(suffix string, config cmv1.IssuerConfig) *cmv1.Issuer {
		built := &cmv1.Issuer{Spec: cmv1.IssuerSpec{IssuerConfig: config}}
		built.TypeMeta, built.ObjectMeta = named(cmv1.IssuerKind, suffix)
		return built
	}
	certificate := func(suffix string, lifetime time.Duration, issuerKind, issuerName string) *cmv1.Certificate {
		built := &cmv1.Certificate{Spec: cmv1.CertificateSpec{
			SecretName: o.Secret.Name + suffix, Duration: &metav1.Duration{Duration: lifetime},
			PrivateKey: &cmv1.CertificatePrivateKey{Algorithm: cmv1.ECDSAKeyAlgorithm},
			IssuerRef:  cmmeta.IssuerReference{Group: cmv1.SchemeGroupVersion.Group, Kind: issuerKind, Name: issuerName},
		}}
		built.TypeMeta, built.ObjectMeta = named(cmv1.CertificateKind, suffix)
		return built
	}
	var objects []client.Object
	kind, name, supplied := strings.Cut(o.Issuer, "/")
	if !supplied {
		root := issuer("-root", cmv1.IssuerConfig{SelfSigned: &cmv1.SelfSignedIssuer{}})
		ca := certificate("-ca", caLifetime, root.Kind, root.Name)
		// With the same key, certificates from before a renewal of the CA stay valid under it.
		ca.Spec.IsCA, ca.Spec.CommonName, ca.Spec.PrivateKey.RotationPolicy = true, "Helmward CA", cmv1.RotationPolicyNever
		signer := issuer("-ca", cmv1.IssuerConfig{CA: &cmv1.CAIssuer{SecretName: ca.Spec.SecretName}})
		objects, kind, name = []client.Object{root, ca, signer}, signer.Kind, signer.Name
	}
	own := certificate("", o.Lifetime, kind, name)
	own.Spec.DNSNames, own.Spec.Usages = []string{o.Host}, []cmv1.KeyUsage{cmv1.UsageDigitalSignature, cmv1.UsageServerAuth}
	return append(objects, own)
}

// order asks cert-manager for a certificate and for the injection of its CA, and says why it is not ready.
func (k *Keeper) order(ctx context.Context, configurations configurations) error {
	var unready []error
	for _, object := range k.orders(configurations.AsOwner()) {
		encoded, err := json.Marshal(object)
		if err == nil {
			err = k.client.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, encoded), client.ForceOwnership)
		}
		if meta.IsNoMatchError(err) {
			return errors.New("cert-manager is not installed; install it, or use --tls=self-managed")
		} else if err != nil {
			return fmt.Errorf("asking cert-manager for %s: %w", object.GetName(), err)
		}
		if certificate, ok := object.(*cmv1.Certificate); ok {
			unready = append(unready, whyUnready(certificate))
		}
	}
	asked := true
	for _, object := range configurations.Objects() {
		asked = asked && object.GetAnnotations()[cmv1.WantInjectAnnotation] == k.Secret.String()
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{cmv1.WantInjectAnnotation: k.Secret.String()}))
	}
	if !asked {
		unready = append(unready, configurations.Write(ctx, k.client))
	}
	if errors.Join(unready...) == nil && len(configurations.present()) == 0 {
		return errors.New("cert-manager has put no CA in the webhook configurations; is its cainjector running?")
	}
	return errors.Join(unready...)
}

// endInjection takes back what order has asked of cert-manager's cainjector, which would go on replacing the CA bundle.
// An annotation that names another certificate is someone else's, and stays.
func (k *Keeper) endInjection(ctx context.Context, configurations configurations) error {
	asked := false
	for _, object := range configurations.Objects() {
		if annotations := object.GetAnnotations(); annotations[cmv1.WantInjectAnnotation] == k.Secret.String() {
			delete(annotations, cmv1.WantInjectAnnotation)
			object.SetAnnotations(annotations)
			asked = true
		}
	}
	if !asked {
		return nil
	}
	return configurations.Write(ctx, k.client)
}

func whyUnready(certificate *cmv1.Certificate) error {
	var reasons []string
	for _, condition := range certificate.Status.Conditions {
		// Issuing is false, rather than absent, after a failure.
		if condition.Status != cmmeta.ConditionTrue {
			reasons = append(reasons, condition.Reason+": "+condition.Message)
		}
	}
	if len(certificate.Status.Conditions) == 0 {
		reasons = []string{"cert-manager has not looked at it; is cert-manager running?"}
	}
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("the Certificate %s/%s is not ready: %s", certificate.Namespace, certificate.Name, strings.Join(reasons, "; "))
}
