package readiness_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/readiness"
)

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: web, generation: 2}\n"

func rules(current, inProgress, failed string) []v1.HealthCheck {
	return []v1.HealthCheck{{APIVersion: "example.com/v7", Kind: "Widget", Current: current, InProgress: inProgress, Failed: failed}}
}

func TestRules(t *testing.T) {
	const (
		up     = widget + "status: {phase: Up, count: 2, conditions: [{type: Ready, status: 'False', reason: Full, message: no disk}]}"
		asFlux = "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')"
		forty  = "[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]"
	)
	group := v1.HealthCheck{APIVersion: "example.com/v1", Current: "false"}
	for why, c := range map[string]struct {
		object  string
		rules   []v1.HealthCheck
		state   readiness.State
		message string
	}{
		"a rule beats the usual conditions":          {up, rules("status.phase == 'Up'", "", ""), readiness.Ready, ""},
		"inProgress comes first":                     {up, rules("true", "true", "true"), readiness.Progressing, "inProgress is true"},
		"then failed":                                {up, rules("true", "false", "true"), readiness.Failed, "Ready is False: Full: no disk"},
		"none is true":                               {up, rules(asFlux, "", ""), readiness.Down, "current is false"},
		"an old status comes before all":             {widget + "status: {observedGeneration: 1}", rules("true", "", ""), readiness.Progressing, "generation 2"},
		"a generation as text is left to the rule":   {widget + "status: {observedGeneration: abc}", rules("true", "", ""), readiness.Ready, ""},
		"a rule that reads no status waits for none": {widget, rules("kind == 'Other'", "", ""), readiness.Down, "current is false"},
		"nor does one with a misspelt status":        {widget, rules("staus.ready", "", ""), readiness.Unknown, "staus"},
		"no status yet is no error of the rule":      {widget, rules(asFlux, "", ""), readiness.Unobserved, "cannot be evaluated"},
		"a misspelt field is":                        {up, rules("status.fase == 'Up'", "", ""), readiness.Unknown, "no such key: fase"},
		"so is a result that is no boolean":          {up, rules("status.phase", "", ""), readiness.Unknown, "it gave string"},
		"and too high a cost": {
			widget + "status: {all: " + forty + "}",
			rules("status.all.all(a, status.all.all(b, status.all.all(c, a + b + c >= 0)))", "", ""), readiness.Unknown, "cost limit",
		},
		"Flux's functions are there": {
			up, rules("status.?gone.orValue(1) < 1.5 && sets.contains([2], [status.count]) && kind.lowerAscii() == 'widget' && "+
				"base64.decode('eA==') == b'x' && type(status.phase) == string", "", ""), readiness.Ready, "",
		},
		"a loop may hide a field":      {up, rules("[1].all(status, status == 1) && status.count == 2", "", ""), readiness.Ready, ""},
		"a rule for the whole group":   {up, []v1.HealthCheck{group}, readiness.Down, "current is false"},
		"yields to that of the kind":   {up, append([]v1.HealthCheck{group}, rules("true", "", "")...), readiness.Ready, ""},
		"and never applies to Secrets": {"apiVersion: v1\nkind: Secret", []v1.HealthCheck{{APIVersion: "v1", Current: "false"}}, readiness.Ready, ""},
	} {
		t.Run(why, func(t *testing.T) {
			if got := readiness.Health(object(t, c.object), c.rules, false); got.State != c.state || !strings.Contains(got.Message, c.message) {
				t.Errorf("got %+v", got)
			}
			// A wait ends with success only for Ready, and early only for Failed.
			lack, failed := readiness.ForWait(object(t, c.object), c.rules)
			if (failed != nil) != (c.state == readiness.Failed) || (lack == "" && failed == nil) != (c.state == readiness.Ready) {
				t.Errorf("the wait has %q and %v", lack, failed)
			}
		})
	}
}

func TestValidateRules(t *testing.T) {
	for want, given := range map[string][]v1.HealthCheck{
		"": rules("status.parents.all(p, p.conditions.exists(c, c.type == 'Accepted' && c.message.matches('^ok')))", "", ""),
		"r[0].current: Invalid value: at 1:12: Syntax error":            rules("status.a ? ", "", ""),
		"r[0].inProgress: Invalid value: at 1:16: undeclared reference": rules("true", "status.a.nosuch()", ""),
		"r[0].failed: Invalid value: gives string":                      rules("true", "", "'yes'"),
		"invalid argument to has":                                       rules("has(status)", "", ""),
		"nest fewer loops":                                              rules(strings.Repeat("[1,2,3,4,5,6,7,8,9,10].all(x, ", 6)+"true"+strings.Repeat(")", 6), "", ""),
		"r[1]: Duplicate value":                                         append(rules("true", "", ""), rules("false", "", "")...),
		"r[0].apiVersion: Invalid value":                                {{APIVersion: "a/b/c", Current: "true"}},
		"r[0].kind: Forbidden":                                          {{APIVersion: "v1", Kind: "Secret", Current: "true"}},
	} {
		errs := readiness.ValidateRules(field.NewPath("r"), given)
		if (want == "") != (len(errs) == 0) || !strings.Contains(fmt.Sprint(errs), want) {
			t.Errorf("got %v, want %q", errs, want)
		}
	}
}

func TestSuspectRules(t *testing.T) {
	var got []string
	given := append(rules("self.status.a && status.all.all(e, e)", "", ""), v1.HealthCheck{APIVersion: "example.com", Current: "true"})
	readiness.SuspectRules(field.NewPath("r"), given, func(path *field.Path, _ string) { got = append(got, path.String()) })
	if fmt.Sprint(got) != "[r[0].current r[1].apiVersion]" {
		t.Errorf("got %v", got)
	}
}
