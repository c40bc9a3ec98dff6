package dataflow

import (
	"slices"
	"text/template/parse"
)

// statement is an action of a template file, or the condition of a block in it.
type statement struct {
	template string
	// node is nil for a break or a continue, and leaves is then the condition of its loop.
	node   parse.Node
	leaves *statement
	// condition is that of the innermost block around it, if any. block counts the outermost nodes before it.
	condition *statement
	block     int
	// assigns and uses are names of variables.
	assigns, uses []string
	// effects include those of the templates that it includes.
	effects *effects
}

// statementsOf returns the statements of a template file in their order, without those of the names that it defines.
func (c *Chart) statementsOf(template string) []*statement {
	var all []*statement
	for _, tree := range c.trees[template] {
		l := &lister{chart: c, template: template, scope: scopeOf(tree)}
		for i, node := range tree.Root.Nodes {
			l.block = i
			l.list(node, nil, nil)
		}
		all = append(all, l.statements...)
	}
	return all
}

// lister collects the statements of one file.
type lister struct {
	chart      *Chart
	template   string
	scope      scope
	block      int
	statements []*statement
}

func (l *lister) list(node parse.Node, condition, loop *statement) {
	if branch := branchOf(node); branch != nil {
		inner := l.add(branch.Pipe, condition)
		if branch.ElseList != nil {
			l.list(branch.ElseList, inner, loop)
		}
		if branch.NodeType == parse.NodeRange {
			loop = inner
		}
		l.list(branch.List, inner, loop)
		return
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			l.list(child, condition, loop)
		}
	case *parse.ActionNode, *parse.TemplateNode:
		l.add(node, condition)
	case *parse.BreakNode, *parse.ContinueNode:
		l.add(nil, condition).leaves = loop
	}
}

func (l *lister) add(node parse.Node, condition *statement) *statement {
	s := &statement{template: l.template, node: node, condition: condition, block: l.block, effects: newEffects()}
	s.effects.read(node, l.scope)
	l.chart.addIncluded(s.effects)
	walk(node, func(node parse.Node) {
		switch node := node.(type) {
		case *parse.PipeNode:
			for _, declared := range node.Decl {
				s.assigns = append(s.assigns, declared.Ident[0])
			}
		case *parse.VariableNode:
			// $ is the context, whose maps are followed by their keys.
			if name := node.Ident[0]; name != "$" {
				s.uses = append(s.uses, name)
			}
		}
	})
	l.statements = append(l.statements, s)
	return s
}

// statementAt returns the statement that has a node at an offset in its file, or nil.
func statementAt(statements []*statement, offset int) *statement {
	at := slices.IndexFunc(statements, func(s *statement) (has bool) {
		walk(s.node, func(node parse.Node) { has = has || int(node.Position()) == offset })
		return has
	})
	if at < 0 {
		return nil
	}
	return statements[at]
}

// branchOf returns nil unless a node is an if, a range or a with.
func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	default:
		return nil
	}
}

// walk visits a node, unless it is nil, and all below it but the variables that are being assigned.
func walk(node parse.Node, visit func(parse.Node)) {
	if node == nil {
		return
	}
	visit(node)
	if branch := branchOf(node); branch != nil {
		walk(branch.Pipe, visit)
		walk(branch.List, visit)
		if branch.ElseList != nil {
			walk(branch.ElseList, visit)
		}
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			walk(child, visit)
		}
	case *parse.ActionNode:
		walk(node.Pipe, visit)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			walk(node.Pipe, visit)
		}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			walk(command, visit)
		}
	case *parse.CommandNode:
		for _, argument := range node.Args {
			walk(argument, visit)
		}
	case *parse.ChainNode:
		walk(node.Node, visit)
	}
}
