// Package yamlsize tells what a YAML or JSON text would take once it is decoded, so that it can be refused first.
//
// The length of a text says little about that. A parser needs a few hundred bytes for each node, however short it is,
// and a few lines of aliases can stand for gigabytes.
package yamlsize

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	goyaml "go.yaml.in/yaml/v3"
)

// Size is how large a text is with its aliases written out.
type Size struct {
	Bytes int64
	// Nodes is an estimate of the keys, values and collections. It is never below a third of their number.
	Nodes int64
}

// Check's error is one of these if the text is past the limit.
var (
	ErrTooManyBytes = errors.New("it is too large once its aliases are written out")
	ErrTooManyNodes = errors.New("it has too many keys and values")
)

// Check returns the size of a text that is within a limit. Its own work is bounded by that limit. It parses only a text
// that has aliases, so it may or may not report one that is malformed.
func Check(text []byte, limit Size) (Size, error) {
	size := Size{Bytes: int64(len(text)) + tagPrefixes(text), Nodes: Nodes(text)}
	if err := size.within(limit); err != nil || !mayHaveAliases(text) {
		return size, err
	}
	for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
		var document goyaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return size, nil
		case err != nil:
			return size, err
		}
		e := expansion{total: &size, limit: limit, anchors: map[*goyaml.Node]*Size{}}
		if _, err := e.measure(&document); err != nil {
			return size, err
		}
	}
}

// Minus returns what is left of a limit that several texts share.
func (s Size) Minus(used Size) Size {
	return Size{Bytes: s.Bytes - used.Bytes, Nodes: s.Nodes - used.Nodes}
}

func (s *Size) add(more Size) {
	s.Bytes += more.Bytes
	s.Nodes += more.Nodes
}

func (s *Size) within(limit Size) error {
	switch {
	case s.Bytes > limit.Bytes:
		return ErrTooManyBytes
	case s.Nodes > limit.Nodes:
		return ErrTooManyNodes
	default:
		return nil
	}
}

// Nodes estimates the nodes of a text with its aliases as they stand. It counts the characters that can begin one, in
// comments and in strings too.
func Nodes(text []byte) (count int64) {
	for i, b := range text {
		switch b {
		case ',', '[', '{', ':', '?':
			count++
		case '-':
			// A dash inside a word begins nothing, but the three that begin a document do.
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

var tagDirective = regexp.MustCompile(`%TAG[ \t]+\S+[ \t]+\S+`)

// tagPrefixes returns the most that %TAG directives can add: a parser copies a prefix into each tag that uses it.
func tagPrefixes(text []byte) int64 {
	if bytes.IndexByte(text, '%') < 0 {
		return 0
	}
	if bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil) // This makes the ASCII of UTF-16 readable.
	}
	longest := 0
	for _, directive := range tagDirective.FindAll(text, -1) {
		longest = max(longest, len(directive))
	}
	return int64(longest) * int64(bytes.Count(text, []byte("!")))
}

var anchorOrAlias = regexp.MustCompile(`[&*][\w-]+`)

// mayHaveAliases is true if some *name follows an &name. It cannot tell for UTF-16, which has zero bytes.
func mayHaveAliases(text []byte) bool {
	if bytes.IndexByte(text, '&') < 0 || bytes.IndexByte(text, '*') < 0 {
		return false
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return true
	}
	anchors := map[string]bool{}
	for {
		// Skipping ahead is many times faster than the pattern's own search.
		at := bytes.IndexAny(text, "&*")
		if at < 0 {
			return false
		}
		match := anchorOrAlias.FindIndex(text[at:])
		if match == nil {
			return false
		}
		word := text[at+match[0] : at+match[1]]
		if word[0] == '&' {
			anchors[string(word[1:])] = true
		} else if anchors[string(word[1:])] {
			return true
		}
		text = text[at+match[1]:]
	}
}

// expansion adds to a total what the aliases of one document stand for.
type expansion struct {
	total *Size
	limit Size
	// anchors has the size of each anchored node that has been measured.
	anchors map[*goyaml.Node]*Size
}

func (e expansion) measure(node *goyaml.Node) (Size, error) {
	if node.Kind == goyaml.AliasNode {
		target := e.anchors[node.Alias]
		if target == nil {
			return Size{}, fmt.Errorf("yaml: line %d: an alias is inside its own anchor, or in another document", node.Line)
		}
		e.total.add(*target)
		return *target, e.total.within(e.limit)
	}
	size := Size{Bytes: int64(len(node.Value)), Nodes: 1}
	for _, child := range node.Content {
		inner, err := e.measure(child)
		if err != nil {
			return Size{}, err
		}
		size.add(inner)
	}
	if node.Anchor != "" {
		e.anchors[node] = &size
	}
	return size, nil
}
