package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Deployment is an install or an upgrade.
type Deployment struct {
	Mark Mark
	// CreateNamespaces are made first, if they are missing.
	CreateNamespaces []string
	// Tested says that tests will follow.
	Tested bool

	MaxHistory          int
	Force               bool
	UpgradeCRDs         bool
	DisableHooks        bool
	IgnoreUnknownFields bool
}

// Deploy makes a revision of what this session has rendered. If it fails before anything is applied, it makes none.
func (s *Session) Deploy(rendered *Rendered, deployment Deployment, pace *Pace) error {
	return s.redacted(s.deploy(rendered, deployment, pace))
}

func (s *Session) deploy(rendered *Rendered, deployment Deployment, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return err
	}
	if d.mark, d.fill = deployment.Mark, rendered.fill; deployment.Tested {
		d.outcome = Untested
	}
	d.mark.Sensitive = d.mark.Sensitive || rendered.sensitive
	c.revision, c.parsed[rendered.Manifest] = func() *Stored { return d.current }, rendered.Objects
	if deployment.IgnoreUnknownFields {
		c.validation = metav1.FieldValidationIgnore
	}
	if err := c.layGround(rendered, deployment); err != nil {
		return err
	}
	config, err := s.configuration(d, c)
	if err != nil {
		return err
	}
	// Helm is given a chart with no templates. The manifest comes in as if from a post-renderer, and the rest when the
	// revision is recorded. Wait is always on: see cluster.Wait.
	empty := &chart.Chart{Metadata: &chart.Metadata{Name: rendered.Metadata.Name, Version: rendered.Metadata.Version}}
	if rendered.rendering.Install {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.DisableHooks = s.target.Name, s.target.Namespace, deployment.DisableHooks
		install.Replace, install.Wait, install.PostRenderer = true, true, fixedManifest(rendered.Manifest)
		_, err = install.Run(empty, nil)
	} else {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.DisableHooks, upgrade.Force = s.target.Namespace, deployment.DisableHooks, deployment.Force
		upgrade.ResetValues, upgrade.Wait, upgrade.PostRenderer = true, true, fixedManifest(rendered.Manifest)
		_, err = upgrade.Run(s.target.Name, empty, nil)
	}
	return s.conclude(d, c, deployment.MaxHistory, err)
}

type fixedManifest string

func (m fixedManifest) Run(*bytes.Buffer) (*bytes.Buffer, error) {
	return bytes.NewBufferString(string(m)), nil
}

// fill makes a revision what it would be had Helm rendered it.
func (r *Rendered) fill(revision *release.Release) {
	job := r.rendering.Job
	revision.Chart, revision.Config = job.Chart.Stored(r.Metadata, r.Defaults), job.Values
	revision.Manifest, revision.Hooks, revision.Info.Notes = r.Manifest, r.Hooks, r.Notes
}

// layGround makes what the release needs but does not own.
func (c *cluster) layGround(rendered *Rendered, deployment Deployment) error {
	if len(deployment.CreateNamespaces)+len(rendered.CRDs) == 0 {
		return nil
	}
	// Nothing is made for a revision that cannot be recorded.
	whole := &release.Release{Info: &release.Info{}}
	rendered.fill(whole)
	if _, err := encode(whole); err != nil {
		return err
	}
	for _, name := range deployment.CreateNamespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := c.core.Namespaces().Create(c.ctx, namespace, metav1.CreateOptions{FieldManager: fieldManager})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating namespace %s: %w", name, err)
		}
	}
	return c.applyCRDs(rendered.CRDs, deployment.UpgradeCRDs)
}
