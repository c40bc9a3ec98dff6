package charts_test

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/test/testchart"
)

const roomy = 100 << 20

// allocated returns the bytes that work allocates, whether or not it keeps them.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// numbered repeats a format that takes one number.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func list(items int) string { return "[" + strings.Repeat("0,", items) + "]" }

func withValues(name, values string) testchart.Chart {
	return testchart.New(name, "1.0.0").With("values.yaml", values)
}

// aliasing uses one subchart under so many aliases.
func aliasing(aliases int, subchart testchart.Chart) testchart.Chart {
	return described("dependencies:\n"+numbered("- {name: sub, version: 1.x, alias: a%d}\n", aliases)).
		Including("charts/sub", subchart)
}

var aliasBomb = "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 20_000) + "]\n"

func TestAChartPastALimitIsRefusedCheaply(t *testing.T) {
	web, bomb := testchart.New("web", "1.0.0"), withValues("sub", aliasBomb)
	nested := web
	for range charts.MaxNesting + 1 {
		nested = web.Including("charts/web", nested)
	}
	const bytes, nodes, copies = "past 16Mi", "past 500000 keys and values", "more than 1000000 values or 64Mi"
	for name, c := range map[string]struct {
		chart testchart.Chart
		want  string
	}{
		"aliases in values.yaml":       {bomb, "values.yaml takes the chart's values and metadata " + bytes},
		"aliases in Chart.yaml":        {described(aliasBomb), bytes},
		"aliases in Chart.lock":        {web.With("Chart.lock", aliasBomb), bytes},
		"aliases in requirements.yaml": {web.With("requirements.yaml", aliasBomb), bytes},
		"aliases in requirements.lock": {web.With("requirements.lock", aliasBomb), bytes},
		"aliases before a broken document": {
			withValues("web", aliasBomb+"---\n]"), bytes,
		},
		"a subchart's folder": {web.Including("charts/sub", bomb), "charts/sub/values.yaml takes"},
		"an archive in a subchart's folder": {
			web.Including("charts/a", web.With("charts/b.tgz", string(bomb.Archive()))),
			"charts/a/charts/b.tgz/values.yaml takes",
		},
		"a dense file": {withValues("web", "a: "+list(1_000_000)), nodes},
		"subcharts that each would fit": {
			withValues("web", "a: "+list(300_000)).Including("charts/sub", withValues("sub", "a: "+list(300_000))), nodes,
		},
		"deep values": {
			withValues("web", "a: "+strings.Repeat("[", 9000)+strings.Repeat("]", 9000)), "more than 200 deep",
		},
		"an import to a deep path": {
			described("dependencies: [{name: sub, import-values: [{parent: " + strings.Repeat("a.", 1000) + "}]}]"),
			"more than 200 deep",
		},
		"deep subcharts":            {nested, "nested more than 16 deep"},
		"many dependencies":         {aliasing(1001, withValues("sub", "")), "more than 1000 dependencies"},
		"aliases times many values": {aliasing(1000, withValues("sub", "a: "+list(2000))), copies},
		"aliases times a long text": {aliasing(1000, withValues("sub", "a: "+strings.Repeat("x", 100_000))), copies},
		"aliases times globals": {
			aliasing(1000, withValues("sub", "")).With("values.yaml", "global: {a: "+list(2000)+"}"), copies,
		},
		"imports times values": {
			described("dependencies:\n- name: sub\n  import-values:\n"+numbered("  - {child: a, parent: p%d}\n", 1000)).
				Including("charts/sub", withValues("sub", "a: {b: "+list(2000)+"}")), copies,
		},
	} {
		t.Run(name, func(t *testing.T) {
			archive := c.chart.Archive()
			cost := allocated(func() {
				_, err := charts.Load(archive, roomy)
				expect(t, err, c.want)
			})
			if cost > 64<<20 {
				t.Errorf("the refusal allocated %d bytes", cost)
			}
		})
	}
}

func TestWhatHelmDoesNotDecodeIsNotCharged(t *testing.T) {
	web := testchart.New("web", "1.0.0").
		With("files/values.yaml", aliasBomb).
		With("ci/charts/a/values.yaml", aliasBomb).
		With("charts/_old/values.yaml", aliasBomb)
	_, err := charts.Load(web.Archive(), roomy)
	expect(t, err, "")
}

func TestAValuesFileAsLargeAsHelmAllowsIsLoaded(t *testing.T) {
	values := numbered("component%07d:\n  # Says where the image is pulled from.\n  image: example.com/a\n", 64_000)
	if len(values) < 5<<20 {
		t.Fatalf("the file has only %d bytes", len(values))
	}
	loaded, err := charts.Load(withValues("web", values).Archive(), roomy)
	if err != nil {
		t.Fatal(err)
	}
	if loaded.Size < 2*int64(len(values)) {
		t.Errorf("the size of %d leaves out the decoded values", loaded.Size)
	}
}

func TestAReleasesGlobalsCountForEachSubchart(t *testing.T) {
	loaded := fromFolder(t, aliasing(1000, withValues("sub", "")))
	_, err := loaded.Resolve(v1.HelmV3, map[string]any{"global": map[string]any{"a": make([]any, 2000)}})
	expect(t, err, "more than 1000000 values")
}

func TestALockThatIsOutOfOrderIsRefused(t *testing.T) {
	const count = 500
	entry := "- {name: sub, repository: 'https://example.com', version: 1.0.%[1]d, alias: a%[1]d}\n"
	web := described("dependencies:\n" + numbered(entry, count))
	needs, err := fromFolder(t, web.With("Chart.lock", "dependencies:\n"+numbered(entry, count))).Needs()
	if err != nil || len(needs) != count {
		t.Fatalf("in Helm's order: got %d needs, %v", len(needs), err)
	}
	others := numbered(strings.ReplaceAll(entry, "1.0.", "2.0."), count)
	_, err = fromFolder(t, web.With("Chart.lock", "dependencies:\n"+others+numbered(entry, count))).Needs()
	expect(t, err, "more than 10000 of its entries")
}

func TestTypos(t *testing.T) {
	loaded := fromFolder(t, withValues("web", "replicas: 1\nimage: a\nservice: b\ningress: c").
		With("templates/a.yaml", `{{ .Values.images }} {{ (.Values).services }} {{ index .Values "ingres" }}`).
		With("templates/b.yaml", `{{ .Values.replicaz }}`))
	got := loaded.Typos(map[string]any{"replica": 1, "images": 1, "services": 1, "ingres": 1, "image": 1, "other": 1})
	if want := map[string]string{"replica": "replicas"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHintsCostNoMoreThanTheirInput(t *testing.T) {
	cost := func(keys int, format string, hints int) uint64 {
		loaded, values := fromFolder(t, withValues("web", numbered("Setting%05d: 1\n", keys))), map[string]any{}
		for i := range keys {
			values[fmt.Sprintf(format, i)] = 1
		}
		var got map[string]string
		bytes := allocated(func() { got = loaded.Typos(values) })
		if len(got) != hints || !maps.Equal(got, loaded.Typos(values)) {
			t.Errorf("got %v, want the same %d hints each time", got, hints)
		}
		return bytes
	}
	for format, hints := range map[string]int{"settingx%05d": 10, "unrelated%05d": 0} {
		if few, many := cost(400, format, hints), cost(4000, format, hints); many > 15*few {
			t.Errorf("with keys like %s, 400 allocate %d bytes and 4000 allocate %d", format, few, many)
		}
	}
}
