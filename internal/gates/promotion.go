package gates

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
)

const (
	maxSoaks = 20
	// upstreamLook is how long a reconciler that has just started is given to look at the upstream's objects.
	upstreamLook = 3 * time.Second
)

// Upstream is the release that promoteFrom names.
type Upstream struct {
	// Name is its namespace and name.
	Name  string
	Soaks Soaks
	// Problem, unless empty, says why it promotes nothing, as in "does not exist".
	Problem string
	// Soak is how long it must have been Healthy with a chart.
	Soak time.Duration
	// HealthDelay is how late a status tells of trouble. A soak that still goes on must last that much longer.
	HealthDelay time.Duration
	// Unhealthy is the digest of the chart that it runs, if its condition Healthy is false now.
	Unhealthy string
}

// hold is nil if the upstream has run the chart for long enough, or if there is no upstream.
func (u *Upstream) hold(chart, digest string, now time.Time) *Hold {
	if u == nil {
		return nil
	}
	if u.Problem != "" {
		return &Hold{Gate: AwaitingPromotion, Message: fmt.Sprintf("it is promoted from %s, which %s", u.Name, u.Problem)}
	}
	if digest == u.Unhealthy {
		return &Hold{Gate: AwaitingPromotion, Message: fmt.Sprintf("%s runs %s, and is not Healthy", u.Name, chart)}
	}
	message := fmt.Sprintf("%s has not been Healthy with the content of %s", u.Name, chart)
	if u.Soak > 0 {
		message += " for " + phrase.Duration(u.Soak)
	}
	at := u.Soaks.index(digest)
	switch {
	case at < 0:
	case u.Soak == 0 || longest(u.Soaks[at]) >= u.Soak:
		return nil
	case u.Soaks[at].HealthySince != nil:
		return holdUntil(u.Soaks[at].HealthySince.Add(u.Soak+u.HealthDelay), now, AwaitingPromotion, "%s", message)
	}
	return &Hold{Gate: AwaitingPromotion, Message: message}
}

// UpstreamUnseen holds a promotion just after the reconciler has started. The upstream's status is then that from before,
// and says nothing of trouble that has begun since.
func (c Control) UpstreamUnseen(now time.Time) *Hold {
	if c.Upstream == nil {
		return nil
	}
	until := c.WatchedSince.Add(c.Upstream.HealthDelay + upstreamLook)
	return holdUntil(until, now, Settling, "waiting until the health of %s is known after a restart", c.Upstream.Name)
}

// Soaks say how long one release has been Healthy with each of its charts, oldest first.
type Soaks []v1.Soak

func (s Soaks) index(digest string) int {
	return slices.IndexFunc(s, func(one v1.Soak) bool { return one.ChartDigest == digest })
}

func longest(soak v1.Soak) time.Duration {
	return time.Duration(soak.LongestSeconds) * time.Second
}

// Healthy returns the soaks of a release that is Healthy with a chart now. The sightings give the chart's source.
func (s Soaks) Healthy(digest, version string, seen Sightings, now time.Time) Soaks {
	soak := v1.Soak{ChartDigest: digest, ChartVersion: version}
	if at := s.index(digest); at >= 0 {
		soak = s[at] //nolint:gosec // The index was found in this slice.
	}
	if at := seen.index(digest); at >= 0 {
		soak.SourceHash = seen[at].SourceHash
	}
	if soak.HealthySince == nil {
		soak.HealthySince = new(metav1.NewTime(WholeSecond(now)))
	}
	s = s.Without(digest).Ended(now)
	if len(s) >= maxSoaks {
		s = s.Without(s.leastUseful().ChartDigest)
	}
	return append(s, soak)
}

// Ended returns the soaks of a release that stopped being Healthy at a time. With the zero time, the last stretch does not count.
func (s Soaks) Ended(at time.Time) Soaks {
	s = slices.Clone(s)
	for i, soak := range s {
		if soak.HealthySince != nil {
			lasted := int64(at.Sub(soak.HealthySince.Time) / time.Second)
			s[i].HealthySince, s[i].LongestSeconds = nil, max(soak.LongestSeconds, lasted)
		}
	}
	return s
}

// Without returns the soaks with no entry for a chart.
func (s Soaks) Without(digest string) Soaks {
	return slices.DeleteFunc(slices.Clone(s), func(one v1.Soak) bool { return one.ChartDigest == digest })
}

// leastUseful returns the oldest soak that a later one has outlasted, or else the shortest. So many brief ones never push
// out the last that was long enough.
func (s Soaks) leastUseful() v1.Soak {
	for i, soak := range s {
		if slices.ContainsFunc(s[i+1:], func(later v1.Soak) bool { return later.LongestSeconds >= soak.LongestSeconds }) {
			return soak
		}
	}
	return s[len(s)-1]
}
