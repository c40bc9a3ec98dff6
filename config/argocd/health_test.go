package argocd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
)

const (
	generation = 2
	unseen     = "Progressing: waiting for Helmward to see this spec"
)

// installed returns the data of an argocd-cm to which the component has been added.
func installed(t *testing.T) map[string]string {
	t.Helper()
	files := map[string][]byte{
		"kustomization.yaml": []byte("{resources: [cm.yaml], components: [helmward]}"),
		"cm.yaml":            []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {url: kept}}"),
	}
	for _, name := range []string{"kustomization.yaml", "health.yaml"} {
		content, err := os.ReadFile(name)
		check(t, err)
		files[filepath.Join("helmward", name)] = content
	}
	memory := filesys.MakeFsInMemory()
	for name, content := range files {
		check(t, memory.WriteFile(filepath.Join("/argocd", name), content))
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/argocd")
	check(t, err)
	text, err := built.AsYaml()
	check(t, err)
	var patched corev1.ConfigMap
	check(t, yaml.UnmarshalStrict(text, &patched))
	return patched.Data
}

// assess runs the script of a kind, and gives "status: message". Only the base library is open, which Argo CD opens too.
func assess(t *testing.T, kind string, object runtime.Object) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	check(t, state.CallByParam(lua.P{Fn: state.NewFunction(lua.OpenBase), Protect: true}, lua.LString(lua.BaseLibName)))
	encoded, err := json.Marshal(object)
	check(t, err)
	var fields map[string]any
	check(t, json.Unmarshal(encoded, &fields))
	state.SetGlobal("obj", toLua(state, fields))
	check(t, state.DoString(installed(t)["resource.customizations.health."+v1.GroupVersion.Group+"_"+kind]))
	result, isTable := state.Get(-1).(*lua.LTable)
	if !isTable {
		t.Fatalf("the script returned %v", state.Get(-1))
	}
	return result.RawGetString("status").String() + ": " + result.RawGetString("message").String()
}

