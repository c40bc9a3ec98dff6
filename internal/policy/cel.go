package policy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	v1 "github.com/helmward/helmward/api/v1"
)

// environments are Kubernetes' own, with its libraries and its limit on the cost of one evaluation: one for rules
// about a release, and one for rules about its objects.
var environments = sync.OnceValue(func() map[bool]*cel.Env {
	all := map[bool]*cel.Env{}
	variables := []cel.EnvOption{cel.Variable("release", cel.DynType), cel.Variable("chart", cel.DynType), cel.Variable("values", cel.DynType)}
	for _, withObject := range []bool{false, true} {
		if withObject {
			variables = append(variables, cel.Variable("object", cel.DynType))
		}
		set, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).
			Extend(environment.VersionedOptions{IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: variables})
		if err != nil {
			panic(err)
		}
		all[withObject] = set.NewExpressionsEnv()
	}
	return all
})

// rule is a compiled validation.
type rule struct {
	v1.Validation
	program cel.Program
}

func compileRule(validation v1.Validation) (rule, error) {
	env, compiled := environments()[len(validation.Kinds) > 0], rule{Validation: validation}
	ast, issues := env.Compile(validation.Expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := fmt.Sprintf("at %d:%d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
		if strings.Contains(message, "undeclared reference to 'object'") {
			message += "; only a rule with kinds has an object"
		}
		return compiled, errors.New(message)
	}
	if result := ast.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return compiled, fmt.Errorf("gives %s; it must give true or false", result)
	}
	var err error
	compiled.program, err = env.Program(ast, cel.InterruptCheckFrequency(celconfig.CheckFrequency))
	return compiled, err
}

const (
	// leastCost is charged for an evaluation that costs less, so that rules times objects is bounded too.
	leastCost = 10
	// maxTime bounds the rules of one policy for one release. Cost alone does not: CEL's own counting of it takes time
	// in proportion to the square of the length of a list.
	maxTime = 10 * time.Second
)

// budget is what the rules of one policy have left for one release.
type budget struct {
	cost     uint64
	deadline time.Time
}

func newBudget() *budget {
	return &budget{cost: celconfig.RuntimeCELCostBudget, deadline: time.Now().Add(maxTime)}
}

var errSpent = errors.New("the policy's rules cost too much for this release")

func (b *budget) charge(details *cel.EvalDetails) error {
	cost := uint64(leastCost)
	if details != nil && details.ActualCost() != nil {
		cost = max(cost, *details.ActualCost())
	}
	switch {
	case cost > b.cost:
		return errSpent
	case !time.Now().Before(b.deadline):
		return fmt.Errorf("%w: they take more than %s; look for a very long list", errSpent, maxTime)
	}
	b.cost -= cost
	return nil
}

func (r rule) holds(ctx context.Context, variables map[string]any, left *budget) (bool, error) {
	ctx, cancel := context.WithDeadline(ctx, left.deadline)
	defer cancel()
	result, details, err := r.program.ContextEval(ctx, variables)
	if err := left.charge(details); err != nil {
		return false, err
	}
	if err != nil {
		return false, err
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it gave %s, not true or false", result.Type().TypeName())
	}
	return holds, nil
}

// withIntegers returns a copy of Helm's values, in which every number is a float, for CEL, in which 4.0 % 2 is an error.
func withIntegers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, inner := range value {
			copied[key] = withIntegers(inner)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, inner := range value {
			copied[i] = withIntegers(inner)
		}
		return copied
	case float64:
		if whole := int64(value); float64(whole) == value {
			return whole
		}
	}
	return value
}
