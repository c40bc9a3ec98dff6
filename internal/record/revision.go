package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

const (
	secretType = "helm.sh/release.v1" //nolint:gosec // It is the name of a type.
	secretKey  = "release"
	// maxFailure bounds the text of a failure that is kept with a revision.
	maxFailure = 2000
)

// Revision is the whole of a release Secret. Its methods change it in memory, and a Store then writes it.
type Revision struct {
	*release.Release
	applyMethod         string
	labels, annotations map[string]string
	// rollbackTo is set on a rollback that this process has created.
	rollbackTo int
	// original is the content of a revision as it was read. It is nil for one that this process has created.
	original []byte
	// stored is the Secret as it was last read or written. It is nil for a revision that is yet to be created.
	stored *corev1.Secret
}

// New returns a revision to be created. It keeps the labels that people have given the previous one, which may be
// nil, as `helm upgrade` does.
func New(content *release.Release, mark Mark, previous *Revision) *Revision {
	r := &Revision{Release: content, rollbackTo: mark.RollbackTo}
	if previous != nil {
		r.labels = maps.Clone(previous.labels)
		maps.DeleteFunc(r.labels, func(key, _ string) bool { return isHelms(key) })
	}
	r.SetMark(mark, content.Version)
	return r
}

// Record returns what the labels and annotations say, changes that are not yet written included.
func (r *Revision) Record() Record {
	return readRecord(&metav1.ObjectMeta{Labels: r.allLabels(), Annotations: r.annotations})
}

// SetMark writes a Mark that was made for the given revision.
func (r *Revision) SetMark(mark Mark, madeFor int) {
	r.labels = overlay(r.labels, mark.labels(madeFor))
	if madeFor == r.Version {
		r.annotations = overlay(r.annotations, mark.annotations())
	}
}

// The values of apply_method, as Helm 4 writes them. A record without one was applied client-side.
const clientSideApply, serverSideApply = "csa", "ssa"

// ServerSide tells whether the revision's objects are written with a server-side apply.
func (r *Revision) ServerSide() bool {
	return r.applyMethod == serverSideApply
}

// ApplyMethod is empty if the record does not say, as one of Helm 3 does not.
func (r *Revision) ApplyMethod() v1.ApplyMethod {
	return map[string]v1.ApplyMethod{clientSideApply: v1.ApplyClientSide, serverSideApply: v1.ApplyServerSide}[r.applyMethod]
}

// SetServerSide says how the revision's objects are written.
func (r *Revision) SetServerSide(serverSide bool) {
	r.applyMethod = clientSideApply
	if serverSide {
		r.applyMethod = serverSideApply
	}
}

// SetSource says where the revision's chart is now.
func (r *Revision) SetSource(source, tag string) {
	r.setLabel(labelSourceTag, strings.ReplaceAll(tag, "+", "_"))
	r.setLabel(labelSource, source)
}

// SetAttempt says which attempt at which goal the outcome of the revision belongs to.
func (r *Revision) SetAttempt(goal string, attempt int) {
	r.setLabel(labelGoal, goal)
	r.setLabel(labelAttempt, strconv.Itoa(attempt))
}

// SetApplied says that all of the revision's objects are applied, and since when they are waited for. That may be zero.
func (r *Revision) SetApplied(waitingSince time.Time) {
	var seconds string
	if !waitingSince.IsZero() {
		// It is rounded up, so that no wait is cut short.
		seconds = strconv.FormatInt(waitingSince.Unix()+1, 10)
	}
	r.setLabel(labelApplied, strconv.Itoa(r.Version))
	r.setLabel(labelWaitingSince, forRevision(seconds, r.Version))
}

// SetDeployedAt says when the revision has succeeded. Helm's own times move when its tests are run.
func (r *Revision) SetDeployedAt(at time.Time) {
	r.setLabel(labelDeployedAt, forRevision(strconv.FormatInt(at.Unix(), 10), r.Version))
}

