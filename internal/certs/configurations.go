package certs

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// configurations are the two objects that tell the API server to call the webhook, and whom to trust.
type configurations struct {
	mutating   admissionv1.MutatingWebhookConfiguration
	validating admissionv1.ValidatingWebhookConfiguration
}

func readConfigurations(ctx context.Context, reader client.Reader, name string) (*configurations, error) {
	c := &configurations{}
	for _, object := range c.objects() {
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
			return nil, fmt.Errorf("reading the webhook configurations: %w", err)
		}
	}
	return c, nil
}

func (c *configurations) objects() []client.Object {
	return []client.Object{&c.mutating, &c.validating}
}

func (c *configurations) bundles() []*[]byte {
	var all []*[]byte
	for i := range c.mutating.Webhooks {
		all = append(all, &c.mutating.Webhooks[i].ClientConfig.CABundle)
	}
	for i := range c.validating.Webhooks {
		all = append(all, &c.validating.Webhooks[i].ClientConfig.CABundle)
	}
	return all
}

func (c *configurations) have(bundle []byte) bool {
	return !slices.ContainsFunc(c.bundles(), func(has *[]byte) bool { return !bytes.Equal(*has, bundle) })
}

// inject leaves the configurations alone if there is no bundle.
func (c *configurations) inject(ctx context.Context, writer client.Writer, bundle []byte) error {
	if len(bundle) == 0 || c.have(bundle) {
		return nil
	}
	for _, has := range c.bundles() {
		*has = bundle
	}
	return c.write(ctx, writer)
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
