package values

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxIndex bounds the sum of the indexes in a path, and so the lists that it can make.
const maxIndex = 9999

// Path is a place in the values.
type Path []segment

// segment is a key of a map, or, when the key is empty, an index of a list.
type segment struct {
	key   string
	index int
}

// ParsePath reads a path such as `a.b[0].c`. A backslash takes the next character literally.
func ParsePath(text string) (Path, error) {
	var path Path
	var sum uint64
	for rest := text; ; {
		key, after, err := cutKey(rest)
		if err != nil {
			return nil, err
		}
		path, rest = append(path, segment{key: key}), after
		for strings.HasPrefix(rest, "[") {
			digits, after, closed := strings.Cut(rest[1:], "]")
			index, err := strconv.ParseUint(digits, 10, 16)
			if !closed || err != nil || index > maxIndex {
				return nil, fmt.Errorf(`brackets must hold an index from 0 to %d; write \[ for a bracket in a key`, maxIndex)
			}
			if sum += index; sum > maxIndex {
				return nil, fmt.Errorf("the indexes add up to more than %d; use shorter lists", maxIndex)
			}
			path, rest = append(path, segment{index: int(index)}), after
		}
		if rest == "" {
			return path, nil
		}
		var dotted bool
		if rest, dotted = strings.CutPrefix(rest, "."); !dotted {
			return nil, errors.New("a dot must follow an index, as in a.b[0].c")
		}
	}
}

func cutKey(text string) (key, rest string, err error) {
	var built strings.Builder
	i := 0
	for ; i < len(text) && text[i] != '.' && text[i] != '['; i++ {
		if text[i] == '\\' {
			if i++; i == len(text) {
				return "", "", errors.New(`the path ends in a backslash; write \\ for a backslash in a key`)
			}
		}
		built.WriteByte(text[i])
	}
	if built.Len() == 0 {
		return "", "", errors.New(`a key is empty; write a path such as a.b[0].c, with \. for a dot in a key`)
	}
	return built.String(), text[i:], nil
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `[`, `\[`)

// String writes the path as ParsePath reads it.
func (p Path) String() string {
	var text strings.Builder
	for i, s := range p {
		switch {
		case s.key == "":
			fmt.Fprintf(&text, "[%d]", s.index)
		case i > 0:
			text.WriteString("." + keyEscaper.Replace(s.key))
		default:
			text.WriteString(keyEscaper.Replace(s.key))
		}
	}
	return text.String()
}

func (p Path) set(values map[string]any, text string) error {
	_, err := p.setFrom(0, values, text)
	return err
}

// setFrom returns node, or what must replace it, with the text set at the part of the path from depth on.
func (p Path) setFrom(depth int, node any, text string) (any, error) {
	if depth == len(p) {
		return text, nil
	}
	at := p[depth]
	if at.key == "" {
		list, ok := node.([]any)
		if !ok && node != nil {
			return nil, fmt.Errorf("targetPath leads through %s, which other values set to something that is not a list", p[:depth])
		}
		for len(list) <= at.index {
			list = append(list, nil)
		}
		child, err := p.setFrom(depth+1, list[at.index], text)
		if err == nil {
			list[at.index] = child
		}
		return list, err
	}
	table, ok := node.(map[string]any)
	if node == nil {
		table = map[string]any{}
	} else if !ok {
		return nil, fmt.Errorf("targetPath leads through %s, which other values set to something that is not a map", p[:depth])
	}
	child, err := p.setFrom(depth+1, table[at.key], text)
	if err == nil {
		table[at.key] = child
	}
	return table, err
}
