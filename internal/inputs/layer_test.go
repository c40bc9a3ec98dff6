package inputs_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

// fromWeb returns a release with so many values files on a server.
func fromWeb(t *testing.T, files int, serve http.HandlerFunc) *v1.HelmRelease {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	var entries string
	for i := range files {
		entries += fmt.Sprintf("{externalSourceRef: {url: '%s/%d'}},", server.URL, i)
	}
	return release(t, "valuesFrom: ["+entries+"]")
}

func TestFilesAreFetchedTogetherAndMergedInOrder(t *testing.T) {
	var asked atomic.Int32
	both := make(chan struct{})
	hr := fromWeb(t, 2, func(w http.ResponseWriter, request *http.Request) {
		if asked.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
			_, _ = fmt.Fprint(w, "last: ", request.URL.Path)
		case <-request.Context().Done():
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	got, problems := newResolver(t, nil).Values(ctx, hr, inputs.Supplies{})
	if len(problems) > 0 || got.Map["last"] != "/1" {
		t.Errorf("got %v: %s", got.Map, inputs.Describe(problems))
	}
}

func TestFilesHaveALimitTogether(t *testing.T) {
	hr := fromWeb(t, 5, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, strings.Repeat("#", 4<<20)) })
	resolver := newResolver(t, nil)
	resolver.Options = inputs.Options{MaxValuesSize: 4 << 20, MaxValuesReferences: 5}
	got, problems := resolver.Values(t.Context(), hr, inputs.Supplies{})
	if len(problems) != 1 || got.SpecHash != "" {
		t.Fatalf("got the hash %q: %s", got.SpecHash, inputs.Describe(problems))
	}
	fault{v1.ReasonInvalidValues, "spec.valuesFrom", "16Mi together"}.check(t, &problems[0])
}

func TestPatchesAreMeasuredBeforeTheyAreHashed(t *testing.T) {
	hr := release(t, "postRenderers: [{kustomize: {patches: ["+strings.Repeat("{patch: 'a: b'},", 1001)+"]}}]")
	got, problems := newResolver(t, nil).Values(t.Context(), hr, inputs.Supplies{})
	if len(problems) != 1 || got.SpecHash != "" {
		t.Fatalf("got the hash %q: %s", got.SpecHash, inputs.Describe(problems))
	}
	fault{v1.ReasonInvalidSpec, "spec.postRenderers[0].kustomize.patches", "1000 patches"}.check(t, &problems[0])
}
