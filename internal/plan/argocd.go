package plan

import (
	"cmp"
	"regexp"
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
	syncOptionsAnnotation  = "argocd.argoproj.io/sync-options"
	argoInstanceLabel      = "argocd.argoproj.io/instance"
	instanceLabel          = "app.kubernetes.io/instance"
)

// takenFromAnnotation takes the place of those marks. It stays when a takeover is given up, so that another try still knows
// that the system is live.
const takenFromAnnotation = "helmward.io/taken-from"

// argoManagers are the names under which Argo CD has written fields, in its newer and its older versions.
var argoManagers = []string{"argocd-controller", "argocd-application-controller"}

// Application names an Application of Argo CD.
type Application types.NamespacedName

// isNamed tells whether a mark means this Application. Argo CD adds the namespace to the name only if that is not its own.
func (a Application) isNamed(mark string) bool {
	return mark == a.Name || mark == a.Namespace+"_"+a.Name
}

// Tracks tells whether a live object is a part of the Application. Older versions of Argo CD tell by a label that most
// charts set too, so that counts only where there is no other mark.
func (a Application) Tracks(live *unstructured.Unstructured) bool {
	isOurs, isMarked := a.marks(live)
	return isOurs || !isMarked && a.isNamed(live.GetLabels()[instanceLabel])
}

// marks tells whether a live object has a mark of some Application, and whether that is this one.
func (a Application) marks(live *unstructured.Unstructured) (isOurs, isMarked bool) {
	if id, found := live.GetAnnotations()[trackingAnnotation]; found {
		// The id is application:group/kind:namespace/name. Operators copy it to other objects, which do not count. An
		// object without a namespace gets that of the Application's destination.
		application, object, _ := strings.Cut(id, ":")
		kind, place := live.GroupVersionKind(), "/"+live.GetName()
		if live.GetNamespace() != "" {
			place = ":" + live.GetNamespace() + place
		}
		return a.isNamed(application) && strings.HasPrefix(object, kind.Group+"/"+kind.Kind+":") && strings.HasSuffix(object, place), true
	}
	mark := cmp.Or(live.GetLabels()[argoInstanceLabel], live.GetAnnotations()[takenFromAnnotation])
	return a.isNamed(mark), mark != ""
}

// untracking removes Argo CD's marks from an item, except for those that its chart sets too.
func (a Application) untracking(item Item) cluster.MetadataChange {
	change := cluster.MetadataChange{
		Labels: map[string]*string{},
		Annotations: map[string]*string{
			trackingAnnotation: nil, installationAnnotation: nil, corev1.LastAppliedConfigAnnotation: nil,
			takenFromAnnotation: &a.Name,
		},
		FoldManagers: argoManagers,
	}
	for _, key := range []string{argoInstanceLabel, instanceLabel} {
		if _, isWanted := item.GetLabels()[key]; !isWanted && a.isNamed(item.Live.GetLabels()[key]) {
			change.Labels[key] = nil
		}
	}
	return change
}

// sharesWith is true of a live object that has both this release's marks and those of an Application, which may be nil.
// That is so after a takeover that has not succeeded, and where Helm had installed what Argo CD then managed.
func (o Owner) sharesWith(application *Application, item Item) bool {
	if application == nil || item.Live == nil || item.Deployed || !o.Owns(item.Live) {
		return false
	}
	isOurs, _ := application.marks(item.Live)
	return isOurs
}

// isFromArgoCD is true of an install that finds an object of the Application, or one that an earlier try has taken from it.
// In a cluster where Argo CD never ran, the same spec is an ordinary install.
func (r Request) isFromArgoCD(items []Item) bool {
	isUpgrade := slices.ContainsFunc(r.Previous, func(previous Previous) bool { return previous.Succeeded })
	if isUpgrade || r.Takeover.Application == nil {
		// The spec may have stopped naming the Application before the takeover has succeeded.
		return !isUpgrade && r.RepeatsTakeover
	}
	return slices.ContainsFunc(items, func(item Item) bool {
		return item.Live != nil && (r.Takeover.Allows(item.Live) || r.Owner.sharesWith(r.Takeover.Application, item))
	})
}

// hasArgoKeepOption is true of an object that was taken from Argo CD, and that Argo CD was told not to delete.
func hasArgoKeepOption(live *unstructured.Unstructured) bool {
	annotations := live.GetAnnotations()
	return annotations[takenFromAnnotation] != "" && keepingOption.MatchString(annotations[syncOptionsAnnotation])
}

var keepingOption = regexp.MustCompile(`\b(Prune|Delete)=(false|confirm)\b`)

// ArgoHooks returns the Jobs and the Pods of a takeover that only Argo CD takes for hooks.
func (p *Plan) ArgoHooks() []Item {
	return slices.DeleteFunc(slices.Clone(p.Apply), func(item Item) bool {
		return !p.FromArgoCD || !item.Runs() || item.GetAnnotations()[argoHookAnnotation] == ""
	})
}
