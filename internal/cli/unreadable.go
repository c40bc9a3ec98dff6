package cli

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/reconciler"
)

// A tenant may be allowed to use a ChartSource, and not to read it or its Secret. Such a user cannot fetch the chart, so
// the answers in this file come from the webhook and from the release's status.

// unreadableSource says what the user may not read of a release's sources, or returns "".
func unreadableSource(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease) string {
	if problem := resolver.UnreadableSource(ctx, release); problem != nil {
		return oneLine(problem.Field.Detail)
	}
	return ""
}

func liveNeedsChart(unread string) error {
	return fmt.Errorf("--live needs the chart, but %s; with driftDetection, `helmward status` shows drift", unread)
}

// withUnreadableSource returns the HelmRelease of a document if admission cannot be tried from here, and otherwise nil.
func (b *batch) withUnreadableSource(ctx context.Context, document documents.Document) *v1.HelmRelease {
	release := &v1.HelmRelease{}
	if document.Object.GetKind() != "HelmRelease" || convert(document.Object, release) != nil ||
		unreadableSource(ctx, b.admission.Inputs, release) == "" {
		return nil
	}
	return release
}

// askCluster sends a change as a dry run, and compares the spec hash that admission stamps with the deployed one.
func (d Diff) askCluster(ctx context.Context, given *files, c change) (reconciler.Outlook, error) {
	if changed := given.changedReference(ctx, c.release); changed != "" {
		return reconciler.Outlook{Action: "upgrade", Message: "the files change " + changed + ", which the cluster can judge only once that is applied"}, nil
	}
	config := rest.CopyConfig(d.Config)
	config.WarningHandler = rest.NewWarningWriter(d.Notes, rest.WarningWriterOptions{})
	cluster, err := Connect(config)
	if err != nil {
		return reconciler.Outlook{}, err
	}
	stored, old := c.release.DeepCopy(), c.old
	if old == nil {
		old, err = &v1.HelmRelease{}, cluster.Create(ctx, stored, client.DryRunAll)
	} else {
		stored.ObjectMeta = *old.ObjectMeta.DeepCopy()
		stored.Labels, stored.Annotations = c.release.Labels, c.release.Annotations
		err = cluster.Update(ctx, stored, client.DryRunAll)
	}
	before, beforeErr := specOf(old)
	after, afterErr := specOf(stored)
	if err := errors.Join(err, beforeErr, afterErr); err != nil {
		return reconciler.Outlook{}, err
	}
	outlook := reconciler.Outlook{Action: "upgrade", Diff: manifest.Diff("stored", before, after, nil)}
	switch hash := stored.Annotations[v1.SpecHashAnnotation]; {
	case old.Status.SpecHash == "":
		outlook.Action, outlook.Message = "install", "nothing is deployed yet"
	case hash != "" && hash != old.Status.SpecHash:
		outlook.HashChanged, outlook.Message = true, "see the spec"
	case !equality.Semantic.DeepEqual(stored.Spec.Chart, old.Spec.Chart):
		outlook.Message = "spec.chart changes; if it still names the deployed chart, nothing happens"
	case hash == "" && outlook.Diff != "":
		outlook.Message = "the spec changes; whether its hash does is known only once it is applied"
	default:
		return reportedOutlook(old), nil
	}
	return outlook, nil
}

// changedReference names a ConfigMap or a Secret of a release that the files create, or give other content. It may be empty.
func (f *files) changedReference(ctx context.Context, release *v1.HelmRelease) string {
	for _, use := range inputs.References(release) {
		var written, stored client.Object = &corev1.ConfigMap{}, &corev1.ConfigMap{}
		if use.Kind == inputs.KindSecret {
			written, stored = &corev1.Secret{}, &corev1.Secret{}
		}
		if use.Kind == inputs.KindChartSource || f.objects[objectName{use.Kind, use.NamespacedName}] == nil {
			continue
		}
		if f.Get(ctx, use.NamespacedName, written) != nil || f.Client.Get(ctx, use.NamespacedName, stored) != nil || dataOf(written) != dataOf(stored) {
			return use.String()
		}
	}
	return ""
}

func dataOf(object client.Object) string {
	if secret, ok := object.(*corev1.Secret); ok {
		return fmt.Sprintf("%q", secret.Data)
	}
	configMap := object.(*corev1.ConfigMap)
	return fmt.Sprintf("%q %q", configMap.Data, configMap.BinaryData)
}

// specOf returns a release with nothing but its spec, or nothing for one that does not exist.
func specOf(release *v1.HelmRelease) ([]*unstructured.Unstructured, error) {
	if release.Name == "" {
		return nil, nil
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&release.Spec)
	object := &unstructured.Unstructured{Object: map[string]any{"kind": "HelmRelease", "spec": spec}}
	object.SetNamespace(release.Namespace)
	object.SetName(release.Name)
	return []*unstructured.Unstructured{object}, err
}

// reportedOutlook is what the status says of a stored release.
func reportedOutlook(release *v1.HelmRelease) reconciler.Outlook {
	if pending := release.Status.Pending; pending != nil {
		return reconciler.Outlook{Action: "upgrade", Message: pending.Summary, ID: pending.ID}
	}
	ready := readiness(release)
	if done, _ := settled(release, false); !done {
		return reconciler.Outlook{Blocked: true, Message: fmt.Sprintf("it is not ready: %s", ready.Message)}
	}
	return reconciler.Outlook{Message: ready.Message}
}
