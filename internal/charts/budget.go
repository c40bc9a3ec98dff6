package charts

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	maxYAMLBytes = 16 << 20
	maxYAMLNodes = 500_000
)

// parsedFiles are the files of a chart that Helm's loader decodes, besides values.yaml.
var parsedFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"}

// YAMLBudget counts the YAML that Helm's loader has been given for one chart and all its subcharts. The loader runs in
// this process, so each file is measured first. The zero value has nothing spent.
type YAMLBudget struct {
	spent yamlsize.Size
}

// splitter returns the parts of a values.yaml that a loader decodes one by one.
type splitter func(text []byte) [][]byte

func unsplit(text []byte) [][]byte { return [][]byte{text} }

// splitAsHelm4 uses Helm 4's reader, which also cuts at some lines where YAML does not end a document.
func splitAsHelm4(text []byte) (parts [][]byte) {
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte("\n"))
	}
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		part, err := reader.Read()
		if err != nil {
			return parts // Helm stops at the same place.
		}
		parts = append(parts, part)
	}
}

// charge measures the files that Helm would decode. prefix is the path of their chart, and depth its level.
func (b *YAMLBudget) charge(files []*loader.BufferedFile, prefix string, depth int, split splitter) error {
	for _, file := range files {
		name, levels, isLoaded := nameInSubchart(file.Name)
		var err error
		switch {
		case !isLoaded:
		case depth+levels > MaxNesting:
			return fmt.Errorf("its subcharts are nested more than %d deep; flatten them", MaxNesting)
		case name == valuesFileName:
			for _, part := range split(file.Data) {
				if err := b.chargeFile(prefix+file.Name, part); err != nil {
					return err
				}
			}
		case slices.Contains(parsedFiles, name):
			err = b.chargeFile(prefix+file.Name, file.Data)
		case path.Dir(name) == "charts" && path.Ext(name) == ".tgz":
			// Helm meets the same error in an archive that is broken, before it decodes anything in it.
			if nested, broken := loader.LoadArchiveFiles(bytes.NewReader(file.Data)); broken == nil {
				err = b.charge(nested, prefix+file.Name+"/", depth+levels+1, split)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nameInSubchart returns a file's path in the innermost subchart folder that holds it, and how many such folders do.
// isLoaded is false under a name in charts/ that Helm skips.
func nameInSubchart(name string) (inner string, levels int, isLoaded bool) {
	for {
		below, inCharts := strings.CutPrefix(name, "charts/")
		if !inCharts {
			return name, levels, true
		}
		if strings.IndexAny(below, "_.") == 0 {
			return "", 0, false
		}
		_, inside, inFolder := strings.Cut(below, "/")
		if !inFolder {
			return name, levels, true
		}
		name, levels = inside, levels+1
	}
}

func (b *YAMLBudget) chargeFile(name string, content []byte) error {
	const counting = "counting all subcharts and writing out aliases; move bulky data to other files of the chart"
	limit := yamlsize.Size{Bytes: maxYAMLBytes, Nodes: maxYAMLNodes}
	size, err := yamlsize.Check(content, limit.Minus(b.spent))
	switch {
	case errors.Is(err, yamlsize.ErrTooManyBytes):
		return fmt.Errorf("%s takes the chart's values and metadata past %dMi, %s", name, maxYAMLBytes>>20, counting)
	case errors.Is(err, yamlsize.ErrTooManyNodes):
		return fmt.Errorf("%s takes the chart's values and metadata past %d keys and values, %s",
			name, maxYAMLNodes, counting)
	case err != nil:
		return fmt.Errorf("cannot load %s: %w", name, err)
	}
	b.spent.Bytes += size.Bytes
	b.spent.Nodes += size.Nodes
	return nil
}
