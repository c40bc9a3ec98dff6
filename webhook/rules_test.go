package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/process"
)

// named returns a release of the namespace shop, with the fields of a spec in YAML's flow style.
func named(t *testing.T, name, spec string) *v1.HelmRelease {
	t.Helper()
	release := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &release.Spec); err != nil {
		t.Fatal(err)
	}
	return release
}

// outline gives the type and the path of each error, and the path of each warning.
func outline(findings Findings) string {
	var parts []string
	for _, err := range findings.Errors {
		parts = append(parts, strings.TrimPrefix(string(err.Type), "FieldValue")+" "+err.Field)
	}
	for _, note := range findings.Notes {
		parts = append(parts, strings.TrimSpace("Warning "+note.Field))
	}
	return strings.Join(parts, ", ")
}

func expect(t *testing.T, why string, findings Findings, want string) {
	t.Helper()
	if got := outline(findings); got != want || len(findings.Warnings) != len(findings.Notes) {
		t.Errorf("%s: got %q, want %q: %v %q", why, got, want, findings.Errors, findings.Warnings)
	}
}

func TestMalformed(t *testing.T) {
	for spec, want := range map[string]string{
		`{chart: {version: "1.10"}, interval: 1m, timeout: 300}`: "",
		"{chart: {version: 1.10, ref: true}}":                    "Invalid spec.chart.version, Invalid spec.chart.ref",
		`{interval: 1d, rollback: {timeout: "300"}}`:             "Invalid spec.interval, Invalid spec.rollback.timeout",
		"{releaseName: Web, targetNamespace: a.b}":               "Invalid spec.releaseName, Invalid spec.targetNamespace",
		"{chart: text}": "",
	} {
		raw, err := yaml.YAMLToJSON([]byte("spec: " + spec))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, spec, refusal(Malformed(raw)...), want)
	}
}

func TestDefaultsOnlyAdd(t *testing.T) {
	old := named(t, "web", "releaseName: old, targetNamespace: far")
	release := named(t, "web", "wait: false, maxHistory: 0")
	var got []string
	for _, operation := range Defaults(release, old) {
		value, _ := json.Marshal(operation.Value)
		got = append(got, fmt.Sprintf("%s %s %s", operation.Operation, operation.Path, value))
	}
	want := []string{
		`add /spec/releaseName "old"`, `add /spec/targetNamespace "far"`, `add /spec/storageNamespace "far"`, "add /spec/timeout 300",
		`add /metadata/finalizers ["helmward.io/uninstall"]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if again := Defaults(release, old); len(again) > 0 {
		t.Errorf("a second time: %v", again)
	}
}

func TestWhatAnUpdateChanges(t *testing.T) {
	for spec, want := range map[string]change{
		"":                                      {},
		"suspend: true, deletionPolicy: Orphan": {},
		"timeout: 60":                           {needsValidation: true},
		"values: {a: 1}":                        {needsValidation: true, content: true},
		"chart: {version: 2.x}":                 {needsValidation: true, content: true, chart: true},
	} {
		if got := changeOf(named(t, "web", spec), named(t, "web", "")); got != want {
			t.Errorf("%s: got %+v", spec, got)
		}
	}
}

func TestRulesOfTheSpec(t *testing.T) {
	ctx, web := t.Context(), func(spec string) *v1.HelmRelease { return named(t, "web", spec) }
	objects := fake.NewClientBuilder().WithScheme(process.Scheme()).
		WithObjects(named(t, "db", ""), named(t, "front", "dependsOn: [{name: web}]"), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "far"}}).Build()
	owners := Claims{}
	owners.Claim(named(t, "other", "releaseName: taken"))
	prerequisites := func(release *v1.HelmRelease) Findings {
		return review{settings: &Admission{Inputs: &inputs.Resolver{Objects: objects}}}.checkPrerequisites(ctx, release, nil)
	}
	const badLabel = `commonMetadata: {labels: {a: "no label!"}}`
	applied := web("values: {a: {}}")
	applied.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {"values": {"a": {"b": null}}}}`}

	expect(t, "a default name is written out", refusal(renamed(web("releaseName: shop-web"), web(""))...), "")
	expect(t, "another name", refusal(renamed(web("releaseName: new"), web(""))...), "Invalid spec.releaseName")
	expect(t, "a free name", checkOwner(ctx, owners, web("")), "")
	expect(t, "a taken name", checkOwner(ctx, owners, web("releaseName: taken")), "Invalid spec.releaseName")
	expect(t, "the same objects under other records", checkOwner(ctx, owners, web("releaseName: taken, storageNamespace: far")), "Invalid spec.releaseName")
	expect(t, "a namespace that exists", prerequisites(web("targetNamespace: far")), "")
	expect(t, "one that does not", prerequisites(web("targetNamespace: absent")), "Warning")
	expect(t, "one that is created", prerequisites(web("targetNamespace: absent, createNamespace: true")), "")
	expect(t, "one that a dependency may bring", prerequisites(web("targetNamespace: absent, dependsOn: [{name: db}]")), "")
	expect(t, "a retry that needs a rollback", specWarnings(web("rollback: {retry: true}")), "Warning spec.rollback.retry")
	expect(t, "one that has it", specWarnings(web("rollback: {enable: true, retry: true, maxRetries: 2}")), "")
	expect(t, "a malformed target", refusal(selfContained(web(`recreate: [{kind: "("}]`))...), "Invalid spec.recreate[0]")
	expect(t, "a missing dependency", checkDependencies(ctx, objects, web("dependsOn: [{name: db}, {name: absent}]"), nil), "Warning spec.dependsOn[1]")
	expect(t, "a cycle", checkDependencies(ctx, objects, web("dependsOn: [{name: front}]"), nil), "Invalid spec.dependsOn[0]")
	expect(t, "an old cycle", checkDependencies(ctx, objects, web("dependsOn: [{name: front}]"), web("dependsOn: [{name: front}]")), "")
	expect(t, "a bad label", refusal(changedErrors(selfContained, web(badLabel), web(""))...), "Invalid spec.commonMetadata.labels")
	expect(t, "an old bad label", refusal(changedErrors(selfContained, web(badLabel), web(badLabel))...), "")
	expect(t, "a null that kubectl dropped", specWarnings(applied), "Warning spec.values.a.b")
}

