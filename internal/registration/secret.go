package registration

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FieldOwner is the field manager of what the keepers write.
const FieldOwner = "helmward-webhook"

const managedBy = "app.kubernetes.io/managed-by"

// ReadSecret gets a Secret, and names it in an error.
func ReadSecret(ctx context.Context, reader client.Reader, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := reader.Get(ctx, key, secret); err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	return secret, nil
}

// OpenSecret gets the Secret through which the replicas agree, and makes an empty one if there is none.
func OpenSecret(ctx context.Context, c client.Client, key client.ObjectKey) (*corev1.Secret, error) {
	secret, err := ReadSecret(ctx, c, key)
	if apierrors.IsNotFound(err) {
		// Unlike a create, an apply can be allowed for one name alone.
		if err := c.Apply(ctx, corev1apply.Secret(key.Name, key.Namespace)); err != nil {
			return nil, fmt.Errorf("creating Secret %s: %w", key, err)
		}
		secret, err = ReadSecret(ctx, c, key)
	}
	if err == nil && len(secret.Data) > 0 && secret.Labels[managedBy] != "helmward" {
		return nil, fmt.Errorf("the Secret %s is someone else's; name another, or delete it", key)
	}
	return secret, err
}

// FillSecret replaces the data of a Secret from OpenSecret. It fails with a conflict if another replica was first.
func (c *Configurations) FillSecret(ctx context.Context, writer client.Writer, secret *corev1.Secret, data map[string][]byte) error {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, managedBy, "helmward")
	secret.Data, secret.OwnerReferences = data, c.AsOwner()
	return writer.Update(ctx, secret)
}