func toLua(state *lua.LState, field any) lua.LValue {
	table := state.NewTable()
	switch typed := field.(type) {
	case string:
		return lua.LString(typed)
	case float64:
		return lua.LNumber(typed)
	case bool:
		return lua.LBool(typed)
	case []any:
		for _, item := range typed {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range typed {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reported returns the conditions that the reconciler writes for a verdict, after some others.
func reported(readiness decide.Readiness, reason string, others ...metav1.Condition) []metav1.Condition {
	return decide.Summarise(others, generation, decide.Verdict{Readiness: readiness, Reason: reason, Message: "verdict"}, time.Now())
}

func health(status metav1.ConditionStatus, reason string) metav1.Condition {
	return metav1.Condition{Type: v1.ConditionHealthy, Status: status, Reason: reason, Message: "objects"}
}

var metadata = metav1.ObjectMeta{Name: "web", Generation: generation}

func TestComponentKeepsOtherSettings(t *testing.T) {
	if data := installed(t); data["url"] != "kept" || len(data) != 4 {
		t.Errorf("got %v, want the url and three scripts", data)
	}
}

func TestStatusOfAnotherSpec(t *testing.T) {
	for why, status := range map[string]struct {
		observed   int64
		conditions []metav1.Condition
	}{
		"none":           {},
		"the default":    {observed: -1},
		"no conditions":  {observed: generation},
		"an old success": {generation - 1, reported(decide.Ready, v1.ReasonSucceeded)},
		"an old failure": {generation - 1, reported(decide.Stalled, v1.ReasonInvalidSpec)},
	} {
		for kind, object := range map[string]runtime.Object{
			"HelmRelease": &v1.HelmRelease{
				ObjectMeta: metadata, Status: v1.HelmReleaseStatus{ObservedGeneration: status.observed, Conditions: status.conditions},
			},
			"ChartSource": &v1.ChartSource{
				ObjectMeta: metadata, Status: v1.ChartSourceStatus{ObservedGeneration: status.observed, Conditions: status.conditions},
			},
			"HelmReleasePolicy": &v1.HelmReleasePolicy{
				ObjectMeta: metadata, Status: v1.HelmReleasePolicyStatus{ObservedGeneration: status.observed, Conditions: status.conditions},
			},
		} {
			if got := assess(t, kind, object); got != unseen {
				t.Errorf("%s with %s: got %q", kind, why, got)
			}
		}
	}
}

func TestHelmRelease(t *testing.T) {
	healthy, degraded := health(metav1.ConditionTrue, v1.ReasonHealthy), health(metav1.ConditionFalse, v1.ReasonDegraded)
	ready := func(others ...metav1.Condition) []metav1.Condition {
		return reported(decide.Ready, v1.ReasonSucceeded, others...)
	}
	for why, c := range map[string]struct {
		conditions []metav1.Condition
		suspend    bool
		want       string
	}{
		"ready and healthy":        {ready(healthy), false, "Healthy: verdict"},
		"ready with no health":     {ready(), false, "Healthy: verdict"},
		"ready and not watched":    {ready(health(metav1.ConditionUnknown, v1.ReasonNotWatched)), false, "Healthy: verdict"},
		"ready and still starting": {ready(health(metav1.ConditionUnknown, v1.ReasonProgressing)), false, "Progressing: objects"},
		"ready and unwatchable":    {ready(health(metav1.ConditionUnknown, v1.ReasonHealthUnknown)), false, "Unknown: objects"},
		"ready and degraded":       {ready(degraded), false, "Degraded: objects"},
		"ready, an object missing": {ready(health(metav1.ConditionFalse, v1.ReasonObjectMissing)), false, "Degraded: objects"},
		"installing":               {reported(decide.Working, v1.ReasonProgressing), false, "Progressing: verdict"},
		"upgrading while degraded": {reported(decide.Working, v1.ReasonProgressing, degraded), false, "Progressing: verdict"},
		"awaiting a dependency":    {reported(decide.Retrying, v1.ReasonDependencyNotReady), false, "Progressing: verdict"},
		"awaiting a Secret":        {reported(decide.Retrying, v1.ReasonReferenceNotFound), false, "Progressing: verdict"},
		"awaiting its namespace":   {reported(decide.Retrying, v1.ReasonNamespaceMissing), false, "Progressing: verdict"},
		"awaiting its source":      {reported(decide.Retrying, v1.ReasonSourceUnreachable), false, "Progressing: verdict"},
		"failed, to be retried":    {reported(decide.Retrying, v1.ReasonUpgradeFailed, healthy), false, "Degraded: verdict"},
		"rolled back and healthy":  {reported(decide.Stalled, v1.ReasonRolledBack, healthy), false, "Degraded: verdict"},
		"held by a gate":           {reported(decide.Working, v1.ReasonAwaitingApproval, healthy), false, "Suspended: verdict"},
		"suspended":                {reported(decide.Ready, v1.ReasonSuspended, healthy), true, "Suspended: verdict"},
		"suspended, not deployed":  {reported(decide.Paused, v1.ReasonSuspended), true, "Suspended: verdict"},
		"suspended and degraded":   {reported(decide.Ready, v1.ReasonSuspended, degraded), true, "Degraded: objects"},
	} {
		release := &v1.HelmRelease{
			ObjectMeta: metadata, Spec: v1.HelmReleaseSpec{Suspend: c.suspend},
			Status: v1.HelmReleaseStatus{ObservedGeneration: generation, Conditions: c.conditions},
		}
		if got := assess(t, "HelmRelease", release); got != c.want {
			t.Errorf("%s: got %q, want %q", why, got, c.want)
		}
	}
}

func TestChartSource(t *testing.T) {
	for _, c := range []struct {
		readiness    decide.Readiness
		reason, want string
	}{
		{decide.Ready, v1.ReasonSucceeded, "Healthy: verdict"},
		{decide.Working, v1.ReasonProgressing, "Progressing: verdict"},
		{decide.Retrying, v1.ReasonReferenceNotFound, "Progressing: verdict"},
		{decide.Retrying, v1.ReasonSourceUnreachable, "Progressing: verdict"},
		{decide.Retrying, v1.ReasonAccessDenied, "Degraded: verdict"},
	} {
		status := v1.ChartSourceStatus{ObservedGeneration: generation, Conditions: reported(c.readiness, c.reason)}
		if got := assess(t, "ChartSource", &v1.ChartSource{ObjectMeta: metadata, Status: status}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.reason, got, c.want)
		}
	}
}

func TestHelmReleasePolicy(t *testing.T) {
	for want, status := range map[string]v1.HelmReleasePolicyStatus{
		"Healthy: verdict": {Conditions: reported(decide.Ready, v1.ReasonSucceeded)},
		"Healthy: verdict; releases that violate it: 3": {Conditions: reported(decide.Ready, v1.ReasonSucceeded), ViolationCount: 3},
		"Degraded: verdict":                             {Conditions: reported(decide.Stalled, v1.ReasonInvalidSpec), ViolationCount: 3},
	} {
		status.ObservedGeneration = generation
		if got := assess(t, "HelmReleasePolicy", &v1.HelmReleasePolicy{ObjectMeta: metadata, Status: status}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
