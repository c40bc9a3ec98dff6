package charts

import (
	"encoding/gob"
	"encoding/json"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

// header is what is sent of a chart before its files and its subcharts.
type header struct {
	// JSON has all but the files, which it would make larger and slow to read.
	JSON                        []byte
	Templates, Files, Subcharts int
	// Raw has values.yaml alone, as each version of Helm reads that in its own way.
	Raw []*chart.File
}

// Encode writes what another process needs to render the chart.
func (c *Chart) Encode(to *gob.Encoder) error {
	return encode(c.loaded, to)
}

func encode(loaded *chart.Chart, to *gob.Encoder) (err error) {
	h := header{Templates: len(loaded.Templates), Files: len(loaded.Files), Subcharts: len(loaded.Dependencies())}
	if text, exists := valuesFile(loaded); exists {
		h.Raw = []*chart.File{{Name: valuesFileName, Data: text}}
	}
	bare := *loaded
	bare.Templates, bare.Files = nil, nil
	if h.JSON, err = json.Marshal(&bare); err != nil {
		return err
	}
	if err := to.Encode(h); err != nil {
		return err
	}
	// One file at a time, so that neither side needs a buffer for all.
	for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
		if err := to.Encode(file); err != nil {
			return err
		}
	}
	for _, subchart := range loaded.Dependencies() {
		if err := encode(subchart, to); err != nil {
			return err
		}
	}
	return nil
}

// Decode reads what Encode wrote. The result has no digest, no size, and no raw files but values.yaml.
func Decode(from *gob.Decoder) (*Chart, error) {
	loaded, err := decode(from)
	if err != nil {
		return nil, err
	}
	return &Chart{Name: loaded.Name(), Version: loaded.Metadata.Version, loaded: loaded}, nil
}

func decode(from *gob.Decoder) (*chart.Chart, error) {
	var h header
	if err := from.Decode(&h); err != nil {
		return nil, err
	}
	loaded := &chart.Chart{Raw: h.Raw}
	if err := json.Unmarshal(h.JSON, loaded); err != nil {
		return nil, err
	}
	files := make([]*chart.File, h.Templates+h.Files)
	for i := range files {
		// gob leaves out empty content, which must stay what Helm's loader makes of it.
		files[i] = &chart.File{Data: []byte{}}
		if err := from.Decode(files[i]); err != nil {
			return nil, err
		}
	}
	loaded.Templates, loaded.Files = slices.Clip(files[:h.Templates]), files[h.Templates:]
	for range h.Subcharts {
		subchart, err := decode(from)
		if err != nil {
			return nil, err
		}
		loaded.AddDependency(subchart)
	}
	return loaded, nil
}
