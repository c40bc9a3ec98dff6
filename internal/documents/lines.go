package documents

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
)

// LineOf returns the line of a field such as spec.valuesFrom[0].name, or else of its nearest ancestor that is written.
// A key with dots may be given as it is, in brackets, or with backslashes. What an alias brings in has the line at
// which it is written, under the anchor.
func (d Document) LineOf(fieldPath string) int {
	if d.node == nil {
		return d.Line
	}
	if found := d.outline.find(d.node, "."+fieldPath); found.line > 0 {
		return d.offset + found.line
	}
	return d.Line
}

// place is how far a path could be followed.
type place struct {
	line  int
	value *yamlv3.Node
	rest  string
}

var escaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, "[", `\[`)

// outline remembers the entries of the maps and lists that have been searched in one document, so that looking up each
// of their fields does not go through all the others. It is safe for concurrent use.
type outline struct {
	mu    sync.Mutex
	nodes map[*yamlv3.Node]entries
}

// entries are those of one map or list, by each way in which a path may write them.
type entries struct {
	written map[string][]place
	longest int
}

func (o *outline) entriesOf(node *yamlv3.Node) entries {
	o.mu.Lock()
	defer o.mu.Unlock()
	if known, ok := o.nodes[node]; ok {
		return known
	}
	found := entries{written: map[string][]place{}}
	for key, child := range children(node) {
		for _, written := range slices.Compact([]string{"[" + key + "]", "." + key, "." + escaper.Replace(key)}) {
			found.written[written] = append(found.written[written], child)
			found.longest = max(found.longest, len(written))
		}
	}
	if o.nodes == nil {
		o.nodes = map[*yamlv3.Node]entries{}
	}
	o.nodes[node] = found
	return found
}

// find tries every key that the path may begin with, since a dot does not tell where a key ends.
func (o *outline) find(node *yamlv3.Node, path string) place {
	best := place{rest: path}
	if path == "" {
		return best
	}
	inside := o.entriesOf(node)
	for end := 1; end <= min(len(path), inside.longest); end++ {
		rest := path[end:]
		if rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		for _, child := range inside.written[path[:end]] {
			found := place{child.line, child.value, rest}
			if deeper := o.find(child.value, rest); deeper.line > 0 {
				found = deeper
			}
			if len(found.rest) < len(best.rest) || len(found.rest) == len(best.rest) && found.line < best.line {
				best = found
			}
		}
	}
	return best
}

// children returns the entries of a map or a list. Of a key that is written or merged twice, the later counts, as it
// does for kubectl. An alias cannot hold itself: such a document was refused.
func children(node *yamlv3.Node) map[string]place {
	found := map[string]place{}
	switch {
	case node == nil:
	case node.Kind == yamlv3.AliasNode:
		return children(node.Alias)
	case node.Kind == yamlv3.SequenceNode:
		for i, item := range node.Content {
			found[strconv.Itoa(i)] = place{line: item.Line, value: item}
		}
	case node.Kind == yamlv3.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			switch {
			case key.Tag != "!!merge" || key.Value != "<<":
				found[key.Value] = place{line: key.Line, value: value}
			case value.Kind == yamlv3.SequenceNode:
				for _, merged := range slices.Backward(value.Content) {
					maps.Copy(found, children(merged))
				}
			default:
				maps.Copy(found, children(value))
			}
		}
	}
	return found
}
