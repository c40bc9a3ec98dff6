package plan

import (
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

// Conflict is an object that a revision would write, and that exists and is not the release's.
type Conflict struct {
	Object cluster.Object
	Live   *unstructured.Unstructured
	// Problem says whose the live object is, and the way out.
	Problem string
}

func (c *Conflict) Error() string {
	return c.Object.String() + " " + c.Problem
}

// CheckItem returns why an item may not be written over its live form, or nil.
func (o Owner) CheckItem(item Item, takeover Takeover) *Conflict {
	if item.Live == nil || takeover.Allows(item.Live) {
		return nil
	}
	err := o.CheckWrite(item.Live, item.Deployed)
	if err == nil {
		return nil
	}
	if takeover.Application != nil && belongsToNoRelease(item.Live) {
		err = fmt.Errorf("it is not tracked as a part of the Argo CD Application %[1]s; "+
			"if it is nobody else's, give it the annotation %[2]s=%[1]s", takeover.Application.Name, takenFromAnnotation)
	}
	return &Conflict{Object: item.Object, Live: item.Live, Problem: fmt.Sprint("exists and cannot be imported: ", err)}
}

// IsHook is true of an object that was made as a hook.
func IsHook(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[release.HookAnnotation] != ""
}

// InConflict tells whether an item is among the conflicts.
func (p *Plan) InConflict(item Item) bool {
	return slices.ContainsFunc(p.Conflicts, func(c *Conflict) bool { return c.Object.ID() == item.ID() })
}

// maxConflicts is how many conflicts a message names.
const maxConflicts = 5

// Err returns the conflicts as one error, or nil.
func (p *Plan) Err() error {
	var named []error
	for _, conflict := range p.Conflicts[:min(len(p.Conflicts), maxConflicts)] {
		named = append(named, conflict)
	}
	if more := len(p.Conflicts) - len(named); more > 0 {
		named = append(named, fmt.Errorf("and %d more", more))
	}
	return errors.Join(named...)
}
