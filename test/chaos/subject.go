package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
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
	build *int
	// after and expires are those of its values.
	after                int
	expires              bool
	shard                string
	exists, hasNamespace bool

	queued atomic.Int32
	// sent is closed when the last change is made.
	sent chan struct{}
}

func (r *rig) newSubject(namespace string, spec v1.HelmReleaseSpec, build *int) *subject {
	spec.ReleaseName = releaseName
	spec.ValuesFrom = []v1.ValuesSource{{ConfigMapKeyRef: &v1.KeyReference{ObjectReference: v1.ObjectReference{LocalReference: v1.LocalReference{Name: settingsName}}}}}
	s := &subject{rig: r, namespace: namespace, spec: spec, build: build, shard: loneShard, sent: make(chan struct{})}
	close(s.sent)
	r.subjects = append(r.subjects, s)
	r.journal.open(namespace)
	return s
}

func (s *subject) createNamespace(ctx context.Context) {
	s.hasNamespace = true
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	for _, object := range []client.Object{namespace, s.settings()} {
		s.send(ctx, func() error { return client.IgnoreAlreadyExists(s.rig.cluster.Create(ctx, object)) })
	}
	// A release that has lost its records searches the cluster for what Helm has written, and must pass over this.
	bystander := &rbacv1.ClusterRole{ObjectMeta: s.foreignConfigMap(s.namespace + ".other").ObjectMeta}
	bystander.Namespace = ""
	s.send(ctx, func() error {
		return client.IgnoreAlreadyExists(s.rig.cluster.Create(ctx, bystander, client.FieldOwner("helm")))
	})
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
	release.Labels = map[string]string{shardLabel: s.shard}
	encoded, _ := json.Marshal(values{s.inputs.edit, s.inputs.broken, s.after, s.expires}) // Plain fields always encode.
	release.Spec.Values = &apiextensionsv1.JSON{Raw: encoded}
	// The preflight would keep a bad object from ever making a revision.
	release.Spec.DisablePreflight = s.inputs.broken == badObject
	return release
}

func valuesOf(release *v1.HelmRelease) (given values, err error) {
	err = json.Unmarshal(release.Spec.Values.Raw, &given)
	return given, err
}

func (s *subject) settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: settingsName},
		Data:       map[string]string{"values.yaml": fmt.Sprint("setting: ", s.inputs.setting)},
	}
}

func (s *subject) create(ctx context.Context) {
	if !s.hasNamespace {
		s.createNamespace(ctx)
	}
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

func (s *subject) edit(ctx context.Context, broken defect) {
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

// setFrozen closes or opens the release's window.
func (s *subject) setFrozen(frozen bool) {
	s.spec.Gates.Windows = nil
	if frozen {
		s.spec.Gates.Windows = []v1.Window{freeze}
	}
}

func (s *subject) moveToOtherShard(ctx context.Context) {
	s.shard = map[string]string{loneShard: pairShard, pairShard: loneShard}[s.shard]
	release := s.helmRelease()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, shardLabel, s.shard)
	s.send(ctx, func() error {
		defer s.rig.journal.disturb(s.namespace, "it moves to the shard "+release.Labels[shardLabel])()
		return s.rig.cluster.Patch(ctx, release, client.RawPatch(types.MergePatchType, patch))
	})
}

// editAfter edits the release's dependency and then the release, as one apply of both would.
func (s *subject) editAfter(ctx context.Context, dependency *subject) {
	dependency.edit(ctx, sound)
	own, others, both := s.sent, dependency.sent, make(chan struct{})
	go func() {
		<-own
		<-others
		close(both)
	}()
	s.sent, s.after = both, dependency.inputs.edit
	s.edit(ctx, sound)
}

// patch replaces the whole spec.
func (s *subject) patch(ctx context.Context) {
	release := s.helmRelease()
	spec, err := json.Marshal(release.Spec)
	if err != nil {
		s.rig.fail(err)
	}
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec","value":%s}]`, spec)
	s.send(ctx, func() error { return s.rig.cluster.Patch(ctx, release, client.RawPatch(types.JSONPatchType, patch)) })
}

func (s *subject) changeSetting(ctx context.Context) {
	s.inputs.setting++
	settings := s.settings()
	s.send(ctx, func() error { return s.rig.cluster.Update(ctx, settings) })
}
