package helmrepo_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/repo"

	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/helmrepo"
	"github.com/helmward/helmward/test/sourcetest"
)

var indexFile = flag.String("index", "", "an index file for BenchmarkIndex, in place of those that it generates")

// The variables that make a child of BenchmarkIndex resolve from a repository, or load a file as Helm does.
const (
	childResolves = "HELMWARD_BENCHMARK_URL"
	childLoads    = "HELMWARD_BENCHMARK_FILE"
)

// BenchmarkIndex reads an index of 41 MB in a new process each time, whose start counts towards every figure.
// What "idle" reports is that start alone.
func BenchmarkIndex(b *testing.B) {
	if os.Getenv(childResolves)+os.Getenv(childLoads) != "" {
		beChild(b)
		return
	}
	b.Run("idle", func(b *testing.B) { measure(b, childLoads+"="+os.DevNull) })
	if *indexFile != "" {
		content, err := os.ReadFile(*indexFile)
		if err != nil {
			b.Fatal(err)
		}
		compareWithHelm(b, string(content))
		return
	}
	b.Run("many charts", func(b *testing.B) { compareWithHelm(b, helmrepo.HelmIndex(1000, 49)) })
	b.Run("one chart", func(b *testing.B) { compareWithHelm(b, helmrepo.HelmIndex(1, 49000)) })
	b.Run("JSON", func(b *testing.B) { compareWithHelm(b, helmrepo.AsJSON(b, helmrepo.HelmIndex(1000, 49))) })
}

func compareWithHelm(b *testing.B, content string) {
	// No archive of the index can be had here, so a chart that can is put first in it.
	at := regexp.MustCompile(`(?m)^entries:\r?\n( +)|"entries": ?\{`).FindStringSubmatchIndex(content)
	if at == nil {
		b.Fatal("the index has no entries")
	}
	archive := sourcetest.Packed("1.0.0")
	listed, _ := json.Marshal(
		helmrepo.Entry{Version: "1.0.0", Digest: cache.Checksum(archive), URLs: []string{"web.tgz"}},
	)
	separator := ","
	if at[2] >= 0 {
		separator = "\n" + content[at[2]:at[3]]
	}
	content = fmt.Sprintf(`%s"web": [{"name":"web",%s]%s%s`, content[:at[1]], listed[1:], separator, content[at[1]:])

	folder := b.TempDir()
	for name, file := range map[string][]byte{"index.yaml": []byte(content), "web.tgz": archive} {
		if err := os.WriteFile(filepath.Join(folder, name), file, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	b.Run("helmward", func(b *testing.B) { measure(b, childResolves+"="+server.URL) })
	b.Run("helm", func(b *testing.B) { measure(b, childLoads+"="+filepath.Join(folder, "index.yaml")) })
}

func measure(b *testing.B, variable string) {
	var cpu time.Duration
	var peak float64
	for b.Loop() {
		child := exec.CommandContext(
			b.Context(),
			os.Args[0],
			"-test.run=^$",
			"-test.bench=^BenchmarkIndex$",
			"-test.benchtime=1x",
		)
		child.Env = append(os.Environ(), variable)
		output, err := child.CombinedOutput()
		if err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		cpu += child.ProcessState.UserTime() + child.ProcessState.SystemTime()
		if found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(output); found != nil {
			kibibytes, _ := strconv.ParseFloat(string(found[1]), 64)
			peak = max(peak, kibibytes/1024)
		}
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	if peak > 0 {
		b.ReportMetric(peak, "peak-MiB")
	}
}

func beChild(b *testing.B) {
	switch address, path := os.Getenv(childResolves), os.Getenv(childLoads); {
	case address != "":
		options := sourcetest.Roomy(b)
		options.MaxIndexSize, options.DiskBudget, options.MemoryBudget = 1<<30, 1<<30, 1<<30
		sourcetest.Start(b, options).Resolves(sourcetest.Ask(address, "1.x"), sourcetest.Cached, "1.0.0")
	case path != os.DevNull:
		loaded, err := repo.LoadIndexFile(path)
		if err == nil {
			_, err = loaded.Get("web", "1.x")
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	// The peak that getrusage gives for a child includes its parent's. This one, which only Linux has, does not.
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		_, _ = os.Stdout.Write(status)
	}
}
