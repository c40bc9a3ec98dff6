package preflight

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
)

// needsEarlierWrite is true if the answer is only that something which the release brings is not there yet.
func (r Request) needsEarlierWrite(ctx context.Context, w *write, earlier []*write) bool {
	if w.IsCustom() && r.definitionChanges(ctx, w, earlier) {
		return true
	}
	if w.failure == nil {
		return false
	}
	// If an earlier run has left the object of a hook, the hook uses that, or frees its share of a quota.
	mayNeedNoCreate := !w.Runs() || cluster.ExceedsQuota(w.failure)
	if w.role == asHook && mayNeedNoCreate && w.failure.Cause != Invalid {
		if live, _ := r.Client.GetMetadata(ctx, w.Object); live != nil {
			return true
		}
	}
	return w.failure.Cause == Missing && slices.ContainsFunc(earlier, func(other *write) bool { return isAwaited(other, w) })
}

// definitionChanges is true if the release creates the CRD of an object, or changes its schemas.
func (r Request) definitionChanges(ctx context.Context, w *write, earlier []*write) bool {
	at := slices.IndexFunc(earlier, func(other *write) bool {
		return manifest.IsCRD(other.Unstructured) && other.GetName() == w.Resource.GroupResource().String() && !other.unchanged
	})
	if at < 0 {
		return false
	}
	crd, live := earlier[at], earlier[at].Live
	if crd.role != asManifest {
		live, _ = r.Client.Get(ctx, crd.Object) // One that cannot be read is taken to change.
	}
	versions := func(of *unstructured.Unstructured) any {
		found, _, _ := unstructured.NestedFieldNoCopy(of.Object, "spec", "versions")
		return found
	}
	return live == nil || !reflect.DeepEqual(versions(crd.Unstructured), versions(live))
}

// isAwaited is true if the answer to a write says that the object of an earlier one does not exist.
func isAwaited(earlier, w *write) bool {
	answer := w.failure.err.Error()
	if earlier.Live != nil || earlier.GetName() == "" || !strings.Contains(answer, earlier.GetName()) || !absence.MatchString(answer) {
		return false
	}
	// An answer names the object that it is about, and a chart gives many of its objects the same name.
	if earlier.GetName() == w.GetName() || earlier.GetName() == w.GetNamespace() {
		words := strings.ToLower(strings.ReplaceAll(answer, " ", ""))
		if !strings.Contains(words, strings.ToLower(earlier.GetKind())) {
			return false
		}
	}
	name := regexp.MustCompile(`(^|[^-\w])` + regexp.QuoteMeta(earlier.GetName()) + `($|[^-\w])`)
	return name.MatchString(answer)
}

// mayChangeAnswer returns an object of the release after which a failed write may succeed, or nil.
func (r Request) mayChangeAnswer(ctx context.Context, w *write, earlier []*write) *write {
	isParameter := r.parametersOfDenier(ctx, w)
	for _, other := range earlier {
		if other.unchanged {
			continue
		}
		if w.failure.Cause == NoRights && r.isBoundBy(other) || w.failure.Cause == Denied && (governs(other, w) || isParameter(other)) {
			return other
		}
	}
	return nil
}

// parametersOfDenier returns a test for the objects that may be parameters of the ValidatingAdmissionPolicy that has denied
// a write. It passes none if the policy's binding cannot be read.
func (r Request) parametersOfDenier(ctx context.Context, w *write) func(*write) bool {
	var binding registrationv1.ValidatingAdmissionPolicyBinding
	if names := denial.FindStringSubmatch(w.failure.err.Error()); names != nil && names[3] != "" {
		found, _ := r.Client.Lookup(ctx, registrationv1.SchemeGroupVersion.String(), "ValidatingAdmissionPolicyBinding", "", names[3])
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(found, &binding)
	}
	return func(other *write) bool {
		ref := binding.Spec.ParamRef
		if ref == nil || other.role == asRecord || ref.Namespace != "" && ref.Namespace != other.GetNamespace() {
			return false
		}
		selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
		return ref.Name == other.GetName() || err == nil && selector.Matches(labels.Set(other.GetLabels()))
	}
}

