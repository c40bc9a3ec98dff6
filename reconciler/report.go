package reconciler

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
)

// report writes what has changed of the events, the status and the hash annotation.
func (p *pass) report(ctx context.Context, next decide.Decision) error {
	hr := p.facts.HelmRelease
	p.observeUnvouched(ctx)
	status := decide.Status(p.facts, next)
	status.Violations = p.violations(ctx, next)
	if !equality.Semantic.DeepEqual(status, hr.Status) {
		if err := p.shardFence(p.key())(ctx); err != nil {
			return err
		}
		// Events go first, because the status is what says that they have been sent.
		p.events().announce(ctx, hr.Status, status)
		if waiting := next.Waiting; waiting != nil && waiting.State == decide.HeldDestructive {
			identity := fmt.Sprint(waiting.Goal, p.facts.Settle.ChangedAt.Unix())
			p.events().send(ctx, identity, corev1.EventTypeWarning, reasonDestructive, waiting.Message)
		}
		if notice := p.facts.UnvouchedNotice(); notice != "" {
			p.events().send(ctx, notice, corev1.EventTypeWarning, v1.ReasonRecordChanged, notice)
		}
		before := hr.Generation
		if err := replaceStatus(ctx, p.client, hr, status, sameVouched(hr.Status.Vouched)...); err != nil {
			return err
		}
		p.state.written = hr.DeepCopy()
		if hr.Generation != before {
			return nil
		}
	}
	return p.stamp(ctx)
}

// stamp brings the annotation up to date after a referenced value has changed.
func (p *pass) stamp(ctx context.Context) error {
	hr, hash := p.facts.HelmRelease, p.facts.Values.SpecHash
	if hash == "" || hr.Annotations[v1.SpecHashAnnotation] == hash {
		return nil
	}
	patch := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&hr.ObjectMeta, v1.SpecHashAnnotation, hash)
	if err := p.client.Patch(ctx, hr, patch); err != nil {
		return fmt.Errorf("stamping the spec hash: %w", err)
	}
	p.state.written = hr.DeepCopy()
	return nil
}

// replaceStatus writes a whole status, and reads the answer into the object. It does not conflict with an edit of
// the spec, which the observed generation accounts for, but it never lands on a later object of the same name.
// tests are further operations of the JSON patch.
func replaceStatus[T client.Object, S any](ctx context.Context, writer client.Client, object T, status S, tests ...string) error {
	encoded, err := json.Marshal(status)
	if err != nil {
		return err
	}
	tests = append(tests, fmt.Sprintf(`{"op":"test","path":"/metadata/uid","value":%q}`, object.GetUID()))
	patch := fmt.Appendf(nil, `[%s,{"op":"add","path":"/status","value":%s}]`, strings.Join(tests, ","), encoded)
	if err := writer.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}
