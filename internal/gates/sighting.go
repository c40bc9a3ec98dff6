package gates

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// maxSightings is one for the current chart, and 20 for later ones.
const maxSightings = 21

// Sightings say when the charts of one release were first seen, oldest first. Publishers write their own dates, so only
// these count for a minimum age.
type Sightings []v1.Sighting

// Find returns the sighting of a chart at a source, or nil.
func (s Sightings) Find(sourceToken, digest string) *v1.Sighting {
	if at := s.index(digest); at >= 0 && s[at].SourceHash == sourceToken {
		return &s[at]
	}
	return nil
}

func (s Sightings) index(digest string) int {
	return slices.IndexFunc(s, func(one v1.Sighting) bool { return one.ChartDigest == digest })
}

// firstSeen takes a chart that has no sighting to be seen now.
func (s Sightings) firstSeen(digest string, now time.Time) time.Time {
	if at := s.index(digest); at >= 0 {
		return s[at].FirstSeen.Time
	}
	return WholeSecond(now)
}

// Observe returns the sightings with the charts that are newest, current or promoted, and without those that can no longer
// be chosen. firstSeen is asked about each chart that is new to the list.
func (c Control) Observe(offer Offer, firstSeen func(digest string) time.Time) Sightings {
	s := slices.DeleteFunc(slices.Clone(c.Sightings), func(one v1.Sighting) bool { return one.SourceHash != offer.Source })
	sight := func(option Option) v1.Sighting {
		seen := metav1.NewTime(WholeSecond(firstSeen(option.Digest)))
		return v1.Sighting{ChartDigest: option.Digest, Revision: option.Revision, SourceHash: offer.Source, FirstSeen: seen}
	}
	if offer.Current.Digest != "" && s.index(offer.Current.Digest) < 0 {
		s = slices.Insert(s, 0, sight(offer.Current))
	}
	if s.index(offer.Newest.Digest) < 0 {
		s = append(s, sight(offer.Newest))
	}
	if offer.FollowsRef {
		return s.ofBranch(offer).thinned()
	}
	s = s.ofRange(offer).thinned()
	// A version that the upstream has run may never have been the newest here. Without a sighting it would never age.
	for _, option := range c.inRange(offer, nil) {
		if s.index(option.Digest) < 0 && len(s) < maxSightings {
			s = append(s, sight(option))
		}
	}
	return s
}

// ofBranch keeps what came between the current chart and the newest. What came after the newest has been reverted.
func (s Sightings) ofBranch(offer Offer) Sightings {
	current, newest := max(s.index(offer.Current.Digest), 0), s.index(offer.Newest.Digest)
	if newest < current {
		return Sightings{s[current], s[newest]}
	}
	return s[current : newest+1]
}

// ofRange drops the versions below the current one, and the old content of a version that was published again.
func (s Sightings) ofRange(offer Offer) Sightings {
	return slices.DeleteFunc(s, func(one v1.Sighting) bool {
		if one.ChartDigest == offer.Newest.Digest || one.ChartDigest == offer.Current.Digest {
			return false
		}
		return one.Revision == offer.Newest.Revision || source.CompareVersions(one.Revision, offer.Current.Revision) <= 0
	})
}

// thinned drops the sightings that follow another most closely. The newest stays, and so do the oldest two: the current
// chart, and the next to come of age. So however often charts are published, one of them gets old enough.
func (s Sightings) thinned() Sightings {
	for len(s) > maxSightings {
		gap := func(i int) time.Duration { return s[i+1].FirstSeen.Sub(s[i-1].FirstSeen.Time) }
		closest := 2
		for i := closest + 1; i < len(s)-1; i++ {
			if gap(i) <= gap(closest) {
				closest = i
			}
		}
		s = slices.Delete(s, closest, closest+1)
	}
	return s
}
