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

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
	"github.com/helmward/helmward/internal/suggest"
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

var errNoAPIVersion = errors.New("it has no apiVersion")

// parseIndex reads an index in YAML or JSON. It may call open several times, and each reader must begin at the start.
// An entry of the wrong shape is skipped, and does not affect the others.
func parseIndex(ctx context.Context, open func() io.Reader) (*index, error) {
	parsed, ok := decodeInPieces(ctx, open, defaultPieceSize)
	if !ok {
		content, err := io.ReadAll(open())
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		parsed, err = decodeWhole(content)
		if err != nil {
			return nil, err
		}
	}
	parsed.normalize()
	return parsed, nil
}

// decodeInPieces needs little memory beyond that of its result. It returns false for any index that it cannot
// read with certainty, including a malformed one, so that decodeWhole gives the result or the error.
func decodeInPieces(ctx context.Context, open func() io.Reader, pieceSize int) (*index, bool) {
	parsed, ok := streamJSON(skipByteOrderMark(open()))
	if !ok {
		parsed, ok = cutYAML(ctx, skipByteOrderMark(open()), pieceSize)
	}
	return parsed, ok && parsed.APIVersion != ""
}

func skipByteOrderMark(content io.Reader) io.Reader {
	buffered := bufio.NewReader(content)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(start))
	}
	return buffered
}

func decodeWhole(content []byte) (*index, error) {
	parsed, text := &index{}, bytes.TrimPrefix(content, []byte(byteOrderMark))
	var err error
	if json.Valid(text) {
		err = json.Unmarshal(text, parsed)
	} else {
		err = goyaml.Unmarshal(content, parsed)
	}
	notAnIndex := isMalformed(err) || parsed.APIVersion == ""
	looksLikeHTML := bytes.HasPrefix(bytes.TrimSpace(text), []byte("<"))
	switch {
	case notAnIndex && looksLikeHTML:
		return nil, errors.New("it is a web page")
	case isMalformed(err):
		return nil, err
	case parsed.APIVersion == "":
		return nil, errNoAPIVersion
	}
	return parsed, nil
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
		entries = entries[:0]
		for _, r := range ranking {
			if len(r.URLs) > 0 {
				digest := strings.TrimPrefix(strings.ToLower(r.Digest), "sha256:")
				entries = append(entries, entry{Version: r.Version, Digest: digest, URLs: r.URLs[:1]})
			}
		}
		i.Entries[name] = entries
		if len(entries) == 0 {
			delete(i.Entries, name)
		}
	}
}

// size estimates the memory that the index holds, in bytes.
func (i *index) size() (total int64) {
	const perEntry = 300
	for _, entries := range i.Entries {
		total += int64(len(entries)) * perEntry
	}
	return total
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
