package policy

import (
	"errors"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

func compiled(t *testing.T, expression string) rule {
	t.Helper()
	r, err := compileRule(v1.Validation{Expression: expression})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestARuleThatCostsNothingStillUsesUpTheBudget(t *testing.T) {
	r, left := compiled(t, "true"), newBudget()
	left.cost = leastCost
	if holds, err := r.holds(t.Context(), map[string]any{}, left); !holds {
		t.Errorf("the first time: %v", err)
	}
	if _, err := r.holds(t.Context(), map[string]any{}, left); !errors.Is(err, errSpent) {
		t.Errorf("the second time: %v", err)
	}
}

func TestARuleIsInterruptedWhenTheTimeIsOver(t *testing.T) {
	r, left := compiled(t, "values.all(x, x == 0)"), newBudget()
	left.deadline = time.Now()
	if _, err := r.holds(t.Context(), map[string]any{"values": make([]int64, 150_000)}, left); !errors.Is(err, errSpent) {
		t.Errorf("got %v", err)
	}
}
