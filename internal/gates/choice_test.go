package gates

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// option takes a revision, and any primes after it for other content under that revision.
func option(name string) Option {
	return Option{Digest: name, Revision: strings.TrimRight(name, "'")}
}

func digests(options []Option) string {
	var all []string
	for _, one := range options {
		all = append(all, one.Digest)
	}
	return strings.Join(all, " ")
}

func withAge(age time.Duration) []Rules {
	return []Rules{Compile(v1.Gates{MinimumAge: &metav1.Duration{Duration: age}})}
}

func TestChoose(t *testing.T) {
	ran := func(version string, seconds int64) v1.Soak {
		return v1.Soak{ChartDigest: version, ChartVersion: version, SourceHash: "here", LongestSeconds: seconds}
	}
	elsewhere := ran("1.1.0", 3600)
	elsewhere.SourceHash = "there"
	for _, c := range []struct {
		why string
		// offered has what was the newest at each full hour until now. The minimum age is 2h, unless there are soaks.
		current, offered string
		fromGit          bool
		soaks            Soaks
		ready, upcoming  string
	}{
		{why: "nothing new", current: "1.0.0", offered: "1.0.0", ready: "1.0.0"},
		{why: "the oldest comes first", current: "1.0.0", offered: "1.1.0 1.2.0", ready: "1.0.0", upcoming: "1.1.0 1.2.0"},
		{why: "the newest that is old enough", current: "1.0.0", offered: "1.1.0 1.2.0 1.3.0 1.4.0", ready: "1.2.0 1.1.0 1.0.0", upcoming: "1.3.0 1.4.0"},
		{why: "never below the current", current: "1.2.0", offered: "1.1.0 1.1.0 1.1.0 1.3.0", ready: "1.2.0", upcoming: "1.3.0"},
		{why: "new content starts again", current: "1.0.0", offered: "1.1.0 1.1.0 1.1.0'", ready: "1.0.0", upcoming: "1.1.0'"},
		{why: "so does the old if it returns", current: "1.0.0", offered: "1.1.0 1.1.0' 1.1.0", ready: "1.0.0", upcoming: "1.1.0"},
		{why: "a withdrawn version", current: "1.0.0", offered: "1.2.0 1.2.0 1.1.0", ready: "1.0.0", upcoming: "1.1.0"},
		{why: "a stale index loses no time", current: "1.0.0", offered: "1.1.0 1.0.0 1.1.0", ready: "1.1.0 1.0.0"},
		{why: "another range", offered: "0.9.0 0.9.0 1.1.0", upcoming: "1.1.0"},

		{why: "commits", fromGit: true, current: "a", offered: "b c d", ready: "b a", upcoming: "c d"},
		{why: "a revert", fromGit: true, current: "a", offered: "b b a c", ready: "a", upcoming: "c"},
		{why: "a partial revert", fromGit: true, current: "a", offered: "b c c c b d", ready: "b a", upcoming: "d"},

		{why: "a version that was never the newest here", current: "1.0.0", offered: "1.3.0",
			soaks: Soaks{ran("0.9.0", 3600), ran("1.1.0", 3600), ran("1.2.0", 5), ran("2.0.0", 3600)}, ready: "1.1.0 1.0.0", upcoming: "1.3.0 1.2.0"},
		{why: "the one that soaks now comes next", current: "1.0.0", offered: "1.1.0 1.2.0",
			soaks: Soaks{{ChartDigest: "1.1.0", HealthySince: new(stamp(0))}}, ready: "1.0.0", upcoming: "1.1.0 1.2.0"},
		{why: "another source is not asked for it", current: "1.0.0", offered: "1.3.0", soaks: Soaks{elsewhere}, ready: "1.0.0", upcoming: "1.3.0"},
		{why: "but what a mirror has offered counts", current: "1.0.0", offered: "1.1.0 1.3.0", soaks: Soaks{elsewhere}, ready: "1.1.0 1.0.0", upcoming: "1.3.0"},
	} {
		control, offer := Control{Rules: withAge(2 * time.Hour)}, Offer{Source: "here", Range: "1.x", FollowsRef: c.fromGit, Current: option(c.current)}
		if c.soaks != nil {
			control = Control{Upstream: &Upstream{Soak: time.Hour, Soaks: c.soaks}}
		}
		offered := strings.Fields(c.offered)
		for i, newest := range offered {
			offer.Newest = option(newest)
			control.Sightings = control.Observe(offer, func(string) time.Time { return stamp(time.Duration(i+1-len(offered)) * time.Hour).Time })
		}
		if got := control.Choose(offer, noon); digests(got.Eligible) != c.ready || digests(got.Upcoming) != c.upcoming {
			t.Errorf("%s: %q are ready and %q upcoming, want %q and %q", c.why, digests(got.Eligible), digests(got.Upcoming), c.ready, c.upcoming)
		}
	}
}

