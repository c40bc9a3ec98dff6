package fingerprint_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"reflect"
	"slices"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/test/testchart"
)

func load(t *testing.T, archive []byte) *chart.Chart {
	t.Helper()
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func digestOf(t *testing.T, loaded *chart.Chart) string {
	t.Helper()
	digest, err := fingerprint.Chart(loaded)
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

func digest(t *testing.T, files testchart.Chart) string {
	t.Helper()
	return digestOf(t, load(t, files.Archive()))
}

func savedByHelm(t *testing.T, files testchart.Chart) string {
	t.Helper()
	file, err := chartutil.Save(load(t, files.Archive()), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	archive, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return digestOf(t, load(t, archive))
}

func TestChartDigestSurvivesHelmPackage(t *testing.T) {
	const requirements = "dependencies:\n- {name: cache, version: 1.x}\n"
	packed := testchart.New("web", "1.0.0").With("charts/cache-1.0.0.tgz", string(testchart.New("cache", "1.0.0").Archive()))
	for name, files := range map[string]testchart.Chart{
		"every field of Chart.yaml is written anew": goldenChart(),
		"a packed subchart becomes a folder":        packed,
		"a missing apiVersion is filled in":         packed.With("Chart.yaml", "name: web\nversion: 1.0.0").With("requirements.yaml", requirements),
		"requirements.yaml moves into Chart.yaml":   packed.With("requirements.yaml", requirements),
	} {
		t.Run(name, func(t *testing.T) {
			if before, after := digest(t, files), savedByHelm(t, files); before != after {
				t.Errorf("%s became %s", before, after)
			}
		})
	}
}

func TestChartDigestFollowsOnlyContent(t *testing.T) {
	web, cache := testchart.New("web", "1.0.0"), testchart.New("cache", "1.0.0")
	meta := func(more string) testchart.Chart { return web.With("Chart.yaml", web["Chart.yaml"]+more) }
	needs := func(version string) testchart.Chart {
		return web.With("Chart.yaml", "name: web\nversion: 1.0.0").With("requirements.yaml", "dependencies: [{name: a, version: "+version+"}]")
	}
	const early, late = "generated: 2020-01-01T00:00:00Z", "generated: 2030-01-01T00:00:00Z"
	for name, c := range map[string]struct {
		a, b    testchart.Chart
		changes bool
	}{
		"the time in Chart.lock":         {a: web.With("Chart.lock", early), b: web.With("Chart.lock", late)},
		"the time in requirements.lock":  {a: needs("1.x").With("requirements.lock", early), b: needs("1.x").With("requirements.lock", late)},
		"the layout of Chart.yaml":       {a: web, b: web.With("Chart.yaml", "# web\n{version: 1.0.0, name: web, apiVersion: v2, keywords: []}")},
		"the name of a subchart's place": {a: web.Including("charts/a", cache), b: web.Including("charts/b", cache)},

		"the version":                  {web, testchart.New("web", "1.0.1"), true},
		"the name":                     {web, testchart.New("shop", "1.0.0"), true},
		"the appVersion":               {web, meta("appVersion: '2'"), true},
		"an annotation":                {web, meta("annotations: {a: b}"), true},
		"the condition of a subchart":  {meta("dependencies: [{name: a}]"), meta("dependencies: [{name: a, condition: b}]"), true},
		"a range in requirements.yaml": {needs("1.x"), needs("2.x"), true},
		"an empty file":                {web, web.With("empty", ""), true},
		"where a name ends":            {web.With("ab", "c"), web.With("a", "bc"), true},
		"a file that looks like two":   {web.With("a", "").With("b", ""), web.With("a", "1:b0:"), true},
		"a subchart":                   {web, web.Including("charts/cache", cache), true},
		"the owner of a file":          {web.With("a", "x").Including("charts/cache", cache), web.Including("charts/cache", cache.With("a", "x")), true},
	} {
		t.Run(name, func(t *testing.T) {
			if changed := digest(t, c.a) != digest(t, c.b); changed != c.changes {
				t.Errorf("the digest changed: %t, want %t", changed, c.changes)
			}
		})
	}
}

// family is a chart with subcharts.
type family struct {
	files    testchart.Chart
	children []*family
}

// grow also returns every member of the family.
func grow(random *rand.Rand, name string, depth int) (root *family, members []*family) {
	root = &family{files: testchart.New(name, "1.0.0")}
	for i := range 1 + random.IntN(4) {
		folder := []string{"", "templates", "crds", "files/charts"}[random.IntN(4)]
		root.files[path.Join(folder, fmt.Sprint("file", i))] = fmt.Sprint(random.IntN(3))
	}
	members = []*family{root}
	for i := range random.IntN(depth + 1) {
		child, more := grow(random, fmt.Sprint(name, i), depth-1)
		root.children, members = append(root.children, child), append(members, more...)
	}
	return root, members
}

// pack takes each subchart as a folder or as an archive of any age.
func (f *family) pack(random *rand.Rand) testchart.Chart {
	files := f.files
	for _, child := range f.children {
		if place := fmt.Sprint("charts/", random.Uint64()); random.IntN(2) == 0 {
			files = files.Including(place, child.pack(random))
		} else {
			files = files.With(place+".tgz", string(child.pack(random).ArchiveAt(time.Unix(random.Int64N(1<<31), 0))))
		}
	}
	return files
}

// digest packs the family in a new way, with its files in any order.
func (f *family) digest(t *testing.T, random *rand.Rand) string {
	t.Helper()
	files, err := loader.LoadArchiveFiles(bytes.NewReader(f.pack(random).ArchiveAt(time.Unix(random.Int64N(1<<31), 0))))
	if err != nil {
		t.Fatal(err)
	}
	random.Shuffle(len(files), reflect.Swapper(files))
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	return digestOf(t, loaded)
}

func TestChartDigestProperties(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		root, members := grow(random, "web", 2)
		want := root.digest(t, random)
		if root.digest(t, random) != want || savedByHelm(t, root.pack(random)) != want {
			t.Fatalf("seed %d: repackaging changed the digest", seed)
		}

		member := members[random.IntN(len(members))]
		original := member.files
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(original)), func(name string) bool { return name == "Chart.yaml" })
		name := names[random.IntN(len(names))]
		removed := maps.Clone(original)
		delete(removed, name)
		for _, c := range []struct {
			how   string
			files testchart.Chart
		}{
			{"changing", original.With(name, original[name]+"\n")},
			{"copying", original.With(name+".copy", original[name])},
			{"removing", removed},
			{"renaming", removed.With(name+".moved", original[name])},
		} {
			if member.files = c.files; root.digest(t, random) == want {
				t.Fatalf("seed %d: %s %s left the digest alone", seed, c.how, name)
			}
		}
	}
}
