package readiness

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/suggest"
)

// secretKind has no rules, because a verdict or an error would tell of a Secret's content.
var secretKind = schema.GroupKind{Kind: "Secret"}

// HasRule tells whether one of some rules is for a kind.
func HasRule(kind schema.GroupKind, rules []v1.HealthCheck) bool {
	return ruleOfKind(kind, rules) != nil
}

// SameRule tells whether two lists have the same rule for a kind, or both have none.
func SameRule(kind schema.GroupKind, rules, others []v1.HealthCheck) bool {
	return ptr.Equal(ruleOfKind(kind, rules), ruleOfKind(kind, others))
}

func ruleFor(object *unstructured.Unstructured, rules []v1.HealthCheck) *v1.HealthCheck {
	return ruleOfKind(object.GroupVersionKind().GroupKind(), rules)
}

// ruleOfKind prefers the rule of the kind itself to that of its group.
func ruleOfKind(kind schema.GroupKind, rules []v1.HealthCheck) *v1.HealthCheck {
	if kind == secretKind {
		return nil
	}
	for _, wanted := range []schema.GroupKind{kind, {Group: kind.Group}} {
		if at := slices.IndexFunc(rules, func(rule v1.HealthCheck) bool { return subjectOf(rule) == wanted }); at >= 0 {
			return &rules[at]
		}
	}
	return nil
}

func subjectOf(rule v1.HealthCheck) schema.GroupKind {
	return schema.FromAPIVersionAndKind(rule.APIVersion, rule.Kind).GroupKind()
}

// clause is one expression of a rule, and the State of an object of which it is true.
type clause struct {
	field, expression string
	state             State
}

// clausesOf returns the expressions that a rule has, in the order in which they are tried.
func clausesOf(rule v1.HealthCheck) []clause {
	all := []clause{{"inProgress", rule.InProgress, Progressing}, {"failed", rule.Failed, Failed}, {"current", rule.Current, Ready}}
	return slices.DeleteFunc(all, func(c clause) bool { return c.expression == "" })
}

func evaluate(rule v1.HealthCheck, object *unstructured.Unstructured) Verdict {
	switch {
	case object.GetDeletionTimestamp() != nil:
		return BeingDeleted
	case isStale(object):
		return Verdict{Progressing, fmt.Sprintf("its controller has not seen generation %d yet", object.GetGeneration())}
	}
	for _, c := range clausesOf(rule) {
		switch holds, err := holds(c.expression, object); {
		case err != nil && awaitsStatus(c.expression, object):
			return Verdict{Unobserved, fmt.Sprintf("%s, so its rule's %s cannot be evaluated: %v", NoStatus.Message, c.field, err)}
		case err != nil:
			return Verdict{Unknown, fmt.Sprintf("its rule's %s cannot be evaluated: %v", c.field, err)}
		case holds && c.state == Ready:
			return Verdict{State: Ready}
		case holds:
			return Verdict{c.state, "its rule's " + c.field + " is true" + complaint(object)}
		}
	}
	if awaitsStatus(rule.Current, object) {
		return NoStatus
	}
	return Verdict{Down, "its rule's current is false" + complaint(object)}
}

// awaitsStatus is true if an expression reads the status, and the object has none yet.
func awaitsStatus(expression string, object *unstructured.Unstructured) bool {
	return !hasStatus(object) && slices.Contains(compile(expression).variables, "status")
}

// complaint adds to a message what an object itself says is wrong: Ready if that is not true, or else the first condition
// that is false, or else its phase and its message.
func complaint(object *unstructured.Unstructured) string {
	if parsed, err := status.GetObjectWithConditions(object.Object); err == nil {
		for _, matches := range []func(status.BasicCondition) bool{
			func(c status.BasicCondition) bool { return c.Type == "Ready" && c.Status != corev1.ConditionTrue },
			func(c status.BasicCondition) bool { return c.Status == corev1.ConditionFalse },
		} {
			if at := slices.IndexFunc(parsed.Status.Conditions, matches); at >= 0 {
				c := parsed.Status.Conditions[at]
				return "; " + join(fmt.Sprintf("%s is %s", c.Type, c.Status), join(c.Reason, c.Message))
			}
		}
	}
	if phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); phase != "" {
		message, _, _ := unstructured.NestedString(object.Object, "status", "message")
		return "; its phase is " + join(phase, message)
	}
	return ""
}

// ValidateRules refuses rules that can never be evaluated, that cost too much, or that are for the same objects.
func ValidateRules(path *field.Path, rules []v1.HealthCheck) (errs field.ErrorList) {
	seen := map[schema.GroupKind]bool{}
	for i, rule := range rules {
		subject := subjectOf(rule)
		switch _, err := schema.ParseGroupVersion(rule.APIVersion); {
		case err != nil:
			errs = append(errs, field.Invalid(path.Index(i).Child("apiVersion"), rule.APIVersion, "must be a group, a slash and a version"))
		case subject == secretKind:
			errs = append(errs, field.Forbidden(path.Index(i).Child("kind"), "a rule for Secrets would reveal their content in the status"))
		case seen[subject]:
			errs = append(errs, field.Duplicate(path.Index(i), rule.APIVersion+" "+rule.Kind))
		}
		seen[subject] = true
		for _, c := range clausesOf(rule) {
			if err := compile(c.expression).err; err != nil {
				errs = append(errs, field.Invalid(path.Index(i).Child(c.field), field.OmitValueType{}, err.Error()))
			}
		}
	}
	return errs
}

// usualFields are the top-level fields of nearly every kind.
var usualFields = []string{"apiVersion", "kind", "metadata", "spec", "status", "data"}

// SuspectRules calls warn for what is allowed in a rule, but is most likely a mistake.
func SuspectRules(path *field.Path, rules []v1.HealthCheck, warn func(path *field.Path, message string)) {
	for i, rule := range rules {
		if subjectOf(rule).Group == "" && rule.APIVersion != "v1" {
			warn(path.Index(i).Child("apiVersion"), "this names no group; write it as the objects do, such as cert-manager.io/v1")
		}
		for _, c := range clausesOf(rule) {
			for _, name := range compile(c.expression).variables {
				if !slices.Contains(usualFields, name) {
					warn(path.Index(i).Child(c.field), fmt.Sprintf(
						"this fails unless the object has a top-level field %s; the variables are those fields, such as status", name))
				}
			}
		}
	}
}

// MisspelledKinds calls warn for each rule that is for none of the objects, but is close to the kind of one. Other rules
// that match nothing are not suspect, as many releases may share one list of rules.
func MisspelledKinds(
	path *field.Path, rules []v1.HealthCheck, objects []*unstructured.Unstructured, warn func(path *field.Path, message string),
) {
	apiVersionOf, used := map[string]string{}, map[schema.GroupKind]bool{}
	for _, object := range objects {
		apiVersionOf[object.GetKind()], used[object.GroupVersionKind().GroupKind()] = object.GetAPIVersion(), true
	}
	for i, rule := range rules {
		if near := suggest.Typo(rule.Kind, slices.Collect(maps.Keys(apiVersionOf))); near != "" && !used[subjectOf(rule)] {
			warn(path.Index(i), fmt.Sprintf("this is for none of the chart's objects; did you mean %s in %s?", near, apiVersionOf[near]))
		}
	}
}
