package cli

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

var (
	noon    = metav1.NewTime(time.Date(2026, 3, 1, 12, 0, 0, 0, time.Local))
	onOffer = offer{allowed: "1.0.0", newest: "2.0.0"}

	isReady    = condition(v1.ConditionReady, "True", v1.ReasonSucceeded, "deployed")
	isStalled  = condition(v1.ConditionReady, "False", v1.ReasonUpgradeFailed, "revision 2 failed")
	isHealthy  = condition(v1.ConditionHealthy, "True", v1.ReasonHealthy, "all is well")
	isDegraded = condition(v1.ConditionHealthy, "False", v1.ReasonDegraded, "Deployment shop/web is down")
	isInSync   = condition(v1.ConditionDrifted, "False", v1.ReasonSucceeded, "the objects match")
	hasDrifted = condition(v1.ConditionDrifted, "True", v1.ReasonObjectsChanged, "ConfigMap shop/web differs")
)

func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: 2}
}

func outdated(c metav1.Condition) metav1.Condition {
	c.ObservedGeneration--
	return c
}

func web(conditions ...metav1.Condition) *v1.HelmRelease {
	return &v1.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "first", Generation: 2},
		Spec:       v1.HelmReleaseSpec{ReleaseName: "web"},
		Status:     v1.HelmReleaseStatus{ObservedGeneration: 2, ChartVersion: "1.0.0", Revision: "1.0.0", Conditions: conditions},
	}
}

