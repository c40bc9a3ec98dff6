package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// change is one write that etcd has carried out.
type change struct {
	resource, namespace, name string
	// object is nil for a deletion.
	object client.Object
}

// followed are the folders of etcd that hold what the chart, Helm and Helmward write.
var followed = map[string]string{
	"configmaps": "configmaps", "deployments": "deployments", "jobs": "jobs", "secrets": "secrets",
	"clusterroles": "clusterroles", "namespaces": "namespaces",
	v1.GroupVersion.Group + "/helmreleases":         "helmreleases",
	v1.GroupVersion.Group + "/helmreleaseapprovals": "approvals",
}

var decoder = func() runtime.Decoder {
	types := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, v1.AddToScheme)
	if err := builder.AddToScheme(types); err != nil {
		panic(err)
	}
	return serializer.NewCodecFactory(types).UniversalDeserializer()
}()

// follow reports every change until ctx ends. It watches etcd, through its JSON gateway: unlike watches of the API
// server, that gives one order for all kinds, and has no gap when the API server is killed.
func follow(ctx context.Context, etcd string, note func(change) error) error {
	order, err := json.Marshal(map[string]map[string][]byte{"create_request": {"key": []byte("/registry/"), "range_end": []byte("/registry0")}})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, etcd+"/v3/watch", bytes.NewReader(order))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	for stream := json.NewDecoder(response.Body); ; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct{ KV struct{ Key, Value []byte } }
			}
		}
		if err := stream.Decode(&message); err != nil {
			return fmt.Errorf("watching etcd (%s): %w", response.Status, err)
		}
		if message.Result.Canceled {
			return fmt.Errorf("etcd at %s has ended the watch", etcd)
		}
		for _, event := range message.Result.Events {
			if err := report(string(event.KV.Key), event.KV.Value, note); err != nil {
				return fmt.Errorf("%s: %w", event.KV.Key, err)
			}
		}
	}
}

func report(key string, value []byte, note func(change) error) error {
	for folder, resource := range followed {
		path, ok := strings.CutPrefix(key, "/registry/"+folder+"/")
		if !ok {
			continue
		}
		c := change{resource: resource}
		// A namespace, and the ClusterRoles that begin with its name, go into the book of that namespace.
		c.namespace, _, _ = strings.Cut(path, "/")
		c.name = strings.TrimPrefix(path, c.namespace+"/")
		c.namespace, _, _ = strings.Cut(c.namespace, ".")
		if len(value) > 0 {
			decoded, _, err := decoder.Decode(value, nil, nil)
			if err != nil {
				return err
			}
			c.object = decoded.(client.Object)
		}
		return note(c)
	}
	return nil
}
