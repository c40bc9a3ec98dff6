package cluster

import (
	"reflect"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// listDefaults are what the API server fills into the entries of common lists that are replaced as a whole. Without
// them, such a list would look changed in every revision. One that is missing here costs only a request.
var listDefaults = map[reflect.Type]map[string]any{
	reflect.TypeFor[corev1.PersistentVolumeClaim](): {
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": map[string]any{"phase": "Pending"},
	},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec]():  {"volumeMode": "Filesystem"},
	reflect.TypeFor[networkingv1.NetworkPolicyPort]():    {"protocol": "TCP"},
	reflect.TypeFor[registrationv1.RuleWithOperations](): {"scope": "*"},
}

// addsOnlyDefaults tells whether a live value is the wanted one with listDefaults filled in.
func addsOnlyDefaults(s shape, wanted, live any) bool {
	switch live := live.(type) {
	case []any:
		entries, isList := wanted.([]any)
		return isList && slices.EqualFunc(entries, live, func(a, b any) bool { return addsOnlyDefaults(s, a, b) })
	case map[string]any:
		fields, isMap := wanted.(map[string]any)
		for name, value := range fields {
			if value != nil && !addsOnlyDefaults(s.field(name), value, live[name]) {
				return false
			}
		}
		for name, value := range live {
			if fields[name] == nil && !reflect.DeepEqual(value, listDefaults[s.goType][name]) {
				return false
			}
		}
		return isMap
	default:
		return wanted == live
	}
}