func TestAPromotedVersionAgesAlthoughItWasNeverTheNewest(t *testing.T) {
	soaked := v1.Soak{ChartDigest: "1.1.0", ChartVersion: "1.1.0", SourceHash: "here", LongestSeconds: 3600}
	control := Control{Rules: withAge(time.Hour), Upstream: &Upstream{Soak: time.Hour, Soaks: Soaks{soaked}}}
	offer := Offer{Source: "here", Range: "1.x", Current: option("1.0.0"), Newest: option("1.2.0")}
	for hours, want := range []string{"1.0.0", "1.1.0 1.0.0"} {
		now := noon.Add(time.Duration(hours) * time.Hour)
		control.Sightings = control.Observe(offer, func(string) time.Time { return now })
		if got := digests(control.Choose(offer, now).Eligible); got != want {
			t.Errorf("after %d hours, %q are eligible, want %q", hours, got, want)
		}
	}
}

func TestFrequentPublishingStarvesNothing(t *testing.T) {
	const age = 300 * time.Minute
	for seed := range uint64(8) {
		random, published := rand.New(rand.NewPCG(seed, 0)), map[Option]time.Time{}
		control := Control{Rules: withAge(age)}
		offer := Offer{Source: "here", Range: "1.x", FollowsRef: seed%2 == 0, Current: option("1.0.0")}
		now, upgraded := noon, noon
		for i := 1; i < 300; i++ {
			now = now.Add(time.Duration(1+random.IntN(5)) * time.Minute)
			offer.Newest = option(fmt.Sprintf("1.%d.0", i))
			published[offer.Newest] = now
			control.Sightings = control.Observe(offer, func(string) time.Time { return now })
			if taken := control.Choose(offer, now).Eligible[0]; taken != offer.Current {
				if now.Sub(published[taken]) < age || source.CompareVersions(taken.Revision, offer.Current.Revision) < 0 {
					t.Fatalf("seed %d: %s is taken after %s, at the age of %s", seed, taken, offer.Current, now.Sub(published[taken]))
				}
				offer.Current, upgraded = taken, now
			}
			if now.Sub(noon) > age+10*time.Minute && now.Sub(upgraded) > age/4 || len(control.Sightings) > maxSightings {
				t.Fatalf("seed %d: no upgrade for %s, with %d sightings", seed, now.Sub(upgraded), len(control.Sightings))
			}
		}
	}
}

func TestSoaks(t *testing.T) {
	at := func(minutes int) time.Time { return noon.Add(time.Duration(minutes) * time.Minute) }
	soaks := Soaks{}.Healthy("a", "1", Sightings{{ChartDigest: "a", SourceHash: "here"}}, at(0)).Healthy("a", "1", nil, at(5)).Ended(at(10))
	soaks = soaks.Healthy("a", "1", nil, at(20)).Healthy("b", "2", nil, at(25))
	if len(soaks) != 2 || soaks[0] != (v1.Soak{ChartDigest: "a", ChartVersion: "1", SourceHash: "here", LongestSeconds: 600}) ||
		!soaks[1].HealthySince.Time.Equal(at(25)) {
		t.Errorf("two times do not add up, and the longer stays: got %+v", soaks)
	}
	for i := range 100 {
		soaks = soaks.Healthy(fmt.Sprint(i), "3", nil, at(26+i))
	}
	if len(soaks) != maxSoaks || soaks.index("a") < 0 || soaks.index("99") < 0 {
		t.Errorf("brief soaks have pushed out the long one: got %+v", soaks)
	}
}
