package inputs

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// Cycle reports the entry of dependsOn through which a release depends on itself, or nil.
func Cycle(ctx context.Context, objects client.Reader, release *v1.HelmRelease) *Problem {
	start, visited := client.ObjectKeyFromObject(release), map[client.ObjectKey]bool{}
	// wayBack returns the releases from this one back to the start, or nil.
	var wayBack func(client.ObjectKey) []string
	wayBack = func(key client.ObjectKey) []string {
		if key == start {
			return []string{key.String()}
		}
		var next v1.HelmRelease
		if visited[key] || objects.Get(ctx, key, &next) != nil {
			return nil
		}
		visited[key] = true
		for _, ref := range next.Spec.DependsOn {
			if rest := wayBack(ref.From(key.Namespace)); rest != nil {
				return append([]string{key.String()}, rest...)
			}
		}
		return nil
	}
	for i, ref := range release.Spec.DependsOn {
		if way := wayBack(ref.From(release.Namespace)); way != nil {
			return invalid(v1.ReasonInvalidSpec, field.NewPath("spec", "dependsOn").Index(i), ref.Name,
				"this makes a cycle: %s needs %s; remove one of these dependencies", start, strings.Join(way, ", which needs "))
		}
	}
	return nil
}
