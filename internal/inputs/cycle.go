package inputs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

const (
	// MaxDependencies is how many releases one may depend on, directly and through others.
	MaxDependencies = 1000
	// maxShown is how many members of a cycle a message names.
	maxShown = 20
)

// Cycle reports the entry of dependsOn through which a release depends on itself, or on too many others, or nil.
func Cycle(ctx context.Context, objects client.Reader, release *v1.HelmRelease) *Problem {
	start, visited := client.ObjectKeyFromObject(release), map[client.ObjectKey]bool{}
	// wayBack returns the releases from the start back to this one, or nil.
	var wayBack func(client.ObjectKey) []string
	wayBack = func(key client.ObjectKey) []string {
		if key == start {
			return []string{key.String()}
		}
		if visited[key] || len(visited) > MaxDependencies {
			return nil
		}
		visited[key] = true
		var next v1.HelmRelease
		if objects.Get(ctx, key, &next, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
		for _, ref := range next.Spec.DependsOn {
			if rest := wayBack(ref.From(key.Namespace)); rest != nil {
				return append(rest, key.String())
			}
		}
		return nil
	}
	for i, ref := range release.Spec.DependsOn {
		path := field.NewPath("spec", "dependsOn").Index(i)
		if way := wayBack(ref.From(release.Namespace)); way != nil {
			slices.Reverse(way)
			if len(way) > maxShown {
				way = append(way[:maxShown], fmt.Sprintf("%d more", len(way)-maxShown))
			}
			return invalid(v1.ReasonInvalidSpec, path, ref.Name,
				"this makes a cycle: %s needs %s; remove one of these dependencies", start, strings.Join(way, ", which needs "))
		}
		if len(visited) > MaxDependencies {
			return invalid(v1.ReasonInvalidSpec, path, ref.Name,
				"with this the release depends on more than %d others, directly or not; remove some dependencies", MaxDependencies)
		}
	}
	return nil
}
