package registration

import (
	"context"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Watch calls a function whenever the configurations of a name change, or a keeper's Secret does. Each object is
// watched by its name, so a role that names it is enough. A watch that fails is tried again in silence, because the
// keeper reports the same failure when it reads.
func Watch(m manager.Manager, configuration string, secret client.ObjectKey, changed func()) manager.RunnableFunc {
	mutating := admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations")
	validating := admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	return func(ctx context.Context) error {
		// A request timeout would cut every watch short, so these use the manager's connection, which has none.
		c, err := metadata.NewForConfigAndClient(m.GetConfig(), m.GetHTTPClient())
		if err != nil {
			return err
		}
		var running sync.WaitGroup
		watch := func(resource schema.GroupVersionResource, key client.ObjectKey) {
			informer := metadatainformer.NewFilteredMetadataInformer(c, resource, key.Namespace, 0, nil, func(o *metav1.ListOptions) {
				o.FieldSelector = fields.OneTermEqualSelector("metadata.name", key.Name).String()
			}).Informer()
			// Neither fails on an informer that has not been started.
			_ = informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
			_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
				AddFunc: func(any) { changed() }, UpdateFunc: func(_, _ any) { changed() }, DeleteFunc: func(any) { changed() },
			})
			running.Go(func() { informer.RunWithContext(ctx) })
		}
		watch(corev1.SchemeGroupVersion.WithResource("secrets"), secret)
		watch(mutating, client.ObjectKey{Name: configuration})
		watch(mutating, client.ObjectKey{Name: FirstName(configuration)})
		watch(validating, client.ObjectKey{Name: configuration})
		running.Wait()
		return nil
	}
}
