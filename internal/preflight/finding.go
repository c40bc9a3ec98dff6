package preflight

import (
	"fmt"
	"slices"
	"strings"
)

// Cause is what stands against a write.
type Cause int

// These causes last until someone changes the release or the cluster. Admission refuses them.
const (
	// Invalid is an object that no cluster would take.
	Invalid Cause = iota + 1
	// TooLarge is a revision that does not fit its record.
	TooLarge
	// Immutable is a valid object that the live one cannot be changed into.
	Immutable
	// InTheWay is an object that exists and is nobody's.
	InTheWay
	// Denied is an object that a policy, a webhook, a quota or the schema of a CRD refuses.
	Denied
)

// These causes often pass by themselves. Admission warns of them, and the reconciler waits.
const (
	// Taken is an object that is another release's, or is someone else's and is being deleted.
	Taken Cause = iota + Denied + 1
	// NoRights is a request that the deploying identity may not make.
	NoRights
	// Unserved is an object of a kind that neither the cluster nor the release defines.
	Unserved
	// Missing is an object that needs another, such as its namespace, which the release does not bring.
	Missing
)

// These causes hold nothing up.
const (
	// Unchecked is a dry run whose answer says nothing about the real write.
	Unchecked Cause = iota + Missing + 1
	// Warning is a write that works, but perhaps not as its author thinks.
	Warning
)

// Finding is what the preflight has to say about one object.
type Finding struct {
	Cause Cause
	// Message is one line with the object, the field and the way out. Its secrets are masked.
	Message string
	// HookMayMend is true if a hook runs before the write, and could remove the cause.
	HookMayMend bool
}

// Refuses is true if the release cannot work as it is, unless something outside it comes to its help.
func (f Finding) Refuses() bool {
	return f.Cause <= Denied && !f.HookMayMend
}

// Holds is true if no revision may be made while the finding stands.
func (f Finding) Holds() bool {
	return f.Cause <= Missing && !f.HookMayMend
}

// DependsOnCluster is true if other objects than the release's own can remove the cause.
func (f Finding) DependsOnCluster() bool {
	return f.Cause >= InTheWay
}

// Findings are in the order of the writes.
type Findings []Finding

// Holding returns those that keep a revision from being made.
func (f Findings) Holding() Findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding Finding) bool { return !finding.Holds() })
}

// maxNamed is how many findings of one cause a message names.
const maxNamed = 5

// Shortened keeps the first few of each cause, and then one that counts the rest.
func (f Findings) Shortened() (short Findings) {
	type kind struct {
		Cause
		hookMayMend bool
	}
	total, seen := map[kind]int{}, map[kind]int{}
	for _, finding := range f {
		total[kind{finding.Cause, finding.HookMayMend}]++
	}
	for _, finding := range f {
		k := kind{finding.Cause, finding.HookMayMend}
		seen[k]++
		switch {
		case seen[k] <= maxNamed || total[k] == maxNamed+1:
			short = append(short, finding)
		case seen[k] == maxNamed+1:
			finding.Message = fmt.Sprintf("and %d more objects like those", total[k]-maxNamed)
			short = append(short, finding)
		}
	}
	return short
}

func (f Findings) String() string {
	var lines []string
	for _, finding := range f.Shortened() {
		lines = append(lines, finding.Message)
	}
	return strings.Join(lines, "; ")
}
