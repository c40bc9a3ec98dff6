package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// settle waits until each subject is as it should be. It fails at once on anything that a book has flagged.
func (r *rig) settle(ctx context.Context, subjects []*subject) error {
	var flagged, unsettled map[*subject][]finding
	var died error
	err := until(ctx, r.patience, func() bool {
		flagged, unsettled = map[*subject][]finding{}, map[*subject][]finding{}
		for _, s := range subjects {
			// This is read first: what was sent by then is in the book, or soon will be.
			busy := s.queued.Load() > 0
			r.journal.read(s.namespace, func(b *book) {
				if len(b.findings) > 0 {
					flagged[s] = slices.Clone(b.findings)
				}
				if lacks := b.lacks(s); busy || len(lacks) > 0 {
					unsettled[s] = lacks
				} else {
					b.tampered = false
				}
			})
		}
		died = errors.Join(alive(r.reconciler), alive(r.webhook.Program))
		return len(flagged) > 0 || len(unsettled) == 0 || died != nil
	})
	switch {
	case len(flagged) > 0:
		return r.verdict(flagged)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("not settled after %s\n%w", r.patience, r.verdict(unsettled))
	}
	return errors.Join(err, died)
}

// lacks says how a release differs from where it should come to rest.
func (b *book) lacks(s *subject) []finding {
	last := b.last()
	switch {
	case !s.exists && b.release == nil:
		if b.terminating {
			return []finding{found(notPending, "the namespace is still there")}
		}
		return b.remains()
	case !s.exists || b.release != nil && b.release.DeletionTimestamp != nil:
		return []finding{found(notPending, "the HelmRelease is still there, and Ready is %s", readiness(b.release))}
	case b.release == nil || last == nil:
		return []finding{found(converges, "nothing is installed")}
	}
	var deployed []int
	for _, r := range b.revisions {
		if !r.pruned && r.pending() {
			return []finding{found(notPending, "revision %d is %s", r.number, r.status)}
		}
		if !r.pruned && r.status == "deployed" {
			deployed = append(deployed, r.number)
		}
	}
	wanted, tried, good := s.wanted(), b.tried(), b.good()
	switch {
	case tried.inputs != wanted:
		return []finding{found(converges, "revision %d has %s, not %s", tried.number, tried.inputs, wanted)}
	case good != nil && !slices.Equal(deployed, []int{good.number}):
		return []finding{found(converges, "the deployed revisions are %v, not %d alone", deployed, good.number)}
	case wanted.broken == sound:
		return append(b.lacksDeployment(last), b.lacksCondition(v1.ConditionReady)...)
	case hasCondition(b.release, v1.ConditionReady):
		return []finding{found(readyIsTrue, "it is Ready with %s", wanted)}
	case b.refusals(wanted) < tries(b.release):
		return []finding{found(converges, "%s has had %d of its %d tries", wanted, b.refusals(wanted), tries(b.release))}
	case good != nil && b.release.GetRollback().Enable:
		return append(b.lacksDeployment(last), b.lacksCondition(v1.ConditionStalled)...)
	default:
		return append(b.unrecorded(), b.lacksCondition(v1.ConditionStalled)...)
	}
}

func (b *book) lacksDeployment(last *revision) []finding {
	if last.status != "deployed" {
		return []finding{found(converges, "revision %d is %s", last.number, last.status)}
	}
	return b.differences(last, false)
}

func (b *book) lacksCondition(kind string) []finding {
	if !hasCondition(b.release, kind) {
		return []finding{found(converges, "the HelmRelease is not %s; Ready is %s", kind, readiness(b.release))}
	}
	return nil
}

// unrecorded are the objects of a failed release that no later revision could know to remove. Hooks are judged once
// a revision succeeds, or the release goes.
func (b *book) unrecorded() (findings []finding) {
	for name, object := range b.objects {
		if !isHook(object) && b.newest(func(r *revision) bool { return !r.pruned && r.has(name) }) == nil {
			findings = append(findings, found(noOrphan, "%s is in no record", name))
		}
	}
	return findings
}

// verdict lists the findings, and tells the story of the first few releases.
func (r *rig) verdict(findings map[*subject][]finding) error {
	const stories, lines = 3, 70
	var list, told []string
	for i, s := range slices.SortedFunc(maps.Keys(findings), func(a, b *subject) int { return strings.Compare(a.namespace, b.namespace) }) {
		for _, f := range findings[s] {
			list = append(list, fmt.Sprintf("FAILED %q in %s: %s", f.check, s.namespace, f.detail))
		}
		if s.queued.Load() > 0 {
			list = append(list, "A change to "+s.namespace+" is not made yet")
		}
		if i < stories {
			r.journal.read(s.namespace, func(b *book) {
				end := len(b.story)
				if first := slices.IndexFunc(b.story, func(line string) bool { return strings.Contains(line, " !! ") }); first >= 0 {
					end = first + 1
				}
				told = slices.Concat(told, []string{"", "In " + s.namespace + ":"}, b.story[max(0, end-lines):end])
			})
		}
	}
	return errors.New(strings.Join(append(list, told...), "\n"))
}
