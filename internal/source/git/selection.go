package git

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
	"github.com/helmward/helmward/internal/source/versions"
	"github.com/helmward/helmward/internal/suggest"
)

var (
	fullCommit  = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	shortCommit = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)
)

// maxTagsOfCommit is how many tags of a commit that is named by itself are looked at for a signature.
const maxTagsOfCommit = 4

// selection is the commit that a request names.
type selection struct {
	commit string
	// tag is the name of the tag that has led to it, if one has.
	tag string
	// isPinned is true if the request names the commit itself.
	isPinned bool
}

// selects finds the request's ref, or else the newest tag in its range, or else HEAD.
func (l *listedRefs) selects(request backend.Request) (selection, *failure.Error) {
	ref := request.Ref
	switch {
	case len(l.Tips) == 0:
		return selection{}, failure.Newf(failure.NotFound, failure.PartRef,
			"the repository has no commits; push one, or check its URL")
	// This comes first, so that nobody can override a pinned commit by pushing a branch with that name.
	case fullCommit.MatchString(ref):
		return l.pinned(strings.ToLower(ref), request.Version)
	case ref == "" && request.Version != "":
		return l.newestIn(request.Version)
	}
	name, isListed := l.Find(cmp.Or(ref, "HEAD"))
	switch tag, isTag := strings.CutPrefix(name, pack.TagPrefix); {
	case isTag:
		return selection{commit: l.Tips[name].Commit, tag: tag}, nil
	case isListed:
		return selection{commit: l.Tips[name].Commit}, nil
	case ref == "":
		return selection{}, failure.Newf(failure.NotFound, failure.PartRef,
			"the repository has no default branch; set ref to one such as %s", suggest.Nearest("main", l.Names()))
	case shortCommit.MatchString(ref):
		return selection{}, failure.Newf(failure.NotFound, failure.PartRef,
			"the repository has no such branch or tag; a commit needs all 40 digits, which `git rev-parse %s` prints",
			ref)
	}
	return selection{}, failure.Newf(failure.NotFound, failure.PartRef,
		"the repository has no such branch or tag; nearest are %s", suggest.Nearest(ref, l.Names()))
}

// pinned selects a commit. With a range too, as when a gate has chosen an earlier commit, a tag in that range must still
// point to it. A tag that was deleted or moved has been taken back.
func (l *listedRefs) pinned(commit, wanted string) (selection, *failure.Error) {
	if wanted == "" {
		return selection{commit: commit, isPinned: true}, nil
	}
	for _, tag := range l.versionTags() {
		if l.Tips[pack.TagPrefix+tag].Commit == commit && versions.Allows(wanted, tag) {
			return selection{commit: commit, tag: tag}, nil
		}
	}
	return selection{}, failure.Newf(failure.NotFound, failure.PartVersion, "no tag in this range points to the commit %.7s", commit)
}

func (l *listedRefs) newestIn(wanted string) (selection, *failure.Error) {
	if _, err := versions.ParseRange(wanted); err != nil {
		return selection{}, err
	}
	tags := l.versionTags()
	if len(tags) == 0 {
		return selection{}, failure.Newf(failure.NotFound, failure.PartVersion,
			"no tag of the repository is a version such as v1.2.3; push one, or name a branch in ref")
	}
	at, err := versions.Pick("the repository's tags", wanted, tags)
	return selection{commit: l.Tips[pack.TagPrefix+tags[at]].Commit, tag: tags[at]}, err
}

// versionTags returns the tags that are versions, newest first. A bare number is none: it may be a date or a build.
func (l *listedRefs) versionTags() []string {
	l.sortOnce.Do(func() {
		for name := range l.Tips {
			if tag, isTag := strings.CutPrefix(name, pack.TagPrefix); isTag && strings.Contains(tag, ".") && versions.Parse(tag) != nil {
				l.sortedTags = append(l.sortedTags, tag)
			}
		}
		slices.Sort(l.sortedTags) // Tags of equal versions then always come in one order.
		versions.Sort(l.sortedTags)
	})
	return l.sortedTags
}

// annotatedTags returns the tags whose signatures count for a selection, in order. Those are the tag that it names, or for
// a pinned commit any tag of it. A branch has none.
func (l *listedRefs) annotatedTags(selected selection) []string {
	var tags []string
	if selected.tag != "" {
		tags = []string{selected.tag}
	} else if selected.isPinned {
		for name, tip := range l.Tips {
			if tag, isTag := strings.CutPrefix(name, pack.TagPrefix); isTag && tip.Commit == selected.commit {
				tags = append(tags, tag)
			}
		}
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return l.Tips[pack.TagPrefix+tag].Object == selected.commit })
	slices.Sort(tags)
	return tags[:min(len(tags), maxTagsOfCommit)]
}
