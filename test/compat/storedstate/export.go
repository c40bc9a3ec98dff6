package main

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

const header = `# What Helmward left after kills and faults, as test/compat/storedstate saved it. Never edit this.
# REPOSITORY stands for the address that serves the chart.
`

// exportedKinds are in an order in which they can be created.
var exportedKinds = []schema.GroupVersionKind{
	v1.GroupVersion.WithKind("ChartSource"),
	{Version: "v1", Kind: "Secret"},
	{Version: "v1", Kind: "ConfigMap"},
	{Version: "v1", Kind: "PersistentVolumeClaim"},
	{Group: "batch", Version: "v1", Kind: "Job"},
	v1.GroupVersion.WithKind("HelmRelease"),
}

// export returns the objects of the namespace, without the fields that an API server assigns. The status of
// Helmward's own kinds is left out too, so that every condition that a test sees comes from the build under test.
func (r recording) export(ctx context.Context) (string, error) {
	var documents []string
	for _, kind := range exportedKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := r.cluster.List(ctx, &list, client.InNamespace(r.namespace)); err != nil {
			return "", fmt.Errorf("listing the kind %s: %w", kind.Kind, err)
		}
		for _, object := range list.Items {
			for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			if kind.Group == v1.GroupVersion.Group {
				delete(object.Object, "status")
				object.SetManagedFields(nil)
			}
			document, err := yaml.Marshal(object.Object)
			if err != nil {
				return "", err
			}
			documents = append(documents, string(document))
		}
	}
	return header + strings.ReplaceAll(strings.Join(documents, "---\n"), r.repository, "REPOSITORY"), nil
}
