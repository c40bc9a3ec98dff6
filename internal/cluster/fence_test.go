package cluster

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

func TestAClosedFenceLetsOnlyReadsAndDryRunsThrough(t *testing.T) {
	received := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		received <- request.Method
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	c, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	client, err := c.Client(ClientOptions{Fence: func(context.Context) error { return ErrFenced }})
	if err != nil {
		t.Fatal(err)
	}
	ctx, object := t.Context(), Object{Unstructured: parse(t, pod), Resource: schema.GroupVersionResource{Version: "v1", Resource: "pods"}}
	_, createErr := client.Create(ctx, object, WriteOptions{})
	recordErr := client.Core().Secrets("shop").Delete(ctx, "record", metav1.DeleteOptions{})
	for _, err := range []error{createErr, client.Delete(ctx, object, object.Unstructured), recordErr} {
		if !errors.Is(err, ErrFenced) || IsTransient(err) {
			t.Errorf("a write gives %v", err)
		}
	}
	_, _ = client.Get(ctx, object)
	_, _ = client.Resource(object).Patch(ctx, "web", types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	close(received)
	var methods []string
	for method := range received {
		methods = append(methods, method)
	}
	if !slices.Equal(methods, []string{http.MethodGet, http.MethodPatch}) {
		t.Errorf("the server got %q", methods)
	}
}
