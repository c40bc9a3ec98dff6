package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file has what people other than its author do to a release.

// strangerLabel tells the judge that an object is not the release's. Helmward must tell from Helm's marks.
const strangerLabel = "chaos.test/stranger"

// foreignConfigMap returns a ConfigMap of another Helm release.
func (s *subject) foreignConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: s.namespace, Name: name,
		Labels:      map[string]string{strangerLabel: "true", "app.kubernetes.io/managed-by": "Helm"},
		Annotations: map[string]string{"meta.helm.sh/release-name": "other", "meta.helm.sh/release-namespace": s.namespace},
	}}
}

// loseObject has a stranger replace an object of the release, which the next edit then drops from the manifest.
func (s *subject) loseObject(ctx context.Context) {
	replacement := s.foreignConfigMap(fmt.Sprint("edit-", s.inputs.edit))
	s.send(ctx, func() error {
		s.rig.journal.read(s.namespace, func(b *book) { b.taken.Insert("configmaps/" + replacement.Name) })
		return client.IgnoreNotFound(s.rig.cluster.Delete(ctx, replacement))
	})
	s.send(ctx, func() error { return client.IgnoreAlreadyExists(s.rig.cluster.Create(ctx, replacement)) })
	s.edit(ctx, sound)
}

// tamper changes or deletes the main ConfigMap.
func (s *subject) tamper(ctx context.Context, deletes bool) {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "main"}}
	s.send(ctx, func() error {
		s.rig.journal.read(s.namespace, func(b *book) { b.tampered = true })
		if deletes {
			return client.IgnoreNotFound(s.rig.cluster.Delete(ctx, object))
		}
		patch := client.RawPatch(types.MergePatchType, []byte(`{"data":{"random":"tampered"}}`))
		return client.IgnoreNotFound(s.rig.cluster.Patch(ctx, object, patch))
	})
}

// tamperAndAwait counts as a change that is not made yet until the judge has seen it.
func (s *subject) tamperAndAwait(ctx context.Context) {
	var before int
	s.rig.journal.read(s.namespace, func(b *book) { before = b.mainWrites })
	s.tamper(ctx, false)
	s.send(ctx, func() (err error) {
		s.rig.journal.read(s.namespace, func(b *book) {
			if b.mainWrites == before {
				err = errors.New("the change by hand has not been seen")
			}
		})
		return err
	})
}

// removeNamespace deletes the namespace with all that is in it. The next create makes it anew.
func (s *subject) removeNamespace(ctx context.Context) {
	s.exists, s.hasNamespace = false, false
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	s.send(ctx, func() error { return client.IgnoreNotFound(s.rig.cluster.Delete(ctx, namespace)) })
	s.send(ctx, func() error {
		if err := s.rig.cluster.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("the namespace is still there: %v", namespace.Status.Conditions)
	})
}
