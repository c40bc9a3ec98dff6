package v1

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// The defaults that admission writes out. The getters below apply them too, so a HelmRelease that was stored while
// the webhook was off means the same.
const (
	DefaultTimeoutSeconds = 300
	DefaultMaxHistory     = 10
	DefaultMaxRetries     = 5
	DefaultValuesKey      = "values.yaml"
)

// GetReleaseName returns the name of the Helm release.
func (r *HelmRelease) GetReleaseName() string {
	if r.Spec.ReleaseName != "" {
		return r.Spec.ReleaseName
	}
	name := r.Namespace + "-" + r.Name
	if target := r.GetTargetNamespace(); target != r.Namespace {
		name = r.Namespace + "-" + target + "-" + r.Name
	}
	const helmLimit, kept, hashed = 53, 40, 12
	if len(name) <= helmLimit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	// Helm refuses a dot beside a dash.
	return strings.TrimSuffix(name[:kept], ".") + "-" + hex.EncodeToString(sum[:])[:hashed]
}

// GetTargetNamespace returns the namespace that the chart is installed into.
func (r *HelmRelease) GetTargetNamespace() string {
	return cmp.Or(r.Spec.TargetNamespace, r.Namespace)
}

// GetStorageNamespace returns the namespace of Helm's release Secrets.
func (r *HelmRelease) GetStorageNamespace() string {
	return cmp.Or(r.Spec.StorageNamespace, r.GetTargetNamespace())
}

// GetTimeout returns how long a hook or the workloads are waited for.
func (r *HelmRelease) GetTimeout() time.Duration {
	return timeout(r.Spec.Timeout)
}

// GetInstallTimeout is like GetTimeout, for a release that has not been installed yet.
func (r *HelmRelease) GetInstallTimeout() time.Duration {
	return timeout(cmp.Or(r.Spec.InstallTimeout, r.Spec.Timeout))
}

// GetHelmVersion returns which Helm loads and renders the chart.
func (r *HelmRelease) GetHelmVersion() string {
	return cmp.Or(r.Spec.HelmVersion, HelmV3)
}

// AwaitsReferences tells whether an object that the release names may come later. A dependency may be what makes it.
func (r *HelmRelease) AwaitsReferences() bool {
	return r.Spec.AwaitReferences || len(r.Spec.DependsOn) > 0
}

// GetWait tells whether a revision waits for its workloads.
func (r *HelmRelease) GetWait() bool {
	return r.Spec.Wait == nil || *r.Spec.Wait
}

// GetResetValues tells whether an upgrade starts from the chart's defaults.
func (r *HelmRelease) GetResetValues() bool {
	return r.Spec.ResetValues == nil || *r.Spec.ResetValues
}

// GetMaxHistory returns how many revisions are kept; 0 keeps all.
func (r *HelmRelease) GetMaxHistory() int {
	if r.Spec.MaxHistory == nil {
		return DefaultMaxHistory
	}
	return int(*r.Spec.MaxHistory)
}

// WithDefaults returns a copy with the defaults that admission writes out.
func (r *HelmRelease) WithDefaults() *HelmRelease {
	full := r.DeepCopy()
	spec := &full.Spec
	spec.ReleaseName, spec.TargetNamespace, spec.StorageNamespace = r.GetReleaseName(), r.GetTargetNamespace(), r.GetStorageNamespace()
	spec.Timeout = cmp.Or(spec.Timeout, new(intstr.FromInt32(DefaultTimeoutSeconds)))
	spec.MaxHistory, spec.Wait = cmp.Or(spec.MaxHistory, new(int32(DefaultMaxHistory))), new(r.GetWait())
	return full
}

// GetRollback returns the rollback settings, which are all off if there are none.
func (r *HelmRelease) GetRollback() Rollback {
	return ptr.Deref(r.Spec.Rollback, Rollback{})
}

// GetMaxRetries returns how often a failure is tried again; 0 is no limit.
func (r Rollback) GetMaxRetries() int {
	return int(ptr.Deref(r.MaxRetries, DefaultMaxRetries))
}

// GetTimeout returns how long a rollback waits.
func (r Rollback) GetTimeout() time.Duration {
	return timeout(r.Timeout)
}

// GetObserveFor returns for how long after an upgrade bad health causes a rollback. That is 0 if it never does.
func (r Rollback) GetObserveFor() time.Duration {
	if !r.Enable || r.ObserveFor == nil {
		return 0
	}
	return r.ObserveFor.Duration
}

// GetRetry returns the settings for retries, which are off if there are none.
func (r *HelmRelease) GetRetry() Retry {
	return ptr.Deref(r.Spec.Retry, Retry{})
}

// GetMaxRetries returns how often a failure is tried again; 0 is no limit.
func (r Retry) GetMaxRetries() int {
	return int(ptr.Deref(r.MaxRetries, DefaultMaxRetries))
}

// GetTest returns the test settings, which are off if there are none.
func (r *HelmRelease) GetTest() Test {
	return ptr.Deref(r.Spec.Test, Test{})
}

// GetTimeout returns how long a test is waited for.
func (t Test) GetTimeout() time.Duration {
	return timeout(t.Timeout)
}

// GetCleanup tells whether tests that have passed are deleted.
func (t Test) GetCleanup() bool {
	return ptr.Deref(t.Cleanup, true)
}

// GetDriftMode returns what is done about drift.
func (r *HelmRelease) GetDriftMode() DriftMode {
	return cmp.Or(ptr.Deref(r.Spec.DriftDetection, DriftDetection{}).Mode, DriftDisabled)
}

// From returns the object that the reference names when it is written in the given namespace.
func (o ObjectReference) From(namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(o.Namespace, namespace), Name: o.Name}
}

// GetKey returns the key to read.
func (k KeyReference) GetKey() string {
	return cmp.Or(k.Key, DefaultValuesKey)
}

func timeout(value *intstr.IntOrString) time.Duration {
	if value != nil {
		if value.Type == intstr.Int {
			return time.Duration(value.IntVal) * time.Second
		}
		// The schema refuses a string that does not parse.
		if parsed, err := time.ParseDuration(value.StrVal); err == nil {
			return parsed
		}
	}
	return DefaultTimeoutSeconds * time.Second
}
