package cluster

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOtherManager(t *testing.T) {
	live := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(`
apiVersion: v1
kind: Thing
metadata:
  annotations: {a/b: x}
  finalizers: [one, two]
  managedFields:
    - {manager: helmward, fieldsV1: {"f:spec": {"f:paused": {}, "f:ports": {'k:{"port":80}': {"f:name": {}}}}}}
    - {manager: scaler, subresource: scale, fieldsV1: {"f:spec": {"f:replicas": {}}}}
    - {manager: porter, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":81}': {"f:name": {}}}, "f:args": {}}}}
    - {manager: noter, fieldsV1: {"f:metadata": {"f:annotations": {"f:a/b": {}}, "f:finalizers": {'v:"two"': {}}}}}
spec: {replicas: 3, paused: true, args: [x, y], ports: [{port: 80, name: a}, {port: 81, name: b}]}
`), live); err != nil {
		t.Fatal(err)
	}
	for pointer, want := range map[string]string{
		"/spec/replicas": "scaler", "/spec/paused": "", "/spec/removed": "",
		"/spec/ports/0/name": "", "/spec/ports/1/name": "porter", "/spec/ports/1": "porter", "/spec/ports/2": "",
		"/spec/args/1": "porter", "/metadata/annotations/a~1b": "noter",
		"/metadata/finalizers/0": "", "/metadata/finalizers/1": "noter",
	} {
		if got := OtherManager(live, pointer); got != want {
			t.Errorf("%s: got %q, want %q", pointer, got, want)
		}
	}
}