// SetProgress says how far the hooks have got.
func (r *Revision) SetProgress(progress Progress) {
	var value string
	if progress.Event != "" {
		value = fmt.Sprintf("%s.%d", progress.Event, progress.Index)
	}
	r.setLabel(labelHook, forRevision(value, r.Version))
}

// CountResumption adds one to the times that the revision was taken up again.
func (r *Revision) CountResumption() {
	r.setLabel(labelResumed, forRevision(strconv.Itoa(r.Record().Resumed+1), r.Version))
	r.setLabel("modifiedAt", strconv.FormatInt(time.Now().Unix(), 10))
}

// SetOutcome says how the revision or its tests have ended. The failure may be empty.
func (r *Revision) SetOutcome(outcome Outcome, failure string) {
	r.setLabel(labelOutcome, forRevision(string(outcome), r.Version))
	r.SetFailure(failure)
	r.SetProgress(Progress{})
}

// SetFailure notes why the revision fails, or with "" that it does not.
func (r *Revision) SetFailure(failure string) {
	r.annotations = overlay(r.annotations, map[string]string{annotationFailure: clip(failure)})
}

// Fail ends the revision as failed.
func (r *Revision) Fail(outcome Outcome, failure string) {
	r.SetStatus(Failed, clip(failure))
	r.SetOutcome(outcome, failure)
}

// HookRunning tells whether a hook was started and is not known to have ended.
func (r *Revision) HookRunning() bool {
	return slices.ContainsFunc(r.Hooks, func(h *release.Hook) bool { return h.LastRun.Phase == release.HookPhaseRunning })
}

func clip(failure string) string {
	return strings.ToValidUTF8(failure[:min(len(failure), maxFailure)], "")
}

func (r *Revision) setLabel(key, value string) {
	r.labels = overlay(r.labels, map[string]string{key: value})
}

// allLabels adds the labels that Helm itself sets.
func (r *Revision) allLabels() map[string]string {
	return overlay(r.labels, map[string]string{
		"owner": "helm", "name": r.Name, "version": strconv.Itoa(r.Version), "status": r.Info.Status.String(),
	})
}

// secret returns the revision in Helm's format.
func (r *Revision) secret() (*corev1.Secret, error) {
	encoded, err := r.encodeToFit()
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: SecretName(r.Name, r.Version)},
		Type:       secretType,
		Data:       map[string][]byte{secretKey: encoded},
	}
	timeLabel := "createdAt"
	if r.stored != nil {
		secret.ObjectMeta, timeLabel = r.stored.ObjectMeta, "modifiedAt"
		secret.ManagedFields = nil // The API server keeps its own.
	}
	secret.Labels, secret.Annotations = r.allLabels(), r.annotations
	secret.Labels[timeLabel] = strconv.FormatInt(time.Now().Unix(), 10)
	return secret, nil
}

// encodeToFit encodes the revision. One that has been created must always be able to end, although the times of its
// hooks and the text of a failure make it grow. So those are left out if they do not fit. As a last resort the content
// stays as it is stored, and only the labels tell how the revision has ended. A new one may lose its description too.
func (r *Revision) encodeToFit() ([]byte, error) {
	c := content{Release: r.Release, ApplyMethod: r.applyMethod, rollbackTo: r.rollbackTo, original: r.original}
	encoded, err := encode(c)
	if !errors.Is(err, ErrTooLarge) {
		return encoded, err
	}
	short := *r.Release
	short.Info = new(*r.Info)
	short.Info.Description, short.Hooks = "", nil
	for _, hook := range r.Hooks {
		untimed := *hook
		untimed.LastRun = release.HookExecution{Phase: hook.LastRun.Phase}
		short.Hooks = append(short.Hooks, &untimed)
	}
	c.Release = &short
	encoded, err = encode(c)
	if r.stored != nil && errors.Is(err, ErrTooLarge) {
		return r.stored.Data[secretKey], nil
	}
	return encoded, err
}

func (r *Revision) setStored(secret *corev1.Secret) {
	r.stored, r.labels, r.annotations = secret, secret.Labels, secret.Annotations
}
