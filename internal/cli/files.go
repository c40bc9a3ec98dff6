package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/helmward/helmward/internal/manifest"
)

// files is the objects of some files, laid over a cluster if there is one. Only its reading methods may be called.
type files struct {
	client.Client
	objects map[objectName]*unstructured.Unstructured

	// scopes is built by the first List, so objects must be complete by then.
	scopes     map[scope][]*unstructured.Unstructured
	scopesOnce sync.Once
}

// scope is what one List asks for. An empty namespace stands for all.
type scope struct{ kind, namespace string }

// in saves going through all objects, which the check of each release would otherwise do.
func (f *files) in(wanted scope) []*unstructured.Unstructured {
	f.scopesOnce.Do(func() {
		f.scopes = map[scope][]*unstructured.Unstructured{}
		for name, object := range f.objects {
			for _, s := range slices.Compact([]scope{{name.kind, ""}, {name.kind, name.Namespace}}) {
				f.scopes[s] = append(f.scopes[s], object)
			}
		}
	})
	return f.scopes[wanted]
}

type objectName struct {
	kind string
	client.ObjectKey
}

func nameOf(object client.Object, kind string) objectName {
	return objectName{kind, client.ObjectKeyFromObject(object)}
}

// relevant tells whether a release can be, or depend on, an object of this kind.
func relevant(kind schema.GroupVersionKind) bool {
	return ours(kind) || kind.Group == "" && slices.Contains([]string{"ConfigMap", "Secret", "Namespace", "ServiceAccount"}, kind.Kind)
}

// ours includes a mistyped apiVersion, so that it is refused rather than passed over.
func ours(kind schema.GroupVersionKind) bool {
	return strings.HasPrefix(strings.ToLower(cmp.Or(kind.Group, kind.Version)), "helmward")
}

func clusterScoped(kind string) bool {
	return kind == "Namespace" || kind == "HelmReleasePolicy"
}

func (f *files) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, scheme())
	if err != nil {
		return err
	}
	found := f.objects[objectName{kind.Kind, key}]
	switch {
	case found == nil && f.Client != nil:
		return f.Client.Get(ctx, key, into, options...)
	case found == nil && kind.Kind != "Namespace":
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name)
	case found != nil:
		if err := convert(found, into); err != nil {
			return err
		}
	}
	// With no cluster to ask, every namespace exists.
	if kind.Kind == "Namespace" {
		into.SetLabels(labels.Merge(into.GetLabels(), labels.Set{corev1.LabelMetadataName: key.Name}))
	}
	return nil
}

// convert gives an object as the API server would store it.
func convert(from *unstructured.Unstructured, into runtime.Object) error {
	encoded, err := from.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		// The decoder may quote what it stumbled over.
		return fmt.Errorf("%s is malformed: it has something other than text, or than base64 in data", manifest.Name(from))
	}
	if secret, ok := into.(*corev1.Secret); ok {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
	}
	return nil
}

// List heeds only the namespace of its options. What the user may not list in the cluster is left out.
func (f *files) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	namespace := new(client.ListOptions).ApplyOptions(options).Namespace
	kind, err := apiutil.GVKForObject(into, scheme())
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	if f.Client != nil {
		if err := f.Client.List(ctx, into, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	items, err := meta.ExtractList(into)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item runtime.Object) bool { return f.objects[nameOf(item.(client.Object), kind.Kind)] != nil })
	for _, object := range f.in(scope{kind.Kind, namespace}) {
		item, err := scheme().New(kind)
		if err := errors.Join(err, convert(object, item)); err != nil {
			return err
		}
		items = append(items, item)
	}
	return meta.SetList(into, items)
}
