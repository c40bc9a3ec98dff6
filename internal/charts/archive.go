package charts

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
)

func init() {
	// Helm counts each nested archive by itself. Load counts them together, against a limit that is a flag.
	loader.MaxDecompressedChartSize, loader.MaxDecompressedFileSize = math.MaxInt64, math.MaxInt64
}

// ErrTooLarge says that a chart unpacks to more than the limit.
var ErrTooLarge = errors.New("the chart unpacks to more than the limit")

const (
	// MaxNesting is how many levels of subcharts a chart may have.
	MaxNesting    = 16
	byteOrderMark = "\ufeff"
)

// Load reads a chart archive that unpacks to at most limit bytes, nested archives included.
func Load(archive []byte, limit int64) (*Chart, error) {
	if err := measure(bytes.NewReader(archive), &limit, 0); err != nil {
		return nil, err
	}
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		file.Data = bytes.Clone(file.Data) // Helm's buffer may be twice as large, and the chart is kept.
	}
	return load(files, &YAMLBudget{})
}

// LoadFiles reads a chart from the files of its folder, by their paths in it, and takes what the archives among
// them unpack to from the budget. The charts that will be put together as one must share a YAMLBudget.
func LoadFiles(files map[string][]byte, budget *int64, yaml *YAMLBudget) (*Chart, error) {
	var buffered []*loader.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := bytes.TrimPrefix(files[name], []byte(byteOrderMark))
		if isSubchart(name) {
			if err := measure(bytes.NewReader(content), budget, 1); errors.Is(err, ErrTooLarge) {
				return nil, err
			}
		}
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: content})
	}
	return load(buffered, yaml)
}

func load(files []*loader.BufferedFile, yaml *YAMLBudget) (*Chart, error) {
	if err := yaml.charge(files, "", 0, unsplit); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil && strings.Contains(err.Error(), "cannot load "+valuesFileName) {
		if loadedByHelm4, helm4Err := loadWithHelm4(files, yaml); helm4Err == nil {
			return New(loadedByHelm4)
		}
	}
	if err != nil {
		return nil, err
	}
	return New(loaded)
}

// measure takes the unpacked size of an archive from the budget without keeping any of it.
func measure(archive io.Reader, budget *int64, depth int) error {
	if depth > MaxNesting {
		return ErrTooLarge
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("not a gzipped archive: %w", err)
	}
	// Headers count too, as they are read: an archive may consist of nothing else.
	allowance := *budget + 1
	stream := &io.LimitedReader{R: unzipped, N: allowance}
	var charged int64
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		unpaid := max(allowance-stream.N-charged, 0)
		*budget -= unpaid
		switch {
		case *budget < 0:
			return ErrTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading the archive: %w", err)
		case header.Size > *budget:
			return ErrTooLarge
		}
		// Content counts by its stated size, which for a sparse file is more than is read. A folder's may be negative.
		size := max(header.Size, 0)
		*budget -= size
		charged += unpaid + size
		if isSubchart(header.Name) {
			// Helm skips some archives under charts/, so one that is broken is left for Helm to judge.
			if err := measure(withoutByteOrderMark(entries), budget, depth+1); errors.Is(err, ErrTooLarge) {
				return err
			}
		}
	}
}

func isSubchart(name string) bool {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	return path.Ext(name) == ".tgz" && strings.Contains(name, "/charts/")
}

// withoutByteOrderMark drops what Helm drops from the start of every file, an archive too.
func withoutByteOrderMark(file io.Reader) io.Reader {
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(byteOrderMark))
	}
	return buffered
}
