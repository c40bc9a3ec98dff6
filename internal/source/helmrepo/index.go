package helmrepo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	goyaml "go.yaml.in/yaml/v2"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
	"github.com/helmward/helmward/internal/suggest"
	"github.com/helmward/helmward/internal/yamlsize"
)

// index is the part of a repository's index.yaml that resolving needs. The disk cache stores it as JSON.
type index struct {
	APIVersion string             `json:"apiVersion" yaml:"apiVersion"`
	Entries    map[string][]entry `json:"entries"    yaml:"entries"`
	// ETag and Checksum are those of the file that this was read from.
	ETag     string `json:"etag"     yaml:"-"`
	Checksum string `json:"checksum" yaml:"-"`
}

type entry struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest"  yaml:"digest"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

const byteOrderMark = "\ufeff"

var (
	errNoAPIVersion = errors.New("it has no apiVersion")
	errNotInPieces  = errors.New("it cannot be read in pieces")
)

// indexParser reads indexes, and bounds how many are read at once.
type indexParser struct {
	// parsing is held to read any index. whole is taken before it, for a large index that cannot be read in pieces.
	parsing, whole *fair.Slots
}

// parse reads an index in YAML or JSON. It may call open several times, and each reader must begin at the start.
// An entry of the wrong shape is skipped, and does not affect the others. Past a limit, the error is a limitError.
func (p indexParser) parse(ctx context.Context, open func() io.Reader) (parsed *index, err error) {
	err = cache.Holding(ctx, p.parsing, func() (err error) {
		parsed, err = parseCheaply(ctx, open)
		return err
	})
	if errors.Is(err, errTooLargeWhole) {
		err = cache.Holding(ctx, p.whole, func() error {
			return cache.Holding(ctx, p.parsing, func() (err error) {
				parsed, err = parseWhole(ctx, open(), wholeLimit)
				return err
			})
		})
	}
	return parsed, err
}

// parseCheaply returns errTooLargeWhole for an index that has to be read whole, and is larger than a piece may be.
func parseCheaply(ctx context.Context, open func() io.Reader) (*index, error) {
	parsed, err := decodeInPieces(ctx, open, defaultPieceSize)
	if errors.Is(err, errNotInPieces) {
		return parseWhole(ctx, open(), pieceLimit)
	}
	if err != nil {
		return nil, err
	}
	parsed.normalize()
	return parsed, nil
}

func parseWhole(ctx context.Context, from io.Reader, limit yamlsize.Size) (*index, error) {
	content, err := readWithin(from, limit)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	parsed, err := decodeWhole(content)
	if err != nil {
		return nil, err
	}
	var held tally
	held.addIndex(parsed)
	if held.exceeded() {
		return nil, errTooManyEntries
	}
	parsed.normalize()
	return parsed, nil
}

// decodeInPieces needs little memory beyond that of its result. It returns errNotInPieces for any index that it cannot
// read with certainty, including a malformed one, so that decodeWhole gives the result or the error.
func decodeInPieces(ctx context.Context, open func() io.Reader, pieceSize int) (*index, error) {
	var held tally
	parsed, ok := streamJSON(skipByteOrderMark(open()), &held)
	if !ok && !held.exceeded() {
		held = tally{}
		parsed, ok = cutYAML(ctx, skipByteOrderMark(open()), pieceSize, &held)
	}
	switch {
	case held.exceeded():
		return nil, errTooManyEntries
	case !ok || parsed.APIVersion == "":
		return nil, errNotInPieces
	}
	return parsed, nil
}

func skipByteOrderMark(content io.Reader) io.Reader {
	buffered := bufio.NewReader(content)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(start))
	}
	return buffered
}

func decodeWhole(content []byte) (*index, error) {
	parsed := &index{}
	var err error
	if isJSON(content) {
		err = json.Unmarshal(bytes.TrimPrefix(content, []byte(byteOrderMark)), parsed)
	} else {
		err = goyaml.Unmarshal(content, parsed)
	}
	switch {
	case isMalformed(err):
		return nil, explainMalformed(content, err)
	case parsed.APIVersion == "":
		return nil, explainMalformed(content, errNoAPIVersion)
	}
	return parsed, nil
}

func isJSON(content []byte) bool {
	return json.Valid(bytes.TrimPrefix(content, []byte(byteOrderMark)))
}

// explainMalformed replaces the parser's error if the content was never meant to be an index.
func explainMalformed(content []byte, err error) error {
	text := bytes.TrimSpace(bytes.TrimPrefix(content, []byte(byteOrderMark)))
	if bytes.HasPrefix(text, []byte("<")) {
		return errors.New("it is a web page")
	}
	return err
}

// isMalformed reports whether decoding failed. A value of the wrong type does not count: both decoders skip it.
func isMalformed(err error) bool {
	_, oddYAML := errors.AsType[*goyaml.TypeError](err)
	_, oddJSON := errors.AsType[*json.UnmarshalTypeError](err)
	return err != nil && !oddYAML && !oddJSON
}

// normalize drops the entries that have no valid version or no URL, and sorts the others newest first.
func (i *index) normalize() {
	type ranked struct {
		entry
		version *semver.Version
	}
	for name, entries := range i.Entries {
		ranking := make([]ranked, 0, len(entries))
		for _, e := range entries {
			if version := versions.Parse(e.Version); version != nil {
				ranking = append(ranking, ranked{e, version})
			}
		}
		// Helm uses the same unstable sort on the same list, so equal versions end up in the same order as in Helm.
		slices.SortFunc(ranking, func(a, b ranked) int { return b.version.Compare(a.version) })
		// The lists are new, so that what is dropped here is not kept alive by them.
		entries = make([]entry, 0, len(ranking))
		for _, r := range ranking {
			if len(r.URLs) > 0 {
				digest := strings.TrimPrefix(strings.ToLower(r.Digest), "sha256:")
				entries = append(entries, entry{Version: r.Version, Digest: digest, URLs: []string{r.URLs[0]}})
			}
		}
		i.Entries[name] = entries
		if len(entries) == 0 {
			delete(i.Entries, name)
		}
	}
}

// size estimates the memory that the index holds, in bytes.
func (i *index) size() int64 {
	const perEntry = 130
	var held tally
	held.addIndex(i)
	return held.entries*perEntry + held.text
}

// find returns the entry that a version or a range selects.
func (i *index) find(name, wanted string) (entry, *failure.Error) {
	entries, ok := i.Entries[name]
	switch {
	case len(i.Entries) == 0:
		return entry{}, failure.Newf(failure.NotFound, failure.PartName,
			"the repository has no charts at all; publish one, or check its URL")
	case !ok:
		return entry{}, failure.Newf(failure.NotFound, failure.PartName,
			"the repository has no such chart; nearest are %s", suggest.Nearest(name, maps.Keys(i.Entries)))
	}
	available := make([]string, len(entries))
	for at, e := range entries {
		available[at] = e.Version
	}
	at, err := versions.Pick(name, wanted, available)
	return entries[at], err
}

func (i *index) newest(name string) string {
	return versions.NewestStable(func(yield func(string) bool) {
		for _, e := range i.Entries[name] {
			if !yield(e.Version) {
				return
			}
		}
	})
}
