package documents

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// IsManifestName is true of a path that ends in .yaml, .yml or .json.
func IsManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// Walk lists the files in a folder that have the name of a manifest, or that also takes, in the order of their names.
func Walk(folder string, also func(path string) bool) (files []string, err error) {
	// The separator makes the walk enter a folder that is named through a link.
	err = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && (IsManifestName(path) || also(path)):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// Skipped is the note about a file that is passed over.
func Skipped(file string) string {
	return file + ": skipped, as it is no manifest"
}

// IsTemplate is true of a file among the templates of a Helm chart.
func IsTemplate(file string) bool {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(folder), "Chart.yaml")); err == nil && filepath.Base(folder) == "templates" {
			return true
		}
	}
	return false
}

var typeField = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:`)

// mayBeManifest tells a manifest that has a fault from a file that was never meant as one, such as an editor's settings.
func mayBeManifest(file string) bool {
	opened, err := os.Open(file) //nolint:gosec // The user named its folder.
	if err != nil {
		return true
	}
	defer func() { _ = opened.Close() }()
	content, err := readWithinLimit(file, opened)
	// Text in UTF-16 has a zero byte beside each letter.
	return err != nil || typeField.Match(bytes.ReplaceAll(content, []byte{0}, nil)) && !IsTemplate(file)
}
