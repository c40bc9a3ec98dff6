package reconciler

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/metrics"
)

// scrape reads the cache, so a release that is gone leaves no series behind.
func (r *releases) scrape(ctx context.Context, report func(*prometheus.Desc, float64, ...string)) {
	var all v1.HelmReleaseList
	if r.client.List(ctx, &all, client.MatchingLabelsSelector{Selector: r.options.Shard}, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	report(metrics.QueueDepth, float64(r.queue.depth()))
	for i := range all.Items {
		release, reason := &all.Items[i], v1.ReasonProgressing
		conditions := release.Status.Conditions
		ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
		if ready != nil && ready.ObservedGeneration == release.Generation {
			reason = ready.Reason
		}
		report(metrics.ReleaseReady, oneIf(decide.IsReady(release)), release.Namespace, release.Name, reason,
			strconv.FormatBool(meta.IsStatusConditionTrue(conditions, v1.ConditionStalled)))
		if healthy := meta.FindStatusCondition(conditions, v1.ConditionHealthy); healthy != nil {
			report(metrics.ReleaseHealthy, oneIf(healthy.Status == metav1.ConditionTrue), release.Namespace, release.Name,
				string(healthy.Status), healthy.Reason)
		}
		if pending := release.Status.Pending; pending != nil {
			for _, gate := range pending.HeldBy {
				report(metrics.ReleasePending, 1, release.Namespace, release.Name, gate)
				report(metrics.ReleasePendingAge, time.Since(pending.Since.Time).Seconds(), release.Namespace, release.Name, gate)
			}
		}
		counts := map[v1.Violation]float64{}
		for _, violation := range release.Status.Violations {
			counts[v1.Violation{Policy: violation.Policy, Action: violation.Action}]++
		}
		for of, count := range counts {
			report(metrics.Violations, count, release.Namespace, release.Name, of.Policy, string(of.Action))
		}
		drifted := meta.FindStatusCondition(conditions, v1.ConditionDrifted)
		if drifted != nil && (drifted.Status == metav1.ConditionTrue || drifted.Reason == v1.ReasonRecordChanged) {
			report(metrics.ReleaseDrifted, 1, release.Namespace, release.Name)
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
