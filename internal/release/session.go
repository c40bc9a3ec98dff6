// Package release is the executor. It installs, upgrades, rolls back, tests and uninstalls a Helm release, and runs its
// hooks. The objects, their order and the record are those of Helm's command line.
//
// Every action writes its progress on the record before it goes on, so another process can take it up where it ended.
package release

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/redact"
)

// Options name a release, and say as whom a Session acts.
type Options struct {
	plan.Owner
	StorageNamespace string
	// User, unless empty, is impersonated for all that the session does.
	User  string
	Fence cluster.Fence
	// Values are the values that the HelmRelease has now, and Secrets are those of them that came from Secrets.
	Values  map[string]any
	Secrets redact.Secrets
	// Vouched are the revisions that hooks may be run and objects applied from.
	Vouched *v1.Vouched
	// Takeover and Recreate are those of the spec. They hold for a rollback too.
	Takeover plan.Takeover
	Recreate []v1.Selector
	// Observed says that an upgrade may still be rolled back after it has succeeded, so the revision before it is kept.
	Observed bool
}

// OptionsOf returns the options that follow from a HelmRelease alone.
func OptionsOf(hr *v1.HelmRelease) Options {
	return Options{
		Owner:            plan.Owner{Name: hr.GetReleaseName(), Namespace: hr.GetTargetNamespace()},
		StorageNamespace: hr.GetStorageNamespace(), Takeover: plan.TakeoverOf(hr), Recreate: hr.Spec.Recreate,
		Observed: hr.GetRollback().GetObserveFor() > 0,
	}
}

// Session is one look at a release, and at most one action on it. The text of every error and warning that
// leaves it has the secrets masked. One goroutine at a time may use it, but any may call History.
type Session struct {
	options Options
	client  *cluster.Client
	store   *record.Store
	// objects has the placed manifest of each revision that has been read.
	objects map[int][]cluster.Object
	// earlierHooks are those of the revisions that may have left objects in the cluster, once those have been read.
	earlierHooks []*release.Hook
	// masked has the revisions whose values are among the secrets already.
	masked map[int]bool
	// uninstalled says of other releases, whose hooks were in the way, whether they have no records left.
	uninstalled map[plan.Owner]bool
	// digests has those of the revisions that have been checked.
	digests map[int]string
	// trustsAll is set for a Reader that sees the records first. The reconciler will vouch for them as they are.
	trustsAll bool
	// lookedUp is the content of the Secrets that templates have read.
	lookedUp sets.Set[string]
	// applied is set once an action has applied all objects of a revision.
	applied *Inventory

	mu       sync.Mutex
	filter   redact.Filter
	warnings []string
}

// Open starts a session from a history that was just read from the API server. It makes no request.
func Open(c *cluster.Cluster, options Options, history record.History) (*Session, error) {
	s := &Session{
		options:     options,
		filter:      redact.Filter{Secrets: slices.Clip(options.Secrets)},
		uninstalled: map[plan.Owner]bool{},
		digests:     map[int]string{},
		lookedUp:    sets.New[string](),
		objects:     map[int][]cluster.Object{},
		masked:      map[int]bool{},
	}
	s.filter.Names.Add(nil, options.Name, options.Namespace, options.StorageNamespace)
	client, err := c.Client(cluster.ClientOptions{User: options.User, Fence: options.Fence, Warn: s.warn})
	if err != nil {
		return nil, err
	}
	s.client, s.store = client, record.NewStore(client, options.StorageNamespace, options.Name, history)
	return s, nil
}

// History returns the records as the session last read or wrote them.
func (s *Session) History() record.History {
	return s.store.History()
}

// Revision reads a whole revision, once in a session.
func (s *Session) Revision(ctx context.Context, number int) (*record.Revision, error) {
	revision, err := s.store.Get(ctx, number)
	if err != nil {
		return nil, s.mask(err)
	}
	if !s.masked[number] {
		s.learnSecrets(revision)
	}
	s.masked[number] = true
	return revision, nil
}

// objectsOf returns the objects of a revision's manifest, under the API versions that are served now.
func (s *Session) objectsOf(ctx context.Context, number int) ([]cluster.Object, error) {
	if objects, ok := s.objects[number]; ok {
		return objects, nil
	}
	parsed, err := s.parseManifest(ctx, number)
	if err != nil {
		return nil, err
	}
	objects, err := s.client.ResolveStored(parsed, s.options.Namespace)
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", number, err)
	}
	s.objects[number] = objects
	return objects, nil
}

func (s *Session) parseManifest(ctx context.Context, number int) ([]*unstructured.Unstructured, error) {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return nil, err
	}
	parsed, err := manifest.Parse(revision.Manifest)
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", number, err)
	}
	s.addNames(parsed...)
	return parsed, nil
}

// previous reads the revisions that may have left objects in the cluster.
func (s *Session) previous(ctx context.Context) ([]plan.Previous, error) {
	var all []plan.Previous
	s.earlierHooks = nil
	for _, live := range s.History().Live() {
		objects, err := s.objectsOf(ctx, live.Revision)
		if err != nil {
			return nil, err
		}
		revision, err := s.Revision(ctx, live.Revision)
		if err != nil {
			return nil, err
		}
		// What is not vouched for proves nothing. It only names objects, which are deleted if they carry our marks.
		vouched := s.isVouched(ctx, live.Revision)
		if vouched && !live.Status.IsPending() {
			s.earlierHooks = append(s.earlierHooks, revision.Hooks...)
		}
		all = append(all, plan.Previous{Objects: objects, Succeeded: vouched && live.Succeeded()})
	}
	return all, nil
}

// Warnings returns what the API server warned of, such as unknown fields, and what failed without failing the action.
func (s *Session) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

func (s *Session) warn(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message = s.filter.From(message)
	if !slices.Contains(s.warnings, message) {
		s.warnings = append(s.warnings, message)
	}
}
