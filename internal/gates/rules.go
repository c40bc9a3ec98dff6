package gates

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/window"
)

// Rules are the gates that one release or one policy sets.
type Rules struct {
	// Policy is empty for the release's own.
	Policy string
	// Action is Deny for gates that hold a change. With Warn or Audit they only report it.
	Action     v1.PolicyAction
	Approval   v1.ApprovalMode
	Windows    window.Set
	MinimumAge time.Duration
	// Errors are why the windows are not known. They are then taken to be closed.
	Errors field.ErrorList
}

// Compile reads the gates that a release or a policy has in spec.gates.
func Compile(written v1.Gates) Rules {
	rules := Rules{Action: v1.PolicyDeny, Approval: written.Approval}
	rules.Windows, rules.Errors = window.Parse(written.Windows, field.NewPath("spec", "gates", "windows"))
	if written.MinimumAge != nil {
		rules.MinimumAge = written.MinimumAge.Duration
	}
	return rules
}

// RulesOf returns a release's own gates, followed by those of its policies.
func RulesOf(release *v1.HelmRelease, ofPolicies []Rules) []Rules {
	if release.Spec.Gates == nil {
		return ofPolicies
	}
	return append([]Rules{Compile(release.Spec.Gates.Gates)}, ofPolicies...)
}

func (r Rules) enforced() bool {
	return r.Action == v1.PolicyDeny
}

// attributed begins a message with the policy that it is about, if there is one.
func (r Rules) attributed(message string) string {
	if r.Policy == "" {
		return message
	}
	return "by policy " + r.Policy + ", " + message
}
