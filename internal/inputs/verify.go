package inputs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source"
)

// requirement is a signature that is asked for, and the field to blame if it is missing. Its Trust is nil if the keys
// could not be read.
type requirement struct {
	signature.Requirement
	blamed blamed
}

const trustedRootKey = "trusted_root.json"

// keySuffixes end the names in a Secret that are read as keys. Others are left alone, such as the private key that cosign
// puts beside the public one.
var keySuffixes = []string{".pub", ".asc", ".gpg", ".sshpub"}

// keysSecret returns the Secret with the keys of a Verify in a namespace, or nil. The Verify may be nil.
func keysSecret(namespace string, verify *v1.Verify) *Reference {
	if verify == nil || verify.SecretRef == nil {
		return nil
	}
	return &Reference{KindSecret, types.NamespacedName{Namespace: namespace, Name: verify.SecretRef.Name}}
}

// requirementOf reads the keys of a Verify, which is at the field at.
func (r *Resolver) requirementOf(ctx context.Context, namespace string, verify *v1.Verify, at *field.Path) (requirement, *Problem) {
	required := requirement{blamed: blamed{path: at, value: string(verify.Provider)}}
	var files []signature.KeyFile
	if secret := keysSecret(namespace, verify); secret != nil {
		name := blamed{path: at.Child("secretRef", "name"), value: secret.Name}
		data, problem := r.data(ctx, name.path, *secret, "")
		if problem != nil {
			return required, problem
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if key == trustedRootKey || slices.Contains(keySuffixes, path.Ext(key)) {
				files = append(files, signature.KeyFile{Name: key, Content: data[key]})
			}
		}
		if len(files) == 0 {
			return required, name.problem(v1.ReasonVerificationFailed, fmt.Sprintf("%s has no %s, and no key whose name ends in %s",
				secret, trustedRootKey, strings.Join(keySuffixes, ", ")))
		}
	}
	var err error
	if required.Trust, err = r.Sources.Trust(verify.Provider, files, verify.Identities); err != nil {
		return required, required.blamed.problem(v1.ReasonVerificationFailed, err.Error())
	}
	return required, nil
}

// requiredByPolicies returns the requirements for a chart of this name at a location, which the field at names.
func (r *Resolver) requiredByPolicies(at *field.Path, location source.Location, chartName string) (all []requirement) {
	if r.gate == nil {
		return nil
	}
	for _, required := range r.gate.RequiredSignatures(location.Type, location.URL, chartName) {
		all = append(all, requirement{Requirement: required, blamed: blamed{path: at}})
	}
	return all
}

// verification is the check of all the signatures that one chart, or one values file, needs.
type verification struct {
	sources *source.Sources
	fresh   source.Freshness
	// result gets the breaches, and the expiry and the outage of each answer about signatures.
	result *source.Resolved
	// refused is the first enforced requirement that is not met, and unanswered the first that could not be checked.
	refused, unanswered *Problem
}

// subject is something that has been fetched, and must be signed.
type subject struct {
	// what names it in messages.
	what     string
	request  source.Request
	resolved source.Resolved
	// mustMatchListing is true of a chart that was asked for by its name, and not by a digest.
	mustMatchListing bool
}

func (v *verification) problem() *Problem {
	return cmp.Or(v.refused, v.unanswered)
}

// checkAll returns those who have signed.
func (v *verification) checkAll(ctx context.Context, one subject, required []requirement) (signers []string) {
	for _, requirement := range required {
		if signer := v.check(ctx, one, requirement); signer != "" && !slices.Contains(signers, signer) {
			signers = append(signers, signer)
		}
	}
	return signers
}

