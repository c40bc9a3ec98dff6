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
	"github.com/helmward/helmward/internal/postrender"
)

// The prefixes that name the method of each fingerprint. A SHA-256 in hexadecimal follows.
const (
	SpecPrefix  = "v1:"
	ChartPrefix = "sha256:"
)

// shape is everything but the chart that shapes a release. Its JSON is what is hashed.
type shape struct {
	ReleaseName      string            `json:"releaseName"`
	TargetNamespace  string            `json:"targetNamespace"`
	StorageNamespace string            `json:"storageNamespace"`
	Values           map[string]any    `json:"values,omitempty"`
	ReuseValues      bool              `json:"reuseValues,omitempty"`
	RedeployToken    string            `json:"redeployToken,omitempty"`
	PostRenderers    []renderer        `json:"postRenderers,omitempty"`
	Labels           map[string]string `json:"labels,omitempty"`
	Annotations      map[string]string `json:"annotations,omitempty"`
	HelmVersion      string            `json:"helmVersion,omitempty"`
}

type renderer struct {
	Patches      []patch    `json:"patches,omitempty"`
	Images       []v1.Image `json:"images,omitempty"`
	IncludeHooks bool       `json:"includeHooks,omitempty"`
}

type patch struct {
	Content json.RawMessage `json:"content"`
	Target  *v1.Selector    `json:"target,omitempty"`
}

// renderers leaves out those that do nothing, and takes a patch by what it says rather than how it is written.
func renderers(written []v1.PostRenderer) []renderer {
	var all []renderer
	for _, r := range written {
		if r.Kustomize == nil || len(r.Kustomize.Patches)+len(r.Kustomize.Images) == 0 {
			continue
		}
		canonical := renderer{Images: r.Kustomize.Images, IncludeHooks: r.IncludeHooks}
		for _, p := range r.Kustomize.Patches {
			documents, parseErr := postrender.Documents(p.Patch)
			content, err := json.Marshal(documents)
			if parseErr != nil || err != nil {
				// What JSON cannot say, such as a map with numbers for keys, counts as text.
				content, _ = json.Marshal(p.Patch)
			}
			canonical.Patches = append(canonical.Patches, patch{Content: content, Target: p.Target})
		}
		all = append(all, canonical)
	}
	return all
}

// Spec returns the spec hash of a release with its effective values.
func Spec(release *v1.HelmRelease, values map[string]any) (string, error) {
	// encoding/json sorts the keys of maps and writes each float64 in one way only, which makes this canonical.
	canonical, err := json.Marshal(shapeOf(release, values))
	if err != nil {
		return "", fmt.Errorf("hashing the spec: %w", err)
	}
	sum := sha256.Sum256(canonical)
	return SpecPrefix + hex.EncodeToString(sum[:]), nil
}

func shapeOf(release *v1.HelmRelease, values map[string]any) shape {
	steps := postrender.Of(release)
	helmVersion := release.GetHelmVersion()
	if helmVersion == v1.HelmV3 {
		helmVersion = ""
	}
	return shape{
		ReleaseName:      release.GetReleaseName(),
		TargetNamespace:  release.GetTargetNamespace(),
		StorageNamespace: release.GetStorageNamespace(),
		Values:           values,
		ReuseValues:      !release.GetResetValues(),
		RedeployToken:    release.Spec.RedeployToken,
		PostRenderers:    renderers(steps.Renderers),
		Labels:           steps.Metadata.Labels,
		Annotations:      steps.Metadata.Annotations,
		HelmVersion:      helmVersion,
	}
}
