// Package documents reads Kubernetes objects from files as people save them, and knows the line of each field.
package documents

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Stdin is the File of a document from standard input.
const Stdin = "<stdin>"

// Document is one object, and where it is written.
type Document struct {
	File string
	// Line is that of the object's first field.
	Line   int
	Object *unstructured.Unstructured

	// node counts its lines from the start of its part of the file, which has offset lines before it.
	node    *yamlv3.Node
	offset  int
	outline *outline
}

// Read returns the objects in files, in folders and, for "-", in stdin. Of a folder it reads the .yaml, .yml and .json
// files at any depth, in the order of their names. Lists are flattened, and what is no Kubernetes object is left out.
// An error names the file and the line, and quotes no content.
func Read(stdin io.Reader, paths ...string) ([]Document, error) {
	var all collection
	for _, path := range paths {
		if err := all.readPath(stdin, path); err != nil {
			return nil, err
		}
	}
	return all.objects, nil
}

func (c *collection) readPath(stdin io.Reader, path string) error {
	if path == "-" {
		return c.parse(Stdin, stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return c.readFile(path)
	}
	// The separator makes the walk enter a folder that is named through a link.
	return filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file)))
		if err != nil || entry.IsDir() || !isManifest {
			return err
		}
		return c.readFile(file)
	})
}

func (c *collection) readFile(file string) error {
	opened, err := os.Open(file) //nolint:gosec // The user named it.
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	return c.parse(file, opened)
}
