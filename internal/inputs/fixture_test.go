package inputs_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

const password = "hunter2"

// cluster holds objects by namespace/name. Reading one that is named unreadable fails.
type cluster map[string]client.Object

// List finds only ChartSources.
func (c cluster) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	list, isWanted := into.(*v1.ChartSourceList)
	for key, object := range c {
		if shared, ok := object.(*v1.ChartSource); ok && isWanted {
			named := *shared
			named.Namespace, named.Name, _ = strings.Cut(key, "/")
			list.Items = append(list.Items, named)
		}
	}
	return nil
}

func (c cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if key.Name == "unreadable" {
		return errors.New("the API server is away")
	}
	found := c[key.String()]
	if reflect.TypeOf(found) != reflect.TypeOf(into) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(found).Elem())
	into.SetNamespace(key.Namespace)
	return nil
}

func secret(data map[string]string) *corev1.Secret {
	made := &corev1.Secret{Data: map[string][]byte{}}
	for key, content := range data {
		made.Data[key] = []byte(content)
	}
	return made
}

func newResolver(t *testing.T, objects cluster) *inputs.Resolver {
	t.Helper()
	sources, err := source.New(t.Context(), source.Options{
		CacheDir: t.TempDir(), DiskBudget: 1 << 20, MemoryBudget: 1 << 20, Timeout: time.Minute,
		MaxIndexSize: 1 << 20, MaxArchiveSize: 1 << 20, MaxUnpackedSize: 1 << 20,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &inputs.Resolver{Objects: objects, Sources: sources, Options: inputs.Options{MaxValuesSize: 1 << 10, MaxValuesReferences: 4}}
}

// release reads the fields of a spec in YAML's flow style. The release is in the namespace shop.
func release(t *testing.T, fields string) *v1.HelmRelease {
	t.Helper()
	made := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &made.Spec); err != nil {
		t.Fatal(err)
	}
	return made
}

// fault is the reason and the field of a problem, and a part of its message.
type fault struct{ reason, field, message string }

func (f fault) check(t *testing.T, problem *inputs.Problem) {
	t.Helper()
	if problem == nil {
		t.Fatalf("there is no problem, want %+v", f)
	}
	message := problem.Field.Error()
	if problem.Reason != f.reason || problem.Field.Field != f.field || !strings.Contains(message, f.message) {
		t.Errorf("got %s: %s; want %+v", problem.Reason, message, f)
	}
	if strings.Contains(message, password) {
		t.Errorf("the password is in: %s", message)
	}
}
