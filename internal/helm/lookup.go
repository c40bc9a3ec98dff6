package helm

import (
	"context"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/render"
)

// lookup answers a template with the session's rights. What it finds in a Secret is kept out of messages.
func (s *Session) lookup(query render.Query) (map[string]any, error) {
	mapping, err := s.engine.apis.mapping(schema.FromAPIVersionAndKind(query.APIVersion, query.Kind), s.opened)
	if meta.IsNoMatchError(err) {
		// As in Helm, an unknown kind of a known version is only not found.
		if known, _ := s.engine.Capabilities(); known != nil && known.APIVersions.Has(query.APIVersion) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		query.Namespace = ""
	}
	found, err := s.find(s.ctx, mapping.Resource, query)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if query.Kind == "Secret" {
		s.concealSecrets(found)
	}
	return found, nil
}

func (s *Session) find(ctx context.Context, resource schema.GroupVersionResource, query render.Query) (map[string]any, error) {
	objects := s.dynamic.Resource(resource).Namespace(query.Namespace)
	if query.Name == "" {
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		return list.UnstructuredContent(), nil
	}
	object, err := objects.Get(ctx, query.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return object.Object, nil
}

func (s *Session) concealSecrets(found map[string]any) {
	items, _ := found["items"].([]any)
	for _, item := range append(items, found) {
		secret, _ := item.(map[string]any)
		data, _, _ := unstructured.NestedStringMap(secret, "data")
		for _, encoded := range data {
			if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				s.secrets = append(s.secrets, string(plain))
			}
		}
	}
}
