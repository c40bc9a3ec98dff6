package referenced_test

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/referenced"
)

var ref = inputs.Reference{Kind: inputs.KindSecret, NamespacedName: types.NamespacedName{Namespace: "team", Name: "values"}}

func secret(version int) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, ResourceVersion: fmt.Sprint(version)}}
}

// rig plays the API server and the watch, in orders of events that a real one cannot be made to give.
type rig struct {
	*testing.T
	client.Reader
	watch referenced.Observer
	// version is that of the Secret in the cluster, or 0 if it does not exist.
	version        int
	duringRead     func()
	reads, changes int
}

func (r *rig) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	r.reads++
	version := r.version
	if during := r.duringRead; during != nil {
		r.duringRead = nil
		during()
	}
	if version == 0 {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	*into.(*corev1.Secret) = *secret(version)
	return nil
}

func (r *rig) expect(thorough bool, version, reads int) {
	r.Helper()
	got := secret(0)
	err := referenced.Get(r.Context(), r.watch.Store, ref, got, thorough)
	if apierrors.IsNotFound(err) != (version == 0) || got.ResourceVersion != fmt.Sprint(version) || r.reads != reads {
		r.Errorf("got version %s and %v after %d reads, want %d after %d", got.ResourceVersion, err, r.reads, version, reads)
	}
}

func TestStore(t *testing.T) {
	for why, play := range map[string]func(*rig){
		"an object is read once for each change": func(r *rig) {
			r.expect(true, 5, 1)
			r.watch.Saw(secret(4))
			r.watch.Saw(secret(5))
			r.expect(true, 5, 1)
			r.version = 6
			r.watch.Saw(secret(6))
			r.expect(false, 6, 2)
		},
		"one that is missing is asked for again only if thorough, or when it comes": func(r *rig) {
			r.version = 0
			r.expect(false, 0, 1)
			r.watch.Listing()
			r.watch.Watching()
			r.expect(false, 0, 1)
			r.expect(true, 0, 2)
			r.version = 6
			r.watch.Saw(secret(6))
			r.expect(false, 6, 3)
		},
		"an answer that a change has overtaken is not kept": func(r *rig) {
			r.duringRead = func() { r.version = 0; r.watch.Lost(secret(6)) }
			r.expect(false, 5, 1)
			r.expect(false, 0, 2)
		},
		"a new list keeps what it has, and drops what it lacks": func(r *rig) {
			r.expect(false, 5, 1)
			r.watch.Listing()
			r.watch.Saw(secret(5))
			r.watch.Watching()
			r.expect(false, 5, 1)
			r.version, r.changes = 0, 0
			r.watch.Listing()
			r.watch.Watching()
			if r.expect(false, 0, 2); r.changes != 1 {
				r.Errorf("%d changes were told", r.changes)
			}
		},
		"the list of another namespace drops nothing": func(r *rig) {
			r.expect(false, 5, 1)
			other := r.watch
			other.Namespace = "other"
			other.Listing()
			other.Watching()
			r.expect(false, 5, 1)
		},
	} {
		t.Run(why, func(t *testing.T) {
			r := &rig{T: t, version: 5}
			r.watch = referenced.Observer{Store: referenced.NewStore(r), Kind: ref.Kind, Changed: func(inputs.Reference) { r.changes++ }}
			play(r)
		})
	}
}
