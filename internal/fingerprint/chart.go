package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

// Chart returns the digest of a freshly loaded chart: its metadata, its files in path order, and its subcharts.
func Chart(loaded *chart.Chart) (string, error) {
	meta, err := canonicalMetadata(loaded.Metadata)
	if err != nil {
		return "", fmt.Errorf("hashing Chart.yaml of %s: %w", loaded.Name(), err)
	}
	sum := sha256.New()
	write(sum, "Chart.yaml", meta)

	files := slices.DeleteFunc(slices.Clone(loaded.Raw), isPackaging)
	slices.SortStableFunc(files, func(a, b *chart.File) int { return cmp.Compare(a.Name, b.Name) })
	for _, file := range files {
		write(sum, file.Name, file.Data)
	}

	// A subchart counts by its content, whether it came as a folder or as an archive, under whatever file name.
	subcharts := make([]string, len(loaded.Dependencies()))
	for i, subchart := range loaded.Dependencies() {
		if subcharts[i], err = Chart(subchart); err != nil {
			return "", err
		}
	}
	slices.Sort(subcharts)
	for _, digest := range subcharts {
		write(sum, "charts/", []byte(digest))
	}
	return ChartPrefix + hex.EncodeToString(sum.Sum(nil)), nil
}

// isPackaging tells the files that `helm package` and `helm dependency` rewrite with the content unchanged.
// What Chart.yaml and requirements.yaml say counts through the metadata.
func isPackaging(file *chart.File) bool {
	return slices.Contains([]string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"}, file.Name) ||
		strings.HasPrefix(file.Name, "charts/")
}

// write frames an entry with lengths, so that no two lists of entries give the same bytes.
func write(sum hash.Hash, name string, data []byte) {
	_, _ = fmt.Fprintf(sum, "%d:%s%d:", len(name), name, len(data))
	sum.Write(data)
}

// metadata repeats the fields of Helm's type, so that one added or moved in a later Helm changes no digest.
type metadata struct {
	Annotations  map[string]string `json:"annotations,omitempty"`
	APIVersion   string            `json:"apiVersion,omitempty"`
	AppVersion   string            `json:"appVersion,omitempty"`
	Condition    string            `json:"condition,omitempty"`
	Dependencies []struct {
		Alias        string            `json:"alias,omitempty"`
		Condition    string            `json:"condition,omitempty"`
		Enabled      bool              `json:"enabled,omitempty"`
		ImportValues []json.RawMessage `json:"import-values,omitempty"`
		Name         string            `json:"name,omitempty"`
		Repository   string            `json:"repository,omitempty"`
		Tags         []string          `json:"tags,omitempty"`
		Version      string            `json:"version,omitempty"`
	} `json:"dependencies,omitempty"`
	Deprecated  bool     `json:"deprecated,omitempty"`
	Description string   `json:"description,omitempty"`
	Home        string   `json:"home,omitempty"`
	Icon        string   `json:"icon,omitempty"`
	Keywords    []string `json:"keywords,omitempty"`
	KubeVersion string   `json:"kubeVersion,omitempty"`
	Maintainers []struct {
		Email string `json:"email,omitempty"`
		Name  string `json:"name,omitempty"`
		URL   string `json:"url,omitempty"`
	} `json:"maintainers,omitempty"`
	Name    string   `json:"name,omitempty"`
	Sources []string `json:"sources,omitempty"`
	Tags    string   `json:"tags,omitempty"`
	Type    string   `json:"type,omitempty"`
	Version string   `json:"version,omitempty"`
}

func canonicalMetadata(parsed *chart.Metadata) ([]byte, error) {
	helms, err := json.Marshal(parsed)
	if err != nil {
		return nil, err
	}
	var ours metadata
	if err := json.Unmarshal(helms, &ours); err != nil {
		return nil, err
	}
	return json.Marshal(ours)
}
