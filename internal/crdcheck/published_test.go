package crdcheck

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// checkPublishedAs runs CheckPublished against a server that gives this answer for the group's OpenAPI document.
func checkPublishedAs(t *testing.T, status int, body string) error {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/openapi/v3/apis/helmward.io/v1" {
			t.Errorf("got a request for %s", request.URL.Path)
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	defer server.Close()
	api, err := discovery.NewDiscoveryClientForConfig(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return CheckPublished(t.Context(), api.RESTClient())
}

func TestCheckPublished(t *testing.T) {
	for why, c := range clusters {
		t.Run(why, func(t *testing.T) {
			installed := copyOfBuiltIn()
			c.change(installed)
			schemas := map[string]*apiextensionsv1.JSONSchemaProps{}
			for _, crd := range installed {
				schemas["io.helmward.v1."+crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
			}
			encoded, err := json.Marshal(schemas)
			if err != nil {
				t.Fatal(err)
			}
			// An API server has no document for a group with no CRD.
			status, document := http.StatusNotFound, ""
			if len(installed) > 0 {
				status, document = http.StatusOK, `{"components": {"schemas": `+string(encoded)+`}}`
			}
			checkStale(t, checkPublishedAs(t, status, document), c.faults)
		})
	}
}

func TestCheckPublishedDoesNotCallUnreadableCRDsStale(t *testing.T) {
	for why, c := range map[string]struct {
		status int
		body   string
	}{
		"the user may not read the document": {http.StatusForbidden, ""},
		"the API server fails":               {http.StatusInternalServerError, ""},
		"a proxy answers with a login page":  {http.StatusOK, "<html>"},
	} {
		t.Run(why, func(t *testing.T) {
			err := checkPublishedAs(t, c.status, c.body)
			if err == nil || errors.Is(err, ErrStale) || !strings.Contains(err.Error(), "OpenAPI document") {
				t.Errorf("got %v", err)
			}
		})
	}
}
