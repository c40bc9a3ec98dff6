package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

const (
	releaseName  = "app"
	settingsName = "settings"
)

// subject is a release as its user wants it, alone in its namespace. Its changes are sent in the background and in
// order, each until it is accepted, so that no failure alters what a seed asks for.
type subject struct {
	rig       *rig
	namespace string
	spec      v1.HelmReleaseSpec
	inputs    inputs
	// build is that of the chart which the spec means.
	build  *int
	exists bool

	queued atomic.Int32
	// sent is closed when the last change is made.
	sent chan struct{}
}

func (r *rig) newSubject(ctx context.Context, namespace string, spec v1.HelmReleaseSpec, build *int) *subject {
	spec.ReleaseName, spec.Chart.Repository = releaseName, r.repository.URL
	spec.ValuesFrom = []v1.ValuesSource{{ConfigMapKeyRef: &v1.KeyReference{ObjectReference: v1.ObjectReference{LocalReference: v1.LocalReference{Name: settingsName}}}}}
	s := &subject{rig: r, namespace: namespace, spec: spec, build: build, sent: make(chan struct{})}
	close(s.sent)
	r.subjects = append(r.subjects, s)
	r.journal.open(namespace)
	for _, object := range []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, s.settings()} {
		s.send(ctx, func() error { return client.IgnoreAlreadyExists(r.cluster.Create(ctx, object)) })
	}
	return s
}

func (s *subject) wanted() inputs {
	wanted := s.inputs
	wanted.build = *s.build
	return wanted
}

func (s *subject) send(ctx context.Context, write func() error) {
	before, sent := s.sent, make(chan struct{})
	s.sent = sent
	s.queued.Add(1)
	go func() {
		defer close(sent)
		<-before
		var refusal error
		if err := until(ctx, 2*s.rig.patience, func() bool {
			s.rig.turns <- struct{}{}
			defer func() { <-s.rig.turns }()
			refusal = write()
			return refusal == nil
		}); err != nil {
			s.rig.fail(fmt.Errorf("a change to %s is not accepted: %w", s.namespace, refusal))
		}
		s.queued.Add(-1)
	}()
}

func (s *subject) helmRelease() *v1.HelmRelease {
	release := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: releaseName}, Spec: *s.spec.DeepCopy()}
	release.Spec.Values = &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"edit":%d,"broken":%t}`, s.inputs.edit, s.inputs.broken)}
	// The preflight would keep a broken edit from ever making a revision.
	release.Spec.DisablePreflight = s.inputs.broken
	return release
}

func editOf(release *v1.HelmRelease) (int, error) {
	var values struct{ Edit int }
	err := json.Unmarshal(release.Spec.Values.Raw, &values)
	return values.Edit, err
}

func (s *subject) settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: settingsName},
		Data:       map[string]string{"values.yaml": fmt.Sprint("setting: ", s.inputs.setting)},
	}
}

func (s *subject) create(ctx context.Context) {
	s.exists = true
	s.inputs.edit++
	release := s.helmRelease()
	s.send(ctx, func() (err error) {
		s.rig.journal.read(s.namespace, func(b *book) {
			if b.release != nil {
				err = fmt.Errorf("its namesake is still there, and Ready is %s", readiness(b.release))
			}
		})
		return err
	})
	s.send(ctx, func() error { return client.IgnoreAlreadyExists(s.rig.cluster.Create(ctx, release)) })
}

func (s *subject) remove(ctx context.Context) {
	s.exists = false
	release := s.helmRelease()
	s.send(ctx, func() error { return client.IgnoreNotFound(s.rig.cluster.Delete(ctx, release)) })
}

func (s *subject) edit(ctx context.Context, broken bool) {
	s.inputs.edit++
	s.inputs.broken = broken
	s.patch(ctx)
}

// touch edits the spec and neither fingerprint.
func (s *subject) touch(ctx context.Context) {
	timeout := s.helmRelease().GetTimeout() + time.Second
	s.spec.Timeout = new(intstr.FromString(timeout.String()))
	s.patch(ctx)
}

func (s *subject) patch(ctx context.Context) {
	release := s.helmRelease()
	s.send(ctx, func() error {
		spec, err := json.Marshal(struct {
			v1.HelmReleaseSpec
			DisablePreflight bool `json:"disablePreflight"` // A merge patch must name it to set it back to false.
		}{release.Spec, release.Spec.DisablePreflight})
		if err != nil {
			return err
		}
		return s.rig.cluster.Patch(ctx, release, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, spec)))
	})
}

func (s *subject) changeSetting(ctx context.Context) {
	s.inputs.setting++
	settings := s.settings()
	s.send(ctx, func() error { return s.rig.cluster.Update(ctx, settings) })
}
