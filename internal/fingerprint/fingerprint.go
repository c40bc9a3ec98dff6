// Package fingerprint computes the two values that decide whether a release is upgraded.
//
// Both are stored with every revision, so neither function may ever give another result for the same input: that
// would upgrade every release in a cluster. A new input must be left out of the hash while it has its default.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	v1 "github.com/helmward/helmward/api/v1"
)

// The prefixes that name the method of each fingerprint. A SHA-256 in hexadecimal follows.
const (
	SpecPrefix  = "v1:"
	ChartPrefix = "sha256:"
)

// shape is everything but the chart that shapes a release. Its JSON is what is hashed.
type shape struct {
	ReleaseName      string         `json:"releaseName"`
	TargetNamespace  string         `json:"targetNamespace"`
	StorageNamespace string         `json:"storageNamespace"`
	Values           map[string]any `json:"values,omitempty"`
	ReuseValues      bool           `json:"reuseValues,omitempty"`
	RedeployToken    string         `json:"redeployToken,omitempty"`
}

// Spec returns the spec hash of a release with its effective values.
func Spec(release *v1.HelmRelease, values map[string]any) (string, error) {
	// encoding/json sorts the keys of maps and writes each float64 in one way only, which makes this canonical.
	canonical, err := json.Marshal(shape{
		ReleaseName:      release.GetReleaseName(),
		TargetNamespace:  release.GetTargetNamespace(),
		StorageNamespace: release.GetStorageNamespace(),
		Values:           values,
		ReuseValues:      !release.GetResetValues(),
		RedeployToken:    release.Spec.RedeployToken,
	})
	if err != nil {
		return "", fmt.Errorf("hashing the spec: %w", err)
	}
	sum := sha256.Sum256(canonical)
	return SpecPrefix + hex.EncodeToString(sum[:]), nil
}
