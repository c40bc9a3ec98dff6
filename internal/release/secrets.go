package release

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"
)

// learnSecrets takes in what must be masked for as long as a revision is in use.
func (s *Session) learnSecrets(revision *record.Revision) {
	s.addChartName(revision.Chart.Name())
	s.addSecrets(record.LookedUp(revision.Release)...)
	if revision.Record().Sensitive {
		// The record does not say which of its values came from a Secret, so all but the present ones count as secret.
		present := sets.New(values.Scalars(s.options.Values)...)
		s.addSecrets(slices.DeleteFunc(values.Scalars(revision.Config), present.Has)...)
	}
}

// lookup answers a template with the session's rights. What it finds in a Secret is kept out of messages.
func (s *Session) lookup(ctx context.Context, query render.Query) (map[string]any, error) {
	found, err := s.client.Lookup(ctx, query.APIVersion, query.Kind, query.Namespace, query.Name)
	items, _ := found["items"].([]any)
	for _, item := range append(items, found) {
		object, _ := item.(map[string]any)
		for _, content := range secretContent(object) {
			// A template may look the same Secret up in a loop.
			if !s.lookedUp.Has(content) {
				s.lookedUp.Insert(content)
				s.addSecrets(content)
			}
		}
	}
	return found, err
}

// secretContent returns the values of an object, if it is a Secret.
func secretContent(object map[string]any) (content redact.Secrets) {
	if object["kind"] != "Secret" {
		return nil
	}
	// Each value is read by itself, so that one that is malformed does not leave the others unmasked.
	texts, _ := object["stringData"].(map[string]any)
	content = values.Scalars(texts)
	data, _ := object["data"].(map[string]any)
	for _, encoded := range values.Scalars(data) {
		if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			content = append(content, string(plain))
		}
	}
	return content
}

func (s *Session) addSecrets(more ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filter.Secrets = append(s.filter.Secrets, more...)
}

// addNames keeps the kinds and the names of some objects readable in messages.
func (s *Session) addNames(objects ...*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	manifest.AddNames(&s.filter.Names, objects...)
}

// addChartName does the same for the paths of a chart's templates.
func (s *Session) addChartName(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filter.Names.AddChart(name)
}

// addPodNames does the same for pods and their containers.
func (s *Session) addPodNames(pods []corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range pods {
		s.filter.Names.Add([]string{"pod", "container"}, pod.Name)
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			s.filter.Names.Add(nil, container.Name)
		}
	}
}

// Secrets returns all that the session knows to be secret.
func (s *Session) Secrets() redact.Secrets {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.filter.Secrets)
}

// shown returns a message without the secrets.
func (s *Session) shown(message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.filter.From(message)
}

// shownAbout is like shown, for a text that may quote an object. If that is a Secret, its content is masked too.
func (s *Session) shownAbout(object cluster.Object, message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	filter := s.filter
	filter.Secrets = slices.Concat(filter.Secrets, secretContent(object.Object))
	return filter.From(message)
}

// mask hides the secrets in an error's text, and keeps its structure.
func (s *Session) mask(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.filter.Error(err)
}

// Describe returns an error as one line for people to read, with the secrets masked.
func (s *Session) Describe(err error) string {
	message := strings.ReplaceAll(s.mask(err).Error(), "\n", "; ")
	_, hasWayOut := errors.AsType[*preflight.Failure](err)
	if s.options.User != "" && cluster.LacksRights(err) && !hasWayOut {
		message += "; grant that to the service account, or check spec.serviceAccountName"
	}
	return message
}
