package plan

import (
	"cmp"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmward/helmward/internal/cluster"
)

// SortForDeletion puts objects in Helm's order of uninstall, except that the kinds which that does not list come first
// instead of last. Custom resources lead, because the operator that clears their finalizers may be among the rest. Next
// are kinds such as webhook configurations, which would refuse requests once their pods are gone.
func SortForDeletion(objects []cluster.Object) {
	rank := func(object cluster.Object) int {
		if object.IsCustom() {
			return -2
		}
		return slices.Index(releaseutil.UninstallOrder, object.GetKind())
	}
	slices.SortStableFunc(objects, func(a, b cluster.Object) int { return rank(a) - rank(b) })
}

// HooksOf returns the hooks of an event in the order in which Helm runs them: by weight, then by name, then by kind.
func HooksOf(hooks []*release.Hook, event release.HookEvent) []*release.Hook {
	selected := slices.DeleteFunc(slices.Clone(hooks),
		func(hook *release.Hook) bool { return !slices.Contains(hook.Events, event) })
	// A revision's hooks are sorted by kind already.
	slices.SortStableFunc(selected, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	return selected
}

// DeletesOn tells whether a hook has a delete policy. As in Helm, a hook with none has before-hook-creation, and a CRD
// is never deleted.
func DeletesOn(hook *release.Hook, policy release.HookDeletePolicy) bool {
	if hook.Kind == "CustomResourceDefinition" {
		return false
	}
	if len(hook.DeletePolicies) == 0 {
		return policy == release.HookBeforeHookCreation
	}
	return slices.Contains(hook.DeletePolicies, policy)
}
