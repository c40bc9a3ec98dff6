// Package versions selects chart versions by semantic version ranges, as Helm does.
package versions

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmward/helmward/internal/source/failure"
)

// Parse returns nil for text that is not a version.
func Parse(text string) *semver.Version {
	version, _ := semver.NewVersion(text)
	return version
}

// Compare orders two versions, the lower first. A text that is no version is lower than any.
func Compare(a, b string) int {
	switch first, second := Parse(a), Parse(b); {
	case first != nil && second != nil:
		return first.Compare(second)
	case first != nil:
		return 1
	case second != nil:
		return -1
	default:
		return 0
	}
}

// Sort puts valid versions in order, the newest first, and parses each only once. Equal versions keep their order.
func Sort(texts []string) {
	parsed := make([]*semver.Version, len(texts))
	for i, text := range texts {
		parsed[i] = Parse(text)
	}
	slices.SortStableFunc(parsed, func(a, b *semver.Version) int { return b.Compare(a) })
	for i, version := range parsed {
		texts[i] = version.Original()
	}
}

// ParseRange reads a version or a range. An empty text allows every stable version.
func ParseRange(text string) (*semver.Constraints, *failure.Error) {
	constraints, err := semver.NewConstraint(cmp.Or(strings.TrimSpace(text), "*"))
	if err != nil {
		return nil, failure.Newf(failure.Invalid, failure.PartVersion,
			`not a version or a range; write one such as "1.2.3", "1.x" or ">=1.2 <2", or leave it out for the newest`)
	}
	return constraints, nil
}

// maxComparisons bounds the versions that are tried times the terms of the range. The library limits only the length
// of each.
const maxComparisons = 500_000

// Pick returns the position of the version that a range selects from a list that is sorted newest first.
// As in Helm, a version with exactly the wanted text wins. That is the only way to choose between 1.0.0+a and 1.0.0+b.
func Pick(name, wanted string, versions []string) (int, *failure.Error) {
	constraints, err := ParseRange(wanted)
	if err != nil {
		return 0, err
	}
	if exact := slices.Index(versions, wanted); exact >= 0 {
		return exact, nil
	}
	matches := func(version string) bool { return constraints.Check(Parse(version)) }
	terms := len(strings.Fields(strings.ReplaceAll(constraints.String(), "||", "")))
	tried := versions[:min(len(versions), maxComparisons/max(terms, 1))]
	if newest := slices.IndexFunc(tried, matches); newest >= 0 {
		return newest, nil
	}
	if len(tried) < len(versions) {
		return 0, failure.Newf(failure.Invalid, failure.PartVersion,
			"none of the newest %d versions of %s matches, and trying more would take over %d comparisons; "+
				"write a shorter range or an exact version", len(tried), name, maxComparisons)
	}
	newest := strings.Join(versions[:min(3, len(versions))], ", ")
	message := fmt.Sprintf("no version of %s matches; newest are %s", name, newest)
	constraints.IncludePrerelease = true
	if prerelease := slices.IndexFunc(versions, matches); prerelease >= 0 {
		v := Parse(versions[prerelease])
		message += fmt.Sprintf(`; a range takes prereleases only with -0, as in "^%d.%d.%d-0"`,
			v.Major(), v.Minor(), v.Patch())
	}
	return 0, failure.Newf(failure.NotFound, failure.PartVersion, "%s", message)
}

// NewestStable returns the first of some sorted versions that is no prerelease, or "".
func NewestStable(versions iter.Seq[string]) string {
	for version := range versions {
		if Parse(version).Prerelease() == "" {
			return version
		}
	}
	return ""
}

// Allows reports whether a version is in a range.
func Allows(wanted, version string) bool {
	constraints, err := ParseRange(wanted)
	parsed := Parse(version)
	return err == nil && parsed != nil && constraints.Check(parsed)
}

// Withdrawn reports whether a source has removed a deployed version. That is so if the wanted range still allows the
// version, but now resolves to a lower one or to none. resolved is empty if no version matches.
func Withdrawn(wanted, deployed, resolved string) bool {
	gotWhatWasNamed := resolved != "" && resolved == wanted
	if !Allows(wanted, deployed) || gotWhatWasNamed {
		return false
	}
	now := Parse(resolved)
	return now == nil || now.LessThan(Parse(deployed))
}

// IsExact reports whether text names one version rather than a range. Its numbers may begin with zeros, as in a date.
func IsExact(text string) bool {
	numbers, _, _ := strings.Cut(strings.ReplaceAll(text, "+", "-"), "-")
	return Parse(text) != nil && strings.Count(numbers, ".") == 2
}

// IsStrict reports whether text is a version as the specification writes it, with or without a leading v. As in Helm,
// only such tags are chosen by a range. Otherwise a date or a commit such as 1234567 would be the newest version.
func IsStrict(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil && Parse(text) != nil
}

// Names reports whether a tag or an index entry can stand for a chart's own version. A leading v does not count, and
// neither does build metadata that only the chart has.
func Names(listed, own string) bool {
	a, b := Parse(listed), Parse(own)
	return a != nil && b != nil && a.Equal(b) && (a.Metadata() == "" || a.Metadata() == b.Metadata())
}
