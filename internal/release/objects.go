package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/health"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

// Inventory is the objects of a revision's manifest. Hooks, crds/ and objects with no name of their own are not among them.
type Inventory struct {
	Revision int
	Objects  []objectwatch.Object
}

// inventoryOf lists the objects of a plan, which has read each of them as the release's identity.
func inventoryOf(items []plan.Item) (objects []objectwatch.Object) {
	for _, item := range items {
		if item.GetName() == "" {
			continue
		}
		object := objectwatch.Object{Ref: cluster.RefOf(item.Unstructured), Readable: true}
		if item.Live != nil {
			object.Written = item.Live.GetResourceVersion()
		}
		objects = append(objects, object)
	}
	return objects
}

// Written returns the objects that deploying the candidate would write.
func (p *Prepared) Written() []objectwatch.Object {
	return inventoryOf(p.Plan.Apply)
}

// Applied returns what the session's action has applied, or nil if it has not got that far.
func (s *Session) Applied() *Inventory {
	return s.applied
}

// Inventory lists the objects of a stored revision, from its record.
func (s *Session) Inventory(ctx context.Context, number int) (*Inventory, error) {
	objects, err := s.objectsAndUnserved(ctx, number)
	if err != nil {
		return nil, s.mask(err)
	}
	inventory := &Inventory{Revision: number}
	for _, object := range objects {
		if object.GetName() != "" {
			inventory.Objects = append(inventory.Objects, objectwatch.Object{Ref: cluster.RefOf(object.Unstructured)})
		}
	}
	return inventory, nil
}

// objectsAndUnserved is like objectsOf, but keeps the objects of kinds that are no longer served. Those have no resource.
func (s *Session) objectsAndUnserved(ctx context.Context, number int) ([]cluster.Object, error) {
	parsed, err := s.parseManifest(ctx, number)
	if err != nil {
		return nil, err
	}
	objects := make([]cluster.Object, len(parsed))
	for i := range parsed {
		resolved, err := s.client.ResolveStored(parsed[i:i+1], s.options.Namespace)
		switch {
		case err != nil:
			return nil, fmt.Errorf("revision %d: %w", number, err)
		case len(resolved) == 0:
			objects[i].Unstructured = manifest.Placed(parsed[i], s.options.Namespace, true)
		default:
			objects[i] = resolved[0]
		}
	}
	return objects, nil
}

// Read is an objectwatch.Reader.
func (s *Session) Read(ctx context.Context, ref cluster.Ref, metadataOnly bool) (metav1.Object, error) {
	object, err := s.client.Locate(ref)
	switch {
	case object == nil:
		return nil, err
	case object.GetNamespace() != ref.Namespace:
		return nil, ErrMisplaced
	case metadataOnly:
		return s.client.GetMetadata(ctx, *object)
	}
	live, err := s.client.Get(ctx, *object)
	if live == nil {
		return nil, err
	}
	return live, nil
}

// ErrMisplaced says that an Inventory must be read again. It was read while a kind was not served, and has guessed wrong
// whether the objects of that kind are in a namespace.
var ErrMisplaced = errors.New("the scope of its kind has changed")

// Inspect finds out more about an object of a revision that is not ready.
func (s *Session) Inspect(ctx context.Context, revision int, seen objectwatch.Observation) health.Details {
	details := health.Details{Message: seen.Message, BindsOnFirstUse: s.client.Cluster().BindsOnFirstUse(ctx, seen.UnusedClaim)}
	if details.BindsOnFirstUse {
		return details
	}
	if seen.HasPods() {
		var trouble string
		details.Pods, trouble = s.inspectPods(ctx, seen)
		details.Message += trouble
	}
	// The record tells which texts are secret, and which are the names of objects.
	if _, err := s.objectsOf(ctx, revision); err != nil {
		details.Message = "it is not ready; no more is shown, as the record that tells what is secret cannot be read"
	}
	details.Message = s.shown(details.Message)
	return details
}

// inspectPods returns the state of an object's pods, and what to add to a message about it. If the release's identity may
// not list them, Helmward's own does, and nothing that they say is told. A pod that is only being replaced would
// otherwise pass for an outage, and cause a rollback.
func (s *Session) inspectPods(ctx context.Context, seen objectwatch.Observation) (_ *readiness.PodsState, trouble string) {
	list, err := s.client.Core().Pods(seen.Namespace).List(ctx, seen.Pods)
	mayTell := !apierrors.IsForbidden(err)
	if !mayTell {
		list, err = s.client.Cluster().ListPods(ctx, seen.Namespace, seen.Pods)
	}
	if cluster.IsTransient(err) {
		// A failure of the API server must not cause a rollback, so the best is assumed until the next inspection.
		return &readiness.PodsState{Starting: true}, ""
	}
	if err != nil {
		return nil, ""
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		isOwn := seen.Kind.Kind == "Pod" || readiness.Controls(seen.Kind.Kind, seen.Name, seen.UID, &pod)
		return !isOwn && metav1.GetControllerOf(&pod) != nil
	})
	if mayTell {
		trouble = s.troubleOf(pods)
	}
	return new(readiness.StateOf(pods)), trouble
}

// troubleOf returns what to add to a message about the owner of some pods.
func (s *Session) troubleOf(pods []corev1.Pod) string {
	s.addPodNames(pods)
	if trouble := readiness.Trouble(pods); trouble != "" {
		return "; " + trouble
	}
	return ""
}
