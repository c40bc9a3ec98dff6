// Package registration reads and writes the webhook configurations, which tell the API server how to call the webhook.
// The keepers of the certificate and of the token each fill in their part of them.
package registration

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Configurations are the mutating and the validating configuration of one name, and the one that comes first.
type Configurations struct {
	mutating   admissionv1.MutatingWebhookConfiguration
	validating admissionv1.ValidatingWebhookConfiguration
	// first is nil if it is not installed.
	first *admissionv1.MutatingWebhookConfiguration
}

// FirstName is the name of the optional mutating configuration that sorts before those of other webhooks.
func FirstName(name string) string {
	return "0-" + name
}

// Read gets the configurations. The reader must have no cache.
func Read(ctx context.Context, reader client.Reader, name string) (*Configurations, error) {
	c := &Configurations{}
	for _, object := range c.Objects() {
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
			return nil, fmt.Errorf("reading the webhook configurations: %w", err)
		}
	}
	first := &admissionv1.MutatingWebhookConfiguration{}
	switch err := reader.Get(ctx, client.ObjectKey{Name: FirstName(name)}, first); {
	case err == nil:
		c.first = first
	case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
		return nil, fmt.Errorf("reading the webhook configurations: %w", err)
	}
	return c, nil
}

// Objects returns the configurations themselves.
func (c *Configurations) Objects() []client.Object {
	all := []client.Object{&c.mutating, &c.validating}
	if c.first != nil {
		all = append(all, c.first)
	}
	return all
}

// Entry is one webhook of a configuration. A change to its client configuration is stored by Write.
type Entry struct {
	Name string
	*admissionv1.WebhookClientConfig
}

// Entries returns the webhooks of all configurations, those of the mutating one first.
func (c *Configurations) Entries() []Entry {
	var all []Entry
	addMutating := func(webhooks []admissionv1.MutatingWebhook) {
		for i := range webhooks {
			all = append(all, Entry{webhooks[i].Name, &webhooks[i].ClientConfig})
		}
	}
	addMutating(c.mutating.Webhooks)
	for i := range c.validating.Webhooks {
		all = append(all, Entry{c.validating.Webhooks[i].Name, &c.validating.Webhooks[i].ClientConfig})
	}
	if c.first != nil {
		addMutating(c.first.Webhooks)
	}
	return all
}

// Write stores the configurations. It fails with a conflict if one has changed since it was read.
func (c *Configurations) Write(ctx context.Context, writer client.Writer) error {
	for _, object := range c.Objects() {
		if err := writer.Update(ctx, object); err != nil {
			return fmt.Errorf("updating the webhook configurations: %w", err)
		}
	}
	return nil
}

// AsOwner makes what the webhook creates go when Helmward is uninstalled.
func (c *Configurations) AsOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration",
		Name: c.validating.Name, UID: c.validating.UID,
	}}
}
