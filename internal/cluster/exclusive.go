package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// This file holds what the API server validates and its types do not say: which fields, and which entries of a list,
// cannot stand beside each other.

// alternatives are the fields of a type of which only one may be set.
var alternatives = map[reflect.Type][]string{
	reflect.TypeFor[corev1.Probe]():                       {"exec", "httpGet", "tcpSocket", "grpc"},
	reflect.TypeFor[corev1.LifecycleHandler]():            {"exec", "httpGet", "tcpSocket", "sleep"},
	reflect.TypeFor[policyv1.PodDisruptionBudgetSpec]():   {"minAvailable", "maxUnavailable"},
	reflect.TypeFor[networkingv1.IngressBackend]():        {"service", "resource"},
	reflect.TypeFor[networkingv1.ServiceBackendPort]():    {"name", "number"},
	reflect.TypeFor[registrationv1.WebhookClientConfig](): {"url", "service"},
}

// singleSource are the types that hold one source and at most a name, so that any other field is a second source.
var singleSource = []reflect.Type{
	reflect.TypeFor[corev1.EnvVar](),
	reflect.TypeFor[corev1.EnvVarSource](),
	reflect.TypeFor[corev1.Volume](),
	reflect.TypeFor[corev1.PodResourceClaim](),
}

// boundToType are the fields that make sense for only some values of the field "type" beside them. The API server
// itself clears those that it has allocated for a Service.
var boundToType = map[reflect.Type][]string{
	reflect.TypeFor[appsv1.DeploymentStrategy]():        {"rollingUpdate"},
	reflect.TypeFor[appsv1.DaemonSetUpdateStrategy]():   {"rollingUpdate"},
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy](): {"rollingUpdate"},
	reflect.TypeFor[corev1.SeccompProfile]():            {"localhostProfile"},
	reflect.TypeFor[corev1.AppArmorProfile]():           {"localhostProfile"},
	reflect.TypeFor[corev1.ServiceSpec]():               {"externalName", "loadBalancerSourceRanges"},
}

// accountNames are a field of a pod and its old name. The API server fills each from the other.
var accountNames = []string{"serviceAccountName", "serviceAccount"}

// excludedFields returns the fields of a merged struct that must go unless they are wanted, whoever has set them.
func excludedFields(goType reflect.Type, wanted, live, merged map[string]any) []string {
	isWanted := func(name string) bool { return wanted[name] != nil }
	changes := func(name string) bool { return !reflect.DeepEqual(live[name], merged[name]) }
	switch {
	case slices.Contains(singleSource, goType):
		return slices.Collect(maps.Keys(merged))
	case slices.ContainsFunc(alternatives[goType], isWanted):
		return alternatives[goType]
	case boundToType[goType] != nil && isWanted("type") && changes("type"):
		return boundToType[goType]
	case goType == reflect.TypeFor[corev1.PodSpec]() && slices.ContainsFunc(accountNames, changes):
		return accountNames
	default:
		return nil
	}
}

// entryKey is what makes an entry of a keyed list the same one in two forms of an object.
type entryKey struct {
	first, second string
}

// keyOf adds a second field where the merge key alone does not tell entries apart, as with 53/TCP and 53/UDP.
func keyOf(s shape, entry any) entryKey {
	if s.mergeKey == "" {
		return entryKey{first: fmt.Sprint(entry)}
	}
	key := entryKey{first: fmt.Sprint(fieldOf(entry, s.mergeKey))}
	switch {
	case isPort(s):
		protocol, _ := fieldOf(entry, "protocol").(string)
		key.second = cmp.Or(protocol, string(corev1.ProtocolTCP))
	case s.goType == reflect.TypeFor[corev1.TopologySpreadConstraint]():
		key.second, _ = fieldOf(entry, "whenUnsatisfiable").(string)
	}
	return key
}

func isPort(s shape) bool {
	return s.goType == reflect.TypeFor[corev1.ServicePort]() || s.goType == reflect.TypeFor[corev1.ContainerPort]()
}

// hasNameOfPort is true of a wanted port that someone has given another number. A Service's only port may be nameless.
func hasNameOfPort(s shape, entry any, wanted []any) bool {
	name, _ := fieldOf(entry, "name").(string)
	if !isPort(s) || name == "" && s.goType == reflect.TypeFor[corev1.ContainerPort]() {
		return false
	}
	return slices.ContainsFunc(wanted, func(port any) bool {
		wantedName, _ := fieldOf(port, "name").(string)
		return wantedName == name
	})
}
