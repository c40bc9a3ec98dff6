package charts

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

const (
	// MaxValues bounds the default values of a chart and its subcharts, as Helm copies them: once for each alias.
	MaxValues = 1_000_000
	// maxValuesText bounds the text of those values.
	maxValuesText = 64 << 20
	// maxInstances bounds what a few nested aliases can multiply to.
	maxInstances = 10000
	// maxDependencies bounds the dependencies and the subcharts of one chart, as Helm compares each with each.
	maxDependencies = 1000
	maxValuesDepth  = 200

	// These are about the memory that a decoded value and a file take, beyond their text.
	bytesPerValue = 100
	bytesPerFile  = 600
)

// ErrTooManyValues says that a chart is past MaxValues.
var ErrTooManyValues = fmt.Errorf(
	"it has more than %d values or %dMi of them, counting each copy that an alias, an import or a global value makes; "+
		"use fewer of those, or smaller values files", MaxValues, maxValuesText>>20)

// weight is what a chart and its subcharts cost.
type weight struct {
	// bytes is about the memory that they hold as they are loaded.
	bytes int64
	// instances and resolved are the charts and the default values that there are once Helm has resolved them.
	instances int64
	resolved  decoded
	// inherited is the part of resolved that is not in the chart's own files.
	inherited decoded
}

// weigh fails as soon as a chart is past a limit, so the products in it cannot overflow.
func weigh(loaded *chart.Chart) (weight, error) {
	if max(len(loaded.Metadata.Dependencies), len(loaded.Dependencies())) > maxDependencies {
		return weight{}, fmt.Errorf("%s has more than %d dependencies or subcharts; split it",
			loaded.Name(), maxDependencies)
	}
	own := measureDecoded(loaded)
	if own.depth > maxValuesDepth {
		return weight{}, fmt.Errorf("the values or import-values of %s are nested more than %d deep; flatten them",
			loaded.Name(), maxValuesDepth)
	}
	total := weight{bytes: own.text + own.values*bytesPerValue, instances: 1}
	for _, file := range loaded.Raw {
		total.bytes += int64(bytesPerFile + len(file.Name) + len(file.Data))
	}
	uses := map[string][]*chart.Dependency{}
	for _, dependency := range loaded.Metadata.Dependencies {
		if dependency != nil {
			uses[dependency.Name] = append(uses[dependency.Name], dependency)
		}
	}
	for _, subchart := range loaded.Dependencies() {
		if err := total.addSubchart(loaded, subchart, uses[subchart.Name()]); err != nil {
			return weight{}, err
		}
	}
	// Helm copies the global values into every subchart.
	total.inherited.addCopies(measureAt(loaded.Values, "global"), total.instances-1)
	total.resolved = own
	total.resolved.addCopies(total.inherited, 1)
	return total, total.resolved.check()
}

func (w *weight) addSubchart(parent, subchart *chart.Chart, uses []*chart.Dependency) error {
	inner, err := weigh(subchart)
	if err != nil {
		return err
	}
	copies := int64(max(len(uses), 1))
	w.bytes += inner.bytes
	w.instances += copies * inner.instances
	if w.instances > maxInstances {
		return fmt.Errorf("its aliases make more than %d subcharts", maxInstances)
	}
	w.inherited.addCopies(inner.resolved, copies)
	for _, use := range uses {
		for _, imported := range use.ImportValues {
			// An import copies a table, which any of these may have added to.
			path := importedPath(imported)
			w.inherited.addCopies(measureAt(subchart.Values, path), 1)
			w.inherited.addCopies(measureAt(parent.Values, cmp.Or(use.Alias, use.Name)+"."+path), 1)
			w.inherited.addCopies(inner.inherited, 1)
			if strings.Contains(path, "global") {
				w.inherited.addCopies(measureAt(parent.Values, "global"), inner.instances)
			}
			if err := w.inherited.check(); err != nil {
				return err
			}
		}
	}
	return w.inherited.check()
}

// importedPath returns the path in a subchart's values that an item of import-values names.
func importedPath(item any) string {
	if name, isExport := item.(string); isExport {
		return "exports." + name
	}
	fields, _ := item.(map[string]any)
	return fmt.Sprint(fields["child"])
}

// checkGlobals refuses global values that would be too many once Helm has copied them into every subchart.
func checkGlobals(loaded *chart.Chart, values map[string]any) error {
	globals := measureAt(values, "global")
	if globals.values == 0 {
		return nil
	}
	weighed, err := weigh(loaded)
	if err != nil {
		return err
	}
	weighed.resolved.addCopies(globals, weighed.instances-1)
	return weighed.resolved.check()
}

// decoded is the size of what was decoded from YAML.
type decoded struct {
	values, text int64
	depth        int
}

// measureDecoded covers one chart without its subcharts.
func measureDecoded(loaded *chart.Chart) (d decoded) {
	d.add(loaded.Values, 0)
	meta := loaded.Metadata
	d.values += int64(len(meta.Keywords) + len(meta.Sources) + len(meta.Maintainers) + len(meta.Annotations))
	for _, dependency := range meta.Dependencies {
		if dependency != nil {
			d.values += int64(len(dependency.Tags))
			d.add(dependency.ImportValues, 0)
			d.addImportTargets(dependency.ImportValues)
		}
	}
	if loaded.Lock != nil {
		d.values += int64(len(loaded.Lock.Dependencies))
	}
	return d
}

// measureAt covers the value at a path with dots, if there is one.
func measureAt(values map[string]any, path string) (d decoded) {
	var value any = values
	for key := range strings.SplitSeq(path, ".") {
		table, _ := value.(map[string]any)
		value = table[key]
		if value == nil {
			return d
		}
	}
	d.add(value, 0)
	return d
}

// addImportTargets counts the maps that Helm makes for the path to which each import goes.
func (d *decoded) addImportTargets(imports []any) {
	for _, item := range imports {
		if fields, ok := item.(map[string]any); ok {
			levels := strings.Count(fmt.Sprint(fields["parent"]), ".")
			d.values += int64(levels)
			d.depth = max(d.depth, levels)
		}
	}
}

func (d *decoded) check() error {
	if d.values > MaxValues || d.text > maxValuesText {
		return ErrTooManyValues
	}
	return nil
}

func (d *decoded) addCopies(other decoded, copies int64) {
	d.values += copies * other.values
	d.text += copies * other.text
}

func (d *decoded) add(value any, depth int) {
	d.values++
	d.depth = max(d.depth, depth)
	switch value := value.(type) {
	case string:
		d.text += int64(len(value))
	case []any:
		for _, item := range value {
			d.add(item, depth+1)
		}
	case map[string]any:
		for key, item := range value {
			d.text += int64(len(key))
			d.add(item, depth+1)
		}
	}
}
