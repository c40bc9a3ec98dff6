// Package release is the executor. It installs, upgrades, rolls back, tests and uninstalls a Helm release, and runs its
// hooks. The objects, their order and the record are those of Helm's command line.
//
// Every action writes its progress on the record before it goes on, so another process can take it up where it ended.
package release

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"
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

	mu       sync.Mutex
	secrets  redact.Secrets
	warnings []string
}

// Open starts a session from a history that was just read from the API server. It makes no request.
func Open(c *cluster.Cluster, options Options, history record.History) (*Session, error) {
	s := &Session{
		options: options,
		secrets: slices.Clip(options.Secrets),
		objects: map[int][]cluster.Object{},
		masked:  map[int]bool{},
	}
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
	if !s.masked[number] && revision.Record().Sensitive {
		// The record does not say which of its values came from a Secret, so all but the present ones count as secret.
		present := sets.New(values.Scalars(s.options.Values)...)
		s.addSecrets(slices.DeleteFunc(values.Scalars(revision.Config), present.Has)...)
	}
	s.masked[number] = true
	return revision, nil
}

// objectsOf returns the objects of a revision's manifest, under the API versions that are served now.
func (s *Session) objectsOf(ctx context.Context, number int) ([]cluster.Object, error) {
	if objects, ok := s.objects[number]; ok {
		return objects, nil
	}
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return nil, err
	}
	parsed, err := manifest.Parse(revision.Manifest)
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", number, err)
	}
	objects, err := s.client.ResolveStored(parsed, s.options.Namespace)
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", number, err)
	}
	s.objects[number] = objects
	return objects, nil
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
		if !live.Status.IsPending() {
			s.earlierHooks = append(s.earlierHooks, revision.Hooks...)
		}
		all = append(all, plan.Previous{Objects: objects, Succeeded: live.Succeeded()})
	}
	return all, nil
}

// lookup answers a template with the session's rights. What it finds in a Secret is kept out of messages.
func (s *Session) lookup(ctx context.Context, query render.Query) (map[string]any, error) {
	found, err := s.client.Lookup(ctx, query.APIVersion, query.Kind, query.Namespace, query.Name)
	items, _ := found["items"].([]any)
	for _, item := range append(items, found) {
		object, _ := item.(map[string]any)
		s.addSecretData(object)
	}
	return found, err
}

// addSecretData adds the content of an object to the secrets, if it is a Secret.
func (s *Session) addSecretData(object map[string]any) {
	if object["kind"] != "Secret" {
		return
	}
	data, _, _ := unstructured.NestedStringMap(object, "data")
	for _, encoded := range data {
		if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			s.addSecrets(string(plain))
		}
	}
	stringData, _, _ := unstructured.NestedStringMap(object, "stringData")
	for _, plain := range stringData {
		s.addSecrets(plain)
	}
}

func (s *Session) addSecrets(more ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = append(s.secrets, more...)
}

// Secrets returns all that the session knows to be secret.
func (s *Session) Secrets() redact.Secrets {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.secrets)
}

// mask hides the secrets in an error's text, and keeps its structure.
func (s *Session) mask(err error) error {
	return s.Secrets().Error(err)
}

// Describe returns an error as one line for people to read, with the secrets masked.
func (s *Session) Describe(err error) string {
	message := strings.ReplaceAll(s.Secrets().From(err.Error()), "\n", "; ")
	if s.options.User != "" && cluster.LacksRights(err) {
		message += "; grant that to the service account, or check spec.serviceAccountName"
	}
	return message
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
	message = s.secrets.From(message)
	if !slices.Contains(s.warnings, message) {
		s.warnings = append(s.warnings, message)
	}
}
