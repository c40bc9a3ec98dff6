// Package documents reads Kubernetes objects from files as people save them, and knows the line of each field.
package documents

import (
	"fmt"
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
	node   *yamlv3.Node
	offset int
}

// Read returns the objects in files, in folders and, for "-", in stdin. Of a folder it reads the .yaml, .yml and .json
// files at any depth, in the order of their names. Lists are flattened, and what is no Kubernetes object is left out.
// An error names the file and the line, and quotes no content.
func Read(stdin io.Reader, paths ...string) ([]Document, error) {
	var all []Document
	for _, path := range paths {
		found, err := readPath(stdin, path)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func readPath(stdin io.Reader, path string) ([]Document, error) {
	if path == "-" {
		content, err := io.ReadAll(stdin)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Stdin, err)
		}
		return parse(Stdin, content)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readFile(path)
	}
	var all []Document
	// The separator makes the walk enter a folder that is named through a link.
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))) {
			return err
		}
		found, err := readFile(file)
		all = append(all, found...)
		return err
	})
	return all, err
}

func readFile(file string) ([]Document, error) {
	content, err := os.ReadFile(file) //nolint:gosec // The user named it.
	if err != nil {
		return nil, err
	}
	return parse(file, content)
}
