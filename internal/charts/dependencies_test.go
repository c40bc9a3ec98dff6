package charts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/test/testchart"
)

func fromFolder(t *testing.T, chart testchart.Chart) *charts.Chart {
	t.Helper()
	files := map[string][]byte{}
	for name, content := range chart {
		files[name] = []byte(content)
	}
	loaded, err := charts.LoadFiles(files, new(int64(1<<20)), &charts.YAMLBudget{})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestFiles(t *testing.T) {
	chart := fromFolder(t, testchart.New("web", "1.0.0").With("ci/prod.yaml", "a: 1"))
	for name, want := range map[string]string{"values.yaml": "message: default\n", "./ci/prod.yaml": "a: 1", "ci": "", "../values.yaml": ""} {
		if got, ok := chart.File(name); string(got) != want || ok != (want != "") {
			t.Errorf("%s: got %q, %t", name, got, ok)
		}
	}
	if got := chart.FileNames(); !slices.Equal(got, []string{"Chart.yaml", "ci/prod.yaml", "templates/configmap.yaml", "values.yaml"}) {
		t.Errorf("got %v", got)
	}
}

func TestTwoVersionsOfOneDependency(t *testing.T) {
	web := testchart.New("web", "1.0.0")
	chart := fromFolder(t, web.With("Chart.yaml", web["Chart.yaml"]+`dependencies:
- {name: db, version: 1.x, repository: "@a"}
- {name: db, version: 2.x, repository: "@a", alias: next}
`).Including("charts/one", testchart.New("db", "1.0.0")).Including("charts/old", testchart.New("db", "0.1.0")))
	needs, err := chart.Needs()
	if err != nil || !slices.Equal(needs, []charts.Need{{Name: "db", Version: "2.x", Repository: "@a"}}) {
		t.Fatalf("got %v, %v", needs, err)
	}
	whole, err := chart.With([]*charts.Chart{fromFolder(t, testchart.New("db", "2.0.0"))})
	if err != nil {
		t.Fatal(err)
	}
	for which, want := range map[*charts.Chart]string{whole: "2.0.0 1.0.0", chart: "1.0.0 0.1.0"} {
		var got []string
		for _, subchart := range which.Copy().Dependencies() {
			got = append(got, subchart.Metadata.Version)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestALockThatIsOutOfDate(t *testing.T) {
	web := testchart.New("web", "1.0.0")
	web = web.With("Chart.yaml", web["Chart.yaml"]+"dependencies: [{name: db, version: 1.x, repository: 'https://a.invalid'}]")
	for name, entry := range map[string]string{
		"another name":       "{name: cache, version: 1.0.0, repository: 'https://a.invalid'}",
		"another version":    "{name: db, version: 2.0.0, repository: 'https://a.invalid'}",
		"another repository": "{name: db, version: 1.0.0, repository: 'https://b.invalid'}",
		"an empty entry":     "null",
	} {
		if _, err := fromFolder(t, web.With("Chart.lock", "dependencies: ["+entry+"]")).Needs(); err == nil || !strings.Contains(err.Error(), "helm dependency update") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
