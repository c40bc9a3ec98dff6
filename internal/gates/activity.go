package gates

import (
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

// Inputs is what a release is made from at one moment.
type Inputs struct {
	Generation int64
	// Sync is the annotation by which a person asks for a look at the sources.
	Sync string
	Content
	// Fetching is true while the Content is not known yet, because a source is being asked.
	Fetching bool
}

// Content identifies the values, the chart and the chart's address. A part that cannot be had is empty.
type Content struct {
	SpecHash, ChartDigest, Source string
}

// Activity is what has lately happened to the inputs of a release. It lives in memory only. A process that starts takes
// every input to have just changed, so a restart can delay a change but never hasten it.
type Activity struct {
	// ChangedAt is when the spec or the content last changed.
	ChangedAt time.Time
	// ChartChangedAt is when the chart last changed.
	ChartChangedAt time.Time
	// Edited is true if an edit of the spec is a part of that change, and Synced if a sync was asked for with it.
	Edited, Synced bool

	last Inputs
	// busyAt is the last time that anything happened.
	busyAt time.Time
}

// NewActivity starts at the first sight of a release. An edit from before then does not count, because nothing says how
// long ago it was made, or what has changed since. Only the creation of the release does, and a sync that is unanswered.
func NewActivity(release *v1.HelmRelease, now time.Time) Activity {
	last := Inputs{Generation: release.Generation, Sync: release.Status.LastHandledSync, Fetching: true}
	created := release.Generation == 1 && release.Status.ObservedGeneration != 1
	return Activity{ChangedAt: now, ChartChangedAt: now, Edited: created, busyAt: now, last: last}
}

// Observe returns the activity after a look at the inputs.
func (a Activity) Observe(inputs Inputs, now time.Time) Activity {
	before := a.last
	if inputs.Fetching {
		inputs.Content = before.Content
	}
	a.last = inputs
	if inputs.Content != before.Content {
		// Content that changes well after an edit is no part of it, unless it took that long to fetch.
		if !before.Fetching && now.Sub(a.busyAt) > EditQuiet {
			a.Edited, a.Synced = false, false
		}
		a.ChangedAt, a.busyAt = now, now
	}
	if inputs.ChartDigest != before.ChartDigest {
		a.ChartChangedAt = now
	}
	if inputs.Generation != before.Generation {
		a.ChangedAt, a.busyAt, a.Edited = now, now, true
	}
	if inputs.Sync != before.Sync {
		a.busyAt, a.Synced = now, true
	}
	return a
}

// Started returns the activity after a revision has begun. An edit that is deployed hastens no later change.
func (a Activity) Started() Activity {
	a.Edited, a.Synced = false, false
	return a
}
