package readiness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/lru"
)

const (
	// maxCost and maxTime bound one evaluation. It runs on a watch that all releases share.
	maxCost = 100_000
	maxTime = time.Second
	// assumedSize is the length of each list, map and string of an object when the cost of an expression is estimated.
	assumedSize = 10
	// compiledBudget is the length of all the expressions whose programs are kept.
	compiledBudget = 1 << 20
)

// environment has the functions that Flux offers its rules. It has no variables, as those are the fields of each object.
var environment = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Strings(), ext.Sets(), ext.Encoders())
	if err != nil {
		panic(err)
	}
	return env
})

// compiled is an expression as a program, or why it is none.
type compiled struct {
	program cel.Program
	// variables are the top-level fields that it reads.
	variables []string
	err       error
}

var programs = lru.New[string, compiled](compiledBudget, nil)

func compile(expression string) compiled {
	c, known := programs.Get(expression)
	if !known {
		c.program, c.variables, c.err = newProgram(expression)
		const overhead = 200
		programs.Put(expression, c, int64(len(expression))+overhead)
	}
	return c
}

func newProgram(expression string) (_ cel.Program, variables []string, err error) {
	parsed, issues := environment().Parse(expression)
	if issues.Err() != nil {
		return nil, nil, firstIssue(issues)
	}
	variables = freeVariables(parsed)
	var declarations []cel.EnvOption
	for _, name := range variables {
		declarations = append(declarations, cel.Variable(name, cel.DynType))
	}
	env, err := environment().Extend(declarations...)
	if err != nil {
		return nil, nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, nil, firstIssue(issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, nil, fmt.Errorf("gives %s; it must give true or false", result)
	}
	cost, err := env.EstimateCost(checked, smallObject{})
	if err != nil {
		return nil, nil, err
	}
	if cost.Max > maxCost {
		return nil, nil, fmt.Errorf("its cost is up to %d if each list has %d entries, and the limit is %d; nest fewer loops",
			cost.Max, assumedSize, maxCost)
	}
	const checkEvery = 100
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(checkEvery),
		cel.EvalOptions(cel.OptOptimize))
	return program, variables, err
}

func firstIssue(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return fmt.Errorf("at %d:%d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
}

// ownNames are those that CEL itself gives a meaning: its types, and the namespaces of its functions.
var ownNames = []string{
	"bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint",
	"base64", "json", "optional", "sets", "strings",
}

// freeVariables returns the names in an expression that no loop of it declares.
func freeVariables(parsed *cel.Ast) []string {
	var names []string
	for _, identifier := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if name := identifier.AsIdent(); !slices.Contains(ownNames, name) && !slices.Contains(names, name) && !isBound(identifier) {
			names = append(names, name)
		}
	}
	return names
}

func isBound(identifier ast.NavigableExpr) bool {
	name, inner := identifier.AsIdent(), identifier
	for outer, ok := inner.Parent(); ok; outer, ok = inner.Parent() {
		if outer.Kind() == ast.ComprehensionKind {
			loop := outer.AsComprehension()
			if inner.ID() != loop.IterRange().ID() && (name == loop.IterVar() || name == loop.AccuVar()) {
				return true
			}
		}
		inner = outer
	}
	return false
}

// smallObject estimates costs for an object of an ordinary size, so that only a rule that is too costly for any is refused.
type smallObject struct{}

func (smallObject) EstimateSize(checker.AstNode) *checker.SizeEstimate {
	return &checker.SizeEstimate{Max: assumedSize}
}

func (smallObject) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// holds evaluates an expression with the top-level fields of an object as its variables.
func holds(expression string, object *unstructured.Unstructured) (bool, error) {
	c := compile(expression)
	if c.err != nil {
		return false, c.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	result, _, err := c.program.ContextEval(ctx, object.Object)
	if err != nil {
		return false, err
	}
	isTrue, isBool := result.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it gave %s, not true or false", result.Type().TypeName())
	}
	return isTrue, nil
}
