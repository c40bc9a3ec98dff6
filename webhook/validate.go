package webhook

import (
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/policy"
)

var specPath = field.NewPath("spec")

// Request is what validation knows besides the object.
type Request struct {
	// Arrived is when the request came. What was fetched earlier is fetched again before anything is refused.
	Arrived time.Time
	DryRun  bool
	// FieldManager names the client, and User is who runs it.
	FieldManager string
	User         authenticationv1.UserInfo

	caller caller
}

// review has what the rules need for one request. Each rule is a function that returns Findings, and none changes it.
type review struct {
	settings *Admission
	request  Request
	policies policy.Set
	// withholds is true if no Secret or ConfigMap may be read, as the caller is not trusted or the user lacks the right.
	withholds bool
	// records is nil if Helm's records were not read. Nothing is then looked up or tried in the cluster.
	records *records
	// status is that of the stored release, and is empty on create.
	status v1.HelmReleaseStatus
}

func (a *Admission) review(request Request, policies policy.Set) review {
	return review{settings: a, request: request, policies: policies, withholds: request.caller != trusted}
}

// updating returns the review of a change to a stored release, which is nil on create.
func (r review) updating(old *v1.HelmRelease) review {
	if old != nil {
		r.status = old.Status
	}
	return r
}

// Validate finds every problem that a release, or the change from old, brings. old is nil on create.
func (a *Admission) Validate(ctx context.Context, request Request, release, old *v1.HelmRelease) Findings {
	if findings := a.review(request, nil).checkVouch(ctx, release, old); len(findings.Errors) > 0 {
		return findings
	}
	changed := changeOf(release, old)
	if release.DeletionTimestamp != nil || !changed.needsValidation {
		return Findings{}
	}
	if request.caller == accessOnly {
		return a.review(request, nil).failClosed(ctx, release, old, changed)
	}
	policies, err := a.Policies.For(ctx, release)
	if err != nil {
		return refusal(field.InternalError(specPath, err))
	}
	findings := a.review(request, policies).updating(old).release(ctx, release, old, changed)
	if findings.denied {
		// The policy may have been relaxed a moment ago.
		newest, err := a.Policies.From(a.Inputs.Objects).For(ctx, release)
		if err == nil && newest.Version() != policies.Version() {
			findings = a.review(request, newest).updating(old).release(ctx, release, old, changed)
		}
	}
	if len(findings.Errors) == 0 && old == nil && !request.DryRun {
		findings.add(a.claim(ctx, request, release))
	}
	if len(findings.Errors) > 0 {
		a.announcer.refuse(ctx, request, release, old)
	}
	return findings
}

// failClosed applies the rules that the reconciler cannot apply again. They name nothing that is not in the request.
func (r review) failClosed(ctx context.Context, release, old *v1.HelmRelease, changed change) (findings Findings) {
	if old == nil {
		findings.add(checkMarks(ctx, r.settings.reservations.owners, release))
	} else {
		findings.add(refusal(renamed(release, old)...))
	}
	if changed.content {
		findings.add(r.checkReleaseAccess(ctx, release, old))
	}
	return findings
}

// release applies every rule for a HelmRelease.
func (r review) release(ctx context.Context, release, old *v1.HelmRelease, changed change) (findings Findings) {
	objects := r.settings.Inputs.Objects
	if old == nil {
		findings.add(checkOwner(ctx, r.settings.Owners, release))
	} else {
		findings.add(refusal(renamed(release, old)...))
	}
	malformed := changedErrors(selfContained, release, old)
	form := refusal(malformed...)
	form.add(checkDependencies(ctx, objects, release, old), checkPromotion(ctx, objects, release, old))
	if release.Spec.Gates != nil {
		form.add(windowWarnings(release.Spec.Gates.Gates, r.request.Arrived))
	}
	form.add(specWarnings(release), r.checkPrerequisites(ctx, release, old))
	if !changed.content && !changed.applying && len(r.policies) == 0 {
		findings.add(form)
		return findings
	}
	// Nothing is read on behalf of someone who may not read it, not even to say that it is missing.
	access := r.checkReleaseAccess(ctx, release, old)
	if len(access.Errors) > 0 && changed.content {
		findings.add(form, access)
		return findings
	}
	r.withholds = r.withholds || len(access.Errors) > 0
	r.records = r.readRecords(ctx, release)
	if old == nil && r.records.restores(release) {
		findings.add(r.checkRestore(ctx, release, form))
		return findings
	}
	findings.add(form, r.checkContent(ctx, release, old, changed, len(malformed) == 0))
	return findings
}

// checkRestore judges a create whose Helm release is its own already. It is like an update that changes nothing, so
// whatever is wrong was so before. A refusal would only leave the workloads without a HelmRelease.
func (r review) checkRestore(ctx context.Context, release *v1.HelmRelease, form Findings) Findings {
	changed := change{content: true, restores: true}
	all := form
	all.add(r.contentFindings(ctx, release, changed, r.examine(ctx, release, nil, changed, len(form.Errors) == 0), &content{}))
	findings := Findings{Warnings: all.Warnings, Notes: all.Notes}
	for _, err := range all.Errors {
		findings.add(excused(err, "admitted, as Helm's records show that this HelmRelease is being restored"))
	}
	return findings
}

// change is what an update touches. A create touches everything.
type change struct {
	chart bool
	// content is the chart, or anything else that decides what is rendered and applied.
	content bool
	// applying is what decides whether the cluster takes that content.
	applying bool
	// restores is true of a create that takes up its own Helm release.
	restores bool
	// needsValidation is false for the edits that stop a release or get it deleted, which nothing may block.
	needsValidation bool
}

func changeOf(release, old *v1.HelmRelease) change {
	differs := func(part func(v1.HelmReleaseSpec) v1.HelmReleaseSpec) bool {
		return old == nil || !equality.Semantic.DeepEqual(part(release.Spec), part(old.Spec))
	}
	return change{
		chart: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec { return v1.HelmReleaseSpec{Chart: s.Chart} }),
		content: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec {
			return v1.HelmReleaseSpec{
				Chart:                   s.Chart,
				Values:                  s.Values,
				ValuesFrom:              s.ValuesFrom,
				ValueFileSecrets:        s.ValueFileSecrets,
				ResetValues:             s.ResetValues,
				PostRenderers:           s.PostRenderers,
				CommonMetadata:          s.CommonMetadata,
				RedeployToken:           s.RedeployToken,
				HelmVersion:             (&v1.HelmRelease{Spec: s}).GetHelmVersion(),
				DisableSchemaValidation: s.DisableSchemaValidation,
			}
		}),
		applying: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec {
			return v1.HelmReleaseSpec{
				ServiceAccountName: s.ServiceAccountName, CreateNamespace: s.CreateNamespace, ApplyMethod: s.ApplyMethod,
				ForceUpgrade: s.ForceUpgrade, TakeOwnership: s.TakeOwnership, ArgoCDApplication: s.ArgoCDApplication, Recreate: s.Recreate,
				SkipCRDs: s.SkipCRDs, UpgradeCRDs: s.UpgradeCRDs, DisableHooks: s.DisableHooks, DisablePreflight: s.DisablePreflight,
			}
		}),
		needsValidation: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec {
			s.Suspend, s.DeletionPolicy = false, ""
			return s
		}),
	}
}
