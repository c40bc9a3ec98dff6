package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

func TestOnlyAReadyServerIsBelievedToForbid(t *testing.T) {
	var probes atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/readyz" {
			probes.Add(1)
		}
		body, _ := io.ReadAll(request.Body)
		if probes.Load() < 2 || request.Method == http.MethodPost && string(body) != "allowed" {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	cluster, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	post := func(body string) int {
		response, err := cluster.http.Post(server.URL+"/api", "text/plain", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		return response.StatusCode
	}
	if got := post("allowed"); got != http.StatusOK {
		t.Errorf("while the server starts: %d", got)
	}
	if got := post("other"); got != http.StatusForbidden {
		t.Errorf("what is forbidden: %d", got)
	}
}
