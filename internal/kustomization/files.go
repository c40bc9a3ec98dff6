package kustomization

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/documents"
)

// files has each file that has been parsed, by its real path.
type files map[string]parsedFile

type parsedFile struct {
	documents []documents.Document
	err       error
}

func (f files) read(path string) ([]documents.Document, error) {
	parsed, known := f[path]
	if !known {
		parsed.documents, parsed.err = documents.ReadFile(shown(path))
		f[path] = parsed
	}
	return parsed.documents, parsed.err
}

// place returns a built object at the place of its original in a file. A prefix or a suffix may have changed its name.
func (f files) place(path string, built *unstructured.Unstructured) documents.Document {
	best, matched := documents.Document{File: shown(path), Line: 1}, -1
	originals, _ := f.read(path) // Without them, the object only goes without its lines.
	for _, original := range originals {
		name := original.Object.GetName()
		if original.Object.GetKind() == built.GetKind() && strings.Contains(built.GetName(), name) && len(name) > matched {
			best, matched = original, len(name)
		}
	}
	best.Object = built
	return best
}

// realPath is the form in which Kustomize names a file.
func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// shown returns a path from the working folder, if it lies beneath that.
func shown(path string) string {
	here, err := realPath(".")
	if err != nil {
		return path
	}
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

var remoteAddress = regexp.MustCompile(`(?i)^([a-z][a-z0-9+]*://|git::|[^/@]+@[^/]+[:/]|github\.com[/:])`)

func isRemote(entry string) bool {
	return remoteAddress.MatchString(entry)
}
