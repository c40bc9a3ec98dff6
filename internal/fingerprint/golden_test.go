package fingerprint_test

import (
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// The hashes in this file must never change, and neither must their inputs. Clusters hold them on their release
// Secrets, so a Helmward that computes others upgrades every release. If a test here fails, mend the code.

func TestGoldenSpecHash(t *testing.T) {
	const everyType = `{"text": "<é&>\n\"\u2028", "numbers": [80.0, 0.5, -1, 1e21, 1e-7, 9007199254740993],
  "a": {"list": [true, null, []], "empty": {}}}`
	for name, c := range map[string]struct {
		spec               v1.HelmReleaseSpec
		file, inline, want string
	}{
		"only defaults":           {want: "v1:2d03ebee1a9de4cbbbe987cbb5ca21773c200c82afd05b10394b4ab6fb6b33a4"},
		"every type, inline":      {inline: everyType, want: "v1:57a0607ea3fc5ca933b5022401ca05374902b11ad86be6b0d02e59e8c470120b"},
		"every type, from a file": {file: everyType, want: "v1:57a0607ea3fc5ca933b5022401ca05374902b11ad86be6b0d02e59e8c470120b"},
		"post-rendering": {
			spec: v1.HelmReleaseSpec{
				CommonMetadata: &v1.CommonMetadata{Labels: map[string]string{"a": "b"}, Annotations: map[string]string{"c": "d"}},
				PostRenderers: []v1.PostRenderer{{Kustomize: &v1.Kustomize{
					Images: []v1.Image{{Name: "a", NewName: "b", NewTag: "c", Digest: "d"}},
					Patches: []v1.Patch{{Patch: "80: port"}, {Patch: "- {op: add, path: /a, value: 1.0}", Target: &v1.Selector{
						Group: "a", Version: "b", Kind: "c", Namespace: "d", Name: "e", LabelSelector: "f", AnnotationSelector: "g",
					}}},
				}}},
			},
			want: "v1:fd88583ab752298e2d01be988bf83fb605cfd5a7b810aa9c37963bf5f59df820",
		},
		"every field that is in it": {
			spec: v1.HelmReleaseSpec{ReleaseName: "mine", TargetNamespace: "prod", StorageNamespace: "helm", ResetValues: new(false), RedeployToken: "again"},
			want: "v1:c1dddf8432362cf4d8580ed5ee235cef14c7d6cfeef59fce398ea37bbb6d43e4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			release := newRelease()
			release.Spec = c.spec
			if got := specHash(t, release, c.file, c.inline); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// goldenChart has every field of Chart.yaml and every kind of file.
func goldenChart() testchart.Chart {
	return testchart.Chart{
		"Chart.yaml": `apiVersion: v2
name: web
version: 1.2.3-rc.1+build
appVersion: "4.5"
description: A <shop> & café
type: application
kubeVersion: ">=1.20"
home: https://home.invalid
icon: https://home.invalid/icon.png
sources: [https://source.invalid]
keywords: [shop, web]
condition: web.enabled
tags: front
deprecated: true
annotations: {b: "2", a: "1"}
maintainers: [{name: Ada, email: ada@home.invalid, url: "https://ada.invalid"}]
dependencies:
- name: cache
  version: 1.x
  repository: https://charts.invalid
  condition: cache.enabled
  tags: [back]
  enabled: true
  alias: store
  import-values: [data, {parent: a, child: b}]
`,
		"Chart.lock":                          "generated: 2020-01-01T00:00:00Z\n",
		"values.yaml":                         "replicas: 1\n",
		"values.schema.json":                  `{"type": "object"}`,
		"templates/service.yaml":              "kind: Service\n",
		"crds/widget.yaml":                    "kind: CustomResourceDefinition\n",
		"files/logo.bin":                      "\x00\xff",
		"charts/cache/Chart.yaml":             "{apiVersion: v2, name: cache, version: 1.0.0}",
		"charts/cache/charts/base/Chart.yaml": "{apiVersion: v2, name: base, version: 2.0.0, type: library}",
		"charts/queue/Chart.yaml":             "{name: queue, version: 3.0.0}",
		"charts/queue/requirements.yaml":      "dependencies: [{name: absent, version: 1.x}]",
	}
}

func TestGoldenChartDigest(t *testing.T) {
	for name, c := range map[string]struct {
		files testchart.Chart
		want  string
	}{
		"two files": {
			testchart.Chart{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "values.yaml": "a: 1"},
			"sha256:f15ed14860c2147f6144d056999d3e23783ba97ecffa5e39e02aa4bd50037d7c",
		},
		"everything that a chart can hold": {goldenChart(), "sha256:472d799fe483f56a22e794c294a80f645e2cc9fa66d2cd1e038b800f802f5e30"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := digest(t, c.files); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
