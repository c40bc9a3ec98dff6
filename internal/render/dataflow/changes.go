package dataflow

import (
	"slices"
	"strings"
	"text/template/parse"
)

var (
	// changingFunctions change the map that is their first argument, and return it.
	changingFunctions = []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
	// makingFunctions return a map that nothing else holds yet.
	makingFunctions = []string{
		"dict", "deepCopy", "mustDeepCopy", "omit", "pick", "fromYaml", "fromJson", "mustFromJson", "fromToml", "lookup",
	}
)

// change is one way in which a change of a map can be noticed. The zero value is noticed by everything.
type change struct {
	// name is a key whose value changes. If onlyWhole is set, the change is further down, at a key with its own entry.
	name      string
	onlyWhole bool
}

func (c change) isSeenBy(reader *effects) bool {
	if c.onlyWhole {
		return reader.whole[c.name]
	}
	return c.name == "" || reader.names[c.name]
}

// changesOf returns how a call of one of the changingFunctions can be noticed outside the template that makes it.
func changesOf(call *parse.CommandNode, variables scope) (changes []change) {
	if len(call.Args) < 2 {
		return []change{{}}
	}
	target := call.Args[1]
	if variables.isOwnMap(target, map[string]bool{}) {
		return nil
	}
	for _, key := range variables.keysBehind(target, map[string]bool{}) {
		changes = append(changes, change{name: key, onlyWhole: true})
	}
	// What changes is one key if the call names it, and otherwise any key of the map.
	changed := keysOf(target)
	if len(call.Args) > 2 && strings.HasSuffix(functionOf(call), "set") && call.Args[2].Type() == parse.NodeString {
		changed = keysOf(call.Args[2])
	}
	if len(changed) == 0 {
		return []change{{}}
	}
	return append(changes, change{name: changed[len(changed)-1]})
}

// scope has all that is assigned to each variable of a template.
type scope map[string][]parse.Node

func scopeOf(tree *parse.Tree) scope {
	variables := scope{}
	walk(tree.Root, func(node parse.Node) {
		var declared []*parse.VariableNode
		value := node
		switch node := node.(type) {
		case *parse.PipeNode:
			declared = node.Decl
		case *parse.RangeNode:
			// Others may hold the items of a new map, as they may hold the dot.
			declared, value = node.Pipe.Decl, &parse.DotNode{}
		}
		for _, each := range declared {
			variables[each.Ident[0]] = append(variables[each.Ident[0]], value)
		}
	})
	return variables
}

// isOwnMap tells whether a node is sure to be a map that the template has made itself.
func (s scope) isOwnMap(node parse.Node, seen map[string]bool) bool {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return slices.Contains(makingFunctions, node.Ident)
	case *parse.PipeNode:
		last := node.Cmds[len(node.Cmds)-1]
		if slices.Contains(changingFunctions, functionOf(last)) && len(last.Args) > 1 {
			return s.isOwnMap(last.Args[1], seen)
		}
		return s.isOwnMap(last.Args[0], seen)
	case *parse.VariableNode:
		name := node.Ident[0]
		if len(node.Ident) > 1 || name == "$" {
			return false
		}
		if seen[name] {
			return true
		}
		seen[name] = true
		return !slices.ContainsFunc(s[name], func(assigned parse.Node) bool { return !s.isOwnMap(assigned, seen) })
	default:
		return false
	}
}

// keysBehind returns the keys by which the value of a node may have been reached, through variables too.
func (s scope) keysBehind(root parse.Node, seen map[string]bool) (keys []string) {
	walk(root, func(node parse.Node) {
		keys = append(keys, keysOf(node)...)
		if used, isVariable := node.(*parse.VariableNode); isVariable && !seen[used.Ident[0]] {
			seen[used.Ident[0]] = true
			for _, assigned := range s[used.Ident[0]] {
				keys = append(keys, s.keysBehind(assigned, seen)...)
			}
		}
	})
	return keys
}