func TestList(t *testing.T) {
	for want, release := range map[string]*v1.HelmRelease{
		"True - - deployed":        web(isReady),
		"True True False deployed": web(isReady, isHealthy, isInSync),
		"True False False Degraded: Deployment shop/web is down":       web(isReady, isDegraded, isInSync),
		"True True True ObjectsChanged: ConfigMap shop/web differs":    web(isReady, isHealthy, hasDrifted),
		"False False True revision 2 failed":                           web(isStalled, isDegraded, hasDrifted),
		"Unknown Unknown Unknown no reconciler has seen this spec yet": web(outdated(isReady), outdated(isHealthy), outdated(isInSync)),
		"True Unknown - NotWatched: forbidden":                         web(isReady, condition(v1.ConditionHealthy, "Unknown", v1.ReasonNotWatched, "forbidden")),

		"True Unknown - Outdated: it was True for an earlier spec: all is well":                             web(isReady, outdated(isHealthy)),
		"True False True Degraded: Deployment shop/web is down; ObjectsChanged: ConfigMap shop/web differs": web(isReady, isDegraded, hasDrifted),
	} {
		want = "NAMESPACE NAME DEPLOYED IN RANGE NEWEST READY HEALTHY DRIFTED MESSAGE shop web 1.0.0 1.0.0 2.0.0 " + want
		if got := oneLine(list([]*v1.HelmRelease{release}, offers{release.UID: onOffer})); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	troubled := web(isReady, isDegraded, hasDrifted)
	troubled.Status.History = []v1.Revision{{Revision: 3, Time: noon, Status: "deployed", ChartVersion: "1.0.0", Reason: v1.CauseInstall, Message: "chart app 1.0.0"}}
	troubled.Status.InventoryRevision = 3
	troubled.Status.Inventory = []v1.InventoryEntry{
		{Kind: "Service", Namespace: "shop", Name: "web", Health: v1.HealthMissing, Since: &noon, Message: "it was deleted", Drift: "missing"},
		{Kind: "Deployment", Namespace: "shop", Name: "web", Health: v1.HealthDegraded, Since: &noon, Message: "0 of 2 pods are available"},
		{Kind: "ConfigMap", Namespace: "shop", Name: "web", Health: v1.HealthHealthy, Drift: "data.message"},
		{Kind: "ClusterRole", Name: "reader", Health: v1.HealthHealthy},
	}
	behind := web(outdated(isReady), outdated(isHealthy), outdated(hasDrifted))
	behind.Status.ObservedGeneration, behind.Status.InventoryRevision, behind.Status.InventoryOmitted = 1, 3, 12
	behind.Status.Inventory = []v1.InventoryEntry{{Kind: "ConfigMap", Namespace: "shop", Name: "web", Health: v1.HealthHealthy}}

	for name, c := range map[string]struct {
		release *v1.HelmRelease
		want    string
	}{
		"with nothing deployed there is no health and no tree": {web(isStalled), `
Release:      web in shop
Deployed:     1.0.0
Available:    1.0.0 in range, 2.0.0 newest
Blocked by:   UpgradeFailed: revision 2 failed
`},
		"objects are sorted under their namespaces": {troubled, `
Release:     web in shop
Deployed:    1.0.0
Available:   1.0.0 in range, 2.0.0 newest
Ready:       deployed
Healthy:     False: Deployment shop/web is down
Drifted:     True: ConfigMap shop/web differs

OBJECT                     HEALTH     SINCE                 DRIFTED   MESSAGE
web, revision 3
├─ cluster-wide
│  └─ ClusterRole reader   Healthy    -                     -
└─ namespace shop
   ├─ ConfigMap web        Healthy    -                     True      drift: data.message
   ├─ Deployment web       Degraded   2026-03-01 12:00:00   -         0 of 2 pods are available
   └─ Service web          Missing    2026-03-01 12:00:00   True      it was deleted; drift: missing

REVISION   TIME                  STATUS     CHART   REASON    WHY
3          2026-03-01 12:00:00   deployed   1.0.0   Install   chart app 1.0.0
`},
		"what is outdated or omitted is said to be": {behind, `
Release:     web in shop
Deployed:    1.0.0
Available:   1.0.0 in range, 2.0.0 newest
Under way:   no reconciler has seen this spec yet
Healthy:     Unknown: it was True for an earlier spec: all is well
Drifted:     Unknown: it was True for an earlier spec: ConfigMap shop/web differs

OBJECT                HEALTH    SINCE   DRIFTED   MESSAGE
web, revision 3                                   as last seen for an earlier spec
├─ namespace shop
│  └─ ConfigMap web   Healthy   -       -
└─ 12 more                                        omitted from the status, healthy ones first
`},
	} {
		if got := "\n" + describe(c.release, onOffer); got != c.want {
			t.Errorf("%s: got%s\nwant%s", name, got, c.want)
		}
	}
}

func TestNoStatusControlsTheTerminal(t *testing.T) {
	filled := func(text string) string {
		release := web(isReady, condition(v1.ConditionHealthy, "False", text, text), condition(v1.ConditionDrifted, "True", text, text))
		release.Status.ChartVersion = text
		release.Status.Inventory = []v1.InventoryEntry{{Kind: text, Namespace: text, Name: text, Health: v1.Health(text), Message: text, Drift: text}}
		release.Status.History = []v1.Revision{{Status: text, Message: text, Failure: text}}
		release.Status.Violations = []v1.Violation{{Policy: text, Message: text}}
		return describe(release, offer{trouble: text}) + list([]*v1.HelmRelease{release}, nil)
	}
	got := filled("a\x1b[2J\a\b\x00\x7f\u009b\u202e\xff\r\n\t\v\f\u2028z")
	harmful := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(got, harmful) || !utf8.ValidString(got) {
		t.Errorf("it printed %q", got)
	}
	if lines, want := strings.Count(got, "\n"), strings.Count(filled("plain"), "\n"); lines != want {
		t.Errorf("it printed %d lines, want %d:\n%s", lines, want, got)
	}
}

func TestAnOfferHoldsUntilTheChartChanges(t *testing.T) {
	known := offer{allowed: "1.1.0", askedFor: web()}
	for name, c := range map[string]struct {
		change func(*v1.HelmRelease)
		holds  bool
	}{
		"other fields of the spec":     {func(r *v1.HelmRelease) { r.Spec.Suspend, r.Generation = true, 3 }, true},
		"the offered version deployed": {func(r *v1.HelmRelease) { r.Status.ChartVersion, r.Status.Revision = "1.1.0", "1.1.0" }, true},
		"another version deployed":     {func(r *v1.HelmRelease) { r.Status.ChartVersion, r.Status.Revision = "1.2.0", "1.2.0" }, false},
		"another range":                {func(r *v1.HelmRelease) { r.Spec.Chart.Version = "2.x" }, false},
	} {
		release := web()
		c.change(release)
		if got := known.holdsFor(release); got != c.holds {
			t.Errorf("%s: it holds: %t, want %t", name, got, c.holds)
		}
	}
}
