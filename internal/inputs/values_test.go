package inputs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

func valuesCluster() cluster {
	return cluster{
		"shop/base": &corev1.ConfigMap{
			Data: map[string]string{
				"values.yaml": "{a: base, b: base}", "brokers": "a:9092,b:9092", "blank": "", "broken": "a: b: c",
				"full": strings.Repeat("#", 1<<10), "overfull": strings.Repeat("#", 1<<10+1),
			},
			BinaryData: map[string][]byte{"binary": []byte("a: binary")},
		},
		"shop/empty":  &corev1.ConfigMap{},
		"common/base": &corev1.ConfigMap{Data: map[string]string{"values.yaml": "a: common"}},
		"shop/db":     secret(map[string]string{"values.yaml": "b: " + password, "password": password, "broken": "a: *" + password}),
	}
}

func TestValues(t *testing.T) {
	const base, db = "{configMapKeyRef: {name: base}}", "{secretKeyRef: {name: db}}"
	key := func(name string) string { return "valuesFrom: [{configMapKeyRef: {name: base, key: " + name + "}}]" }
	for name, c := range map[string]struct{ spec, want string }{
		"none":                         {"", `{}`},
		"references merge in order":    {"valuesFrom: [" + base + "," + db + "]", `{"a":"base","b":"hunter2"}`},
		"whatever their kind":          {"valuesFrom: [" + db + "," + base + "]", `{"a":"base","b":"base"}`},
		"inline values override them":  {"values: {a: inline}, valuesFrom: [" + base + "]", `{"a":"inline","b":"base"}`},
		"another namespace":            {"valuesFrom: [{configMapKeyRef: {name: base, namespace: common}}]", `{"a":"common"}`},
		"binaryData is read too":       {key("binary"), `{"a":"binary"}`},
		"an empty key is not missing":  {key("blank"), `{}`},
		"content of the greatest size": {key("full"), `{}`},
		"the greatest number of them":  {"valuesFrom: [" + strings.Repeat(base+",", 4) + "]", `{"a":"base","b":"base"}`},
		"a targetPath overrides even inline values": {
			"values: {a: inline}, valuesFrom: [{configMapKeyRef: {name: base, key: brokers}, targetPath: a}]", `{"a":"a:9092,b:9092"}`,
		},
		"an optional object or key may be missing": {
			"valuesFrom: [{secretKeyRef: {name: absent, optional: true}}, {secretKeyRef: {name: db, key: absent, optional: true}, targetPath: a}]", `{}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, problems := newResolver(t, valuesCluster()).Values(t.Context(), release(t, c.spec), inputs.Supplies{})
			if encoded, _ := json.Marshal(got.Map); len(problems) > 0 || string(encoded) != c.want || got.SpecHash == "" {
				t.Errorf("got %s with the hash %q, want %s; problems: %s", encoded, got.SpecHash, c.want, inputs.Describe(problems))
			}
		})
	}
}

func TestOnlyValuesFromSecretsAreRedacted(t *testing.T) {
	spec := "valuesFrom: [{configMapKeyRef: {name: base}}, {secretKeyRef: {name: db}}]"
	got, _ := newResolver(t, valuesCluster()).Values(t.Context(), release(t, spec), inputs.Supplies{})
	if shown := got.Secrets.From("base " + password); shown != "base ***" {
		t.Errorf("shown: %s", shown)
	}
}

func TestValuesProblems(t *testing.T) {
	const configMap, secret = "spec.valuesFrom[0].configMapKeyRef", "spec.valuesFrom[0].secretKeyRef"
	for name, c := range map[string]struct {
		entries string
		want    fault
	}{
		"a missing object": {
			"{secretKeyRef: {name: base}}",
			fault{v1.ReasonReferenceNotFound, secret + ".name", "no such Secret in namespace shop; create it first, or set optional: true"},
		},
		"a mistyped key": {
			"{secretKeyRef: {name: db, key: pasword}}", fault{v1.ReasonReferenceNotFound, secret + ".key", "nearest are password, "},
		},
		"no keys to suggest": {"{configMapKeyRef: {name: empty}}", fault{v1.ReasonReferenceNotFound, configMap + ".key", "no keys at all"}},
		// Going on without it would upgrade the release with a part of its values gone.
		"optional does not cover a failed read": {
			"{configMapKeyRef: {name: unreadable, optional: true}}", fault{v1.ReasonReferenceFailed, configMap + ".name", "the API server is away"},
		},
		"nor broken content": {
			"{configMapKeyRef: {name: base, key: broken, optional: true}}", fault{v1.ReasonInvalidValues, configMap + ".key", "in ConfigMap shop/base, "},
		},
		"nor a malformed targetPath": {
			"{secretKeyRef: {name: absent, optional: true}, targetPath: a..b}", fault{v1.ReasonInvalidSpec, "spec.valuesFrom[0].targetPath", "a key is empty"},
		},
		"a broken Secret is not quoted": {"{secretKeyRef: {name: db, key: broken}}", fault{v1.ReasonInvalidValues, secret + ".key", "not valid YAML"}},
		"a password without a path":     {"{secretKeyRef: {name: db, key: password}}", fault{v1.ReasonInvalidValues, secret + ".key", "set targetPath"}},
		"a path through other values": {
			"{secretKeyRef: {name: db, key: password}, targetPath: b.c}, {secretKeyRef: {name: db}}",
			fault{v1.ReasonInvalidValues, secret + ".key", "leads through b"},
		},
		"one byte too many": {
			"{configMapKeyRef: {name: base, key: overfull}}", fault{v1.ReasonInvalidValues, configMap + ".key", "larger than 1Ki (--max-values-size)"},
		},
		"one reference too many": {
			strings.Repeat("{configMapKeyRef: {name: absent}},", 5), fault{v1.ReasonInvalidSpec, "spec.valuesFrom", "--max-values-references"},
		},
		"a skipped entry does not shift the blame": {
			"{secretKeyRef: {name: absent, optional: true}}, {secretKeyRef: {name: db, key: broken}}",
			fault{v1.ReasonInvalidValues, "spec.valuesFrom[1].secretKeyRef.key", "not valid YAML"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, problems := newResolver(t, valuesCluster()).Values(t.Context(), release(t, "valuesFrom: ["+c.entries+"]"), inputs.Supplies{})
			if len(problems) != 1 || got.SpecHash != "" {
				t.Fatalf("got the hash %q with %d problems: %s", got.SpecHash, len(problems), inputs.Describe(problems))
			}
			c.want.check(t, &problems[0])
		})
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	spec := "values: [a list], valuesFrom: [{secretKeyRef: {name: absent}}, {configMapKeyRef: {name: base, key: broken}}]"
	_, problems := newResolver(t, valuesCluster()).Values(t.Context(), release(t, spec), inputs.Supplies{})
	described := inputs.Describe(problems)
	for _, want := range []string{"spec.valuesFrom[0].secretKeyRef.name: ", "; spec.valuesFrom[1].configMapKeyRef.key: ", "; spec.values: "} {
		if !strings.Contains(described, want) {
			t.Errorf("%q is missing from: %s", want, described)
		}
	}
}

func TestReferences(t *testing.T) {
	for name, c := range map[string]struct{ spec, want string }{
		"none":          {"", "[]"},
		"a ChartSource": {"chart: {sourceRef: {name: main}}", "[ChartSource shop/main]"},
		"credentials":   {"chart: {secretRef: {name: login, namespace: common}}", "[Secret common/login]"},
		"optional values, which may appear later": {
			"valuesFrom: [{configMapKeyRef: {name: a, optional: true}}, {secretKeyRef: {name: b, namespace: common}}]",
			"[ConfigMap shop/a Secret common/b]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprint(inputs.References(release(t, c.spec))); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
