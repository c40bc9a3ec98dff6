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

func (c *Chart) sortDependencies() (needs []Need, vendored map[*chart.Chart]bool, err error) {
	locked, subcharts := c.readLock(), subchartsByName(c.loaded)
	vendored, needed := map[*chart.Chart]bool{}, map[Need]bool{}
	for _, wanted := range c.loaded.Metadata.Dependencies {
		need := Need{Name: wanted.Name, Repository: wanted.Repository, Version: wanted.Version}
		if locked != nil && need.Repository != "" {
			need, err = locked.pin(need)
			if err != nil {
				return nil, nil, err
			}
		}
		_, local := need.Folder()
		// Each of these comparisons is one of the instances that New has counted.
		switch at := slices.IndexFunc(subcharts[need.Name], need.metBy); {
		case at >= 0 && !local:
			vendored[subcharts[need.Name][at]] = true
		case need.Repository == "":
			return nil, nil, fmt.Errorf(
				"the dependency %s has no repository, and is not in charts/; commit it there or name its repository",
				strings.TrimSpace(need.Name+" "+need.Version))
		case !needed[need]:
			needed[need] = true
			needs = append(needs, need)
		}
	}
	return needs, vendored, nil
}

// maxLockMismatches bounds the entries of a lock file that are tried in vain. Helm writes them in the order of the
// dependencies, so there are normally none.
const maxLockMismatches = 10_000

// lock is a lock file, without the entries that have been matched to a dependency.
type lock struct {
	fileName   string
	byName     map[string][]*chart.Dependency
	mismatches int
}

// readLock returns nil if the chart has no lock file.
func (c *Chart) readLock() *lock {
	if c.loaded.Lock == nil {
		return nil
	}
	l := &lock{fileName: c.lockName(), byName: map[string][]*chart.Dependency{}}
	for _, entry := range c.loaded.Lock.Dependencies {
		if entry != nil {
			l.byName[entry.Name] = append(l.byName[entry.Name], entry)
		}
	}
	return l
}

// pin returns a need with the version of the first entry that fits it. The lock's digest is no help here: it covers
// the addresses that names had on the machine that wrote it.
func (l *lock) pin(need Need) (Need, error) {
	const advice = "run `helm dependency update` and commit the result"
	entries := l.byName[need.Name]
	for at, entry := range entries {
		if need.lockedBy(entry) {
			l.byName[need.Name] = slices.Delete(entries, at, at+1)
			need.Version, need.Lock = entry.Version, l.fileName
			return need, nil
		}
		l.mismatches++
		if l.mismatches > maxLockMismatches {
			return need, fmt.Errorf("%s is out of order: more than %d of its entries were tried in vain; %s",
				l.fileName, maxLockMismatches, advice)
		}
	}
	return need, fmt.Errorf("%s is out of date: it has no %s from that repository; %s",
		l.fileName, strings.TrimSpace(need.Name+" "+need.Version), advice)
}

func (n Need) lockedBy(entry *chart.Dependency) bool {
	return allows(n.Version, entry.Version) &&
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
	isAdded := map[string]bool{}
	for _, subchart := range added {
		isAdded[subchart.Name] = true
	}
	var subcharts []*chart.Chart
	for _, has := range c.loaded.Dependencies() {
		if vendored[has] || !isAdded[has.Name()] {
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
