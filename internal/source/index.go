package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	goyaml "go.yaml.in/yaml/v2"
)

// index is the part of a repository's index.yaml that resolving needs. Its JSON is what the cache folder keeps.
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

// entryFields are the keys of an entry. No other is sure to reach the YAML library.
var entryFields = []string{"version", "digest", "urls"}

const byteOrderMark = "\ufeff"

// parseIndex reads YAML or JSON, from its start each time that it calls open.
// An entry of the wrong shape is left out and spoils no other.
func parseIndex(ctx context.Context, open func() io.Reader) (*index, error) {
	parsed, ok := decodeInPieces(ctx, open)
	if !ok {
		content, err := io.ReadAll(open())
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if parsed, err = decodeWhole(content); err != nil {
			return nil, err
		}
	}
	parsed.tidy()
	return parsed, nil
}

// decodeInPieces needs little memory beyond that of its result. It leaves to decodeWhole whatever it is not sure of,
// and so every refusal.
func decodeInPieces(ctx context.Context, open func() io.Reader) (*index, bool) {
	parsed, ok := streamJSON(withoutMark(open()))
	if !ok {
		parsed, ok = cutYAML(ctx, withoutMark(open()))
	}
	return parsed, ok && parsed.APIVersion != ""
}

func withoutMark(content io.Reader) io.Reader {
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
	switch {
	case (broken(err) || parsed.APIVersion == "") && bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")):
		return nil, errors.New("it is a web page")
	case broken(err):
		return nil, err
	case parsed.APIVersion == "":
		return nil, errors.New("it has no apiVersion")
	}
	return parsed, nil
}

// broken is false for a value of the wrong type, which both decoders pass over.
func broken(err error) bool {
	_, oddYAML := errors.AsType[*goyaml.TypeError](err)
	_, oddJSON := errors.AsType[*json.UnmarshalTypeError](err)
	return err != nil && !oddYAML && !oddJSON
}

// tidy leaves the entries that can be fetched, newest first.
func (i *index) tidy() {
	type ranked struct {
		entry
		version *semver.Version
	}
	for name, entries := range i.Entries {
		ranking := make([]ranked, 0, len(entries))
		for _, e := range entries {
			if version := parseVersion(e.Version); version != nil {
				ranking = append(ranking, ranked{e, version})
			}
		}
		// Helm's sort is not stable either. The same one, of the same list, puts the same of two equal versions first.
		slices.SortFunc(ranking, func(a, b ranked) int { return b.version.Compare(a.version) })
		entries = entries[:0]
		for _, r := range ranking {
			if len(r.URLs) > 0 {
				entries = append(entries, entry{r.Version, strings.TrimPrefix(strings.ToLower(r.Digest), "sha256:"), r.URLs[:1]})
			}
		}
		if i.Entries[name] = entries; len(entries) == 0 {
			delete(i.Entries, name)
		}
	}
}

// size is about the memory that the index holds.
func (i *index) size() (total int64) {
	const perEntry = 300
	for _, entries := range i.Entries {
		total += int64(len(entries)) * perEntry
	}
	return total
}
