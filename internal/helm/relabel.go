package helm

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Adopt marks the last revision as ours. Its content is not rewritten: a newer Helm may have stored fields in it
// that this one would drop.
func (s *Session) Adopt(mark Mark) error {
	last := s.History().Last()
	return s.relabel(*last, mark.labels(last.Revision), mark.annotations())
}

// Carry puts the labels of our last revision on a later one that was made by hand. A rollback has copied older ones,
// which would be all that is left once Helm has pruned ours.
func (s *Session) Carry(ours Record) error {
	last := s.History().Last()
	ours.Sensitive = ours.Sensitive || last.Sensitive
	return s.relabel(*last, ours.labels(ours.Revision), nil)
}

// relabel changes the metadata of a record, if that is as it was read. An empty value removes its key.
func (s *Session) relabel(record Record, labels, annotations map[string]string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Labels          map[string]*string `json:"labels"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	nullable := func(changes map[string]string) map[string]*string {
		result := map[string]*string{}
		for key, value := range changes {
			if result[key] = nil; value != "" {
				result[key] = &value
			}
		}
		return result
	}
	patch.Metadata.ResourceVersion = record.ResourceVersion
	patch.Metadata.Labels, patch.Metadata.Annotations = nullable(labels), nullable(annotations)
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	secret, err := s.core.Secrets(s.target.StorageNamespace).Patch(s.ctx, secretName(s.target.Name, record.Revision),
		types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("labelling revision %d: %w", record.Revision, err)
	}
	s.setHistory(s.History().with(readRecord(secret)))
	return nil
}
