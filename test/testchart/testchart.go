// Package testchart builds charts in code, for tests, the demo and the benchmark.
package testchart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Chart is the files of a chart, by path.
type Chart map[string]string

// New returns a chart that renders one ConfigMap, named after the release, with the keys version, message and values.
func New(name, version string) Chart {
	return Chart{
		"Chart.yaml":  fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %q\n", name, version),
		"values.yaml": "message: default\n",
		"templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Chart.Version | quote }}
  message: {{ .Values.message | quote }}
  values: {{ .Values | toJson | quote }}
`,
	}
}

// With returns a copy that has this file.
func (c Chart) With(path, content string) Chart {
	copied := maps.Clone(c)
	copied[path] = content
	return copied
}

// Including returns a copy that has the files of another chart in a folder, such as charts/cache.
func (c Chart) Including(folder string, other Chart) Chart {
	copied := maps.Clone(c)
	for path, content := range other {
		copied[folder+"/"+path] = content
	}
	return copied
}

// Archive packs the chart. The same files always give the same bytes.
func (c Chart) Archive() []byte {
	return c.ArchiveAt(time.Unix(0, 0))
}

// ArchiveAt packs the chart with this time on every file.
func (c Chart) ArchiveAt(modified time.Time) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(c)) {
		// Writing to a buffer cannot fail.
		_ = files.WriteHeader(&tar.Header{Name: "chart/" + path, Mode: 0o644, Size: int64(len(c[path])), ModTime: modified})
		_, _ = files.Write([]byte(c[path]))
	}
	_ = files.Close()
	_ = zipped.Close()
	return packed.Bytes()
}
