package cluster

import (
	"encoding/base64"
	"encoding/pem"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Wanted returns a copy of an object of a manifest as it is written over the live one: spelt as the API server stores
// it, and with the live value of each field that the manifest leaves to someone else.
func (c Change) Wanted(object Object) Object {
	object.Unstructured = asStored(object, object.Unstructured)
	if c.Live != nil {
		c.keepReplicas(object)
		c.keepInjectedCAs(object)
	}
	return object
}

// asStored returns a copy of one form of an object that can be compared with the live one.
func asStored(object Object, form *unstructured.Unstructured) *unstructured.Unstructured {
	form = form.DeepCopy()
	form.SetAPIVersion(object.GetAPIVersion())
	for _, name := range []string{"resourceVersion", "uid", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(form.Object, "metadata", name)
	}
	if !object.IsCustom() {
		delete(form.Object, "status")
	}
	switch object.ID().Kind.String() {
	case "Secret":
		moveStringData(form.Object)
		fillEmptyKeys(form.Object["data"])
	case "ConfigMap":
		fillEmptyKeys(form.Object["data"])
	case "ClusterRole.rbac.authorization.k8s.io":
		if form.Object["aggregationRule"] != nil {
			delete(form.Object, "rules") // A controller fills them in.
		}
	}
	return form
}

// WithStringDataMoved returns a copy of an object with its stringData in its data, as the API server stores a Secret.
func WithStringDataMoved(object map[string]any) map[string]any {
	copied := maps.Clone(object)
	moveStringData(copied)
	return copied
}

// moveStringData does what the API server does with stringData, which it never stores. A Secret that is malformed is
// left for the API server to refuse.
func moveStringData(secret map[string]any) {
	texts, _ := secret["stringData"].(map[string]any)
	data, isMap := secret["data"].(map[string]any)
	if len(texts) == 0 || !isMap && secret["data"] != nil {
		return
	}
	moved := map[string]any{}
	maps.Copy(moved, data)
	for key, value := range texts {
		text, isText := value.(string)
		if !isText && value != nil {
			return
		}
		moved[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	secret["data"] = moved
	delete(secret, "stringData")
}

// fillEmptyKeys makes a key with no value an empty one, as a create does. A patch would remove it.
func fillEmptyKeys(data any) {
	keys, _ := data.(map[string]any)
	for key, value := range keys {
		if value == nil {
			keys[key] = ""
		}
	}
}

// DropNulls removes the keys that a template left without a value.
func DropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			DropNulls(value)
			if value == nil {
				delete(node, key)
			}
		}
	case []any:
		for _, value := range node {
			DropNulls(value)
		}
	}
}

func replicasOf(object *unstructured.Unstructured) any {
	return fieldOf(object.Object["spec"], "replicas")
}

// keepReplicas keeps a workload from falling to one replica when the manifest hands the count to an autoscaler.
func (c Change) keepReplicas(wanted Object) {
	spec, hasSpec := wanted.Object["spec"].(map[string]any)
	count := replicasOf(c.Live)
	if hasSpec && spec["replicas"] == nil && count != nil && (c.Autoscaled || scaledByOthers(c.Live)) {
		spec["replicas"] = runtime.DeepCopyJSONValue(count)
	}
}

// keepInjectedCAs keeps each live caBundle for which the manifest has, or had, no more than a placeholder.
func (c Change) keepInjectedCAs(wanted Object) {
	live := caHolders(wanted, c.Live)
	for name, holder := range caHolders(wanted, wanted.Unstructured) {
		injected := live[name]["caBundle"]
		// An APIService may not have both a bundle and insecureSkipTLSVerify.
		if !isCABundle(injected) || isCABundle(holder["caBundle"]) || holder["insecureSkipTLSVerify"] == true {
			continue
		}
		_, hasPlaceholder := holder["caBundle"]
		wasOverwritten := slices.ContainsFunc(c.Earlier, func(form *unstructured.Unstructured) bool {
			bundle := caHolders(wanted, form)[name]["caBundle"]
			return bundle != nil && bundle != injected
		})
		wasOurs := slices.ContainsFunc(c.Earlier, func(form *unstructured.Unstructured) bool {
			return caHolders(wanted, form)[name]["caBundle"] == injected
		})
		if hasPlaceholder || wasOverwritten && !wasOurs {
			holder["caBundle"] = injected
		}
	}
}

// caHolders returns the parts of one form of an object that may have a caBundle, by the name of their webhook.
func caHolders(object Object, form *unstructured.Unstructured) map[string]map[string]any {
	holders := map[string]map[string]any{}
	add := func(name string, value any) {
		if holder, ok := value.(map[string]any); ok {
			holders[name] = holder
		}
	}
	switch spec := form.Object["spec"]; object.Resource.Group {
	case "apiextensions.k8s.io":
		add("", fieldOf(fieldOf(fieldOf(spec, "conversion"), "webhook"), "clientConfig"))
	case "apiregistration.k8s.io":
		if fieldOf(spec, "service") != nil {
			add("", spec)
		}
	case "admissionregistration.k8s.io":
		webhooks, _ := form.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			name, _ := fieldOf(webhook, "name").(string)
			add(name, fieldOf(webhook, "clientConfig"))
		}
	}
	return holders
}

func isCABundle(value any) bool {
	encoded, _ := value.(string)
	bundle, _ := base64.StdEncoding.DecodeString(encoded)
	block, _ := pem.Decode(bundle)
	return block != nil && len(block.Bytes) > 0
}
