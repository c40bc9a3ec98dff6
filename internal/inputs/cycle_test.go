package inputs_test

import (
	"fmt"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/test/allocated"
)

// chain returns a release, and so many others that it needs one through the next. The last needs what is named end.
func chain(t *testing.T, length int, end string) (cluster, *v1.HelmRelease) {
	objects, needed := cluster{}, end
	for i := range length {
		name := fmt.Sprint("link-", i)
		objects["shop/"+name], needed = release(t, "dependsOn: [{name: "+needed+"}]"), name
	}
	return objects, release(t, "dependsOn: [{name: "+needed+"}]")
}

func TestTheWalkOfDependenciesHasALimit(t *testing.T) {
	objects, hr := chain(t, inputs.MaxDependencies-1, "absent")
	if problem := inputs.Cycle(t.Context(), objects, hr); problem != nil {
		t.Errorf("at the limit: %v", problem.Field)
	}
	objects, hr = chain(t, inputs.MaxDependencies, "absent")
	fault{v1.ReasonInvalidSpec, "spec.dependsOn[0]", "more than 1000 others"}.check(t, inputs.Cycle(t.Context(), objects, hr))
}

func TestALongCycleCostsLittleAndIsNamedInPart(t *testing.T) {
	allocated.Linear(t, 90, func(n int) func() {
		objects, hr := chain(t, n, "web")
		want := fault{v1.ReasonInvalidSpec, "spec.dependsOn[0]", fmt.Sprintf("which needs %d more;", n+1-20)}
		return func() { want.check(t, inputs.Cycle(t.Context(), objects, hr)) }
	})
}
