package signature

import v1 "github.com/helmward/helmward/api/v1"

// Requirement is a signature that a resource asks for.
type Requirement struct {
	*Trust
	// Policy is the name of the policy that asks for it, and Action is that policy's. Both are empty if a HelmRelease or
	// a ChartSource does.
	Policy string
	Action v1.PolicyAction
}

// IsEnforced is false if a policy only reports a missing signature.
func (r Requirement) IsEnforced() bool {
	return r.Policy == "" || r.Action == v1.PolicyDeny
}

// Outcome is what has come of all the requirements of a chart.
type Outcome struct {
	// SignedBy names the signers. It is empty if no signature was asked for, or none was valid.
	SignedBy string
	// Breaches are the requirements of policies that are not met.
	Breaches []Breach
	// RefusedDigest is the chart digest of a chart that fails an enforced requirement. That chart is not handed out.
	RefusedDigest string
}

// Breach is a violation of requireSignatures, with the field of the HelmRelease that names the source.
type Breach struct {
	v1.Violation
	Field string
}
