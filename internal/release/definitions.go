package release

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
)

// schemaLag is how long the API server may go on judging objects by the old schema of a CRD that has changed.
const schemaLag = 2 * time.Second

// definitions are the CRDs that a revision has created or changed so far, by name.
type definitions map[string]*definition

type definition struct {
	written time.Time
	// isNew is false of a CRD that existed with another spec.
	isNew bool
	// served has the versions that are known to be served.
	served map[string]bool
}

// note takes in the write of an object. before is its live form until then, or nil.
func (d definitions) note(written, before *unstructured.Unstructured) {
	if manifest.IsCRD(written) && (before == nil || before.GetGeneration() != written.GetGeneration()) {
		d[written.GetName()] = &definition{written: time.Now(), isNew: before == nil, served: map[string]bool{}}
	}
}

// awaitDefinition waits until the API server is ready for an object whose CRD the revision has just written.
func (e *execution) awaitDefinition(ctx context.Context, item plan.Item, written definitions) error {
	crd := written[item.Resource.GroupResource().String()]
	if crd == nil {
		return nil
	}
	if !crd.served[item.Resource.Version] {
		if err := e.awaitServed([]schema.GroupVersionKind{item.GroupVersionKind()}); err != nil {
			return err
		}
		crd.served[item.Resource.Version] = true
	}
	// The old schema would drop the object's new fields with only a warning, so a dry run must first pass without one.
	options := e.WriteOptions
	options.DryRun, options.IgnoreUnknownFields = true, false
	return e.poll(e.control.State().Timeout, func() (string, error) {
		if crd.isNew || time.Since(crd.written) > schemaLag {
			return "", nil
		}
		warned := false
		_, err := e.client.Write(cluster.WithWarnings(ctx, func(string) { warned = true }), item.Object, item.Change(false), options)
		if warned || err != nil {
			return "the new schema of " + item.GetKind() + " to take effect", nil //nolint:nilerr // The real write reports it.
		}
		return "", nil
	})
}

// awaitServed waits until the cluster serves some kinds. It polls, as discovery cannot be watched.
func (e *execution) awaitServed(kinds []schema.GroupVersionKind) error {
	if len(kinds) == 0 {
		return nil
	}
	return e.poll(e.control.State().Timeout, func() (string, error) {
		unserved, err := e.client.Cluster().FirstUnserved(kinds)
		if unserved != nil {
			return fmt.Sprintf("the kind %s to be served in %s", unserved.Kind, unserved.GroupVersion()), nil
		}
		return "", err
	})
}
