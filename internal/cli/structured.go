package cli

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

// summary is one release for programs to read. It has the columns of the list, and the whole status.
type summary struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Suspended bool   `json:"suspended"`
	// The versions are left out where they are not known. SourceError then says why.
	Deployed    string `json:"deployed,omitempty"`
	InRange     string `json:"inRange,omitempty"`
	Newest      string `json:"newest,omitempty"`
	SourceError string `json:"sourceError,omitempty"`
	// These are True, False or Unknown. A condition of an earlier spec is Unknown.
	Ready   string               `json:"ready"`
	Healthy string               `json:"healthy,omitempty"`
	Drifted string               `json:"drifted,omitempty"`
	Message string               `json:"message"`
	Status  v1.HelmReleaseStatus `json:"status"`
}

func summaryOf(release *v1.HelmRelease, offered offer) summary {
	ready, healthy, drifted := readiness(release), conditionOf(release, v1.ConditionHealthy), conditionOf(release, v1.ConditionDrifted)
	known := func(cell string) string { return strings.TrimLeft(cell, "-?") }
	return summary{
		Namespace: release.Namespace, Name: release.Name, Suspended: release.Spec.Suspend,
		Deployed: known(versionOf(release.Status.ChartVersion, release.Status.Revision)),
		InRange:  known(offered.allowed), Newest: known(offered.newest), SourceError: offered.trouble,
		Ready: string(ready.Status), Healthy: known(statusOf(healthy)), Drifted: known(statusOf(drifted)),
		Message: gist(ready, healthy, drifted), Status: release.Status,
	}
}

func (s *Status) isStructured() bool {
	return s.Format == FormatJSON || s.Format == FormatYAML
}

// structured returns one document: the release that was named, or else a list under the key items.
func (s *Status) structured(releases []*v1.HelmRelease) string {
	items := []summary{}
	for _, release := range releases {
		items = append(items, summaryOf(release, s.offered[release.UID]))
	}
	// These types can always be written.
	encoded, _ := json.MarshalIndent(map[string][]summary{"items": items}, "", "  ")
	if s.Selection.Name != "" && len(items) == 1 {
		encoded, _ = json.MarshalIndent(items[0], "", "  ")
	}
	if s.Format == FormatJSON {
		return string(encoded) + "\n"
	}
	encoded, _ = yaml.JSONToYAML(encoded)
	return "---\n" + string(encoded)
}
