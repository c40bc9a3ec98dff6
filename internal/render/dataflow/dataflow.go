// Package dataflow reads a chart's templates to tell what a statement that has failed may depend on.
//
// A statement depends on the conditions around it, on the variables that it uses, on the templates that it includes,
// and on earlier statements that may change a map that it reads, such as .Values. The last kind cannot be seen in a
// rendering: `set` under a lookup that finds nothing never runs. Maps are told apart by the names of their keys alone,
// so the answer errs towards a dependency.
package dataflow

import (
	"slices"
	"strings"
	"text/template/parse"
)

// Chart is the parsed templates of a chart and its subcharts.
type Chart struct {
	// sources has the text of each file, and trees every definition of each name, that of a file included.
	sources map[string]string
	trees   map[string][]*parse.Tree
	// texts are what tpl may be given.
	texts []string
	// effects has the effects of each name that have been read, without those of what it includes.
	effects map[string]*effects
}

// Parse reads the templates, by their paths. The texts are the values and the files, which tpl may run.
func Parse(templates map[string]string, texts []string) *Chart {
	c := &Chart{sources: templates, trees: map[string][]*parse.Tree{}, effects: map[string]*effects{}}
	for name, text := range templates {
		// Helm has parsed the same text, or has skipped it as a part of a library chart.
		trees, _ := parseText(name, text)
		for defined, tree := range trees {
			c.trees[defined] = append(c.trees[defined], tree)
		}
	}
	for _, text := range texts {
		if strings.Contains(text, "{{") {
			c.texts = append(c.texts, text)
		}
	}
	return c
}

func parseText(name, text string) (map[string]*parse.Tree, error) {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(text, "", "", trees)
	return trees, err
}

// Position is a place in a template as Go reports it: lines count from 1, and bytes in a line from 0. The zero value
// stands for the whole template.
type Position struct{ Line, Column int }

// Cause is what a failure may depend on.
type Cause struct {
	// LookingUp are the paths of the templates whose lookups it may depend on.
	LookingUp []string
	// UsesAPIs is true if it may depend on .Capabilities.APIVersions, and SearchesAPIs if on that list as a whole.
	UsesAPIs, SearchesAPIs bool
}

// Cause follows a failure back. The templates are those that have run, in that order, and it was in the last.
func (c *Chart) Cause(templates []string, at Position) Cause {
	var statements []*statement
	for _, name := range templates[:len(templates)-1] {
		statements = append(statements, c.statementsOf(name)...)
	}
	last := templates[len(templates)-1]
	own := c.statementsOf(last)
	failed := own
	if found := statementAt(own, c.offset(last, at)); found != nil {
		// A loop may have run what comes later in the same outermost block.
		own = slices.DeleteFunc(own, func(s *statement) bool { return s.block > found.block })
		failed = []*statement{found}
	}
	behind := newSlice(append(statements, own...))
	for _, s := range failed {
		behind.add(s)
	}
	behind.complete()
	return behind.cause()
}

// offset returns -1 for the zero position.
func (c *Chart) offset(template string, at Position) int {
	offset, number := 0, 0
	for line := range strings.Lines(c.sources[template]) {
		number++
		if number == at.Line {
			return offset + at.Column
		}
		offset += len(line)
	}
	return -1
}

// slice is the statements that a failure depends on, among the candidates that may have run before it.
type slice struct {
	candidates []*statement
	members    map[*statement]bool
	// read is all that the members read, and variables are those that they use.
	read      *effects
	variables map[variable]bool
}

// variable is one of the variables of a template. Those of one name in different blocks count as one.
type variable struct{ template, name string }

func newSlice(candidates []*statement) *slice {
	return &slice{candidates: candidates, members: map[*statement]bool{}, read: newEffects(), variables: map[variable]bool{}}
}

// add takes in a statement with the conditions around it.
func (s *slice) add(member *statement) {
	for ; member != nil && !s.members[member]; member = member.condition {
		s.members[member] = true
		s.read.merge(member.effects)
		for _, name := range member.uses {
			s.variables[variable{member.template, name}] = true
		}
	}
}

func (s *slice) complete() {
	for size := 0; size != len(s.members); {
		size = len(s.members)
		for _, candidate := range slices.Backward(s.candidates) {
			if !s.members[candidate] && s.dependsOn(candidate) {
				s.add(candidate)
			}
		}
	}
}

func (s *slice) dependsOn(candidate *statement) bool {
	isUsed := func(name string) bool { return s.variables[variable{candidate.template, name}] }
	switch {
	case candidate.leaves != nil:
		return s.members[candidate.leaves]
	case slices.ContainsFunc(candidate.assigns, isUsed):
		return true
	case candidate.effects.changesMaps && slices.ContainsFunc(candidate.uses, isUsed):
		return true // The variable may hold the map that is changed.
	}
	for change := range candidate.effects.changes {
		if change.isSeenBy(s.read) {
			return true
		}
	}
	return false
}

func (s *slice) cause() Cause {
	cause := Cause{UsesAPIs: s.read.names["APIVersions"], SearchesAPIs: s.read.whole["APIVersions"]}
	for _, candidate := range s.candidates {
		if s.members[candidate] && candidate.effects.looksUp {
			cause.LookingUp = append(cause.LookingUp, candidate.template)
		}
	}
	cause.LookingUp = slices.Compact(cause.LookingUp)
	return cause
}
