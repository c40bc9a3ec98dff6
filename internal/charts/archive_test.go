package charts_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/test/testchart"
)

const limit = 100 << 10

// entry is a part of an archive that testchart would not write. Its size follows from its content, if it has any.
type entry struct {
	tar.Header
	content string
}

func file(name, content string) entry { return entry{tar.Header{Name: name}, content} }

func pack(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var plain bytes.Buffer
	writer := tar.NewWriter(&plain)
	for _, e := range append(entries, file("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")) {
		if e.content != "" {
			e.Size = int64(len(e.content))
		}
		err := writer.WriteHeader(&e.Header)
		if err == nil {
			_, err = io.WriteString(writer, e.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return zip(plain.Bytes())
}

func zip(plain []byte) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return packed.Bytes()
}

func unzip(t testing.TB, archive []byte) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return plain
}

// padded returns an archive of a few hundred bytes that unpacks to this share of the limit.
func padded(percent int) string {
	return string(testchart.New("sub", "1.0.0").With("padding", strings.Repeat("x", limit*percent/100)).Archive())
}

func TestLoadDrawsTheLineAtTheUnpackedSize(t *testing.T) {
	archive := []byte(padded(50))
	size := int64(len(unzip(t, archive)))
	if _, err := charts.Load(archive, size); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := charts.Load(archive, size-1); !errors.Is(err, charts.ErrTooLarge) {
		t.Errorf("one byte past it: %v", err)
	}
}

func TestLoadCountsEverythingTogether(t *testing.T) {
	nested := func(depth int) []byte {
		archive := pack(t)
		for range depth {
			archive = pack(t, file("web/charts/a.tgz", string(archive)))
		}
		return archive
	}
	var empties []entry
	for i := range limit / 512 {
		empties = append(empties, file(fmt.Sprint("web/", i), ""))
	}
	longName := string(pack(t, file("web/"+strings.Repeat("x", limit*60/100), "")))
	negative := entry{Header: tar.Header{Name: "web/folder/", Typeflag: tar.TypeDir, Size: -10 * limit, Format: tar.FormatGNU}}

	for name, c := range map[string]struct {
		archive []byte
		fits    bool
	}{
		"a subchart within the limit":                 {pack(t, file("web/charts/a.tgz", padded(60))), true},
		"subcharts a few levels deep":                 {nested(5), true},
		"an archive that Helm leaves packed":          {pack(t, file("web/files/a.tgz", padded(200))), true},
		"a broken archive that Helm skips":            {pack(t, file("web/charts/_old.tgz", "junk")), true},
		"two subcharts that each would fit":           {pack(t, file("web/charts/a.tgz", padded(60)), file("web/charts/b.tgz", padded(60))), false},
		"an archive in an archive":                    {pack(t, file("web/charts/a.tgz", string(pack(t, file("a/charts/b.tgz", padded(101)))))), false},
		"an archive in a subchart's folder":           {pack(t, file("web/charts/a/charts/b.tgz", padded(101))), false},
		"a path written on Windows":                   {pack(t, file(`web\charts\a.tgz`, padded(101))), false},
		"a chart packed from inside its folder":       {pack(t, file("./charts/a.tgz", padded(101))), false},
		"a byte order mark, which Helm strips":        {pack(t, file("web/charts/a.tgz", "\ufeff"+padded(101))), false},
		"a negative size earns nothing back":          {pack(t, negative, file("web/charts/a.tgz", padded(101))), false},
		"nothing but headers":                         {pack(t, empties...), false},
		"long names in subcharts that each would fit": {pack(t, file("web/charts/a.tgz", longName), file("web/charts/b.tgz", longName)), false},
		"nesting without end":                         {nested(17), false},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := charts.Load(c.archive, limit); (c.fits && err != nil) || (!c.fits && !errors.Is(err, charts.ErrTooLarge)) {
				t.Errorf("got %v; it should fit: %t", err, c.fits)
			}
		})
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	web := testchart.New("web", "1.0.0")
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"a web page":             {[]byte("<html>Sign in</html>"), "not a gzipped archive"},
		"half a download":        {web.Archive()[:100], "reading the archive"},
		"no Chart.yaml":          {testchart.Chart{"values.yaml": "a: 1"}.Archive(), "Chart.yaml"},
		"broken default values":  {web.With("values.yaml", "a: b: c").Archive(), "values.yaml"},
		"a path out of it":       {web.With("../outside", "x").Archive(), "parent directory"},
		"a subchart that is not": {web.With("charts/cache.tgz", "junk").Archive(), "cache.tgz"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := charts.Load(c.archive, limit); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}

// FuzzLoad changes the bytes under the compression, as nearly every change above it only breaks a checksum.
func FuzzLoad(f *testing.F) {
	web := testchart.New("web", "1.0.0")
	f.Add(unzip(f, web.Archive()))
	f.Add(unzip(f, web.With("charts/a.tgz", padded(10)).Including("charts/b", web).Archive()))
	f.Add(unzip(f, umbrella().Archive()))
	f.Fuzz(func(t *testing.T, plain []byte) {
		loaded, err := charts.Load(zip(plain), limit)
		if err != nil {
			return
		}
		if digest, err := fingerprint.Chart(loaded.Copy()); err != nil || digest != loaded.Digest {
			t.Errorf("the chart has the digest %s, its copy %s, %v", loaded.Digest, digest, err)
		}
	})
}
