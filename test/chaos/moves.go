package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// This file has the storm's releases, and the changes that it makes to them.

// published is the newest version of a chart, which all three sources have.
type published struct {
	name         string
	patch, build int
}

func (s *storm) upload(p *published) {
	chart, files := chartOf(p.name, p.patch, p.build), map[string]string{}
	for path, content := range chart {
		files[p.name+"/"+path] = content
	}
	s.repository.Publish(chart.Archive())
	s.registry.Push(chart.Archive())
	s.git.Commit(files)
}

// publish adds a version, or at times replaces the newest.
func (s *storm) publish() {
	chart := s.charts[s.random.IntN(len(s.charts))]
	if chart.build++; s.random.IntN(4) > 0 {
		chart.patch++
	}
	s.upload(chart)
}

// populate makes a release for each way to meet a failure and each length of history. The sources, the shards and the
// other features are spread over those.
func (s *storm) populate(ctx context.Context) {
	for i := range 4 {
		s.charts = append(s.charts, &published{name: fmt.Sprint("storm-", i)})
		s.upload(s.charts[i])
	}
	s.base = s.newSubject("storm-base", v1.HelmReleaseSpec{
		Chart: v1.Chart{Repository: s.repository.URL, Name: s.charts[0].name, Version: "1.x"}, Interval: everySecond,
	}, &s.charts[0].build)
	s.base.create(ctx)
	rollbacks := []*v1.Rollback{nil, {Enable: true}, {Enable: true, Retry: true, MaxRetries: new(int32(2)), Wait: true}}
	for i := range 12 {
		chart := s.charts[i%4]
		spec := v1.HelmReleaseSpec{
			Chart: []v1.Chart{
				{Repository: s.repository.URL, Name: chart.name, Version: "1.x"},
				{Repository: s.registry.URL, Name: chart.name, Version: "1.x"},
				{Git: s.git.URL, Ref: "main", Path: chart.name},
			}[i%3],
			Interval: everySecond, Rollback: rollbacks[i/4], MaxHistory: &[]int32{1, 2, 3, 10}[i%4],
		}
		s.addFeatures(i, &spec)
		release := s.newSubject(fmt.Sprint("storm-", i), spec, &chart.build)
		release.expires = i%5 < 2
		if i%2 == 1 {
			release.shard = pairShard
		}
		release.create(ctx)
		s.releases = append(s.releases, release)
	}
}

var everySecond = &metav1.Duration{Duration: time.Second}

func (s *storm) addFeatures(i int, spec *v1.HelmReleaseSpec) {
	among := func(numbers ...int) bool { return slices.Contains(numbers, i) }
	if among(1, 2, 4, 7, 8, 11) {
		spec.ApplyMethod = v1.ApplyServerSide
	}
	if among(0, 3, 6, 9) {
		spec.Test = &v1.Test{Enable: true}
	}
	if among(2, 5, 11) {
		spec.DependsOn = []v1.ObjectReference{{LocalReference: v1.LocalReference{Name: releaseName}, Namespace: s.base.namespace}}
	}
	if among(1, 6, 8) {
		spec.DriftDetection = &v1.DriftDetection{Mode: v1.DriftCorrect}
	}
	if among(3, 4, 10) {
		spec.Gates = &v1.ReleaseGates{}
	}
	if among(4, 10) {
		spec.Gates.Approval = v1.ApprovalAlways
	}
}

// stormMove is a kind of change.
type stormMove struct {
	name string
	// weight is how often it is in a deck.
	weight int
	// suits, unless nil, picks the releases that it can be made to.
	suits func(v1.HelmReleaseSpec) bool
	make  move
}

func (s *storm) allMoves() []stormMove {
	edit := func(broken defect) move { return func(ctx context.Context, r *subject) { r.edit(ctx, broken) } }
	correctsDrift := func(spec v1.HelmReleaseSpec) bool { return spec.DriftDetection != nil }
	hasDependency := func(spec v1.HelmReleaseSpec) bool { return len(spec.DependsOn) > 0 }
	hasGates := func(spec v1.HelmReleaseSpec) bool { return spec.Gates != nil }
	return []stormMove{
		{"edits", 6, nil, edit(sound)},
		{"edits with a bad object", 3, nil, edit(badObject)},
		{"edits with a failing hook", 3, nil, edit(badHook)},
		{"edits of no consequence", 2, nil, func(ctx context.Context, r *subject) { r.touch(ctx) }},
		{"edits of a ConfigMap", 2, nil, func(ctx context.Context, r *subject) { r.changeSetting(ctx) }},
		{"edits with a ConfigMap", 2, nil, func(ctx context.Context, r *subject) {
			r.changeSetting(ctx)
			r.edit(ctx, sound)
		}},
		{"edits with a dependency", 2, hasDependency, func(ctx context.Context, r *subject) { r.editAfter(ctx, s.base) }},
		{"edits that close or open a window", 2, hasGates, func(ctx context.Context, r *subject) {
			r.setFrozen(!isFrozen(r.spec))
			r.edit(ctx, sound)
		}},
		{"edits during a move to another shard", 2, nil, func(ctx context.Context, r *subject) {
			r.edit(ctx, sound)
			r.moveToOtherShard(ctx)
		}},
		{"moves to another shard", 1, nil, func(ctx context.Context, r *subject) { r.moveToOtherShard(ctx) }},
		{"changes by hand", 2, correctsDrift, func(ctx context.Context, r *subject) { r.tamper(ctx, s.random.IntN(2) == 0) }},
		{"objects lost to a stranger", 2, nil, func(ctx context.Context, r *subject) { r.loseObject(ctx) }},
		{"deletions", 3, nil, uninstall},
		{"deletions of a namespace", 1, nil, func(ctx context.Context, r *subject) { r.removeNamespace(ctx) }},
		{"publications", 3, nil, func(context.Context, *subject) { s.publish() }},
	}
}

// change draws from a deck, so that a short run makes each move. A release that is gone is created first.
func (s *storm) change(ctx context.Context) {
	if len(s.moves) == 0 {
		for _, m := range s.allMoves() {
			s.moves = append(s.moves, slices.Repeat([]stormMove{m}, m.weight)...)
		}
		s.random.Shuffle(len(s.moves), func(i, j int) { s.moves[i], s.moves[j] = s.moves[j], s.moves[i] })
	}
	next := s.moves[0]
	s.moves = s.moves[1:]
	suited := slices.DeleteFunc(slices.Clone(s.releases), func(r *subject) bool { return next.suits != nil && !next.suits(r.spec) })
	release := suited[s.random.IntN(len(suited))]
	if !release.exists {
		s.done["creations"]++
		release.create(ctx)
	}
	s.done[next.name]++
	next.make(ctx, release)
}