func (v *verification) check(ctx context.Context, one subject, required requirement) (signer string) {
	verified, err := v.sources.Verify(ctx, one.request, one.resolved, required.Trust, v.fresh)
	v.result.Expiry = v.result.And(verified.Expiry)
	if err != nil && err.Kind == source.Pending && !required.IsEnforced() {
		// A policy that only reports holds nothing up. Until the source has answered, its last answer stands.
		lastGood := v.fresh
		lastGood.LastGood = true
		verified, err = v.sources.Verify(ctx, one.request, one.resolved, required.Trust, lastGood)
	}
	if err == nil && one.mustMatchListing {
		err = source.CheckListing(one.request, one.resolved)
	}
	switch {
	case err == nil:
		v.result.Outage = cmp.Or(v.result.Outage, verified.Outage)
		return verified.Signer
	case required.IsEnforced() && (err.Kind == source.Pending || err.Kind == source.Unreachable):
		v.unanswered = cmp.Or(v.unanswered, required.blamed.problem(reasons[err.Kind],
			one.what+" cannot be verified yet: "+err.Message))
	case err.Kind == source.Unreachable:
		v.result.Outage = cmp.Or(v.result.Outage, err) // A policy that only reports cannot tell, which is no violation.
	case err.Kind != source.Pending:
		v.refuse(required, one.what+" is not verified: "+err.Message)
	}
	return ""
}

func (v *verification) refuse(required requirement, message string) {
	if required.Policy == "" {
		v.refused = cmp.Or(v.refused, required.blamed.problem(v1.ReasonVerificationFailed, message))
		return
	}
	breach := signature.Breach{
		Violation: v1.Violation{Policy: required.Policy, Action: required.Action, Message: "requireSignatures: " + message},
		Field:     required.blamed.path.String(),
	}
	v.result.Signatures.Breaches = append(v.result.Signatures.Breaches, breach)
	if required.IsEnforced() {
		denial := field.Forbidden(required.blamed.path, policy.Unsigned([]signature.Breach{breach}).Error())
		v.refused = cmp.Or(v.refused, &Problem{Reason: v1.ReasonPolicyViolated, Field: denial})
	}
}

// maxSigners is how many signers a status names.
const maxSigners = 3

// verifyChart checks the signatures of a chart and of its remote dependencies. With a problem, the result has no chart.
func (r *Resolver) verifyChart(
	ctx context.Context, chart Chart, resolved source.Resolved, fresh source.Freshness,
) (source.Resolved, *Problem) {
	v := verification{sources: r.Sources, fresh: fresh, result: &resolved}
	own := subject{
		what: resolved.Chart.Name + " " + resolved.Chart.Version, request: chart.Request, resolved: resolved, mustMatchListing: !chart.byDigest,
	}
	signers := v.checkAll(ctx, own, chart.required)
	for _, dependency := range resolved.Dependencies {
		r.verifyDependency(ctx, &v, chart, dependency)
	}
	if v.refused != nil {
		resolved.Signatures.RefusedDigest = resolved.Chart.Digest
	}
	if v.problem() != nil {
		resolved.Chart, resolved.Files = nil, nil
		return resolved, v.problem()
	}
	resolved.Signatures.SignedBy = phrase.FirstFew(signers, maxSigners, "; ")
	return resolved, nil
}

// verifyDependency checks a remote dependency. The signature of the commit does not cover its content.
func (r *Resolver) verifyDependency(ctx context.Context, v *verification, parent Chart, dependency source.Dependency) {
	at, request := chartPath.Child("path"), dependency.Request
	what := fmt.Sprintf("dependency %s (%s)", request.Name, source.Shown(dependency.Repository))
	required := slices.DeleteFunc(r.requiredByPolicies(at, request.Location, request.Name),
		func(one requirement) bool { return one.Provider == v1.SignatureGit })
	for _, own := range parent.ofDependencies[dependency.Repository] {
		own.blamed = blamed{path: at, value: parent.Request.Path}
		required = append(required, own)
	}
	v.checkAll(ctx, subject{what: what, request: request, resolved: dependency.Resolved, mustMatchListing: true}, required)
	for _, ofParent := range parent.required {
		// A tenant's own keys do not stand in for a policy's.
		covers := func(one requirement) bool {
			return one.Policy == ofParent.Policy || ofParent.Policy == "" && one.IsEnforced()
		}
		if slices.ContainsFunc(required, covers) {
			continue
		}
		wayOut := "give it a ChartSource that has verify"
		if ofParent.Policy != "" {
			wayOut = "take it from a source that this policy has a rule for"
		}
		v.refuse(ofParent, what+" is not covered by the signature of the commit; commit it to charts/, or "+wayOut)
	}
}
