package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmward/helmward/internal/cluster"
)

var ours = Owner{Name: "web", Namespace: "shop"}

// objects reads entries such as "apps/Deployment/web".
func objects(described ...string) (all []cluster.Object) {
	for _, text := range described {
		parts := strings.Split(text, "/")
		object := cluster.Object{Unstructured: &unstructured.Unstructured{}, Resource: schema.GroupVersionResource{Group: parts[0]}}
		object.SetGroupVersionKind(schema.GroupVersionKind{Group: parts[0], Version: "v1", Kind: parts[1]})
		object.SetName(parts[2])
		all = append(all, object)
	}
	return all
}

func TestObsoleteHasWhatAnyPreviousRevisionLeftInTheOrderOfDeletion(t *testing.T) {
	previous := []Previous{
		{Objects: objects("/ConfigMap/stays", "/ConfigMap/old", "apps/Deployment/operator", "example.com/Widget/mine")},
		{Objects: objects("/Namespace/failed", "/ConfigMap/old", "admissionregistration.k8s.io/ValidatingWebhookConfiguration/guard")},
	}
	const want = "[Widget mine ValidatingWebhookConfiguration guard Deployment operator ConfigMap old Namespace failed]"
	if got := fmt.Sprint(Obsolete(previous, objects("/ConfigMap/stays"))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestOwnership(t *testing.T) {
	other := Owner{Name: "web", Namespace: "elsewhere"}
	writtenBy := func(manager string) func(metav1.Object) {
		return func(o metav1.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager}}) }
	}
	keep := func(o metav1.Object) {
		o.SetAnnotations(map[string]string{resourcePolicyAnnotation: " Keep"})
		ours.Mark(o)
	}
	for _, c := range []struct {
		why                           string
		live                          func(metav1.Object)
		deployed, writable, deletable bool
	}{
		{why: "it has our marks", live: ours.Mark, writable: true, deletable: true},
		{why: "it was our hook", live: ours.MarkHook, writable: true, deletable: true},
		{why: "it is to be kept", live: keep, writable: true},
		{why: "it has moved to a namesake", live: other.Mark, deployed: true},
		{why: "it is another's hook", live: other.MarkHook, deployed: true},
		{why: "it has only lost its marks", live: writtenBy("helmward"), deployed: true, writable: true},
		{why: "someone has made it anew", live: writtenBy("kubectl-create"), deployed: true},
		{why: "only a failed revision names it", live: writtenBy("helm")},
	} {
		object, live := objects("/ConfigMap/x")[0], objects("/ConfigMap/x")[0].Unstructured
		c.live(live)
		conflict := ours.CheckItem(Item{Object: object, Live: live, Deployed: c.deployed}, Takeover{})
		if (conflict == nil) != c.writable || ours.MayDelete(object, live) != c.deletable {
			t.Errorf("%s: the conflict is %v, and it may be deleted: %t", c.why, conflict, ours.MayDelete(object, live))
		}
	}
}

func TestHooksRunByWeightThenNameThenKind(t *testing.T) {
	hook := func(kind, name string, weight int, event release.HookEvent) *release.Hook {
		return &release.Hook{Kind: kind, Name: name, Weight: weight, Events: []release.HookEvent{release.HookTest, event}}
	}
	const pre = release.HookPreInstall
	var got []string
	for _, h := range HooksOf([]*release.Hook{
		hook("Secret", "b", 0, pre), hook("Secret", "post", 0, release.HookPostInstall), hook("Secret", "late", 10, pre),
		hook("Job", "b", 0, pre), hook("Job", "a", 0, pre), hook("Job", "early", -1, pre),
	}, pre) {
		got = append(got, h.Kind+" "+h.Name)
	}
	if !slices.Equal(got, []string{"Job early", "Job a", "Secret b", "Job b", "Secret late"}) {
		t.Errorf("got %q", got)
	}
}
