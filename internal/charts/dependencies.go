package charts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
)

// Need is a dependency that must be added to a chart.
type Need struct {
	Name       string
	Repository string
	// Version is that of the lock file, and without one the chart's range.
	Version string
	// Lock is the name of the lock file, if Version comes from it.
	Lock string
}

// Folder returns the path of a file:// dependency.
func (n Need) Folder() (string, bool) {
	return strings.CutPrefix(n.Repository, "file://")
}

// Named tells whether the repository is given by a name, as @stable or alias:stable, and not by its address.
func (n Need) Named() bool {
	return strings.HasPrefix(n.Repository, "@") || strings.HasPrefix(n.Repository, "alias:")
}

// MetBy tells whether a chart is the one that is needed.
func (n Need) MetBy(c *Chart) bool {
	return n.metBy(c.loaded)
}

func (n Need) metBy(c *chart.Chart) bool {
	return c.Name() == n.Name && allows(n.Version, c.Metadata.Version)
}

func allows(wanted, version string) bool {
	if wanted == "" || wanted == version {
		return true
	}
	constraints, badRange := semver.NewConstraint(wanted)
	parsed, badVersion := semver.NewVersion(version)
	return badRange == nil && badVersion == nil && constraints.Check(parsed)
}

// Needs returns the dependencies that the charts/ folder does not supply. It never supplies a file:// dependency,
// as a copy that `helm dependency build` left there would hide every later change.
func (c *Chart) Needs() ([]Need, error) {
	needs, _, err := c.sortDependencies()
	return needs, err
}

func (c *Chart) sortDependencies() (needs []Need, vendored []*chart.Chart, err error) {
	var locked []*chart.Dependency
	if c.loaded.Lock != nil {
		locked = slices.Clone(c.loaded.Lock.Dependencies)
	}
	subcharts := c.loaded.Dependencies()
	for _, wanted := range c.loaded.Metadata.Dependencies {
		need := Need{Name: wanted.Name, Repository: wanted.Repository, Version: wanted.Version}
		if c.loaded.Lock != nil && need.Repository != "" {
			// The lock's digest is no help: it covers the addresses that names had on the machine that wrote it.
			at := slices.IndexFunc(locked, need.lockedBy)
			if at < 0 {
				return nil, nil, fmt.Errorf("%s is out of date: it has no %s from that repository; run `helm dependency update` and commit the result",
					c.lockName(), strings.TrimSpace(need.Name+" "+need.Version))
			}
			need.Version, need.Lock = locked[at].Version, c.lockName()
			locked = slices.Delete(locked, at, at+1)
		}
		_, local := need.Folder()
		switch at := slices.IndexFunc(subcharts, need.metBy); {
		case at >= 0 && !local:
			vendored = append(vendored, subcharts[at])
		case need.Repository == "":
			return nil, nil, fmt.Errorf("the dependency %s has no repository, and is not in charts/; commit it there or name its repository",
				strings.TrimSpace(need.Name+" "+need.Version))
		case !slices.Contains(needs, need):
			needs = append(needs, need)
		}
	}
	return needs, vendored, nil
}

func (n Need) lockedBy(entry *chart.Dependency) bool {
	return entry != nil && entry.Name == n.Name && allows(n.Version, entry.Version) &&
		(n.Named() || strings.TrimRight(entry.Repository, "/") == strings.TrimRight(n.Repository, "/"))
}

func (c *Chart) lockName() string {
	if _, ok := c.File("requirements.lock"); ok {
		return "requirements.lock"
	}
	return "Chart.lock"
}

// With returns the chart with what it needs added. An added chart takes the place of outdated copies in charts/.
func (c *Chart) With(added []*Chart) (*Chart, error) {
	if len(added) == 0 {
		return c, nil
	}
	_, vendored, err := c.sortDependencies()
	if err != nil {
		return nil, err
	}
	var subcharts []*chart.Chart
	for _, has := range c.loaded.Dependencies() {
		if slices.Contains(vendored, has) || !slices.ContainsFunc(added, func(a *Chart) bool { return a.Name == has.Name() }) {
			subcharts = append(subcharts, clone(has))
		}
	}
	// Aliases of one chart share one copy of it.
	distinct := slices.SortedStableFunc(slices.Values(added), func(a, b *Chart) int { return cmp.Compare(a.Digest, b.Digest) })
	for _, subchart := range slices.CompactFunc(distinct, func(a, b *Chart) bool { return a.Digest == b.Digest }) {
		subcharts = append(subcharts, subchart.Copy())
	}
	whole := c.Copy()
	whole.SetDependencies(subcharts...)
	return New(whole)
}
