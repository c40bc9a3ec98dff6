package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/reconciler"
	"github.com/helmward/helmward/webhook"
)

// Diff shows what a release would change. It changes nothing.
type Diff struct {
	Tools  Tools
	Config *rest.Config
	// Live compares with the objects in the cluster instead of the deployed manifest.
	Live       bool
	Out, Notes io.Writer
}

// OfFiles prints what applying some documents would do, and tells whether that is anything.
func (d Diff) OfFiles(ctx context.Context, found []documents.Document) (isChange bool, err error) {
	tools, config, notes := d.Tools, d.Config, d.Notes
	objects, connectErr := Connect(config)
	target, clusterErr := cluster.New(config)
	if err := errors.Join(connectErr, clusterErr); err != nil {
		return false, err
	}
	b := newBatch(ctx, tools, target, objects, found)
	b.admission.Cluster, b.admission.OwnRights = target, true
	changes, err := b.changes(ctx)
	for _, finding := range b.Findings {
		_, _ = fmt.Fprintln(notes, finding)
	}
	if b.encrypted.Len() > 0 {
		_, _ = fmt.Fprintln(notes, "warning: the live objects stand in for those that SOPS has encrypted, so no change of those is shown")
	}
	switch {
	case err != nil:
		return false, err
	case !b.Valid:
		return false, errors.New("applying this would be refused")
	case len(changes) == 0:
		_, err := fmt.Fprintln(notes, "The files hold no HelmRelease, and nothing that one refers to and that can be read")
		return false, err
	}
	if apierrors.IsForbidden(objects.List(ctx, &v1.HelmReleasePolicyList{}, client.Limit(1))) {
		_, _ = fmt.Fprintln(notes, "warning: you may not list the cluster's policies, so they were not checked; `kubectl apply --dry-run=server` does that")
	}
	previewer := reconciler.Previewer{Client: b.files, Inputs: b.admission.Inputs, Helm: target, Pool: tools.Pool, Policies: b.admission.Policies, Live: d.Live}
	var failures []error
	for _, change := range changes {
		outlook, err := d.outlookOf(ctx, previewer, b.files, change)
		if err == nil {
			err = printOutlook(d.Out, change.release, outlook)
		}
		isChange = isChange || differs(outlook)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", client.ObjectKeyFromObject(change.release), err))
		}
	}
	return isChange, errors.Join(failures...)
}

func (d Diff) outlookOf(ctx context.Context, previewer reconciler.Previewer, given *files, c change) (reconciler.Outlook, error) {
	if unread := unreadableSource(ctx, previewer.Inputs, c.release); unread != "" {
		if d.Live {
			return reconciler.Outlook{}, liveNeedsChart(unread)
		}
		_, _ = fmt.Fprintf(d.Notes, "warning: %s: the cluster has judged this, and the diff is of the spec and not of any object, as %s\n",
			client.ObjectKeyFromObject(c.release), unread)
		return d.askCluster(ctx, given, c)
	}
	return previewer.Preview(ctx, c.release, c.old)
}

// change is a release as it would be stored, and as it is now if it exists.
type change struct{ release, old *v1.HelmRelease }

// changes are the releases of the files, and those of the cluster that refer to something in the files.
func (b *batch) changes(ctx context.Context) ([]change, error) {
	var stored v1.HelmReleaseList
	err := b.files.Client.List(ctx, &stored)
	if apierrors.IsForbidden(err) {
		err = b.files.Client.List(ctx, &stored, client.InNamespace(b.namespace))
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	var all []change
	for _, other := range stored.Items {
		b.admission.Owners.Claim(&other)
		if b.files.objects[nameOf(&other, "HelmRelease")] == nil && slices.ContainsFunc(inputs.References(&other), func(use inputs.Use) bool {
			return b.files.objects[objectName{use.Kind, use.NamespacedName}] != nil
		}) {
			all = append(all, change{&other, &other})
		}
	}
	for _, document := range b.ours {
		var old *v1.HelmRelease
		if document.Object.GetKind() == "HelmRelease" {
			old = &v1.HelmRelease{}
			if err := b.files.Client.Get(ctx, client.ObjectKeyFromObject(document.Object), old); apierrors.IsNotFound(err) {
				old = nil
			} else if err := errors.Join(err, keepOthersFields(document.Object, old)); err != nil {
				return nil, err
			}
		}
		if release := b.withUnreadableSource(ctx, document); release != nil {
			webhook.Defaults(release, old)
			all = append(all, change{asApplied(release, old), old})
		} else if release := b.admit(ctx, document, old); release != nil {
			all = append(all, change{asApplied(release, old), old})
		}
	}
	return all, nil
}

// keepOthersFields adds to a document the fields of the spec that an apply would leave, as someone else has set them:
// `helmward suspend`, say. The applier is taken to be whoever named the chart.
func keepOthersFields(written *unstructured.Unstructured, old *v1.HelmRelease) error {
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&old.Spec)
	spec, _ := written.Object["spec"].(map[string]any)
	for _, entry := range old.ManagedFields {
		var owned struct {
			Spec map[string]map[string]json.RawMessage `json:"f:spec"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil ||
			owned.Spec["f:chart"]["f:name"] != nil || owned.Spec["f:chart"]["f:path"] != nil {
			continue
		}
		for name, value := range stored {
			if _, isOthers := owned.Spec["f:"+name]; isOthers && spec[name] == nil {
				spec[name] = value
			}
		}
	}
	return err
}

// asApplied keeps the metadata and the status that an apply leaves alone.
func asApplied(release, old *v1.HelmRelease) *v1.HelmRelease {
	if old == nil {
		return release
	}
	release.Labels, release.Annotations = labels.Merge(old.Labels, release.Labels), labels.Merge(old.Annotations, release.Annotations)
	if release.Generation, release.Status = old.Generation, old.Status; !equality.Semantic.DeepEqual(release.Spec, old.Spec) {
		release.Generation++
	}
	return release
}