func TestAccess(t *testing.T) {
	settings := &Admission{
		Inputs: &inputs.Resolver{Options: inputs.Options{MaxValuesReferences: 2}},
		Access: func(_ context.Context, _ authenticationv1.UserInfo, object inputs.Reference) (bool, error) {
			if object.Name == "unknown" {
				return false, errors.New("the API server is away")
			}
			return object.Name == "shared", nil
		},
	}
	const private = "{secretKeyRef: {name: private}}"
	for from, want := range map[string]string{
		"{secretKeyRef: {name: shared}}, {configMapKeyRef: {name: private}}": "",
		private + ", " + private:                             "Forbidden spec.valuesFrom[0].secretKeyRef.name",
		"{configMapKeyRef: {name: private, namespace: far}}": "Forbidden spec.valuesFrom[0].configMapKeyRef.name",
		"{secretKeyRef: {name: unknown}}":                    "InternalError spec.valuesFrom[0].secretKeyRef.name",
		strings.Repeat(private+", ", 5):                      "TooMany spec.valuesFrom",
	} {
		expect(t, from, review{settings: settings}.checkAccess(t.Context(), inputs.Guarded(named(t, "web", "valuesFrom: ["+from+"]"))), want)
	}
}

func TestWhichFaultsOfTheContentRefuse(t *testing.T) {
	problem := func(reason string) []inputs.Problem {
		return []inputs.Problem{{Reason: reason, Field: field.Invalid(specPath.Child("values"), "x", "bad")}}
	}
	violating := func(action v1.PolicyAction) content {
		return content{violations: policy.Violations{{Violation: v1.Violation{Action: action}, Field: "spec", OfContent: true}}}
	}
	const refused, warned = "Invalid spec.values", "Warning spec.values"
	var (
		broken, missing = content{problems: problem(reasonRendering)}, content{problems: problem(v1.ReasonReferenceNotFound)}
		unreachable     = content{chartProblem: &problem(v1.ReasonSourceUnreachable)[0]}
		values, chart   = change{content: true}, change{content: true, chart: true}
		batch           = Request{DryRun: true, FieldManager: "gitops"}
	)
	for _, c := range []struct {
		why              string
		changed          change
		now, before      content
		request          Request
		admitUnreachable bool
		want             string
	}{
		{why: "a new fault", changed: values, now: broken, want: refused},
		{why: "an old fault", changed: values, now: broken, before: broken, want: warned},
		{why: "a fault in what the update leaves alone", now: broken},
		{why: "a fault that may not happen", changed: values, now: content{problems: broken.problems, excuse: "lookup"}, want: warned},
		{why: "a missing reference", changed: values, now: missing, request: Request{DryRun: true}, want: refused},
		{why: "one that a batch may bring", changed: values, now: missing, request: batch, want: warned},
		{why: "a new chart from a silent source", changed: chart, now: unreachable, want: refused},
		{why: "the same, if that is allowed", changed: chart, now: unreachable, admitUnreachable: true, want: warned},
		{why: "an old chart from a silent source", changed: values, now: unreachable},
		{why: "an old violation blocks new content", changed: values, now: violating(v1.PolicyDeny), before: violating(v1.PolicyDeny), want: "Forbidden spec"},
		{why: "but no other edit", now: violating(v1.PolicyDeny), before: violating(v1.PolicyDeny), want: "Warning"},
		{why: "a batch may mend it", changed: values, now: violating(v1.PolicyDeny), request: batch, want: "Warning"},
		{why: "a policy that warns", changed: values, now: violating(v1.PolicyWarn), want: "Warning"},
		{why: "a policy that audits", changed: values, now: violating(v1.PolicyAudit)},
	} {
		r := review{settings: &Admission{AdmitUnreachable: c.admitUnreachable, GitOpsFieldManagers: []string{"gitops"}}, request: c.request}
		release := named(t, "web", "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		expect(t, c.why, r.contentFindings(t.Context(), release, c.changed, &c.now, &c.before), c.want)
	}
}
