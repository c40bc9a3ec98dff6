package postrender

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
)

var documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)

// withoutRepeatedKeys keeps only the last of the entries of a map that have the same key, as Helm does when it reads
// a manifest. Kustomize would refuse such a map, or change the entry that does not count. Other documents stay as they
// are, byte for byte.
func withoutRepeatedKeys(manifest string) string {
	var text strings.Builder
	start := 0
	for _, next := range documentStart.FindAllStringIndex(manifest, -1) {
		text.WriteString(documentWithoutRepeats(manifest[start:next[0]]))
		start = next[0]
	}
	text.WriteString(documentWithoutRepeats(manifest[start:]))
	return text.String()
}

// documentWithoutRepeats leaves what is not YAML for the next reader to report.
func documentWithoutRepeats(document string) string {
	var root goyaml.Node
	if goyaml.Unmarshal([]byte(document), &root) != nil || !dropRepeats(&root) {
		return document
	}
	prepareToWrite(&root, map[*goyaml.Node]bool{})
	written, err := goyaml.Marshal(&root)
	if err != nil {
		return document
	}
	return "---\n" + string(written)
}

func dropRepeats(node *goyaml.Node) (dropped bool) {
	// An entry that is dropped may live on through an alias, so it is cleaned too.
	for _, child := range node.Content {
		dropped = dropRepeats(child) || dropped
	}
	if node.Kind != goyaml.MappingNode {
		return dropped
	}
	last := make(map[string]*goyaml.Node, len(node.Content)/2)
	isPlain := func(key *goyaml.Node) bool { return key.Kind == goyaml.ScalarNode && key.Tag != "!!merge" }
	for entry := range slices.Chunk(node.Content, 2) {
		if isPlain(entry[0]) {
			last[entry[0].Value] = entry[0]
		}
	}
	var kept []*goyaml.Node
	for entry := range slices.Chunk(node.Content, 2) {
		if key := entry[0]; !isPlain(key) || last[key.Value] == key {
			kept = append(kept, entry...)
		}
	}
	dropped = dropped || len(kept) < len(node.Content)
	node.Content = kept
	return dropped
}

// prepareToWrite makes sure that a node means the same once it is written. anchored are the nodes with an anchor that
// come before it.
func prepareToWrite(node *goyaml.Node, anchored map[*goyaml.Node]bool) {
	if node.Anchor != "" {
		// An anchor may move, and must then not hide another of its name.
		anchored[node] = true
		node.Anchor = "anchor" + strconv.Itoa(len(anchored))
	}
	// The encoder does not keep the white space of every block scalar, and writes some empty nulls as empty strings.
	if node.Style&(goyaml.LiteralStyle|goyaml.FoldedStyle) != 0 {
		node.Style = node.Style&goyaml.TaggedStyle | goyaml.DoubleQuotedStyle
	}
	if node.Tag == "!!null" {
		node.Value = "null"
	}
	for i, child := range node.Content {
		target := child
		if child.Kind == goyaml.AliasNode {
			target = child.Alias
		}
		if anchored[target] {
			node.Content[i] = &goyaml.Node{Kind: goyaml.AliasNode, Alias: target, Value: target.Anchor}
			continue
		}
		// If the anchor was in an entry that is gone, its value takes the place of the first alias.
		node.Content[i] = target
		prepareToWrite(target, anchored)
	}
}
