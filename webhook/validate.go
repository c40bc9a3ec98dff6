package webhook

import (
	"context"
	"fmt"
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
}

// Findings are the reasons to refuse an object, and the warnings to give either way.
type Findings struct {
	Errors   field.ErrorList
	Warnings []string
	// Unanswered is how many of the errors are of a source that did not answer.
	Unanswered int
}

func (f *Findings) refuse(err *field.Error) {
	f.Errors = append(f.Errors, err)
}

func (f *Findings) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// review is the validation of one request.
type review struct {
	*Admission
	Request
	Findings
	policies policy.Set
	// denied is true if a policy is among the reasons to refuse.
	denied bool
	// overLimit is true once a rendering has taken too much to be done again.
	overLimit bool
}

// Validate finds every problem that a release, or the change from old, brings. old is nil on create.
func (a *Admission) Validate(ctx context.Context, request Request, release, old *v1.HelmRelease) Findings {
	changed := changeOf(release, old)
	if release.DeletionTimestamp != nil || !changed.beyondControls {
		return Findings{}
	}
	policies, err := a.Policies.For(ctx, release)
	if err != nil {
		return Findings{Errors: field.ErrorList{field.InternalError(specPath, err)}}
	}
	r := a.review(ctx, request, policies, release, old, changed)
	if r.denied {
		// The policy may have been relaxed a moment ago.
		if newest, err := a.Policies.From(a.Inputs.Objects).For(ctx, release); err == nil && newest.Version() != policies.Version() {
			r = a.review(ctx, request, newest, release, old, changed)
		}
	}
	if old == nil && len(r.Errors) == 0 && !r.DryRun {
		a.Owners.Claim(release)
	}
	return r.Findings
}

func (a *Admission) review(ctx context.Context, request Request, policies policy.Set, release, old *v1.HelmRelease, changed change) *review {
	r := &review{Admission: a, Request: request, policies: policies}
	if old == nil {
		r.checkOwner(ctx, release)
		r.checkNamespaces(ctx, release)
	} else {
		r.Errors = append(r.Errors, renamed(release, old)...)
	}
	r.checkDependencies(ctx, release, old)
	r.warnOfSlips(release)
	malformed := changedErrors(selfContained, release, old)
	r.Errors = append(r.Errors, malformed...)
	// Nothing is read on behalf of someone who may not read it, not even to say that it is missing.
	if changed.content && r.checkAccess(ctx, guardedBy(release)) || !changed.content && len(policies) > 0 {
		r.checkContent(ctx, release, old, changed, len(malformed) == 0)
	}
	return r
}

// change is what an update touches. A create touches everything.
type change struct {
	chart bool
	// content is the chart, or anything else that decides what is rendered and applied.
	content bool
	// beyondControls is false of the edits that stop a release or get it deleted, which nothing may block.
	beyondControls bool
}

func changeOf(release, old *v1.HelmRelease) change {
	differs := func(part func(v1.HelmReleaseSpec) v1.HelmReleaseSpec) bool {
		return old == nil || !equality.Semantic.DeepEqual(part(release.Spec), part(old.Spec))
	}
	return change{
		chart: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec { return v1.HelmReleaseSpec{Chart: s.Chart} }),
		content: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec {
			return v1.HelmReleaseSpec{
				Chart: s.Chart, Values: s.Values, ValuesFrom: s.ValuesFrom, ValueFileSecrets: s.ValueFileSecrets, ResetValues: s.ResetValues,
				PostRenderers: s.PostRenderers, CommonMetadata: s.CommonMetadata, RedeployToken: s.RedeployToken,
			}
		}),
		beyondControls: differs(func(s v1.HelmReleaseSpec) v1.HelmReleaseSpec {
			s.Suspend, s.DeletionPolicy = false, ""
			return s
		}),
	}
}
