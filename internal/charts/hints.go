package charts

import (
	"bytes"
	"iter"
	"maps"
	"regexp"
	"slices"
	"unicode"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmward/helmward/internal/suggest"
)

// Metadata returns the chart's Chart.yaml, which must not be changed.
func (c *Chart) Metadata() *chart.Metadata {
	return c.loaded.Metadata
}

// Mentions tells whether a template of the chart or of a subchart matches.
func (c *Chart) Mentions(pattern *regexp.Regexp) bool {
	return mentions(c.loaded, pattern)
}

func mentions(loaded *chart.Chart, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(loaded.Templates, func(f *chart.File) bool { return pattern.Match(f.Data) }) ||
		slices.ContainsFunc(loaded.Dependencies(), func(sub *chart.Chart) bool { return mentions(sub, pattern) })
}

// A hint is worth only a bounded effort, however many keys there are on either side.
const (
	maxTypos = 10
	// maxSuspects is how many keys are looked for in the templates.
	maxSuspects = 32
	// typoEffort bounds the length of the unknown keys that are compared, times that of the known ones.
	typoEffort = 50_000_000
	// comparisonOverhead is added to each of those lengths, as even the shortest comparison takes some time.
	comparisonOverhead = 4
)

// Typos maps top-level keys that the chart does not know to close ones that it does. It goes through the keys in sorted
// order, and stops after a few.
func (c *Chart) Typos(values map[string]any) map[string]string {
	suspects := c.suspects(values)
	// A chart often uses a value for which it has no default.
	dropUsed(c.loaded, suspects)
	keys := slices.Sorted(maps.Keys(suspects))
	for _, key := range keys[min(len(keys), maxTypos):] {
		delete(suspects, key)
	}
	return suspects
}

func (c *Chart) suspects(values map[string]any) map[string]string {
	known := append(slices.Collect(maps.Keys(c.loaded.Values)), "global", "tags")
	for _, subchart := range c.loaded.Dependencies() {
		known = append(known, subchart.Name())
	}
	for _, dependency := range c.loaded.Metadata.Dependencies {
		known = append(known, dependency.Alias)
	}
	isKnown, knownLength := make(map[string]bool, len(known)), 0
	for _, name := range known {
		isKnown[name] = true
		knownLength += len(name) + comparisonOverhead
	}
	suspects, effortLeft := map[string]string{}, typoEffort
	for _, key := range slices.Sorted(maps.Keys(values)) {
		effort := (len(key) + comparisonOverhead) * knownLength
		if isKnown[key] || effort > effortLeft || len(suspects) == maxSuspects {
			continue
		}
		effortLeft -= effort
		if meant := suggest.Typo(key, known); meant != "" {
			suspects[key] = meant
		}
	}
	return suspects
}

// dropUsed removes the keys that a template reads, in one pass over the templates.
func dropUsed(loaded *chart.Chart, suspects map[string]string) {
	keys := slices.Collect(maps.Keys(suspects))
	if len(keys) == 0 {
		return
	}
	for _, template := range loaded.Templates {
		for rest := range valueReferences(template.Data) {
			for _, key := range keys {
				if beginsWithWord(rest, key) {
					delete(suspects, key)
				}
			}
		}
	}
	for _, subchart := range loaded.Dependencies() {
		dropUsed(subchart, suspects)
	}
}

// valueReferences yields the rest of a template from each place where it names a top-level value, as in .Values.name,
// (.Values).name or index .Values "name".
func valueReferences(template []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := template; len(rest) > 0; {
			_, rest, _ = bytes.Cut(rest, []byte(".Values"))
			for _, accessor := range []string{".", ").", ` "`} {
				if after, ok := bytes.CutPrefix(rest, []byte(accessor)); ok && !yield(after) {
					return
				}
			}
		}
	}
}

func beginsWithWord(text []byte, word string) bool {
	if len(text) < len(word) || string(text[:len(word)]) != word {
		return false
	}
	if len(text) == len(word) {
		return true
	}
	next := rune(text[len(word)])
	return next != '_' && !unicode.IsLetter(next) && !unicode.IsDigit(next)
}
