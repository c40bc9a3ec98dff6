package reconciler

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/health"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/release"
)

// act carries out a decision. What goes wrong in an action of the executor is a fact for the next decision, so an error
// is returned only for a write to the HelmRelease.
func (p *pass) act(ctx context.Context, next decide.Decision) error {
	switch next.Action {
	case decide.None, decide.Prepare:
	case decide.AddFinalizer:
		return p.setFinalizer(ctx, true)
	case decide.RemoveFinalizer:
		return p.setFinalizer(ctx, false)
	case decide.GiveUp:
		return p.giveUp(ctx, next)
	case decide.Interrupt:
		p.state.action.Interrupt(next.Message)
	case decide.Adjust:
		p.state.action.Adjust(next.Wait)
	case decide.DetectDrift:
		p.detectDrift(ctx, next)
	case decide.Install, decide.Upgrade:
		return p.deploy(ctx, next)
	case decide.Rollback:
		if err := p.vouchForCopy(ctx, next); err != nil {
			return err
		}
		fallthrough
	default:
		p.start(ctx, next, p.session, p.executorCall(next))
	}
	return nil
}

// work is a call of the executor. It may outlive the pass, and so must not read from it.
type work func(context.Context, *operation.WaitControl) error

func (p *pass) executorCall(next decide.Decision) work {
	session, settings, test := p.session, p.settings(next), p.facts.GetTest()
	ours, late := p.facts.History.Current().LastMarked(), p.lateOptions()
	if next.Action == decide.Sweep {
		return p.sweep()
	}
	return func(ctx context.Context, control *operation.WaitControl) error {
		switch next.Action {
		case decide.Resume:
			return session.Resume(ctx, settings, control)
		case decide.FinishLate:
			return session.FinishLate(ctx, late, settings, control)
		case decide.Rollback:
			return session.Rollback(ctx, next.Mark, settings, control)
		case decide.Test:
			return session.Test(ctx, next.Mark,
				release.TestSettings{IgnoreFailures: test.IgnoreFailures, Cleanup: test.GetCleanup()}, control)
		case decide.Uninstall:
			return session.Uninstall(ctx, next.SkipHooks, control)
		case decide.Adopt:
			return session.Adopt(ctx, next.Mark)
		case decide.CopyLabels:
			return session.CopyLabels(ctx, *ours)
		case decide.RecordSource:
			return session.RecordSource(ctx, next.Revision, next.Mark.Source, next.Mark.SourceTag)
		case decide.MarkFailed:
			return session.MarkFailed(ctx, next.Outcome, next.Message)
		case decide.MarkUnhealthy:
			return session.MarkUnhealthy(ctx, next.Mark, release.Trouble{
				Why: next.Trouble.Why, Object: health.RefOf(next.Trouble.Object).ID, Fallbacks: next.Trouble.Fallbacks,
			})
		case decide.PruneHistory:
			return session.PruneHistory(ctx, settings.MaxHistory)
		default:
			panic("an action has no implementation")
		}
	}
}

// settings says how the revision of a decision is deployed.
func (p *pass) settings(next decide.Decision) release.Settings {
	if next.Mark.RollbackTo > 0 {
		return release.RollbackSettingsOf(p.facts.HelmRelease)
	}
	settings := release.SettingsOf(p.facts.HelmRelease)
	settings.CreateNamespaces = p.facts.MissingNamespaces
	return settings
}

// deploy installs or upgrades, from a stored revision or from the very rendering that the policies have judged.
func (p *pass) deploy(ctx context.Context, next decide.Decision) error {
	session, settings := p.session, p.settings(next)
	if next.Revision > 0 {
		if err := p.vouchForCopy(ctx, next); err != nil {
			return err
		}
		p.start(ctx, next, session, func(ctx context.Context, control *operation.WaitControl) error {
			return session.Redeploy(ctx, next.Revision, next.Mark, settings, control)
		})
		return nil
	}
	session, prepared := p.state.rendering.session, p.state.rendering.prepared
	if err := p.vouchForCandidate(ctx, session, prepared); err != nil {
		return err
	}
	logDiff := p.options.LogDiffs && next.Action == decide.Upgrade
	p.state.candidate = nil
	p.noteIgnoredGates(next, session.History().LastRevision()+1)
	p.expectObjects(prepared)
	if destroyed := prepared.Summary.Destructive; len(destroyed) > 0 {
		message := "deleting or recreating " + strings.Join(destroyed, ", ")
		p.events().repeat(ctx, corev1.EventTypeWarning, reasonDestructive, message)
	}
	p.start(ctx, next, session, func(ctx context.Context, control *operation.WaitControl) error {
		if logDiff {
			diff, err := session.Diff(ctx, prepared.Candidate)
			if err != nil {
				return err
			}
			log.FromContext(ctx).Info("Upgrading", "diff", diff)
		}
		return session.Deploy(ctx, prepared, next.Mark, settings, control)
	})
	return nil
}
