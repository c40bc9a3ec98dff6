package release

import (
	"context"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// Settings say how a revision is deployed.
type Settings struct {
	cluster.WriteOptions
	// ApplyMethod and HelmVersion are those of the spec. With the last record, they decide WriteOptions.ServerSide.
	ApplyMethod  v1.ApplyMethod
	HelmVersion  string
	MaxHistory   int
	DisableHooks bool
	// RecreatePods deletes the pods of the workloads once those are applied.
	RecreatePods bool
	// Tested says that tests will follow.
	Tested bool
	// CreateNamespaces are made first, if they are missing.
	CreateNamespaces []string
	UpgradeCRDs      bool
}

// SettingsOf returns the settings of an install or an upgrade, all but the namespaces to create.
func SettingsOf(hr *v1.HelmRelease) Settings {
	spec := hr.Spec
	return Settings{
		WriteOptions: cluster.WriteOptions{IgnoreUnknownFields: spec.DisableOpenAPIValidation, Replace: spec.ForceUpgrade},
		ApplyMethod:  spec.ApplyMethod,
		HelmVersion:  spec.HelmVersion,
		MaxHistory:   hr.GetMaxHistory(),
		DisableHooks: spec.DisableHooks,
		Tested:       hr.GetTest().Enable,
		UpgradeCRDs:  spec.UpgradeCRDs,
	}
}

// RollbackSettingsOf returns those of a rollback.
func RollbackSettingsOf(hr *v1.HelmRelease) Settings {
	settings, back := SettingsOf(hr), hr.GetRollback()
	settings.Replace, settings.RecreatePods, settings.DisableHooks = back.Force, back.Recreate, back.DisableHooks
	settings.Tested, settings.UpgradeCRDs = false, false
	return settings
}

// chooseApplyMethod sets ServerSide for the next revision. Unless the spec names a method, that of the last revision is
// kept, and a first install uses that of its Helm.
func (s *Session) chooseApplyMethod(ctx context.Context, settings *Settings, p *plan.Plan) error {
	switch last := s.History().Current().Last(); {
	case p.FromArgoCD:
		settings.ServerSide, settings.Replace = false, false
	case settings.ApplyMethod != "":
		settings.ServerSide = settings.ApplyMethod == v1.ApplyServerSide
	case last == nil:
		settings.ServerSide = settings.HelmVersion == v1.HelmV4
	default:
		revision, err := s.Revision(ctx, last.Revision)
		if err != nil {
			return err
		}
		settings.ServerSide = revision.ServerSide()
	}
	return nil
}
