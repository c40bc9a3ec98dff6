package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

// offersPatience bounds the wait for all sources together.
const offersPatience = 15 * time.Second

// offer is what the source of a release has: within its range, and at all. A source that does not answer gives "?".
type offer struct {
	allowed, newest, trouble string
	// isReported is true of an offer that was taken from the release's status.
	isReported bool
	// askedFor is the release as it was when its source was asked.
	askedFor *v1.HelmRelease
}

// holdsFor is false once a release names another chart, or has deployed a version that the offer did not foresee.
func (o offer) holdsFor(release *v1.HelmRelease) bool {
	deployed := release.Status
	foreseen := deployed.Revision == o.askedFor.Status.Revision || versionOf(deployed.ChartVersion, deployed.Revision) == o.allowed
	return !o.isReported && foreseen && equality.Semantic.DeepEqual(release.Spec.Chart, o.askedFor.Spec.Chart)
}

// offers has the offer for each release.
type offers map[types.UID]offer

// updated returns the offers for some releases, and those releases whose sources had to be asked for that.
func (known offers) updated(ctx context.Context, resolver *inputs.Resolver, releases []*v1.HelmRelease) (_ offers, asked []*v1.HelmRelease) {
	ctx, cancel := context.WithTimeout(ctx, offersPatience)
	defer cancel()
	var (
		found  = make([]offer, len(releases))
		start  = time.Now()
		asking sync.WaitGroup
		turns  = make(chan struct{}, 16)
	)
	for i, release := range releases {
		fresh := source.Freshness{MaxAge: time.Hour}
		if last, ok := known[release.UID]; ok && last.holdsFor(release) {
			found[i] = last
			continue
		} else if ok {
			fresh.Since = start
		}
		asked = append(asked, release)
		turns <- struct{}{}
		asking.Go(func() {
			found[i] = offerFor(ctx, resolver, release, fresh)
			<-turns
		})
	}
	asking.Wait()
	all := offers{}
	for i, release := range releases {
		all[release.UID] = found[i]
	}
	return all, asked
}

func offerFor(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease, fresh source.Freshness) offer {
	found := offer{allowed: "?", newest: "?", askedFor: release}
	chart, problem := resolver.Locate(ctx, release)
	if problem != nil && problem.Unreadable {
		return reportedOffer(release)
	}
	if problem == nil {
		var resolved source.Resolved
		if resolved, problem = resolver.Fetch(ctx, chart, fresh); problem == nil {
			found.allowed = versionOf(resolved.Chart.Version, resolved.Revision)
			found.newest = found.allowed
		}
		// A ref has nothing newer than what it points to.
		if followsRef := chart.Request.Ref != "" || chart.Request.Type == v1.SourceTypeGit && chart.Request.Version == ""; !followsRef {
			chart.Request.Version, chart.Request.Ref = "*", ""
			if newest, err := resolver.Sources.Resolve(ctx, chart.Request, fresh); err == nil {
				found.newest = versionOf(newest.Chart.Version, newest.Revision)
			}
		}
	}
	if problem != nil {
		found.trouble = problem.Field.Error()
	}
	return found
}

// reportedOffer is what the reconciler last found, for someone who may use a source but may not read its description.
func reportedOffer(release *v1.HelmRelease) offer {
	status := release.Status
	allowed := versionOf(status.ChartVersion, status.Revision)
	if fetched := meta.FindStatusCondition(status.Conditions, v1.ConditionChartFetched); fetched != nil && fetched.Reason == v1.ReasonSucceeded {
		// The message is the chart's name and its version.
		if _, version, _ := strings.Cut(fetched.Message, " "); version != status.ChartVersion {
			allowed = version
		}
	}
	return offer{allowed: allowed, newest: cmp.Or(status.NewestVersion, "-"), askedFor: release, isReported: true}
}

// versionOf adds the commit of a chart from Git.
func versionOf(version, revision string) string {
	if len(revision) == 40 && revision != version {
		return fmt.Sprintf("%s@%.7s", version, revision)
	}
	return cmp.Or(version, "-")
}
