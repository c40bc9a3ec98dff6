package fingerprint

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// Settings has a short hash of each field besides the values that goes into the spec hash, as "field=hash,field=hash".
// It only serves to name the field that has changed, and decides nothing.
func Settings(release *v1.HelmRelease) string {
	s := shapeOf(release, nil)
	return strings.Join([]string{
		setting("redeployToken", shape{RedeployToken: s.RedeployToken}),
		setting("postRenderers", shape{PostRenderers: s.PostRenderers}),
		setting("commonMetadata", shape{Labels: s.Labels, Annotations: s.Annotations}),
		setting("helmVersion", shape{HelmVersion: s.HelmVersion}),
		setting("resetValues", shape{ReuseValues: s.ReuseValues}),
	}, ",")
}

func setting(field string, part shape) string {
	canonical, _ := json.Marshal(part) // Only values can fail.
	sum := sha256.Sum256(canonical)
	return fmt.Sprintf("%s=%x", field, sum[:3])
}

// ChangedSettings names the fields in which two results of Settings differ. It names none if the first is empty.
func ChangedSettings(before, after string) (fields []string) {
	for entry := range strings.SplitSeq(after, ",") {
		if before != "" && !slices.Contains(strings.Split(before, ","), entry) {
			field, _, _ := strings.Cut(entry, "=")
			fields = append(fields, field)
		}
	}
	return fields
}
