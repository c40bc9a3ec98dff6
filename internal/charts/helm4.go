package charts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	common4 "helm.sh/helm/v4/pkg/chart/common"
	archive4 "helm.sh/helm/v4/pkg/chart/loader/archive"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	util4 "helm.sh/helm/v4/pkg/chart/v2/util"
)

// A chart is held once, in Helm 3's types, for all the releases that use it. Those have no modification times, so none
// can reach a digest or a comparison. The two loaders differ only in how they read values.yaml, which is read again for
// a release that asks for Helm 4.

func init() {
	// As for Helm 3, Load has counted the nested archives already.
	archive4.MaxDecompressedChartSize = math.MaxInt64
}

// loadWithHelm4 loads a chart whose values.yaml Helm 3 cannot read. The result has no defaults until it is resolved.
func loadWithHelm4(files []*loader.BufferedFile, yaml *YAMLBudget) (*chart.Chart, error) {
	if err := yaml.charge(files, "", 0, splitAsHelm4); err != nil {
		return nil, err
	}
	buffered := make([]*archive4.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &archive4.BufferedFile{Name: file.Name, Data: file.Data}
	}
	loaded, err := loader4.LoadFiles(buffered)
	if err != nil {
		return nil, err
	}
	converted, err := fromHelm4(loaded)
	if err != nil {
		return nil, err
	}
	for each := range All(converted) {
		each.Values = nil
	}
	return converted, nil
}

// resolveWithHelm4 is Resolve for Helm 4. It changes the chart that it is given.
func resolveWithHelm4(copied *chart.Chart, values map[string]any) (*chart.Chart, error) {
	if version := copied.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return nil, fmt.Errorf("its Chart.yaml has apiVersion %s, and Helm 4 installs only v1 and v2", version)
	}
	for each := range All(copied) {
		text, exists := valuesFile(each)
		if !exists {
			continue
		}
		var err error
		if each.Values, err = loader4.LoadValues(bytes.NewReader(text)); err != nil {
			return nil, fmt.Errorf("cannot load values.yaml of %s: %w", each.Name(), err)
		}
	}
	// Later documents may have added to the defaults that New has weighed.
	if _, err := weigh(copied); err != nil {
		return nil, err
	}
	if err := checkGlobals(copied, values); err != nil {
		return nil, fmt.Errorf("resolving subcharts: %w", err)
	}
	converted, err := ToHelm4(copied)
	if err != nil {
		return nil, err
	}
	if err := util4.ProcessDependencies(converted, values); err != nil {
		return nil, fmt.Errorf("resolving subcharts: %w", err)
	}
	return fromHelm4(converted)
}

// ToHelm4 returns a chart in Helm 4's types. Values and file contents are shared.
func ToHelm4(from *chart.Chart) (*chart4.Chart, error) {
	files := func(from []*chart.File) (to []*common4.File) {
		for _, file := range from {
			to = append(to, &common4.File{Name: file.Name, Data: file.Data})
		}
		return to
	}
	to := &chart4.Chart{
		Raw: files(from.Raw), Templates: files(from.Templates), Files: files(from.Files),
		Values: from.Values, Schema: from.Schema,
	}
	if err := recode(from.Metadata, &to.Metadata); err != nil {
		return nil, err
	}
	if err := recode(from.Lock, &to.Lock); err != nil {
		return nil, err
	}
	for _, subchart := range from.Dependencies() {
		converted, err := ToHelm4(subchart)
		if err != nil {
			return nil, err
		}
		to.AddDependency(converted)
	}
	return to, nil
}

func fromHelm4(from *chart4.Chart) (*chart.Chart, error) {
	files := func(from []*common4.File) (to []*chart.File) {
		for _, file := range from {
			to = append(to, &chart.File{Name: file.Name, Data: file.Data})
		}
		return to
	}
	to := &chart.Chart{
		Raw: files(from.Raw), Templates: files(from.Templates), Files: files(from.Files),
		Values: from.Values, Schema: from.Schema,
	}
	if err := recode(from.Metadata, &to.Metadata); err != nil {
		return nil, err
	}
	if err := recode(from.Lock, &to.Lock); err != nil {
		return nil, err
	}
	for _, subchart := range from.Dependencies() {
		converted, err := fromHelm4(subchart)
		if err != nil {
			return nil, err
		}
		to.AddDependency(converted)
	}
	return to, nil
}

// recode copies between a type of Helm 3 and its counterpart in Helm 4. Both write the same JSON into a record.
func recode[From, To any](from From, to *To) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}
