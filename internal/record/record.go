// Package record reads and writes Helm's release Secrets: their labels, their history and their encoding.
package record

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"maps"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/helmward/helmward/api/v1"
)

// These are what Helmward writes on Helm's release Secrets. They are a stored format: docs/storage.md describes it, and
// every later version must read it. Decisions rest on labels alone, because Helm's command line drops annotations when
// it rewrites a record.
const (
	prefix = "helmward.io/"

	labelOwner        = prefix + "owner"
	labelRevision     = prefix + "revision"
	labelSpecHash     = prefix + "spec-hash"
	labelChartDigest  = prefix + "chart-digest"
	labelChartName    = prefix + "chart-name"
	labelChartVersion = prefix + "chart-version"
	labelGoal         = prefix + "goal"
	labelAttempt      = prefix + "attempt"
	labelFaults       = prefix + "faults"
	labelOutcome      = prefix + "outcome"
	labelSensitive    = prefix + "sensitive"
	labelApplied      = prefix + "applied"
	labelRollbackTo   = prefix + "rollback-to"
	labelSource       = prefix + "source"
	labelSourceTag    = prefix + "source-tag"
	labelHook         = prefix + "hook"
	labelWaitingSince = prefix + "waiting-since"
	labelResumed      = prefix + "resumed"
	labelDeployedAt   = prefix + "deployed-at"
	labelDegraded     = prefix + "degraded"
	labelApprovalID   = prefix + "approval-id"

	annotationCause          = prefix + "cause"
	annotationMessage        = prefix + "message"
	annotationFailure        = prefix + "failure"
	annotationSourceRevision = prefix + "source-revision"
	annotationApprovedBy     = prefix + "approved-by"
	annotationSignedBy       = prefix + "signed-by"
	annotationSettings       = prefix + "settings"
)

// Status is Helm's status of a revision.
type Status = release.Status

// The statuses that callers tell apart.
const (
	Deployed        = release.StatusDeployed
	Superseded      = release.StatusSuperseded
	Failed          = release.StatusFailed
	PendingInstall  = release.StatusPendingInstall
	PendingUpgrade  = release.StatusPendingUpgrade
	PendingRollback = release.StatusPendingRollback
	Uninstalling    = release.StatusUninstalling
	Uninstalled     = release.StatusUninstalled
)

// Outcome says more about how a revision ended than Helm's status does.
type Outcome string

// The outcomes.
const (
	// Interrupted is a revision that was given up before it ended, as a rule for a newer change.
	Interrupted Outcome = "interrupted"
	// Faulted is a revision that failed because the API server did, through no fault of the chart.
	Faulted Outcome = "faulted"
	// TimedOut is a revision that failed because its objects were not ready in time. It succeeds if they become so.
	TimedOut Outcome = "timed-out"
	// Unhealthy is an upgrade that succeeded, and turned unhealthy within rollback.observeFor.
	Unhealthy Outcome = "unhealthy"

	// Untested is a revision that was made with tests enabled, before they have run.
	Untested    Outcome = "untested"
	TestsPassed Outcome = "tests-passed"
	TestsFailed Outcome = "tests-failed"
	// TestsIgnored are tests that failed while failures were ignored.
	TestsIgnored Outcome = "tests-ignored"
)

// Mark is what Helmward writes with a revision.
type Mark struct {
	// Owner is the Token of the HelmRelease's namespace and name.
	Owner        string
	SpecHash     string
	ChartDigest  string
	ChartName    string
	ChartVersion string
	// Source is a Token of the address that the chart came from. It is empty on records of the first format.
	Source string
	// SourceTag is the Git tag that a range has selected, if one has.
	SourceTag string
	// Goal is a Token of the fingerprints and the whole spec. Attempts are counted for one goal.
	Goal    string
	Attempt int
	// Faults is how many revisions the attempt has lost to a failing API server, or to interruptions.
	Faults int
	// RollbackTo, unless zero, is the revision that this one goes back to, and whose fingerprints it has.
	RollbackTo int
	// Degraded, unless zero, is the revision that was in the cluster, and Degraded, when this one was made.
	Degraded int
	// Sensitive is true if some of the values came from a Secret.
	Sensitive bool
	// ApprovalID, unless empty, is the id under which the change was approved, and ApprovedBy is who did that.
	ApprovalID, ApprovedBy string

	Cause          v1.Cause
	Message        string
	SourceRevision string
	SignedBy       string
	// Settings is what fingerprint.Settings gives for the spec. It is empty on records of the first format.
	Settings string
}

