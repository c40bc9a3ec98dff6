// Package charts loads chart archives within limits and holds the result for many releases to share.
package charts

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/fingerprint"
)

// Chart is a loaded chart that never changes.
type Chart struct {
	Name    string
	Version string
	Digest  string
	// Size is about the memory that the chart holds.
	Size int64
	// ValueCount is what the chart counts towards MaxValues.
	ValueCount int64
	loaded     *chart.Chart
}

// New takes ownership of a freshly loaded chart.
func New(loaded *chart.Chart) (*Chart, error) {
	weighed, err := weigh(loaded)
	if err != nil {
		return nil, err
	}
	digest, err := fingerprint.Chart(loaded)
	if err != nil {
		return nil, err
	}
	return &Chart{
		Name: loaded.Name(), Version: loaded.Metadata.Version, Digest: digest,
		Size: weighed.bytes, ValueCount: weighed.resolved.values, loaded: loaded,
	}, nil
}

// UnpackedSize is the size of the files of the chart and its subcharts, each counted once.
func (c *Chart) UnpackedSize() int64 {
	return unpackedSize(c.loaded)
}

func unpackedSize(loaded *chart.Chart) (total int64) {
	for _, file := range loaded.Raw {
		if !strings.HasPrefix(file.Name, "charts/") {
			total += int64(len(file.Data))
		}
	}
	for _, subchart := range loaded.Dependencies() {
		total += unpackedSize(subchart)
	}
	return total
}

// File returns a file by its path in the chart. The content is shared, and must not be changed.
func (c *Chart) File(name string) ([]byte, bool) {
	name = path.Clean(name)
	// If an archive has a file twice, the later one counts, as it does for values.yaml in Helm.
	for _, file := range slices.Backward(c.loaded.Raw) {
		if file.Name == name {
			return file.Data, true
		}
	}
	return nil, false
}

// FileNames returns the paths that File knows, sorted.
func (c *Chart) FileNames() []string {
	names := make([]string, len(c.loaded.Raw))
	for i, file := range c.loaded.Raw {
		names[i] = file.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Copy returns a chart that Helm's actions may change. File contents are shared.
func (c *Chart) Copy() *chart.Chart {
	return clone(c.loaded)
}

func clone(original *chart.Chart) *chart.Chart {
	meta := *original.Metadata
	// A template's sortAlpha sorts a list of strings in place.
	meta.Keywords, meta.Sources, meta.Dependencies = slices.Clone(meta.Keywords), slices.Clone(meta.Sources), slices.Clone(meta.Dependencies)
	for i, dependency := range meta.Dependencies {
		meta.Dependencies[i] = new(*dependency)
		meta.Dependencies[i].Tags = slices.Clone(dependency.Tags)
	}
	copied := &chart.Chart{
		Raw: original.Raw, Metadata: &meta, Lock: original.Lock, Templates: original.Templates,
		Values: runtime.DeepCopyJSON(original.Values), Schema: original.Schema, Files: original.Files,
	}
	// Helm loads subcharts in random order.
	for _, subchart := range slices.SortedFunc(slices.Values(original.Dependencies()), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(b.Metadata.Version, a.Metadata.Version))
	}) {
		copied.AddDependency(clone(subchart))
	}
	return copied
}

// BeforeEachTemplate returns the chart with one more template for each that it has, which Helm runs just before that
// one. Its name is that of the other with TemplateSuffix.
func (c *Chart) BeforeEachTemplate(text string) *Chart {
	changed := *c
	changed.loaded = c.Copy()
	for each := range All(changed.loaded) {
		templates := slices.Clone(each.Templates)
		for _, template := range each.Templates {
			templates = append(templates, &chart.File{Name: template.Name + TemplateSuffix, Data: []byte(text)})
		}
		each.Templates = templates
	}
	return &changed
}

// TemplateSuffix makes a name that sorts right after the one that it is added to. Helm runs templates in reverse order.
const TemplateSuffix = "\x00"

// Installable makes the two checks that Helm's command line makes and its actions do not.
func (c *Chart) Installable() error {
	if c.loaded.Metadata.Type == "library" {
		return errors.New("it is a library chart, which cannot be installed; name a chart that uses it")
	}
	if missing := c.Missing(); len(missing) > 0 {
		return fmt.Errorf("its charts/ folder lacks %s; run `helm dependency build` before packaging it", strings.Join(missing, ", "))
	}
	return nil
}

// Missing returns the names of the dependencies that the chart has no subchart for.
func (c *Chart) Missing() (missing []string) {
	subcharts := subchartsByName(c.loaded)
	for _, wanted := range c.loaded.Metadata.Dependencies {
		if len(subcharts[wanted.Name]) == 0 {
			missing = append(missing, wanted.Name)
		}
	}
	return missing
}

func subchartsByName(loaded *chart.Chart) map[string][]*chart.Chart {
	named := map[string][]*chart.Chart{}
	for _, subchart := range loaded.Dependencies() {
		named[subchart.Name()] = append(named[subchart.Name()], subchart)
	}
	return named
}

// Stored returns the chart as a revision records it: with the metadata and defaults that rendering came to, and
// without subcharts. Nil defaults are the chart's own.
func (c *Chart) Stored(metadata *chart.Metadata, defaults map[string]any) *chart.Chart {
	if defaults == nil {
		defaults = c.loaded.Values
	}
	return &chart.Chart{Metadata: metadata, Values: defaults, Lock: c.loaded.Lock, Templates: c.loaded.Templates, Schema: c.loaded.Schema, Files: c.loaded.Files}
}
