package webhook

import (
	"context"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/phrase"
)

// stampApprover writes who creates an approval. It needs no trust, as a forged review gets only its own user back.
func stampApprover(_ context.Context, _ caller, request admission.Request) admission.Response {
	approval, _, err := decode[v1.HelmReleaseApproval](request)
	if err != nil || approval.Spec.Release == "" {
		return admission.Allowed("") // The schema refuses it.
	}
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/approvedBy", request.UserInfo.Username))
}

// ValidateApproval refuses nothing, as an approval may come before its change. It warns of one that does nothing now.
func (a *Admission) ValidateApproval(ctx context.Context, request Request, approval, _ *v1.HelmReleaseApproval) Findings {
	if request.caller != trusted {
		return Findings{}
	}
	kept := "this approval is deleted after " + phrase.Duration(gates.ApprovalLife) + " unless its change comes"
	var release v1.HelmRelease
	switch err := a.Inputs.Objects.Get(ctx, client.ObjectKey{Namespace: approval.Namespace, Name: approval.Spec.Release}, &release); {
	case apierrors.IsNotFound(err):
		return warning("spec.release", "there is no such HelmRelease; %s", kept)
	case err != nil:
		return Findings{}
	case release.Status.Pending == nil:
		return warning("spec.id", "the release has no pending change; %s", kept)
	case !gates.ID(approval.Spec.ID).Covers(gates.ID(release.Status.Pending.ID)):
		return warning("spec.id", "the release's pending change has another id; %s", kept)
	default:
		return Findings{}
	}
}
