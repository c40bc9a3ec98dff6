package webhook

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/window"
)

func gateErrors(release *v1.HelmRelease) field.ErrorList {
	if release.Spec.Gates == nil {
		return nil
	}
	return gates.Compile(release.Spec.Gates.Gates).Errors
}

// checkPromotion refuses a cycle, and warns of an upstream that does not exist.
func checkPromotion(ctx context.Context, objects client.Reader, release, old *v1.HelmRelease) Findings {
	from := release.GetPromoteFrom()
	if from == nil || old != nil && old.GetPromoteFrom() != nil && old.GetPromoteFrom().ObjectReference == from.ObjectReference {
		return Findings{}
	}
	if cycle := inputs.PromotionCycle(ctx, objects, release); cycle != nil {
		return refusal(cycle.Field)
	}
	if key := from.From(release.Namespace); apierrors.IsNotFound(objects.Get(ctx, key, &v1.HelmRelease{})) {
		return warning(inputs.PromoteFromPath.String(), "HelmRelease %s does not exist; the release takes no new chart until it does", key)
	}
	return Findings{}
}

// policyGateWarnings warns of gates that hold less, or more, than a policy's author may think.
func policyGateWarnings(spec v1.HelmReleasePolicySpec, now time.Time) (findings Findings) {
	if spec.Gates == nil {
		return Findings{}
	}
	if selector := spec.ReleaseSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		findings.add(warning("spec.releaseSelector",
			"whoever may edit a release can change its labels, and so get past these gates; to prevent that, select by namespace"))
	}
	findings.add(windowWarnings(*spec.Gates, now))
	return findings
}

func windowWarnings(written v1.Gates, now time.Time) Findings {
	if _, opens := window.Opening(now, gates.Compile(written).Windows); opens {
		return Findings{}
	}
	return warning("spec.gates.windows", "no opening is in sight, so only an approval with skipGates lets an upgrade start")
}
