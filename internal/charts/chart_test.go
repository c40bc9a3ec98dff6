package charts_test

import (
	"encoding/json"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/test/testchart"
)

func load(t *testing.T, files testchart.Chart) *charts.Chart {
	t.Helper()
	loaded, err := charts.Load(files.Archive(), limit)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func described(more string) testchart.Chart {
	web := testchart.New("web", "1.0.0")
	return web.With("Chart.yaml", web["Chart.yaml"]+more)
}

// umbrella has all that Helm rewrites in a chart when it resolves subcharts.
func umbrella() testchart.Chart {
	return described(`dependencies:
- {name: cache, version: 1.x, alias: store, condition: store.enabled, import-values: [data]}
- {name: queue, version: 1.x, tags: [messaging]}
keywords: [shop]
sources: [https://example.com/shop]
`).
		With("values.yaml", "store: {enabled: true}").
		Including("charts/cache", testchart.New("cache", "1.0.0").With("values.yaml", "exports: {data: {port: 1}}")).
		Including("charts/queue", testchart.New("queue", "1.0.0"))
}

func subcharts(c *chart.Chart) string {
	var names []string
	for _, subchart := range c.Dependencies() {
		names = append(names, subchart.Name())
	}
	return strings.Join(names, " ")
}

// snapshot adds the subcharts, which a chart's JSON leaves out.
func snapshot(t *testing.T, c *chart.Chart) string {
	t.Helper()
	encoded, err := json.Marshal(append([]*chart.Chart{c}, c.Dependencies()...))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestLoadDescribesTheChart(t *testing.T) {
	loaded := load(t, testchart.New("web", "1.0.0").With("charts/sub.tgz", padded(50)))
	if loaded.Name != "web" || loaded.Version != "1.0.0" || !strings.HasPrefix(loaded.Digest, "sha256:") {
		t.Errorf("got %+v", loaded)
	}
	if loaded.Size < limit/2 || loaded.Size > limit {
		t.Errorf("the size is %d, but the unpacked subchart holds %d", loaded.Size, limit/2)
	}
}

func TestCopiesAreIsolated(t *testing.T) {
	shared := load(t, umbrella())
	before := snapshot(t, shared.Copy())

	copied := shared.Copy()
	copied.Metadata.Version = "9.0.0"
	copied.Metadata.Dependencies[0].Name = "other"
	copied.Metadata.Keywords[0], copied.Metadata.Sources[0], copied.Metadata.Dependencies[1].Tags[0] = "", "", ""
	copied.Values["store"].(map[string]any)["enabled"] = false
	copied.Dependencies()[0].Values["exports"] = nil
	if copied.Dependencies()[0].Parent() != copied {
		t.Error("a subchart of the copy has another parent")
	}
	copied.SetDependencies()

	for enabled, want := range map[bool]string{true: "store queue", false: "queue"} {
		resolved, err := shared.Resolve(v1.HelmV3, map[string]any{"store": map[string]any{"enabled": enabled}})
		if err != nil {
			t.Fatal(err)
		}
		if got := subcharts(resolved); got != want {
			t.Errorf("with enabled: %t the subcharts are %q, want %q", enabled, got, want)
		}
	}
	if after := snapshot(t, shared.Copy()); after != before {
		t.Errorf("the shared chart changed from\n%s\nto\n%s", before, after)
	}
}

func TestCopyOrdersSubcharts(t *testing.T) {
	files := testchart.New("web", "1.0.0")
	for _, name := range []string{"a", "b", "c", "d"} {
		files = files.Including("charts/"+name, testchart.New(name, "1.0.0"))
	}
	for range 10 {
		if got := subcharts(load(t, files).Copy()); got != "a b c d" {
			t.Fatalf("got %s", got)
		}
	}
}

func TestInstallable(t *testing.T) {
	for name, c := range map[string]struct {
		files testchart.Chart
		want  string
	}{
		"an alias does not hide a subchart": {umbrella(), ""},
		"a library may be a subchart":       {described("").Including("charts/base", described("type: library")), ""},
		"but is not installed":              {described("type: library"), "library chart"},
		"every missing subchart is named":   {described("dependencies: [{name: a}, {name: b}]"), "lacks a, b; run `helm dependency build`"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, load(t, c.files).Installable(), c.want) })
	}
}

// expect checks for a part of an error's message, or, with an empty one, for no error.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}
