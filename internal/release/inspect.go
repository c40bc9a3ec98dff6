package release

import (
	"context"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/drift"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
)

// Subject returns what a policy judges of a stored revision. Helm does not store the crds/ of subcharts.
func (s *Session) Subject(ctx context.Context, number int) (policy.Subject, error) {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return policy.Subject{}, err
	}
	merged, err := chartutil.CoalesceValues(revision.Chart, revision.Config)
	subject := policy.Subject{
		Chart:   revision.Chart.Metadata,
		Values:  merged,
		Objects: s.everyObject(revision, true),
		Secrets: s.Secrets(),
	}
	return subject, s.mask(err)
}

// everyObject returns the objects of a revision's manifest and of its hooks, with their namespaces.
func (s *Session) everyObject(revision *record.Revision, withCRDs bool) []*unstructured.Unstructured {
	objects := manifest.Readable(revision.Manifest)
	if withCRDs {
		for _, file := range revision.Chart.CRDObjects() {
			objects = append(objects, manifest.Readable(string(file.File.Data))...)
		}
	}
	for _, hook := range revision.Hooks {
		objects = append(objects, manifest.Readable(hook.Manifest)...)
	}
	placed, _ := s.client.Cluster().Place(objects, s.options.Namespace, time.Time{})
	return placed
}

// DriftOptions say what a check for drift looks at, and whether it restores what it finds.
type DriftOptions struct {
	Only    func(cluster.ID) bool
	Ignore  []v1.DriftIgnore
	Correct bool
	Fights  *drift.Fights
}

// DetectDrift compares objects of the last revision with the cluster.
func (s *Session) DetectDrift(ctx context.Context, options DriftOptions) ([]drift.Finding, error) {
	last := s.History().LastRevision()
	revision, err := s.vouchedRevision(ctx, last)
	if err != nil {
		return nil, err
	}
	objects, err := s.objectsAndUnserved(ctx, last)
	if err != nil {
		return nil, s.mask(err)
	}
	objects = slices.DeleteFunc(objects, func(object cluster.Object) bool { return !options.Only(object.ID()) })
	objects, _ = cluster.MergeDuplicates(objects)
	detector := drift.Detector{
		Client: s.client, Owner: s.options.Owner, Ignore: options.Ignore, Correct: options.Correct, Fights: options.Fights,
		Mask: s.shown, ServerSide: revision.ServerSide(),
	}
	return detector.Check(ctx, objects)
}