// Record is what the metadata of a release Secret says about a revision.
type Record struct {
	Revision int
	Status   Status
	Mark
	// Marked is true if the Mark was written for this revision. One made by hand inherits the labels of another.
	Marked bool
	// Applied is true once all objects of the revision are applied. It is set only if the revision then waits or fails.
	Applied bool
	// WaitingSince is when that wait began. It is zero on records of the first format.
	WaitingSince time.Time
	// DeployedAt is when Helmward called the revision deployed. It is zero on records of the first format.
	DeployedAt time.Time
	// Progress is how far the hooks of an unfinished action have got.
	Progress Progress
	// Resumed is how often a reconciler has taken up the revision after another had left it pending.
	Resumed int
	Outcome Outcome
	Failure string

	Created, Modified time.Time
	UID               types.UID
	ResourceVersion   string
}

// Progress says that the hooks of an event have succeeded up to, but not including, the one at an index.
// The zero value says that no hook has started.
type Progress struct {
	Event release.HookEvent
	Index int
}

// Succeeded tells whether the revision is deployed, or was.
func (r Record) Succeeded() bool {
	return r.Status == Deployed || r.Status == Superseded
}

// labelCoding fits a SHA-256 into the 63 characters of a label.
var labelCoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Token returns a hash of the parts that fits a label. No part but the last may hold a slash.
func Token(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	return labelCoding.EncodeToString(sum[:])
}

// toLabel turns "method:hexadecimal" into "method-base32".
func toLabel(fingerprint string) string {
	method, digits, _ := strings.Cut(fingerprint, ":")
	sum, err := hex.DecodeString(digits)
	if err != nil || len(sum) == 0 {
		return ""
	}
	return method + "-" + labelCoding.EncodeToString(sum)
}

func fromLabel(label string) string {
	method, digits, _ := strings.Cut(label, "-")
	sum, err := labelCoding.DecodeString(digits)
	if err != nil || len(sum) == 0 {
		return ""
	}
	return method + ":" + hex.EncodeToString(sum)
}

// labels returns the Mark as labels. A label that must be removed has an empty value.
func (m Mark) labels(revision int) map[string]string {
	ifValid := func(value string) string {
		if len(validation.IsValidLabelValue(value)) > 0 {
			return ""
		}
		return value
	}
	labels := map[string]string{
		labelOwner:        m.Owner,
		labelRevision:     strconv.Itoa(revision),
		labelSpecHash:     toLabel(m.SpecHash),
		labelChartDigest:  toLabel(m.ChartDigest),
		labelChartName:    ifValid(m.ChartName),
		labelChartVersion: ifValid(strings.ReplaceAll(m.ChartVersion, "+", "_")),
		labelSource:       m.Source,
		labelSourceTag:    ifValid(strings.ReplaceAll(m.SourceTag, "+", "_")),
		labelGoal:         m.Goal,
		labelAttempt:      strconv.Itoa(m.Attempt),
		labelApprovalID:   m.ApprovalID,
		labelFaults:       "",
		labelOutcome:      "",
		labelRollbackTo:   "",
		labelDegraded:     "",
		labelSensitive:    "",
	}
	if m.Sensitive {
		labels[labelSensitive] = "true"
	}
	if m.Faults > 0 {
		labels[labelFaults] = strconv.Itoa(m.Faults)
	}
	if m.Degraded > 0 {
		labels[labelDegraded] = strconv.Itoa(m.Degraded)
	}
	if m.RollbackTo > 0 {
		labels[labelRollbackTo] = strconv.Itoa(m.RollbackTo)
	}
	return labels
}

func (m Mark) annotations() map[string]string {
	return map[string]string{
		annotationCause: string(m.Cause), annotationMessage: m.Message, annotationSourceRevision: m.SourceRevision,
		annotationApprovedBy: m.ApprovedBy, annotationSignedBy: m.SignedBy, annotationSettings: m.Settings,
	}
}

// forRevision ties the value of a label to one revision, because a revision made by hand inherits all labels.
func forRevision(value string, revision int) string {
	if value == "" {
		return ""
	}
	return value + "." + strconv.Itoa(revision)
}

