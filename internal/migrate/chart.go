package migrate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmward/helmward/internal/source"
)

var (
	overSSH      = regexp.MustCompile(`^(ssh://|[^/:@]+@[^/:]+:.)`)
	overHTTP     = regexp.MustCompile(`^(https?|oci)://[^/]`)
	commitDigits = regexp.MustCompile(`[0-9a-f]{40}$`)
)

// address takes the URL of a source, if admission could accept it.
func address(n node) string {
	text := n.required()
	if problem := addressProblem(text); text != "" && problem != "" {
		n.fail("%s", problem)
	}
	return text
}

func addressProblem(text string) string {
	if !overSSH.MatchString(text) && !overHTTP.MatchString(text) {
		return "only https://, http://, oci:// and SSH addresses are sources"
	}
	if withoutQuery, _, _ := strings.Cut(text, "?"); source.Shown(text) != withoutQuery {
		return "the address holds credentials; move them to a Secret"
	}
	return ""
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// pinVersion keeps a newer chart from turning adoption into an upgrade.
func pinVersion(n node, wanted, deployed string) string {
	switch {
	case isExact(wanted):
		if deployed != "" && strings.TrimPrefix(deployed, "v") != strings.TrimPrefix(wanted, "v") {
			n.note("%s is deployed, so the takeover may upgrade to %s", deployed, wanted)
		}
	case deployed == "":
		n.note("no status tells what is deployed, so %q stays and the takeover upgrades if it has a newer version; --from-cluster pins it", cmp.Or(wanted, "*"))
	default:
		n.note("pinned to the deployed version %s; after the takeover, set it back to %q", deployed, cmp.Or(wanted, "*"))
		return deployed
	}
	return wanted
}

// pinCommit does the same for Git. revision ends in the commit, if it tells it.
func pinCommit(n node, ref, revision string) string {
	commit := commitDigits.FindString(revision)
	switch {
	case len(ref) == 40 && commitDigits.MatchString(ref):
	case commit == "":
		n.note("no status tells what is deployed, so %q stays and the takeover upgrades if its chart has changed; --from-cluster pins it", ref)
	default:
		n.note("pinned to commit %s, which status names; after the takeover, set the ref back to %q", commit, ref)
		return commit
	}
	return ref
}
