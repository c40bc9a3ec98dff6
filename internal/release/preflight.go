package release

import (
	"context"
	"errors"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/record"
)

// runPreflight tries every write that Deploy would make for a candidate.
func (s *Session) runPreflight(
	ctx context.Context, c *candidate.Candidate, p *plan.Plan, pre, post []*release.Hook, options PrepareOptions,
) (preflight.Result, error) {
	settings, history := SettingsOf(c.Release), s.History()
	if err := s.chooseApplyMethod(ctx, &settings, p); err != nil {
		return preflight.Result{}, err
	}
	deployed, recordName := history.Current().Deployed(), record.SecretName(s.options.Name, history.LastRevision()+1)
	request := preflight.Request{
		Writer:        s.writer(settings.WriteOptions),
		UpdateCRDs:    settings.UpgradeCRDs,
		SameCRDs:      deployed != nil && deployed.ChartDigest == c.Chart.Digest,
		Record:        coreObject("Secret", "secrets", s.options.StorageNamespace, recordName),
		ComingKinds:   sets.New(manifest.KindsOf(c.Unserved)...),
		Owner:         s.options.Owner,
		RecordPrunes:  settings.MaxHistory > 0 && len(history) >= settings.MaxHistory,
		Plan:          p,
		User:          s.options.User,
		OtherIdentity: options.OtherIdentity,
		Disabled:      c.Release.Spec.DisablePreflight,
		Timeout:       options.PreflightTimeout,
	}
	if !c.Release.Spec.CreateNamespace {
		request.AbsentNamespaces = options.MissingNamespaces
	} else {
		for _, name := range options.MissingNamespaces {
			request.Namespaces = append(request.Namespaces, namespaceObject(name))
		}
	}
	var crdsErr, preErr, postErr error
	request.CRDs, crdsErr = s.client.Resolve(c.Rendered.CRDs, s.options.Namespace, nil)
	request.PreHooks, preErr = s.placeHooks(ctx, pre, &request.HookConflicts)
	request.PostHooks, postErr = s.placeHooks(ctx, post, &request.HookConflicts)
	if err := errors.Join(crdsErr, preErr, postErr); err != nil {
		return preflight.Result{}, err
	}
	return preflight.Run(ctx, request), nil
}

// placeHooks returns the objects of some hooks as they will be created, and adds what is in their way to the conflicts.
// An object of an unknown kind, or one that cannot be read, is left for the hook itself to fail on.
func (s *Session) placeHooks(ctx context.Context, hooks []*release.Hook, conflicts *[]*plan.Conflict) ([]cluster.Object, error) {
	var all []cluster.Object
	for _, hook := range hooks {
		objects, _, err := s.client.ResolveKnown(manifest.Readable(hook.Manifest), s.options.Namespace, nil)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if conflict := s.hookConflict(ctx, hook, object); conflict != nil {
				*conflicts = append(*conflicts, conflict)
			}
			s.options.MarkHook(object)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (s *Session) writer(options cluster.WriteOptions) preflight.Writer {
	return preflight.Writer{Client: s.client, Options: options, Recreates: s.recreates(), Mask: s.shownAbout}
}

// unservedFindings names the first object of each kind that neither the cluster nor the release defines.
func (s *Session) unservedFindings(objects []*unstructured.Unstructured) (found preflight.Findings) {
	named := sets.New[schema.GroupVersionKind]()
	for _, object := range objects {
		if !named.Has(object.GroupVersionKind()) {
			named.Insert(object.GroupVersionKind())
			message := s.shown(cluster.NotServed(object).Error())
			found = append(found, preflight.Finding{Cause: preflight.Unserved, Message: message})
		}
	}
	return found
}

// argoHookFindings names the hooks that Helm takes for ordinary objects. One that is absent would start on a live system.
func (s *Session) argoHookFindings(p *plan.Plan) (found preflight.Findings) {
	for _, item := range p.ArgoHooks() {
		cause, effect := preflight.Unowned, "the takeover would run it"
		if item.Live != nil {
			cause, effect = preflight.Warning, "it will not run again, and an upgrade that changes it will be refused"
		}
		found = append(found, preflight.Finding{Cause: cause, Message: s.shown(item.String() + " is a hook only for Argo CD, so " + effect +
			"; give it the annotation helm.sh/hook in the chart, or remove it by a value or a post-renderer")})
	}
	return found
}

func coreObject(kind, resource, namespace, name string) cluster.Object {
	object := cluster.Object{Unstructured: &unstructured.Unstructured{}, Resource: corev1.SchemeGroupVersion.WithResource(resource)}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}