// ofRevision undoes forRevision. It returns "" for a value that was inherited from another revision.
func ofRevision(label string, revision int) string {
	if value, ok := strings.CutSuffix(label, "."+strconv.Itoa(revision)); ok {
		return value
	}
	return ""
}

// overlay returns base with the changes made; an empty value removes its key.
func overlay(base, changes map[string]string) map[string]string {
	merged := make(map[string]string, len(base)+len(changes))
	maps.Copy(merged, base)
	for key, value := range changes {
		merged[key] = value
		if value == "" {
			delete(merged, key)
		}
	}
	return merged
}

// Selector selects the Secrets that may be records.
func Selector() labels.Selector {
	return labels.SelectorFromSet(labels.Set{"owner": "helm"})
}

// ReleaseOf returns the name of the release that a Secret is a record of, or "".
func ReleaseOf(secret metav1.Object) string {
	labels := secret.GetLabels()
	if labels["owner"] != "helm" || secret.GetName() != SecretName(labels["name"], number(labels["version"])) {
		return ""
	}
	return labels["name"]
}

// NamePrefix begins the name of the Secret of every revision.
const NamePrefix = "sh.helm.release.v1."

// SecretName is the name of the Secret of a revision.
func SecretName(release string, revision int) string {
	return NamePrefix + release + ".v" + strconv.Itoa(revision)
}

// IsOurKey tells whether a label or an annotation of a release Secret is one of Helmward's.
func IsOurKey(key string) bool {
	return strings.HasPrefix(key, prefix)
}

func number(text string) int {
	parsed, _ := strconv.Atoi(text)
	return parsed
}

// unixTime is zero for a label that is missing.
func unixTime(seconds string) time.Time {
	if number(seconds) <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(number(seconds)), 0)
}

func readRecord(secret metav1.Object) Record {
	labels, annotations := secret.GetLabels(), secret.GetAnnotations()
	r := Record{
		Revision: number(labels["version"]),
		Status:   Status(labels["status"]),
		Mark: Mark{
			Owner:          labels[labelOwner],
			SpecHash:       fromLabel(labels[labelSpecHash]),
			ChartDigest:    fromLabel(labels[labelChartDigest]),
			ChartName:      labels[labelChartName],
			ChartVersion:   strings.ReplaceAll(labels[labelChartVersion], "_", "+"),
			Source:         labels[labelSource],
			SourceTag:      strings.ReplaceAll(labels[labelSourceTag], "_", "+"),
			Goal:           labels[labelGoal],
			Attempt:        number(labels[labelAttempt]),
			Faults:         number(labels[labelFaults]),
			RollbackTo:     number(labels[labelRollbackTo]),
			Degraded:       number(labels[labelDegraded]),
			Sensitive:      labels[labelSensitive] != "",
			ApprovalID:     labels[labelApprovalID],
			ApprovedBy:     annotations[annotationApprovedBy],
			Cause:          v1.Cause(annotations[annotationCause]),
			Message:        annotations[annotationMessage],
			SourceRevision: annotations[annotationSourceRevision],
			SignedBy:       annotations[annotationSignedBy],
			Settings:       annotations[annotationSettings],
		},
		Marked:          labels[labelOwner] != "" && labels[labelRevision] == labels["version"],
		Applied:         labels[labelApplied] == labels["version"],
		Failure:         annotations[annotationFailure],
		Created:         secret.GetCreationTimestamp().Time,
		Modified:        secret.GetCreationTimestamp().Time,
		UID:             secret.GetUID(),
		ResourceVersion: secret.GetResourceVersion(),
	}
	if modified := time.Unix(int64(number(labels["modifiedAt"])), 0); modified.After(r.Modified) {
		r.Modified = modified
	}
	r.Outcome = Outcome(ofRevision(labels[labelOutcome], r.Revision))
	r.Resumed = number(ofRevision(labels[labelResumed], r.Revision))
	r.WaitingSince = unixTime(ofRevision(labels[labelWaitingSince], r.Revision))
	r.DeployedAt = unixTime(ofRevision(labels[labelDeployedAt], r.Revision))
	event, index, _ := strings.Cut(ofRevision(labels[labelHook], r.Revision), ".")
	r.Progress = Progress{Event: release.HookEvent(event), Index: number(index)}
	return r
}
