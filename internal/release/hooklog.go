package release

import (
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/readiness"
)

// These bound what is copied from one container.
const maxLogLines, maxLogBytes = 200, 64 << 10

// logOutput copies the logs of a hook's pods to the reconciler's log, if its helm.sh/hook-output-log-policy asks for
// that. Besides the values from Secrets, the data of every Secret that the revision renders is masked.
func (e *execution) logOutput(ctx context.Context, hook *release.Hook, policy release.HookOutputLogPolicy) {
	if !slices.Contains(hook.OutputLogPolicies, policy) {
		return
	}
	for _, object := range e.everyObject(e.revision, false) {
		e.addSecrets(secretContent(object.Object)...)
	}
	logger := log.FromContext(ctx).WithValues("hook", hook.Path)
	err := e.eachLiveObject(ctx, hook, func(object cluster.Object, live *unstructured.Unstructured) error {
		options, hasPods := readiness.Pods(live)
		if !object.Runs() || !hasPods {
			return nil
		}
		pods := e.client.Core().Pods(object.GetNamespace())
		list, err := pods.List(ctx, options)
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			for _, container := range pod.Spec.Containers {
				limits := &corev1.PodLogOptions{
					Container:  container.Name,
					TailLines:  new(int64(maxLogLines)),
					LimitBytes: new(int64(maxLogBytes)),
				}
				output, err := pods.GetLogs(pod.Name, limits).DoRaw(ctx)
				if err != nil {
					return err
				}
				logger.Info("Output of a hook", "pod", pod.Name, "container", container.Name, "output",
					e.shown(string(output)))
			}
		}
		return nil
	})
	if err != nil {
		logger.Info("Cannot read the output of a hook", "error", e.mask(err).Error())
	}
}
