package helm

import (
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"
)

// Capabilities returns what templates are told of the cluster.
func (e *Engine) Capabilities() (*chartutil.Capabilities, error) {
	apis, err := e.apis.current()
	if err != nil {
		return nil, err
	}
	return apis.capabilities, nil
}

// Place returns the objects with the namespaces that they will have, and apart those of kinds that the cluster does
// not serve. What was known before since is not trusted to say that.
func (e *Engine) Place(objects []*unstructured.Unstructured, namespace string, since time.Time) (placed, unserved []*unstructured.Unstructured) {
	for _, object := range objects {
		mapping, err := e.apis.mapping(object.GroupVersionKind(), since)
		if meta.IsNoMatchError(err) {
			unserved = append(unserved, object)
		}
		placed = append(placed, manifest.Placed(object, namespace, err != nil || mapping.Scope.Name() == meta.RESTScopeNameNamespace))
	}
	return placed, unserved
}

// Rendering is what a revision is rendered from.
type Rendering struct {
	Pool *render.Pool
	// Job lacks what the session knows: the release, the capabilities and lookup.
	Job render.Job
	// Install is for a release that has not succeeded since it was last uninstalled. It runs the install hooks.
	Install bool
	// ReuseValuesOf, unless zero, is the revision whose values are kept where they are not overridden.
	ReuseValuesOf int
}

// Rendered is a revision that is yet to be made.
type Rendered struct {
	*render.Result
	// Subject is what a policy judges of it.
	Subject policy.Subject

	rendering Rendering
	sensitive bool
}

// ErrOverLimit is wrapped by the error of a chart that went past a cap.
var ErrOverLimit = errors.New("the chart is over a limit")

// Render renders the next revision, and changes nothing.
func (s *Session) Render(rendering Rendering) (*Rendered, error) {
	job, rendered := &rendering.Job, &Rendered{}
	if rendering.ReuseValuesOf > 0 {
		base, err := s.Stored(rendering.ReuseValuesOf)
		if err != nil {
			return nil, s.redacted(err)
		}
		job.Values, rendered.sensitive = values.Merged(base.Values(), job.Values), readRecord(&base.meta).Sensitive
	}
	job.Release = chartutil.ReleaseOptions{Name: s.target.Name, Namespace: s.target.Namespace, Revision: 1, IsInstall: true}
	if !rendering.Install {
		job.Release.Revision, job.Release.IsInstall, job.Release.IsUpgrade = s.History().Last().Revision+1, false, true
	}
	var err error
	if job.Capabilities, err = s.engine.Capabilities(); err != nil {
		return nil, err
	}
	job.Lookup = s.lookup
	result, failed := rendering.Pool.Render(s.ctx, *job)
	switch {
	case failed != nil && failed.Stage == render.Limit:
		return nil, fmt.Errorf("%w: %s", ErrOverLimit, failed.Message)
	case failed != nil && failed.Stage == render.Schema:
		return nil, errors.New(failed.Fields(job.Chart, s.secrets).ToAggregate().Error())
	case failed != nil:
		return nil, s.redacted(failed)
	}
	rendered.Result, rendered.rendering = result, rendering
	rendered.Subject = s.subject(result.Metadata, result.Values, result.All())
	return rendered, nil
}

func (s *Session) subject(metadata *chart.Metadata, merged map[string]any, objects []*unstructured.Unstructured) policy.Subject {
	placed, _ := s.engine.Place(objects, s.target.Namespace, time.Time{})
	return policy.Subject{Chart: metadata, Values: merged, Objects: placed, Secrets: s.secrets}
}

// Subject is what a policy judges of a stored revision. Helm stores no crds/ of subcharts.
func (s *Session) Subject(revision int) (policy.Subject, error) {
	stored, err := s.Stored(revision)
	if err != nil {
		return policy.Subject{}, s.redacted(err)
	}
	objects := stored.objects(true)
	merged, err := chartutil.CoalesceValues(stored.release.Chart, stored.release.Config)
	return s.subject(stored.release.Chart.Metadata, merged, objects), s.redacted(err)
}

func (s *Stored) objects(withCRDs bool) []*unstructured.Unstructured {
	objects := readable(s.release.Manifest)
	if withCRDs {
		for _, file := range s.release.Chart.CRDObjects() {
			objects = append(objects, readable(string(file.File.Data))...)
		}
	}
	for _, hook := range s.release.Hooks {
		objects = append(objects, readable(hook.Manifest)...)
	}
	return objects
}

// readable leaves out what cannot be read, as that was never applied.
func readable(text string) []*unstructured.Unstructured {
	objects, _ := manifest.Parse(text)
	return objects
}

// Diff compares what was rendered with the deployed revision, if there is one. crds/ shows if it is applied.
func (s *Session) Diff(rendered *Rendered) (string, error) {
	var before []*unstructured.Unstructured
	if deployed := s.History().Current().Deployed(); deployed != nil {
		stored, err := s.Stored(deployed.Revision)
		if err != nil {
			return "", s.redacted(err)
		}
		before, _ = s.engine.Place(stored.objects(len(rendered.CRDs) > 0), s.target.Namespace, time.Time{})
	}
	return manifest.Diff(before, rendered.Subject.Objects, s.secrets), nil
}
