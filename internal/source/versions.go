package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// parseVersion returns nil for text that is not a version.
func parseVersion(text string) *semver.Version {
	version, _ := semver.NewVersion(text)
	return version
}

func newestFirst(a, b string) int {
	return parseVersion(b).Compare(parseVersion(a))
}

func parseRange(text string) (*semver.Constraints, *Error) {
	constraints, err := semver.NewConstraint(cmp.Or(strings.TrimSpace(text), "*"))
	if err != nil {
		return nil, failure(Invalid, PartVersion,
			`not a version or a range; write one such as "1.2.3", "1.x" or ">=1.2 <2", or leave it out for the newest`)
	}
	return constraints, nil
}

// pick returns the position of the version that a range selects from a list that is sorted newest first.
// As in Helm, the very text of a version wins, which is what tells 1.0.0+a from 1.0.0+b.
func pick(name, wanted string, versions []string) (int, *Error) {
	constraints, err := parseRange(wanted)
	if err != nil {
		return 0, err
	}
	if exact := slices.Index(versions, wanted); exact >= 0 {
		return exact, nil
	}
	matches := func(version string) bool { return constraints.Check(parseVersion(version)) }
	if newest := slices.IndexFunc(versions, matches); newest >= 0 {
		return newest, nil
	}
	message := fmt.Sprintf("no version of %s matches; newest are %s", name, strings.Join(versions[:min(3, len(versions))], ", "))
	constraints.IncludePrerelease = true
	if prerelease := slices.IndexFunc(versions, matches); prerelease >= 0 {
		v := parseVersion(versions[prerelease])
		message += fmt.Sprintf(`; a range takes prereleases only with -0, as in "^%d.%d.%d-0"`, v.Major(), v.Minor(), v.Patch())
	}
	return 0, failure(NotFound, PartVersion, "%s", message)
}

// Allows tells whether a version is in a range.
func Allows(wanted, version string) bool {
	constraints, err := parseRange(wanted)
	parsed := parseVersion(version)
	return err == nil && parsed != nil && constraints.Check(parsed)
}

// Withdrawn tells whether a source has taken back a deployed version: the range still allows it, yet now resolves
// to a lower one, or, when resolved is empty, to none.
func Withdrawn(wanted, deployed, resolved string) bool {
	if !Allows(wanted, deployed) || wanted == resolved && resolved != "" {
		return false
	}
	now := parseVersion(resolved)
	return now == nil || now.LessThan(parseVersion(deployed))
}

// IsExact tells whether text names one version rather than a range.
func IsExact(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}
