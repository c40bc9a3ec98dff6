package preflight

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
)

func changing(kind, liveSpec, wantedSpec string) plan.Item {
	parse := func(spec string) *unstructured.Unstructured {
		return manifest.Readable("{apiVersion: v1, kind: " + kind + ", metadata: {name: x}, spec: {" + spec + "}}")[0]
	}
	return plan.Item{Object: cluster.Object{Unstructured: parse(wantedSpec)}, Live: parse(liveSpec)}
}

func TestOnlyWhatCouldBeMadeAnewIsCalledImmutable(t *testing.T) {
	var (
		resource  = schema.GroupResource{Resource: "things"}
		exists    = apierrors.NewAlreadyExists(resource, "x")
		immutable = invalid(field.Invalid(field.NewPath("spec"), "a", "field is immutable"))
		negative  = invalid(field.Invalid(field.NewPath("spec"), -1, "must be positive"))
		overQuota = apierrors.NewForbidden(resource, "x", errors.New("exceeded quota: q, requested: requests.storage=1Gi"))
		service   = changing("Service", "clusterIPs: [10.0.0.9], ports: [{nodePort: 30001}]", "")
	)
	denied := func(text string) error {
		return apierrors.NewBadRequest(`admission webhook "a.b" denied the request: ` + text)
	}
	port := func(number int) error {
		return invalid(field.Invalid(field.NewPath("spec", "ports"), number, "provided port is already allocated"))
	}
	address := func(ip string) error {
		detail := "failed to allocate IP " + ip + ": provided IP is already allocated"
		return invalid(field.Invalid(field.NewPath("spec", "clusterIPs"), []string{ip}, detail))
	}
	claim := func(size string) plan.Item {
		return changing("PersistentVolumeClaim", "resources: {requests: {storage: 1Gi}}", "resources: {requests: {storage: "+size+"}}")
	}
	for _, c := range []struct {
		why            string
		item           plan.Item
		update, create error
		wanted         Cause
	}{
		{"only its name is taken", service, immutable, exists, Immutable},
		{"it is invalid as a new object too", service, negative, negative, Invalid},
		{"a policy denies the new object", service, immutable, denied("no"), Denied},
		{"nothing is known of the new object", service, immutable, apierrors.NewTooManyRequests("later", 1), Denied},
		{"a webhook calls a field immutable", service, denied("size is immutable"), exists, Immutable},
		{"a webhook forbids the change", service, denied("frozen"), exists, Denied},
		{"it keeps its own port", service, immutable, port(30001), Immutable},
		{"it keeps its own address", service, immutable, address("10.0.0.9"), Immutable},
		{"it moves to another's port", service, port(30002), port(30002), Denied},
		{"it moves to another's address", service, immutable, address("10.0.0.10"), Denied},
		{"the live claim fills the quota", claim("1Gi"), immutable, overQuota, Immutable},
		{"a larger claim may not fit the quota", claim("2Gi"), immutable, overQuota, Denied},
		{"the patch cannot be decoded", service, apierrors.NewInternalError(errors.New("?")), apierrors.NewBadRequest("no"), Invalid},
		{"the API server has failed", service, apierrors.NewInternalError(errors.New("?")), exists, Unchecked},
	} {
		if got, _ := classify(c.item, c.update, func() error { return c.create }); got != c.wanted {
			t.Errorf("%s: got %s, wanted %s", c.why, got, c.wanted)
		}
	}
}

func TestRecreateSparesWhatIsKeptAndOthersData(t *testing.T) {
	writer := Writer{Recreates: func(*unstructured.Unstructured) bool { return true }}
	ours, kept, theirs := changing("PersistentVolumeClaim", "", ""), changing("Service", "", ""), changing("PersistentVolumeClaim", "", "")
	plan.Owner{Name: "web", Namespace: "shop"}.Mark(ours.Live)
	kept.Live.SetAnnotations(map[string]string{"helm.sh/resource-policy": "keep"})
	if !writer.MayRecreate(ours) || writer.MayRecreate(kept) || writer.MayRecreate(theirs) {
		t.Errorf("ours: %t, kept: %t, theirs: %t", writer.MayRecreate(ours), writer.MayRecreate(kept), writer.MayRecreate(theirs))
	}
}
