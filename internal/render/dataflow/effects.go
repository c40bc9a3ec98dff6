package dataflow

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// effects is what a part of a template may read, change and call.
type effects struct {
	// names are the keys that it may read. whole are those of them whose value it may use as it is, such as b in .a.b.
	names, whole map[string]bool
	// changes are those of maps that others may see. changesMaps is true for a map of its own too.
	changes     map[change]bool
	changesMaps bool
	looksUp     bool
	// includes are the names that it includes, or anyText, or a suffix after anyName.
	includes map[string]bool
}

// These stand for what is included by a name that is only known when the template runs.
const (
	anyText = "\x00tpl"
	anyName = "\x00*"
)

func newEffects() *effects {
	return &effects{
		names: map[string]bool{}, whole: map[string]bool{}, changes: map[change]bool{}, includes: map[string]bool{},
	}
}

// merge leaves out the includes.
func (e *effects) merge(other *effects) {
	maps.Copy(e.names, other.names)
	maps.Copy(e.whole, other.whole)
	maps.Copy(e.changes, other.changes)
	e.changesMaps, e.looksUp = e.changesMaps || other.changesMaps, e.looksUp || other.looksUp
}

// read adds the effects of a node itself.
func (e *effects) read(root parse.Node, variables scope) {
	passedThrough := map[parse.Node]bool{}
	walk(root, func(node parse.Node) {
		if keys := keysOf(node); len(keys) > 0 {
			for _, key := range keys {
				e.names[key] = true
			}
			if !passedThrough[node] {
				e.whole[keys[len(keys)-1]] = true
			}
		}
		switch node := node.(type) {
		case *parse.ChainNode:
			// (.a).b reads no more of a than .a.b does.
			if pipe, isPipe := node.Node.(*parse.PipeNode); isPipe && len(pipe.Cmds) == 1 && len(pipe.Decl) == 0 {
				passedThrough[pipe.Cmds[0].Args[0]] = true
			}
		case *parse.StringNode:
			e.readText(node.Text)
		case *parse.TemplateNode:
			e.includes[node.Name] = true
		case *parse.IdentifierNode:
			e.looksUp = e.looksUp || node.Ident == "lookup"
			if node.Ident == "tpl" {
				e.includes[anyText] = true
			}
		case *parse.CommandNode:
			e.readCall(node, variables)
		}
	})
}

// keysOf returns the keys that a node goes through, if it names any. A text may be a key, or a path of keys.
func keysOf(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident[1:]
	case *parse.ChainNode:
		return node.Field
	case *parse.StringNode:
		return strings.Split(node.Text, ".")
	default:
		return nil
	}
}

func (e *effects) readCall(call *parse.CommandNode, variables scope) {
	switch function := functionOf(call); {
	case function == "include":
		e.includes[includedBy(call)] = true
	case slices.Contains(changingFunctions, function):
		e.changesMaps = true
		for _, made := range changesOf(call, variables) {
			e.changes[made] = true
		}
	}
}

// functionOf returns "" for a command that calls no function.
func functionOf(command *parse.CommandNode) string {
	if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall {
		return function.Ident
	}
	return ""
}

func includedBy(call *parse.CommandNode) string {
	if len(call.Args) < 2 {
		return anyName
	}
	if name, isText := call.Args[1].(*parse.StringNode); isText {
		return name.Text
	}
	// This is how a checksum is made: include (print $.Template.BasePath "/secret.yaml") .
	if pipe, isPipe := call.Args[1].(*parse.PipeNode); isPipe && len(pipe.Cmds) == 1 && functionOf(pipe.Cmds[0]) == "print" {
		parts := pipe.Cmds[0].Args
		if end, isText := parts[len(parts)-1].(*parse.StringNode); isText {
			return anyName + end.Text
		}
	}
	return anyName
}

// readText adds the effects that a text would have if it were given to tpl.
func (e *effects) readText(text string) {
	if !strings.Contains(text, "{{") {
		return
	}
	trees, err := parseText("text", text)
	if err != nil {
		// It may become a template once it is put together with other texts.
		e.looksUp = e.looksUp || strings.Contains(text, "lookup")
		if strings.Contains(text, "APIVersions") {
			e.names["APIVersions"] = true
		}
		return
	}
	for _, tree := range trees {
		e.read(tree.Root, scopeOf(tree))
	}
}

// addIncluded adds the effects of all that is included, at any depth.
func (c *Chart) addIncluded(e *effects) {
	for pending := slices.Collect(maps.Keys(e.includes)); len(pending) > 0; pending = pending[1:] {
		included := c.effectsOf(pending[0])
		e.merge(included)
		for name := range included.includes {
			if !e.includes[name] {
				e.includes[name] = true
				pending = append(pending, name)
			}
		}
	}
}

func (c *Chart) effectsOf(name string) *effects {
	if known := c.effects[name]; known != nil {
		return known
	}
	e := newEffects()
	c.effects[name] = e
	if name == anyText {
		for _, text := range c.texts {
			e.readText(text)
		}
	}
	if suffix, isComputed := strings.CutPrefix(name, anyName); isComputed {
		for defined := range c.trees {
			if strings.HasSuffix(defined, suffix) {
				e.includes[defined] = true
			}
		}
	}
	for _, tree := range c.trees[name] {
		e.read(tree.Root, scopeOf(tree))
	}
	return e
}
