package yamlsize

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	goyaml "go.yaml.in/yaml/v3"
)

var limit = Size{Bytes: 1 << 20, Nodes: 100_000}

func doubling(levels int) string {
	text := "a0: &a0 []\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func utf16(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestCheck(t *testing.T) {
	repeated := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 20) + "]"
	tagged := "%TAG !e! " + strings.Repeat("x", 100_000) + "\n---\n" + strings.Repeat("- !e!x a\n", 20)
	for name, c := range map[string]struct {
		text   string
		wanted error
	}{
		"a few aliases":                   {doubling(5), nil},
		"a script that only looks so":     {"run: a &&b; ls *b", nil},
		"a long anchor, often used":       {repeated, ErrTooManyBytes},
		"the same in a later document":    {"a: b\n---\n" + repeated, ErrTooManyBytes},
		"the same in UTF-16":              {utf16(repeated), ErrTooManyBytes},
		"a long prefix of many tags":      {tagged, ErrTooManyBytes},
		"that prefix in UTF-16":           {utf16(tagged), ErrTooManyBytes},
		"aliases of aliases":              {doubling(100), ErrTooManyNodes},
		"a long list with no alias":       {"[" + strings.Repeat("0,", 200_000) + "]", ErrTooManyNodes},
		"a text that is too long as such": {strings.Repeat("#", 2<<20), ErrTooManyBytes},
	} {
		if _, err := Check([]byte(c.text), limit); !errors.Is(err, c.wanted) {
			t.Errorf("%s: got %v, want %v", name, err, c.wanted)
		}
	}
	if _, err := Check([]byte("a: &a [*a]"), limit); err == nil {
		t.Error("an anchor that holds itself was accepted")
	}
}

// expandedNodes is the plain way to count, which only a text that has passed can afford.
func expandedNodes(node *goyaml.Node) int64 {
	if node.Alias != nil {
		return expandedNodes(node.Alias)
	}
	count := int64(1)
	for _, child := range node.Content {
		count += expandedNodes(child)
	}
	return count
}

func FuzzCheckBoundsTheNodes(f *testing.F) {
	for _, seed := range []string{doubling(4), "- - - -\n-\n-", "{a,b,c}", "? ? ?", "---\n---\n---", "[a: b, ? c]", utf16("-\n-\n-")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		size, err := Check(text, limit)
		if err != nil {
			return
		}
		var nodes int64
		for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
			var document goyaml.Node
			if decoder.Decode(&document) != nil {
				break
			}
			nodes += expandedNodes(&document) - 1
		}
		if nodes > 3*size.Nodes+1 {
			t.Errorf("%d nodes were estimated as %d", nodes, size.Nodes)
		}
	})
}
