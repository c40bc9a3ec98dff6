// Package documents reads Kubernetes objects from files as people save them, and knows the line of each field.
package documents

import (
	"fmt"
	"io"
	"os"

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
	// Entry is the folder of a repository from which the object was reached, if it was found that way.
	Entry string
	// AppliedByFlux is true of an object that one of Flux's Kustomizations was followed to.
	AppliedByFlux bool

	// node counts its lines from the start of its part of the file, which has offset lines before it.
	node    *yamlv3.Node
	offset  int
	outline *outline
}

// Read returns the objects in files, in folders and, for "-", in stdin. Of a folder it reads the .yaml, .yml and .json
// files at any depth, in the order of their names. Lists are flattened, and what is no Kubernetes object is left out.
// A file in a folder that cannot be parsed and is no manifest gets a line on notes. An error names the file and the
// line, and quotes no content.
func Read(stdin io.Reader, notes io.Writer, paths ...string) ([]Document, error) {
	var all collection
	for _, path := range paths {
		if err := all.readPath(stdin, notes, path); err != nil {
			return nil, err
		}
	}
	return all.objects, nil
}

// ReadFile is like Read, for one file.
func ReadFile(file string) ([]Document, error) {
	var all collection
	err := all.readFile(file)
	return all.objects, err
}

func (c *collection) readPath(stdin io.Reader, notes io.Writer, path string) error {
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
	files, err := Walk(path, IsManifestName)
	for _, file := range files {
		before := *c
		if err := c.readFile(file); err != nil && mayBeManifest(file) {
			return err
		} else if err != nil {
			*c = before
			_, _ = fmt.Fprintln(notes, Skipped(file))
		}
	}
	return err
}

func (c *collection) readFile(file string) error {
	opened, err := os.Open(file) //nolint:gosec // The user named it.
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	return c.parse(file, opened)
}
