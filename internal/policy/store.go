package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/lru"
)

// maxCompiled is far more policies than a cluster has.
const maxCompiled = 4096

// Store compiles each generation of a policy once. It is safe for concurrent use, and a nil one has no policies.
type Store struct {
	policies, namespaces client.Reader
	compiled             *lru.Cache[string, *Policy]
}

// NewStore returns a store that lists policies from one reader, and gets namespaces from the other.
func NewStore(policies, namespaces client.Reader) *Store {
	return &Store{policies: policies, namespaces: namespaces, compiled: lru.New[string, *Policy](maxCompiled, nil)}
}

// From returns the store with its policies listed from another reader.
func (s *Store) From(policies client.Reader) *Store {
	if s == nil {
		return nil
	}
	return &Store{policies: policies, namespaces: s.namespaces, compiled: s.compiled}
}

func versionOf(object *v1.HelmReleasePolicy) string {
	return fmt.Sprint(object.Name, "/", object.UID, "/", object.Generation)
}

// Get returns a policy compiled.
func (s *Store) Get(object *v1.HelmReleasePolicy) *Policy {
	compiled, ok := s.compiled.Get(object.Name)
	if !ok || compiled.version != versionOf(object) {
		compiled = Compile(object)
		s.compiled.Put(object.Name, compiled, 1)
	}
	return compiled
}

// For returns the policies that select a HelmRelease. A ChartSource has those that select all of its namespace.
func (s *Store) For(ctx context.Context, object client.Object) (Set, error) {
	if s == nil {
		return nil, nil
	}
	var all v1.HelmReleasePolicyList
	if err := s.policies.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the policies: %w", err)
	}
	var set Set
	_, isRelease := object.(*v1.HelmRelease)
	for i := range all.Items {
		if p := s.Get(&all.Items[i]); p.releases.Empty() || isRelease && p.releases.Matches(labels.Set(object.GetLabels())) {
			set = append(set, p)
		}
	}
	slices.SortFunc(set, func(a, b *Policy) int { return cmp.Compare(a.Name, b.Name) })
	if !slices.ContainsFunc(set, func(p *Policy) bool { return !p.namespaces.Empty() }) {
		return set, nil
	}
	own, err := s.selecting(ctx, set, object.GetNamespace())
	if release, isRelease := object.(*v1.HelmRelease); isRelease && err == nil {
		return s.withGatesOfTargets(ctx, release, own, set)
	}
	return own, err
}

// selecting returns those of some policies that select a namespace.
func (s *Store) selecting(ctx context.Context, candidates Set, name string) (Set, error) {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	switch err := s.namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace); {
	case apierrors.IsForbidden(err):
		return candidates, nil // What cannot be ruled out applies.
	case err != nil:
		return nil, fmt.Errorf("reading the labels of the namespace: %w", err)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(p *Policy) bool { return !p.namespaces.Matches(labels.Set(namespace.Labels)) }), nil
}

// withGatesOfTargets adds the gates, and no other rule, of the policies that select a release's target or storage namespace.
// A freeze of a namespace would otherwise not hold a HelmRelease that deploys into it from another.
func (s *Store) withGatesOfTargets(ctx context.Context, release *v1.HelmRelease, own, candidates Set) (Set, error) {
	for _, name := range []string{release.GetTargetNamespace(), release.GetStorageNamespace()} {
		addsNothing := func(p *Policy) bool {
			return p.gates == nil || slices.ContainsFunc(own, func(other *Policy) bool { return other.Name == p.Name })
		}
		others := slices.DeleteFunc(slices.Clone(candidates), addsNothing)
		if name == release.Namespace || len(others) == 0 {
			continue
		}
		selected, err := s.selecting(ctx, others, name)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		for _, p := range selected {
			own = append(own, &Policy{Name: p.Name, version: p.version + "/gates", gates: p.gates})
		}
	}
	return own, nil
}

// Set is the policies of one release, by name.
type Set []*Policy

// Version changes whenever the set or one of its policies does.
func (s Set) Version() string {
	versions := make([]string, len(s))
	for i, p := range s {
		versions[i] = p.version
	}
	return strings.Join(versions, " ")
}

// NeedsContent tells whether any rule looks at values or objects.
func (s Set) NeedsContent() bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return len(p.rules)+len(p.spec.AllowedTargetNamespaces) > 0 })
}

// Gates returns those of each policy that has some.
func (s Set) Gates() []gates.Rules {
	var all []gates.Rules
	for _, p := range s {
		if p.gates != nil {
			all = append(all, *p.gates)
		}
	}
	return all
}
