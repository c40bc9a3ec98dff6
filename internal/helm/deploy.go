package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/values"
)

// Deployment is an install or an upgrade.
type Deployment struct {
	Chart  *charts.Chart
	Values map[string]any
	Mark   Mark
	// Install runs the install hooks. It is for a release that has not succeeded since it was last uninstalled.
	Install bool
	// CreateNamespaces are made first, if they are missing.
	CreateNamespaces []string
	PostRender       postrender.Steps
	// ReuseValuesOf, unless zero, is the revision whose values are kept where they are not overridden.
	ReuseValuesOf int
	// Tested says that tests will follow.
	Tested bool

	MaxHistory          int
	Force               bool
	SkipCRDs            bool
	UpgradeCRDs         bool
	DisableHooks        bool
	IgnoreUnknownFields bool
}

// Deploy makes a revision. If it fails before anything is applied, it makes none.
func (s *Session) Deploy(deployment Deployment, pace *Pace) error {
	return s.redacted(s.deploy(deployment, pace))
}

func (s *Session) deploy(deployment Deployment, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return err
	}
	if d.mark, d.steps = deployment.Mark, deployment.PostRender; deployment.Tested {
		d.outcome = Untested
	}
	c.revision = func() *Stored { return d.current }
	if deployment.IgnoreUnknownFields {
		c.validation = metav1.FieldValidationIgnore
	}
	given := runtime.DeepCopyJSON(deployment.Values)
	if deployment.ReuseValuesOf > 0 {
		base, err := s.Stored(deployment.ReuseValuesOf)
		if err != nil {
			return err
		}
		given = values.Merged(base.Values(), given)
		d.mark.Sensitive = d.mark.Sensitive || readRecord(&base.meta).Sensitive
	}
	if err := c.layGround(deployment, given); err != nil {
		return err
	}
	config, err := s.configuration(d, c)
	if err != nil {
		return err
	}
	// Wait is always on: see cluster.Wait.
	if deployment.Install {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.DisableHooks = s.target.Name, s.target.Namespace, deployment.DisableHooks
		install.Replace, install.Wait, install.SkipCRDs, install.SkipSchemaValidation = true, true, true, true
		install.PostRenderer = postRenderer{deployment.PostRender}
		_, err = install.Run(deployment.Chart.Copy(), given)
	} else {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.DisableHooks, upgrade.Force = s.target.Namespace, deployment.DisableHooks, deployment.Force
		upgrade.ResetValues, upgrade.Wait, upgrade.SkipSchemaValidation = true, true, true
		upgrade.PostRenderer = postRenderer{deployment.PostRender}
		_, err = upgrade.Run(s.target.Name, deployment.Chart.Copy(), given)
	}
	return s.conclude(d, c, deployment.MaxHistory, err)
}

type postRenderer struct{ steps postrender.Steps }

func (p postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	changed, err := p.steps.Manifest(rendered.String())
	return bytes.NewBufferString(changed), err
}

// layGround checks the values, and makes what the release needs but does not own.
func (c *cluster) layGround(deployment Deployment, given map[string]any) error {
	resolved, err := deployment.Chart.Resolve(given)
	if err != nil {
		return err
	}
	if err := charts.CheckSchema(resolved, given); err != nil {
		return err
	}
	for _, name := range deployment.CreateNamespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := c.core.Namespaces().Create(c.ctx, namespace, metav1.CreateOptions{FieldManager: fieldManager})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating namespace %s: %w", name, err)
		}
	}
	if deployment.SkipCRDs || !deployment.Install && !deployment.UpgradeCRDs {
		return nil
	}
	return c.applyCRDs(resolved, deployment.UpgradeCRDs)
}
