package documents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	maxFileSize = 128 << 20
	// maxDocuments bounds the documents of one file, and the objects of all files together.
	maxDocuments = 100_000
	maxDepth     = 1000
)

var (
	documentLimit = yamlsize.Size{Bytes: 64 << 20, Nodes: 2_000_000}
	// totalLimit bounds the documents that hold objects, in all files together. The others are not kept.
	totalLimit = yamlsize.Size{Bytes: 256 << 20, Nodes: 4_000_000}
)

func readWithinLimit(file string, from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, maxFileSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file, err)
	case len(content) > maxFileSize:
		return nil, limitError(fmt.Sprintf("%s: it is larger than %dMi; split it, or leave it out", file, maxFileSize>>20))
	}
	return content, nil
}

// measure refuses a document that would be too large once it is decoded.
func (p part) measure() (yamlsize.Size, error) {
	size, err := yamlsize.Check(p.text, documentLimit)
	switch {
	case errors.Is(err, yamlsize.ErrTooManyBytes) || errors.Is(err, yamlsize.ErrTooManyNodes):
		return size, p.refusal("with its aliases written out, the document that begins here is larger than %dMi or "+
			"has more than %d keys and values; split it", documentLimit.Bytes>>20, documentLimit.Nodes)
	// JSON has no aliases, so it does not matter if YAML cannot read it.
	case err != nil && !json.Valid(p.text):
		return size, p.failure(err)
	}
	return size, nil
}

func (p part) refusal(format string, args ...any) error {
	return limitError(fmt.Sprintf("%s:%d: %s", p.file, p.offset+1, fmt.Sprintf(format, args...)))
}

// ErrTooLarge matches the error for input that is past a limit.
var ErrTooLarge = errors.New("the input is too large")

type limitError string

func (e limitError) Error() string        { return string(e) }
func (e limitError) Is(target error) bool { return target == ErrTooLarge }

// deeperThan reports whether a value has more than so many levels of maps and lists.
func deeperThan(levels int, value any) bool {
	if levels < 0 {
		return true
	}
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return deeperThan(levels-1, item) })
	case map[string]any:
		for _, item := range value {
			if deeperThan(levels-1, item) {
				return true
			}
		}
	}
	return false
}

// collection is the objects that have been read so far.
type collection struct {
	objects []Document
	size    yamlsize.Size
}

func (c *collection) add(p part) error {
	size, err := p.measure()
	if err != nil {
		return err
	}
	found, err := p.objects()
	if err != nil || len(found) == 0 {
		return err
	}
	c.objects = append(c.objects, found...)
	c.size.Bytes += size.Bytes
	c.size.Nodes += size.Nodes
	if len(c.objects) > maxDocuments || c.size.Bytes > totalLimit.Bytes || c.size.Nodes > totalLimit.Nodes {
		return p.refusal("with this document the files have more than %d objects, %dMi, or %d keys and values; "+
			"give fewer files at a time", maxDocuments, totalLimit.Bytes>>20, totalLimit.Nodes)
	}
	return nil
}
