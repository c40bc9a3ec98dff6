package certs

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"math"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// configurations are the objects that tell the API server to call the webhook, and whom to trust.
type configurations struct {
	mutating   admissionv1.MutatingWebhookConfiguration
	validating admissionv1.ValidatingWebhookConfiguration
	// first is the optional one whose name sorts before those of other webhooks. It is nil if it is not installed.
	first *admissionv1.MutatingWebhookConfiguration
}

func readConfigurations(ctx context.Context, reader client.Reader, name string) (*configurations, error) {
	c := &configurations{}
	for _, object := range c.objects() {
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
			return nil, fmt.Errorf("reading the webhook configurations: %w", err)
		}
	}
	first := &admissionv1.MutatingWebhookConfiguration{}
	switch err := reader.Get(ctx, client.ObjectKey{Name: "0-" + name}, first); {
	case err == nil:
		c.first = first
	case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
		return nil, fmt.Errorf("reading the webhook configurations: %w", err)
	}
	return c, nil
}

func (c *configurations) objects() []client.Object {
	all := []client.Object{&c.mutating, &c.validating}
	if c.first != nil {
		all = append(all, c.first)
	}
	return all
}

func (c *configurations) bundles() []*[]byte {
	var all []*[]byte
	for i := range c.mutating.Webhooks {
		all = append(all, &c.mutating.Webhooks[i].ClientConfig.CABundle)
	}
	for i := range c.validating.Webhooks {
		all = append(all, &c.validating.Webhooks[i].ClientConfig.CABundle)
	}
	if c.first != nil {
		for i := range c.first.Webhooks {
			all = append(all, &c.first.Webhooks[i].ClientConfig.CABundle)
		}
	}
	return all
}

// trust tells whether every webhook trusts all CAs of a bundle.
func (c *configurations) trust(bundle []byte) bool {
	return !slices.ContainsFunc(c.bundles(), func(has *[]byte) bool { return len(besides(bundle, *has)) > 0 })
}

// present returns the bundle of the first webhook.
func (c *configurations) present() []byte {
	for _, has := range c.bundles() {
		return *has
	}
	return nil
}

// inject adds a bundle. Unless alone, it keeps some other CAs, which replicas with other settings may still need.
func (c *configurations) inject(ctx context.Context, writer client.Writer, bundle []byte, alone bool) error {
	const kept = 4
	others := besides(c.present(), bundle)
	if c.trust(bundle) && (!alone || len(others) == 0) {
		return nil
	}
	if !alone {
		bundle = slices.Concat(bundle, []byte("\n"), newest(others, kept))
	}
	for _, has := range c.bundles() {
		*has = bundle
	}
	return c.write(ctx, writer)
}

// besides returns the certificates of one bundle that another lacks.
func besides(bundle, other []byte) []byte {
	known, rest := newest(other, math.MaxInt), []byte(nil)
	for block, more := pem.Decode(bundle); block != nil; block, more = pem.Decode(more) {
		if encoded := pem.EncodeToMemory(block); !bytes.Contains(known, encoded) {
			rest = append(rest, encoded...)
		}
	}
	return rest
}

func (c *configurations) write(ctx context.Context, writer client.Writer) error {
	for _, object := range c.objects() {
		if err := writer.Update(ctx, object); err != nil {
			return fmt.Errorf("updating the webhook configurations: %w", err)
		}
	}
	return nil
}

// asOwner makes what the webhook creates go when Helmward is uninstalled.
func (c *configurations) asOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration", Name: c.validating.Name, UID: c.validating.UID,
	}}
}
