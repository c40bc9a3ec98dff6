package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmward/helmward/internal/cluster"
)

// These are the marks by which Argo CD knows its objects and its hooks.
const (
	trackingAnnotation     = "argocd.argoproj.io/tracking-id"
	installationAnnotation = "argocd.argoproj.io/installation-id"
	argoHookAnnotation     = "argocd.argoproj.io/hook"
	argoInstanceLabel      = "argocd.argoproj.io/instance"
	instanceLabel          = "app.kubernetes.io/instance"
)

// argoManagers are the names under which Argo CD has written fields, in its newer and its older versions.
var argoManagers = []string{"argocd-controller", "argocd-application-controller"}

// Application names an Application of Argo CD.
type Application types.NamespacedName

// isNamed tells whether a mark means this Application. Argo CD adds the namespace to the name only if that is not its own.
func (a Application) isNamed(mark string) bool {
	return mark == a.Name || mark == a.Namespace+"_"+a.Name
}

// Tracks tells whether Argo CD counts a live object as a part of the Application. The annotation decides if there is
// one, and the labels of older versions otherwise.
func (a Application) Tracks(live *unstructured.Unstructured) bool {
	if id, found := live.GetAnnotations()[trackingAnnotation]; found {
		// The id is application:group/kind:namespace/name. Operators copy it to other objects, which do not count.
		application, object, _ := strings.Cut(id, ":")
		kind := live.GroupVersionKind()
		return a.isNamed(application) && strings.HasPrefix(object, kind.Group+"/"+kind.Kind+":") &&
			strings.HasSuffix(object, "/"+live.GetName())
	}
	if mark, found := live.GetLabels()[argoInstanceLabel]; found {
		return a.isNamed(mark)
	}
	return a.isNamed(live.GetLabels()[instanceLabel])
}

// untracking removes Argo CD's marks from an item, except for those that its chart sets too.
func (a Application) untracking(item Item) cluster.MetadataChange {
	change := cluster.MetadataChange{
		Labels:       map[string]*string{},
		Annotations:  map[string]*string{trackingAnnotation: nil, installationAnnotation: nil, corev1.LastAppliedConfigAnnotation: nil},
		FoldManagers: argoManagers,
	}
	for _, key := range []string{argoInstanceLabel, instanceLabel} {
		if _, isWanted := item.GetLabels()[key]; !isWanted && a.isNamed(item.Live.GetLabels()[key]) {
			change.Labels[key] = nil
		}
	}
	return change
}

// isFromArgoCD is true of an install that finds an object of the Application, or one that an earlier try has taken from it.
// In a cluster where Argo CD never ran, the same spec is an ordinary install.
func (r Request) isFromArgoCD(items []Item) bool {
	isUpgrade := slices.ContainsFunc(r.Previous, func(previous Previous) bool { return previous.Succeeded })
	if r.Takeover.Application == nil || isUpgrade {
		return false
	}
	return slices.ContainsFunc(items, func(item Item) bool {
		return item.Live != nil && (r.Takeover.Allows(item.Live) || r.Owner.Owns(item.Live) && TakenBy(item.Live) > 0)
	})
}

// ArgoHooksToRun returns the Jobs and the Pods that only Argo CD takes for hooks, and that a takeover would start.
func (p *Plan) ArgoHooksToRun() []Item {
	return slices.DeleteFunc(slices.Clone(p.Apply), func(item Item) bool {
		return !p.FromArgoCD || item.Live != nil || !item.Runs() || item.GetAnnotations()[argoHookAnnotation] == ""
	})
}
