package gates

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

const (
	// ApprovalLife is how long an approval is kept while it names no change that is wanted. It may come before its apply.
	ApprovalLife = 24 * time.Hour
	// The first part of an id is long enough that nobody finds two changes that share it.
	changeLength, destructiveLength = 32, 8
)

// ID names one change of one release. If the plan is destructive, a dash and a token of what it destroys follow.
type ID string

// NewID returns the id of the change from a history to two fingerprints, with a plan that destroys nothing.
//
// It covers the last attempt too, so that a change which has failed needs a new approval. It also covers the settings
// that change no fingerprint, but do change what the deployment does to the cluster.
func NewID(release *v1.HelmRelease, history record.History, specHash, chartDigest string) ID {
	spec := release.Spec
	method := fmt.Sprint(spec.DisableHooks, spec.ForceUpgrade, spec.TakeOwnership, spec.SkipCRDs, spec.UpgradeCRDs)
	if application := spec.ArgoCDApplication; application != nil {
		method += " " + application.From(release.Namespace).String()
	}
	var deployed, attempt record.Record
	if found := history.Current().Deployed(); found != nil {
		deployed = *found
	}
	if found := history.Current().LastAttempt(); found != nil {
		attempt = *found
	}
	token := record.Token(record.OwnerToken(release), specHash, chartDigest, attempt.SpecHash, attempt.ChartDigest,
		strconv.Itoa(deployed.Revision), method, spec.ServiceAccountName)
	return ID(token[:changeLength])
}

var idForm = regexp.MustCompile(fmt.Sprintf(`^[a-z2-7]{%d}(-[a-z2-7]{%d})?$`, changeLength, destructiveLength))

// IsWellFormed is false of a text that cannot be the id of any change.
func (id ID) IsWellFormed() bool {
	return idForm.MatchString(string(id))
}

// Destroying returns the id of the same change, with a plan that deletes or recreates the named objects.
func (id ID) Destroying(objects []string) ID {
	if len(objects) == 0 {
		return id.change()
	}
	return id.change() + "-" + ID(record.Token(strings.Join(slices.Sorted(slices.Values(objects)), "\n"))[:destructiveLength])
}

func (id ID) change() ID {
	change, _, _ := strings.Cut(string(id), "-")
	return ID(change)
}

// SameChange is true of two ids that differ at most in what their plans destroy.
func (id ID) SameChange(other ID) bool {
	return id != "" && id.change() == other.change()
}

// Covers tells whether the approval of one id is enough for another: it is the same change, and destroys the same or nothing.
func (id ID) Covers(other ID) bool {
	return id.SameChange(other) && (id == other || other == other.change())
}

// approvalOf prefers an approval that skips the other gates.
func (c Control) approvalOf(id ID) (found *v1.HelmReleaseApproval) {
	for i, approval := range c.Approvals {
		valid := approval.DeletionTimestamp == nil && ID(approval.Spec.ID).Covers(id)
		if valid && (found == nil || approval.Spec.SkipGates && !found.Spec.SkipGates) {
			found = &c.Approvals[i]
		}
	}
	return found
}

// IsUsed is true of an approval whose change has become a revision since it was given.
func IsUsed(approval v1.HelmReleaseApproval, history record.History) bool {
	return slices.ContainsFunc(history, func(r record.Record) bool {
		return ID(r.ApprovalID).SameChange(ID(approval.Spec.ID)) && !approval.CreationTimestamp.After(r.Created)
	})
}

// Expiry returns when an approval is deleted if it names no change that is wanted.
func Expiry(approval v1.HelmReleaseApproval) time.Time {
	return approval.CreationTimestamp.Add(ApprovalLife)
}
