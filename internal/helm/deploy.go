package helm

import (
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/charts"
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

	MaxHistory          int
	ReuseValues         bool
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
	d.mark = deployment.Mark
	if deployment.IgnoreUnknownFields {
		c.validation = metav1.FieldValidationIgnore
	}
	values := runtime.DeepCopyJSON(deployment.Values)
	if deployment.ReuseValues && !deployment.Install {
		values = chartutil.MergeTables(values, runtime.DeepCopyJSON(d.visible[0].Values()))
	}
	if err := c.layGround(deployment, values); err != nil {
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
		_, err = install.Run(deployment.Chart.Copy(), values)
	} else {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.DisableHooks, upgrade.Force = s.target.Namespace, deployment.DisableHooks, deployment.Force
		upgrade.ResetValues, upgrade.Wait, upgrade.SkipSchemaValidation = true, true, true
		_, err = upgrade.Run(s.target.Name, deployment.Chart.Copy(), values)
	}
	return s.conclude(d, c, deployment.MaxHistory, err)
}

// layGround checks the values, and makes what the release needs but does not own.
func (c *cluster) layGround(deployment Deployment, values map[string]any) error {
	resolved, err := deployment.Chart.Resolve(values)
	if err != nil {
		return err
	}
	if err := charts.CheckSchema(resolved, values); err != nil {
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
