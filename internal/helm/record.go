package helm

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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/helmward/helmward/api/v1"
)

// What Helmward writes on Helm's release Secrets. This is a stored format: docs/storage.md describes it, and every
// later version must read it. Decisions rest on labels alone, as Helm's command line drops annotations on rewriting.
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

	noteCause          = prefix + "cause"
	noteMessage        = prefix + "message"
	noteFailure        = prefix + "failure"
	noteSourceRevision = prefix + "source-revision"
)

// Status is Helm's status of a revision.
type Status = release.Status

// The statuses that callers tell apart.
const (
	Deployed       = release.StatusDeployed
	Superseded     = release.StatusSuperseded
	Failed         = release.StatusFailed
	PendingInstall = release.StatusPendingInstall
	Uninstalling   = release.StatusUninstalling
	Uninstalled    = release.StatusUninstalled
)

// Outcome says more about how a revision ended than Helm's status does.
type Outcome string

// The outcomes.
const (
	// Interrupted is a revision that was cut short, by a kill or by a newer change.
	Interrupted Outcome = "interrupted"
	// Faulted is a revision that failed because the API server did, through no fault of the chart.
	Faulted Outcome = "faulted"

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
	// Goal is a Token of the fingerprints and the whole spec. Attempts are counted for one goal.
	Goal    string
	Attempt int
	// Faults is how many revisions the attempt has lost to a failing API server.
	Faults int
	// RollbackTo, unless zero, is the revision that this one goes back to, and whose fingerprints it has.
	RollbackTo int
	// Sensitive is true if some of the values came from a Secret.
	Sensitive bool

	Cause          v1.Cause
	Message        string
	SourceRevision string
}

// Record is what the metadata of a release Secret says about a revision.
type Record struct {
	Revision int
	Status   Status
	Mark
	// Marked is true if the Mark was written for this revision. One made by hand inherits the labels of another.
	Marked bool
	// Applied is true of a revision that came to wait with all of its objects applied.
	Applied bool
	Outcome Outcome
	Failure string

	Created, Modified time.Time
	UID               types.UID
	ResourceVersion   string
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

// labels has an empty value for each label that must not be there.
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
		labelGoal:         m.Goal,
		labelAttempt:      strconv.Itoa(m.Attempt),
		labelFaults:       "",
		labelOutcome:      "",
		labelRollbackTo:   "",
	}
	if labels[labelSensitive] = ""; m.Sensitive {
		labels[labelSensitive] = "true"
	}
	if m.Faults > 0 {
		labels[labelFaults] = strconv.Itoa(m.Faults)
	}
	if m.RollbackTo > 0 {
		labels[labelRollbackTo] = strconv.Itoa(m.RollbackTo)
	}
	return labels
}

func (m Mark) annotations() map[string]string {
	return map[string]string{noteCause: string(m.Cause), noteMessage: m.Message, noteSourceRevision: m.SourceRevision}
}

// label ties the outcome to its revision, since the next one made by hand inherits it.
func (o Outcome) label(revision int) string {
	if o == "" {
		return ""
	}
	return string(o) + "." + strconv.Itoa(revision)
}

// overlay returns base with the changes made; an empty value removes its key.
func overlay(base, changes map[string]string) map[string]string {
	merged := make(map[string]string, len(base)+len(changes))
	maps.Copy(merged, base)
	for key, value := range changes {
		if merged[key] = value; value == "" {
			delete(merged, key)
		}
	}
	return merged
}

// ReleaseOf returns the name of the release that a Secret is a record of, or "".
func ReleaseOf(secret metav1.Object) string {
	labels := secret.GetLabels()
	if labels["owner"] != "helm" || secret.GetName() != secretName(labels["name"], number(labels["version"])) {
		return ""
	}
	return labels["name"]
}

func secretName(release string, revision int) string {
	return "sh.helm.release.v1." + release + ".v" + strconv.Itoa(revision)
}

// IsNote tells whether an annotation of a release Secret is one that a Record is read from.
func IsNote(key string) bool {
	return strings.HasPrefix(key, prefix)
}

func number(text string) int {
	parsed, _ := strconv.Atoi(text)
	return parsed
}

func readRecord(secret metav1.Object) Record {
	labels, notes := secret.GetLabels(), secret.GetAnnotations()
	r := Record{
		Revision: number(labels["version"]),
		Status:   Status(labels["status"]),
		Mark: Mark{
			Owner:          labels[labelOwner],
			SpecHash:       fromLabel(labels[labelSpecHash]),
			ChartDigest:    fromLabel(labels[labelChartDigest]),
			ChartName:      labels[labelChartName],
			ChartVersion:   strings.ReplaceAll(labels[labelChartVersion], "_", "+"),
			Goal:           labels[labelGoal],
			Attempt:        number(labels[labelAttempt]),
			Faults:         number(labels[labelFaults]),
			RollbackTo:     number(labels[labelRollbackTo]),
			Sensitive:      labels[labelSensitive] != "",
			Cause:          v1.Cause(notes[noteCause]),
			Message:        notes[noteMessage],
			SourceRevision: notes[noteSourceRevision],
		},
		Marked:          labels[labelOwner] != "" && labels[labelRevision] == labels["version"],
		Applied:         labels[labelApplied] == labels["version"],
		Failure:         notes[noteFailure],
		Created:         secret.GetCreationTimestamp().Time,
		Modified:        secret.GetCreationTimestamp().Time,
		UID:             secret.GetUID(),
		ResourceVersion: secret.GetResourceVersion(),
	}
	if modified := time.Unix(int64(number(labels["modifiedAt"])), 0); modified.After(r.Modified) {
		r.Modified = modified
	}
	if outcome, ok := strings.CutSuffix(labels[labelOutcome], "."+labels["version"]); ok {
		r.Outcome = Outcome(outcome)
	}
	return r
}
