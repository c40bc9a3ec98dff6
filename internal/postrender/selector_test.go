package postrender

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
)

// Drift detection selects with Matcher, and patches with Kustomize, so each case checks that the two agree.
func TestMatcher(t *testing.T) {
	const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web-1, namespace: shop, labels: {app: web}, annotations: {owner: ops}}
`
	object := &unstructured.Unstructured{Object: objectsOf(t, manifest)[0]}
	for why, c := range map[string]struct {
		selector v1.Selector
		want     bool
	}{
		"an empty selector picks everything": {v1.Selector{}, true},
		"every part may be set at once": {v1.Selector{
			Group: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web-1",
			LabelSelector: "app=web", AnnotationSelector: "owner=ops",
		}, true},
		"a name is a regular expression":       {v1.Selector{Name: `web-\d`}, true},
		"so is a kind":                         {v1.Selector{Kind: "StatefulSet|Deployment"}, true},
		"an expression must match all of it":   {v1.Selector{Name: "web"}, false},
		"one part that differs is enough":      {v1.Selector{Kind: "Deployment", Namespace: "other"}, false},
		"the group counts":                     {v1.Selector{Group: "batch"}, false},
		"the version counts":                   {v1.Selector{Version: "v2"}, false},
		"the kind counts":                      {v1.Selector{Kind: "Service"}, false},
		"labels may be selected by set":        {v1.Selector{LabelSelector: "app in (web, db), !canary"}, true},
		"an annotation does not pass as label": {v1.Selector{LabelSelector: "owner=ops"}, false},
		"a label does not pass as annotation":  {v1.Selector{AnnotationSelector: "app=web"}, false},
	} {
		t.Run(why, func(t *testing.T) {
			matches, err := Matcher(&c.selector)
			if err != nil {
				t.Fatal(err)
			}
			if got := matches(object); got != c.want {
				t.Errorf("Matcher: got %t", got)
			}
			patched, err := applyAll(rendering(patching("[{op: add, path: /picked, value: true}]", &c.selector)), manifest)
			if err != nil {
				t.Fatal(err)
			}
			if _, got := objectsOf(t, patched)[0]["picked"]; got != c.want {
				t.Errorf("Kustomize: got %t", got)
			}
		})
	}
}

func TestNoSelectorPicksEverything(t *testing.T) {
	matches, err := Matcher(nil)
	if err != nil {
		t.Fatal(err)
	}
	if !matches(&unstructured.Unstructured{Object: objectsOf(t, service)[0]}) {
		t.Error("the object was not picked")
	}
}

func TestMatcherRefuses(t *testing.T) {
	for why, selector := range map[string]v1.Selector{
		"a name that is no regular expression":       {Name: "web("},
		"a glob, which is no regular expression":     {Kind: "*"},
		"a label selector that does not parse":       {LabelSelector: "app in web"},
		"an annotation selector that does not parse": {AnnotationSelector: "=ops"},
	} {
		t.Run(why, func(t *testing.T) {
			if _, err := Matcher(&selector); err == nil {
				t.Error("got no error")
			}
		})
	}
}
