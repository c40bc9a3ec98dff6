package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/crdcheck"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/webhook"
)

// batch is some documents on their way through admission.
type batch struct {
	Report
	files     *files
	admission *webhook.Admission
	namespace string
	// ours are the documents of Helmward's API that fit their CRDs.
	ours []documents.Document
	// encrypted are the objects that SOPS has encrypted. They are left out of the files, so the live ones count.
	encrypted sets.Set[objectName]
}

// Validate applies the checks of admission to documents, with no cluster.
func Validate(ctx context.Context, tools Tools, apis webhook.APIs, found []documents.Document) Report {
	b := newBatch(ctx, tools, apis, nil, found)
	for _, document := range b.ours {
		b.admit(ctx, document, nil)
	}
	if slices.ContainsFunc(b.ours, func(d documents.Document) bool { return d.Object.GetKind() == "HelmRelease" }) {
		b.Unchecked = slices.Insert(b.Unchecked, 0, "whether a cluster takes the rendered objects (invalid or immutable fields, "+
			"objects in the way, its policies, quotas and rights); `helmward diff` checks that")
	}
	if b.Checked == 0 {
		b.Unchecked = append(b.Unchecked, "anything, as the files hold no object of "+v1.GroupVersion.String()+"; -k builds a kustomization")
	}
	slices.SortStableFunc(b.Findings, func(x, y Finding) int { return cmp.Or(cmp.Compare(x.File, y.File), x.Line-y.Line) })
	return b.Report
}

// newBatch checks each document by itself. cluster may be nil.
func newBatch(ctx context.Context, tools Tools, apis webhook.APIs, cluster client.Client, found []documents.Document) *batch {
	b := &batch{
		namespace: tools.Namespace, Report: Report{Valid: true, Findings: []Finding{}}, encrypted: sets.New[objectName](),
		files: &files{Client: cluster, objects: map[objectName]*unstructured.Unstructured{}},
	}
	tools.Inputs.Objects, tools.Inputs.Accounts = b.files, cluster
	b.admission = &webhook.Admission{
		Inputs: &tools.Inputs, Pool: tools.Pool, APIs: apis, Owners: webhook.Claims{}, Policies: policy.NewStore(b.files, b.files), Patient: true,
	}
	for _, document := range found {
		object := document.Object
		if !relevant(object.GroupVersionKind()) {
			continue
		}
		if clusterScoped(object.GetKind()) {
			object.SetNamespace("")
		} else {
			object.SetNamespace(cmp.Or(object.GetNamespace(), tools.Namespace))
		}
		name := nameOf(object, object.GetKind())
		if object.Object["sops"] != nil && !ours(object.GroupVersionKind()) {
			b.encrypted.Insert(name)
			b.Unchecked = append(b.Unchecked, "the content of "+manifest.Name(object)+", which SOPS has encrypted")
			continue
		}
		if ours(object.GroupVersionKind()) {
			if b.Checked++; !b.fits(ctx, document) {
				continue
			}
			b.ours = append(b.ours, document)
		}
		if b.files.objects[name] != nil {
			b.add(document, webhook.Findings{Notes: []webhook.Note{{
				Field: "metadata.name", Message: "an earlier document has this name too; this one counts for what refers to it",
			}}})
		}
		b.files.objects[name] = object
	}
	return b
}

func (b *batch) fits(ctx context.Context, document documents.Document) bool {
	var errs field.ErrorList
	if document.Object.GetKind() == "HelmRelease" {
		raw, _ := document.Object.MarshalJSON() // It was read from YAML.
		errs = webhook.Malformed(raw)
	}
	if len(errs) == 0 {
		errs = crdcheck.Validate(ctx, document.Object)
	}
	b.add(document, webhook.Findings{Errors: errs})
	return len(errs) == 0
}

// admit returns a HelmRelease as it would be stored, if the document is one and passes.
func (b *batch) admit(ctx context.Context, document documents.Document, old *v1.HelmRelease) *v1.HelmRelease {
	object, err := scheme().New(document.Object.GroupVersionKind())
	if err := errors.Join(err, convert(document.Object, object)); err != nil {
		b.add(document, webhook.Findings{Errors: field.ErrorList{field.InternalError(field.NewPath("spec"), err)}})
		return nil
	}
	// What this command has fetched is fresh enough for all of its documents.
	request := webhook.Request{Arrived: started}
	switch object := object.(type) {
	case *v1.ChartSource:
		b.add(document, b.admission.ValidateSource(ctx, request, object, nil))
	case *v1.HelmReleasePolicy:
		b.add(document, b.admission.ValidatePolicy(ctx, request, object, nil))
	case *v1.HelmRelease:
		webhook.Defaults(object, old)
		judged := object.DeepCopy()
		judged.Spec.AwaitReferences = judged.Spec.AwaitReferences || b.lacksOnlyEncrypted(ctx, object)
		findings := b.admission.Validate(ctx, request, judged, old)
		if b.add(document, findings); len(findings.Errors) == 0 {
			return object
		}
	}
	return nil
}

// lacksOnlyEncrypted is true if a release refers to objects that cannot be had, and SOPS has encrypted all of those. Its
// values are then like values that are yet to come.
func (b *batch) lacksOnlyEncrypted(ctx context.Context, release *v1.HelmRelease) (lacks bool) {
	if b.encrypted.Len() == 0 {
		return false
	}
	kinds := map[string]client.Object{inputs.KindSecret: &corev1.Secret{}, inputs.KindConfigMap: &corev1.ConfigMap{}}
	for _, use := range inputs.References(release) {
		if into := kinds[use.Kind]; into == nil || b.files.Get(ctx, use.NamespacedName, into) == nil {
			continue
		}
		if b.encrypted.Has(objectName{use.Kind, use.NamespacedName}) {
			lacks = true
		} else if !isOptional(release, use) {
			return false
		}
	}
	return lacks
}

func isOptional(release *v1.HelmRelease, use inputs.Use) bool {
	return slices.ContainsFunc(release.Spec.ValuesFrom, func(from v1.ValuesSource) bool {
		ref := map[string]*v1.KeyReference{inputs.KindSecret: from.SecretKeyRef, inputs.KindConfigMap: from.ConfigMapKeyRef}[use.Kind]
		return ref != nil && ref.Optional && ref.From(release.Namespace) == use.NamespacedName
	})
}

var started = time.Now()

func (b *batch) add(document documents.Document, findings webhook.Findings) {
	note := func(severity, path, message string) {
		b.Findings = append(b.Findings, Finding{
			Severity: severity, File: document.File, Line: document.LineOf(path), Object: manifest.Name(document.Object), Field: path, Message: message,
		})
	}
	if findings.LookupUnanswered {
		b.Unchecked = append(b.Unchecked, "what lookup finds for "+manifest.Name(document.Object)+"; here it found nothing")
	}
	b.Faulty = b.Faulty || len(findings.Errors) > findings.Unanswered
	for _, err := range findings.Errors {
		b.Valid = false
		note(severityError, err.Field, err.ErrorBody())
	}
	for _, warning := range findings.Notes {
		note(severityWarning, warning.Field, warning.Message)
	}
}
