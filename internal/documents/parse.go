package documents

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// part is the text of one document.
type part struct {
	file string
	text []byte
	// offset is the number of lines before it.
	offset int
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }

func (c *collection) parse(file string, from io.Reader) error {
	content, err := readWithinLimit(file, from)
	if err != nil {
		return err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return fmt.Errorf("%s:1: %w", file, err)
	}
	// Files that were joined with cat keep their byte order marks.
	content = bytes.ReplaceAll(content, []byte("\n\ufeff"), []byte("\n"))
	// The reader loses a last line that has no line break and exactly fills its buffer.
	content = append(bytes.TrimSuffix(content, []byte("\n")), '\n')
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	for offset, count := 0, 0; ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			before := crowdedSeparator.Split(string(content), 2)[0]
			return fmt.Errorf("%s:%d: only a comment may follow --- on its line", file, lines([]byte(before))+1)
		}
		for _, p := range (part{file, text, offset}).splitJSON() {
			count++
			if count > maxDocuments {
				return p.refusal("the file has more than %d documents; split it", maxDocuments)
			}
			if err := c.add(p); err != nil {
				return err
			}
		}
		// The reader drops the separator that ends a document.
		offset += lines(text) + 1
	}
}

var crowdedSeparator = regexp.MustCompile(`(?m)^---[^\S\n]*[^\s#]`)

// splitJSON cuts up JSON objects that follow each other with no separator, as jq prints them. It stops once there
// are more than a file may have.
func (p part) splitJSON() []part {
	var parts []part
	offset, counted := p.offset, 0
	for decoder := json.NewDecoder(bytes.NewReader(p.text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) || len(parts) > maxDocuments {
			return parts
		} else if err != nil {
			return []part{p}
		}
		start := int(decoder.InputOffset()) - len(value)
		offset, counted = offset+lines(p.text[counted:start]), start
		parts = append(parts, part{p.file, value, offset})
	}
}

// objects parses twice: kubectl's parser gives the values, and only the newer one knows lines.
func (p part) objects() ([]Document, error) {
	encoded := p.text
	node, err := p.tree()
	// YAML cannot read every escape of JSON. Such an object only goes without the lines of its fields.
	if !json.Valid(p.text) {
		var conversion error
		if encoded, conversion = yaml.YAMLToJSON(p.text); conversion != nil {
			err = conversion
		}
		if err != nil {
			return nil, p.failure(err)
		}
	}
	var value any
	if err := utiljson.Unmarshal(encoded, &value); err != nil {
		return nil, p.failure(err)
	}
	if deeperThan(maxDepth, value) {
		return nil, p.refusal("the document that begins here is nested more than %d deep; flatten it", maxDepth)
	}
	return p.appendValue(nil, value, node, &outline{})
}

func (p part) tree() (*yamlv3.Node, error) {
	var first, rest yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(p.text))
	// kubectl's parser would ignore whatever follows the end of a document.
	for _, node := range []*yamlv3.Node{&first, &rest} {
		if err := decoder.Decode(node); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if len(first.Content) == 0 {
		return nil, nil
	}
	return first.Content[0], nil
}

func (p part) appendValue(all []Document, value any, node *yamlv3.Node, known *outline) ([]Document, error) {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	document := Document{File: p.file, Line: p.offset + 1, Object: object, node: node, offset: p.offset, outline: known}
	if node != nil {
		document.Line = p.offset + node.Line
	}
	hasVersion, hasKind := object.GetAPIVersion() != "", object.GetKind() != ""
	items, hasItems := fields["items"]
	switch {
	case hasVersion != hasKind && object.GetName() != "" && fields["spec"] != nil:
		return nil, fmt.Errorf("%s:%d: an object needs both apiVersion and kind", p.file, document.Line)
	case !hasVersion || !hasKind || object.GroupVersionKind().Group == "kustomize.config.k8s.io":
		return all, nil
	case !hasItems || !strings.HasSuffix(object.GetKind(), "List"):
		return append(all, document), nil
	}
	list, _ := items.([]any)
	for i, item := range list {
		// The API server leaves the type out of the items of a list of one kind.
		if inner, ok := item.(map[string]any); ok && inner["kind"] == nil && inner["apiVersion"] == nil && object.GetKind() != "List" {
			inner["apiVersion"], inner["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
		}
		var err error
		all, err = p.appendValue(all, item, known.find(node, fmt.Sprintf(".items[%d]", i)).value, known)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

var (
	// A syntax error is fixed text. The parser's other errors quote content.
	syntaxError   = regexp.MustCompile(`^yaml: line (\d+): (.*)$`)
	unknownAnchor = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced$`)
	// For these the parser counts lines from zero.
	grammarError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

func (p part) failure(err error) error {
	line, problem := 1, "the document that begins here is not valid YAML, or has a key or a value that JSON cannot hold"
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1]) // The pattern takes only digits.
		if problem = "not valid YAML: " + match[2]; grammarError.MatchString(match[2]) {
			line++
		}
	} else if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		before, _, _ := bytes.Cut(p.text, []byte("*"+match[1]))
		line, problem = lines(before)+1, "an alias has no anchor in its document; a value that begins with * needs quotes"
	}
	return fmt.Errorf("%s:%d: %s", p.file, p.offset+max(1, min(line, lines(p.text))), problem)
}
