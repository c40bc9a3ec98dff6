// Package pack implements Git's pack protocol and pack file format, as far as is needed to request one commit and read
// its files without a work tree. It opens no connection and no file: the caller provides both.
package pack

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

const (
	branches = "refs/heads/"
	// TagPrefix begins the full name of a tag.
	TagPrefix = "refs/tags/"
)

// Refs is what a server says it has: HEAD, branches and tags.
type Refs struct {
	Tips         map[string]Tip `json:"tips"`
	Capabilities string         `json:"capabilities"`
}

// Tip is where a ref points. For an annotated tag, Object is the tag object and Commit is the commit that it tags.
type Tip struct {
	Object string `json:"object"`
	Commit string `json:"commit"`
}

// ReadRefs reads the advertisement that begins every exchange. It reads to the end of its input.
func ReadRefs(from io.Reader) (Refs, error) {
	wanted, err := withoutOtherRefs(from)
	if err != nil {
		return Refs{}, err
	}
	advertised := packp.NewAdvRefs()
	if err := advertised.Decode(wanted); err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return Refs{}, err
	}
	refs := Refs{Tips: map[string]Tip{}, Capabilities: advertised.Capabilities.String()}
	if head := advertised.Head; head != nil {
		refs.Tips["HEAD"] = Tip{Object: head.String(), Commit: head.String()}
	}
	for name, object := range advertised.References {
		if strings.HasPrefix(name, branches) || strings.HasPrefix(name, TagPrefix) {
			commit, annotated := advertised.Peeled[name]
			if !annotated {
				commit = object
			}
			refs.Tips[name] = Tip{Object: object.String(), Commit: commit.String()}
		}
	}
	return refs, nil
}

// Find returns the full name of a ref. As in Git, a tag wins over a branch of the same name.
func (r Refs) Find(name string) (fullName string, ok bool) {
	for _, prefix := range []string{"", "refs/", TagPrefix, branches} {
		if _, ok := r.Tips[prefix+name]; ok {
			return prefix + name, true
		}
	}
	return "", false
}

// Names yields the short names of branches and tags.
func (r Refs) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range r.Tips {
			parts := strings.SplitN(name, "/", 3)
			if len(parts) == 3 && !yield(parts[2]) {
				return
			}
		}
	}
}

// TipAt returns a ref that points to a commit or to an annotated tag, if there is one.
func (r Refs) TipAt(object string) (Tip, bool) {
	for _, tip := range r.Tips {
		if tip.Commit == object || tip.Object == object {
			return tip, true
		}
	}
	return Tip{}, false
}
