package v1_test

import (
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/helmward/helmward/api/v1"
)

func release(name string, spec v1.HelmReleaseSpec) *v1.HelmRelease {
	return &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: spec}
}

// These names must never change: under another name, a release would be installed a second time.
func TestGetReleaseName(t *testing.T) {
	a := func(count int) string { return strings.Repeat("a", count) }
	for name, c := range map[string]struct {
		name string
		spec v1.HelmReleaseSpec
		want string
	}{
		"a given name wins":                 {"web", v1.HelmReleaseSpec{ReleaseName: "mine", TargetNamespace: "prod"}, "mine"},
		"namespace and name":                {"web", v1.HelmReleaseSpec{}, "shop-web"},
		"the default target written out":    {"web", v1.HelmReleaseSpec{TargetNamespace: "shop"}, "shop-web"},
		"another target is a part of it":    {"web", v1.HelmReleaseSpec{TargetNamespace: "prod"}, "shop-prod-web"},
		"the storage namespace is not":      {"web", v1.HelmReleaseSpec{StorageNamespace: "helm"}, "shop-web"},
		"53 characters fit":                 {a(48), v1.HelmReleaseSpec{}, "shop-" + a(48)},
		"54 are cut and hashed":             {a(49), v1.HelmReleaseSpec{}, "shop-" + a(35) + "-654893e6860e"},
		"the part that is cut still counts": {a(48) + "b", v1.HelmReleaseSpec{}, "shop-" + a(35) + "-29df8d298319"},
		"a cut leaves no dot before a dash": {a(34) + "." + a(20), v1.HelmReleaseSpec{}, "shop-" + a(34) + "-d38da5b3398a"},
	} {
		t.Run(name, func(t *testing.T) {
			got := release(c.name, c.spec).GetReleaseName()
			if err := chartutil.ValidateReleaseName(got); err != nil || got != c.want {
				t.Errorf("got %q, want %q; Helm says %v", got, c.want, err)
			}
		})
	}
}

func TestGetters(t *testing.T) {
	type settings struct {
		target, storage string
		timeout         time.Duration
		wait, reset     bool
		history         int
	}
	for name, c := range map[string]struct {
		spec v1.HelmReleaseSpec
		want settings
	}{
		"nothing is set":             {v1.HelmReleaseSpec{}, settings{"shop", "shop", 5 * time.Minute, true, true, 10}},
		"storage follows the target": {v1.HelmReleaseSpec{TargetNamespace: "prod"}, settings{"prod", "prod", 5 * time.Minute, true, true, 10}},
		"but not the other way":      {v1.HelmReleaseSpec{StorageNamespace: "helm"}, settings{"shop", "helm", 5 * time.Minute, true, true, 10}},
		"false and 0 are not unset": {
			v1.HelmReleaseSpec{Wait: new(false), ResetValues: new(false), MaxHistory: new(int32(0))},
			settings{"shop", "shop", 5 * time.Minute, false, false, 0},
		},
		"a number is seconds": {v1.HelmReleaseSpec{Timeout: new(intstr.FromInt32(90))}, settings{"shop", "shop", 90 * time.Second, true, true, 10}},
		"a text is a duration": {
			v1.HelmReleaseSpec{Timeout: new(intstr.FromString("1h30m"))}, settings{"shop", "shop", 90 * time.Minute, true, true, 10},
		},
		"a text that is none must not mean no time": {
			v1.HelmReleaseSpec{Timeout: new(intstr.FromString("soon"))}, settings{"shop", "shop", 5 * time.Minute, true, true, 10},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := release("web", c.spec)
			got := settings{r.GetTargetNamespace(), r.GetStorageNamespace(), r.GetTimeout(), r.GetWait(), r.GetResetValues(), r.GetMaxHistory()}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestReferenceDefaults(t *testing.T) {
	var ref v1.KeyReference
	ref.Name = "settings"
	if from, key := ref.From("shop").String(), ref.GetKey(); from != "shop/settings" || key != "values.yaml" {
		t.Errorf("unset, it names %s of %s", key, from)
	}
	ref.Namespace, ref.Key = "common", "prod.yaml"
	if from, key := ref.From("shop").String(), ref.GetKey(); from != "common/settings" || key != "prod.yaml" {
		t.Errorf("set, it names %s of %s", key, from)
	}
}
