package record

import (
	"encoding/json"
	"errors"
	"maps"

	"helm.sh/helm/v3/pkg/release"
)

// marshal returns the JSON of a revision.
func (c content) marshal() ([]byte, error) {
	if c.original != nil {
		return c.rewrite()
	}
	type helm4Info struct {
		*release.Info
		RollbackRevision int `json:"rollback_revision,omitempty"`
	}
	return json.Marshal(struct {
		content
		Info helm4Info `json:"info"`
	}{c, helm4Info{c.Info, c.rollbackTo}})
}

// rewrite replaces only those parts of the original record that change after it is created. So it keeps what a newer
// Helm has stored and Helm 3's types lack, such as the modification times of the chart's files.
func (c content) rewrite() ([]byte, error) {
	plain, err := unpack(c.original)
	if err != nil {
		return nil, err
	}
	var record, info map[string]json.RawMessage
	if err := json.Unmarshal(plain, &record); err != nil {
		return nil, err
	}
	// Without an info of that very spelling there is none to keep.
	_ = json.Unmarshal(record["info"], &info)
	if info, err = overwrite(info, c.Info, "description", "notes"); err != nil {
		return nil, err
	}
	record, err = overwrite(record, struct {
		Name        string                     `json:"name"`
		Version     int                        `json:"version"`
		Info        map[string]json.RawMessage `json:"info"`
		Hooks       []*release.Hook            `json:"hooks,omitempty"`
		ApplyMethod string                     `json:"apply_method,omitempty"`
	}{c.Name, c.Version, info, c.Hooks, c.ApplyMethod}, "hooks")
	if err != nil {
		return nil, err
	}
	return json.Marshal(record)
}

// overwrite returns fields with those of a struct laid over them. The optional ones go if the struct omits them.
func overwrite[T any](fields map[string]json.RawMessage, with T, optional ...string) (map[string]json.RawMessage, error) {
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, fields)
	for _, name := range optional {
		delete(merged, name)
	}
	encoded, err := json.Marshal(with)
	return merged, errors.Join(err, json.Unmarshal(encoded, &merged))
}
