package preflight

import (
	"fmt"
	"slices"
	"strings"
)

// Cause is what stands against a write.
type Cause string

// The causes.
const (
	// Invalid is an object that no cluster would take.
	Invalid Cause = "Invalid"
	// TooLarge is a revision that does not fit its record.
	TooLarge Cause = "TooLarge"
	// Immutable is a valid object that the live one cannot be changed into.
	Immutable Cause = "Immutable"
	// Unowned is an object that exists and is nobody's.
	Unowned Cause = "Unowned"
	// Denied is an object that a policy, a webhook, a quota or the schema of a CRD refuses.
	Denied Cause = "Denied"
	// OwnedByOther is an object that is another release's, or is someone else's and is being deleted.
	OwnedByOther Cause = "OwnedByOther"
	// NoRights is a request that the deploying identity may not make.
	NoRights Cause = "NoRights"
	// Unserved is an object of a kind that neither the cluster nor the release defines.
	Unserved Cause = "Unserved"
	// Missing is an object that needs another, such as its namespace, which the release does not bring.
	Missing Cause = "Missing"
	// Terminating is an object of crds/ that is being deleted, or an object whose CRD is.
	Terminating Cause = "Terminating"
	// Unchecked is a dry run whose answer says nothing about the real write.
	Unchecked Cause = "Unchecked"
	// Warning is a write that works, but perhaps not as its author thinks.
	Warning Cause = "Warning"
)

// effects says what each cause leads to, unless a hook may mend it.
var effects = map[Cause]struct {
	// refuses is true if admission refuses the release, and holds if the reconciler makes no revision.
	refuses, holds bool
	// dependsOnCluster is true if a change to other objects than the release's own can remove the cause.
	dependsOnCluster bool
	// jobMayMend is true if a hook that is a Job or a Pod can remove it.
	jobMayMend bool
}{
	Invalid:      {refuses: true, holds: true},
	TooLarge:     {refuses: true, holds: true},
	Immutable:    {refuses: true, holds: true, jobMayMend: true},
	Unowned:      {refuses: true, holds: true, dependsOnCluster: true, jobMayMend: true},
	Denied:       {refuses: true, holds: true, dependsOnCluster: true, jobMayMend: true},
	OwnedByOther: {holds: true, dependsOnCluster: true},
	NoRights:     {holds: true, dependsOnCluster: true},
	Unserved:     {holds: true, dependsOnCluster: true},
	Missing:      {holds: true, dependsOnCluster: true, jobMayMend: true},
	Terminating:  {holds: true, dependsOnCluster: true},
	Unchecked:    {},
	Warning:      {},
}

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
	return effects[f.Cause].refuses && !f.HookMayMend
}

// Holds is true if no revision may be made while the finding stands.
func (f Finding) Holds() bool {
	return effects[f.Cause].holds && !f.HookMayMend
}

// DependsOnCluster is true if other objects than the release's own can remove the cause.
func (f Finding) DependsOnCluster() bool {
	return effects[f.Cause].dependsOnCluster
}

// Findings are in the order of the writes.
type Findings []Finding

// Holding returns those that keep a revision from being made.
func (f Findings) Holding() Findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding Finding) bool { return !finding.Holds() })
}

// maxNamed is how many findings of one cause a message names.
const maxNamed = 10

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
