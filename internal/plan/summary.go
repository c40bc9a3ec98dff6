package plan

import (
	"reflect"
	"slices"
)

// Summary names the objects that a plan touches.
type Summary struct {
	Create, Change, Delete []string
	// Destructive are those of them that hold data, and are deleted or made anew.
	Destructive []string
	// TakesOver is true if the plan writes to an object that exists, and that no earlier revision has. Those that
	// an uninstall may have left, such as claims and CRDs, do not count.
	TakesOver bool
}

// Summary counts an object as changed if its manifest differs from the last one, or if it has had none.
func (p *Plan) Summary(owner Owner) Summary {
	summary := Summary{Destructive: slices.Clone(p.Destructive)}
	for _, item := range p.Apply {
		switch {
		case item.Live == nil:
			summary.Create = append(summary.Create, item.String())
		case slices.Contains(p.Recreate, item.ID()) || item.differsFromEarlier(owner):
			summary.Change = append(summary.Change, item.String())
		}
		isForeign := item.Live != nil && len(item.Earlier) == 0
		outlivesUninstall := HoldsData(item.GetKind()) || HasResourcePolicy(item.Object)
		summary.TakesOver = summary.TakesOver || isForeign && !outlivesUninstall
	}
	for _, object := range p.Delete {
		stays := HasResourcePolicy(object) || HoldsData(object.GetKind()) && !slices.Contains(p.Destructive, object.String())
		if !stays {
			summary.Delete = append(summary.Delete, object.String())
		}
	}
	return summary
}

func (i Item) differsFromEarlier(owner Owner) bool {
	if len(i.Earlier) == 0 {
		return true
	}
	// The item carries the release's marks, which a stored manifest lacks.
	earlier := i.Earlier[len(i.Earlier)-1].DeepCopy()
	owner.Mark(earlier)
	return !reflect.DeepEqual(earlier.Object, i.Unstructured.Object)
}
