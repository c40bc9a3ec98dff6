package documents

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

const (
	clean  = "apiVersion: v1\nkind: Thing\nmetadata: {name: web}\nspec:\n  a: {enabled: true, port: 80, gone: null}\n  b: {enabled: true, port: 80, gone: null}\n"
	asJSON = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"web"},
	"spec":{"a":{"enabled":true,"port":80,"gone":null},"b":{"enabled":true,"port":80,"gone":null}}}`
)

func read(text string) ([]Document, error) { return Read(strings.NewReader(text), nil, "-") }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	inner := map[string]any{"enabled": true, "port": int64(80), "gone": nil}
	wanted := map[string]any{"apiVersion": "v1", "kind": "Thing", "metadata": map[string]any{"name": "web"}, "spec": map[string]any{"a": inner, "b": inner}}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		why, text string
		line      int
	}{
		{"a clean file keeps its nulls and integers", clean, 1},
		{"Windows ends lines with CRLF", strings.ReplaceAll("# c\n---\n"+clean, "\n", "\r\n"), 3},
		{"Notepad writes a BOM", "\ufeff---\n" + clean, 2},
		{"cat leaves a BOM in the middle", "a: b\n\ufeff---\n" + clean, 3},
		{"PowerShell writes UTF-16", wide, 1},
		{"empty documents and comments count as lines", "---\n---\n# c\n--- # d\n\n---\n---\n" + clean + "---\n", 8},
		{"anchors merge, and yes is true", "apiVersion: v1\nkind: Thing\nmetadata: {name: web}\nspec:\n  a: &a {enabled: yes, port: 0120, gone: ~}\n  b: {<<: *a}", 1},
		{"JSON is indented with tabs", "\n" + asJSON, 2},
		{"jq prints objects with no separator", "{\"a\": \"\\ud83d\\ude00\"}\n" + asJSON, 2},
		{"a List is flattened", "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "), 4},
		{"a typed list leaves out the kind", `{"apiVersion":"v1","kind":"ThingList","items":[` + strings.Replace(asJSON, `"apiVersion":"v1","kind":"Thing",`, "", 1) + "]}", 1},
		{"a values file is no object", "kind: Deployment\nreplicas: 2\n---\n" + clean, 4},
		{"a Chart.yaml is no object", "apiVersion: v2\nname: app\n---\n" + clean, 4},
		{"a JSON patch is no object", "- op: remove\n---\n" + clean, 3},
		{"a kustomization is no object", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n---\n" + clean, 4},
	} {
		t.Run(c.why, func(t *testing.T) {
			NewWithT(t).Expect(read(c.text)).To(HaveExactElements(And(HaveField("Object.Object", wanted), HaveField("Line", c.line), HaveField("File", Stdin))))
		})
	}
}

func TestBrokenFiles(t *testing.T) {
	for _, c := range []struct{ why, text, start string }{
		{"a tab does not indent", "a:\n\tb: hunter2\n", "<stdin>:9: not valid YAML"},
		{"a key is out of line", "a:\n  b: 1\n c: hunter2\n", "<stdin>:10: not valid YAML"},
		{"a password looks like an alias", "a: 1\nb: *hunter2\n", "<stdin>:9: an alias"},
		{"a password has the wrong tag", "a: !!int hunter2\n", "<stdin>:8: the document"},
		{"a template was not rendered", "a: {{ hunter2 }}\n", "<stdin>:8: the document"},
		{"text follows a separator", "a: 1\n--- hunter2\n", "<stdin>:9: only a comment"},
		{"a second JSON object is cut off", "{\"a\": 1}\n{\"hunter2\":\n", "<stdin>:"},
		{"a forgotten apiVersion must not hide an object", "kind: Thing\nmetadata: {name: web}\nspec: {a: hunter2}\n", "<stdin>:8: an object needs"},
	} {
		t.Run(c.why, func(t *testing.T) {
			_, err := read(clean + "---\n" + c.text)
			NewWithT(t).Expect(err).To(MatchError(And(HavePrefix(c.start), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestLineOf(t *testing.T) {
	found, err := read(`a: b
---
apiVersion: v1
kind: Thing
metadata:
  annotations:
    example.com/key: x
spec:
  base: &base
    port: 80
  valuesFrom:
    - configMapKeyRef: {name: a}
    - secretKeyRef:
        name: b
  values:
    a: 1
    a.b: 2
    merged:
      <<: *base
`)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		why, path string
		line      int
	}{
		{"an index picks an item", "spec.valuesFrom[1].secretKeyRef.name", 14},
		{"a missing field has its parent's line", "spec.valuesFrom[1].secretKeyRef.key", 13},
		{"a missing item has its list's line", "spec.valuesFrom[10]", 11},
		{"a longer name is another field", "spec.valuesX", 8},
		{"with no ancestor it is the object's line", "status.phase", 3},
		{"a key may be in brackets", "metadata.annotations[example.com/key]", 7},
		{"a key may hold a dot", "spec.values.a.b", 17},
		{"a dot may be escaped", `spec.values.a\.b`, 17},
		{"a merged field is where it is written", "spec.values.merged.port", 10},
	} {
		t.Run(c.why, func(t *testing.T) { NewWithT(t).Expect(found[0].LineOf(c.path)).To(Equal(c.line)) })
	}
}

func TestFolders(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(dir, "b.yaml"), 0o700)).To(Succeed())
	for _, name := range []string{"c.json", "b.yaml/deep.yml", "a.yaml", "notes.txt"} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(asJSON), 0o600)).To(Succeed())
	}
	in := func(name string) OmegaMatcher { return HaveField("File", filepath.Join(dir, name)) }
	g.Expect(Read(nil, nil, dir, filepath.Join(dir, "notes.txt"))).To(HaveExactElements(in("a.yaml"), in("b.yaml/deep.yml"), in("c.json"), in("notes.txt")))
	g.Expect(Read(nil, nil, filepath.Join(dir, "absent"))).Error().To(MatchError(os.ErrNotExist))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, asJSON, "--- x", "a: &a {<<: *a}", "apiVersion: v1\nkind: List\nx: &x [{apiVersion: v1, kind: A}]\nitems: *x\n"} {
		f.Add(seed, "spec.a.port")
	}
	located := regexp.MustCompile(`^<stdin>:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text, path string) {
		found, err := read(text)
		if err != nil && !located.MatchString(err.Error()) {
			t.Fatalf("no line in %q", err)
		}
		for _, document := range found {
			if line := document.LineOf(path); line < 1 || line > len(text) || document.Object.GetKind() == "" {
				t.Fatalf("line %d of %v", line, document.Object)
			}
		}
	})
}
