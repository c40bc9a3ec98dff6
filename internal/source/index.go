package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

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

// parseIndex reads YAML or JSON. An entry of the wrong shape is left out and spoils no other.
func parseIndex(content []byte) (*index, error) {
	parsed := &index{}
	var err error
	if json.Valid(content) {
		err = json.Unmarshal(content, parsed)
	} else {
		err = goyaml.Unmarshal(content, parsed)
	}
	_, oddYAML := errors.AsType[*goyaml.TypeError](err)
	_, oddJSON := errors.AsType[*json.UnmarshalTypeError](err)
	broken := err != nil && !oddYAML && !oddJSON
	switch {
	case (broken || parsed.APIVersion == "") && bytes.HasPrefix(bytes.TrimSpace(content), []byte("<")):
		return nil, errors.New("it is a web page")
	case broken:
		return nil, err
	case parsed.APIVersion == "":
		return nil, errors.New("it has no apiVersion")
	}
	for name, entries := range parsed.Entries {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return len(e.URLs) == 0 || parseVersion(e.Version) == nil })
		for i := range entries {
			entries[i].Digest = strings.TrimPrefix(strings.ToLower(entries[i].Digest), "sha256:")
			entries[i].URLs = entries[i].URLs[:1]
		}
		slices.SortStableFunc(entries, func(a, b entry) int { return newestFirst(a.Version, b.Version) })
		if parsed.Entries[name] = entries; len(entries) == 0 {
			delete(parsed.Entries, name)
		}
	}
	return parsed, nil
}

// size is about the memory that the index holds.
func (i *index) size() (total int64) {
	const perEntry = 300
	for _, entries := range i.Entries {
		total += int64(len(entries)) * perEntry
	}
	return total
}