// governs is true of the objects by which the cluster decides whether it denies another.
func governs(other, w *write) bool {
	err := w.failure.err
	switch other.GetKind() {
	case "Namespace":
		// Its labels choose the policies.
		return other.GetName() == w.GetNamespace() && other.Live != nil && !cluster.ExceedsQuota(err)
	case "ResourceQuota", "LimitRange":
		return other.GetNamespace() == w.GetNamespace() && !isDenial(err)
	case "StorageClass":
		return w.GetKind() == "PersistentVolumeClaim" && w.Live != nil && !isDenial(err) && !cluster.ExceedsQuota(err)
	case "Service":
		return matches(allocation, err) && other.Live != nil
	case "MutatingWebhookConfiguration", "MutatingAdmissionPolicy":
		return isDenial(err)
	}
	lacksParameters := strings.Contains(err.Error(), "no params found") && other.Live == nil && other.role != asRecord
	return lacksParameters || isDenial(err) && isAwaited(other, w)
}

// changingDenier returns the release's own webhook or policy that has denied a write, if the revision may bring a newer
// one. Holding the revision would then keep the old one in place for good. It returns nil otherwise.
func changingDenier(w *write, all []*write) *write {
	names := denial.FindStringSubmatch(w.failure.err.Error())
	mayChangeDenier := slices.ContainsFunc(all, func(other *write) bool {
		group := other.Resource.Group
		return other != w && other.role == asManifest && !other.unchanged && (group == "apps" || group == registrationv1.GroupName)
	})
	if names == nil || !mayChangeDenier {
		return nil
	}
	webhookName, policyName := names[1], names[2]
	for _, other := range all {
		webhooks, _ := other.Object.Object["webhooks"].([]any)
		hasWebhook := slices.ContainsFunc(webhooks, func(entry any) bool {
			fields, _ := entry.(map[string]any)
			return fields["name"] == webhookName
		})
		if hasWebhook || other.GetKind() == "ValidatingAdmissionPolicy" && other.GetName() == policyName {
			return other
		}
	}
	return nil
}

// isBoundBy is true of a binding that gives a role to the service account that deploys.
func (r Request) isBoundBy(binding *write) bool {
	_, account, err := serviceaccount.SplitUsername(r.User)
	if err != nil || !strings.HasSuffix(binding.GetKind(), "RoleBinding") {
		return false
	}
	subjects, _ := binding.Object.Object["subjects"].([]any)
	return slices.ContainsFunc(subjects, func(subject any) bool {
		fields, _ := subject.(map[string]any)
		return fields["name"] == account || fields["name"] == r.User || fields["kind"] == "Group"
	})
}

// hookMayMend tells whether one of the earlier writes is a hook that could remove a cause. A Job or a Pod can do
// anything in the cluster. Any other hook can at most be what a policy, or the object, looks for.
func hookMayMend(cause Cause, earlier []*write) bool {
	return slices.ContainsFunc(earlier, func(other *write) bool {
		switch {
		case other.role != asHook:
			return false
		case other.Runs():
			return effects[cause].jobMayMend
		default:
			return cause == Denied && other.GetKind() != "ServiceAccount" && !strings.Contains(other.GetKind(), "Role")
		}
	})
}

// sameContent is true if the answer to a dry run is the live object, but for what the API server notes on it.
func sameContent(answer, live *unstructured.Unstructured) bool {
	if answer == nil || live == nil {
		return false
	}
	if answer == live {
		return true
	}
	for key, value := range answer.Object {
		if key != "metadata" && key != "status" && !reflect.DeepEqual(value, live.Object[key]) {
			return false
		}
	}
	return len(answer.Object) == len(live.Object) && reflect.DeepEqual(answer.GetLabels(), live.GetLabels())
}
