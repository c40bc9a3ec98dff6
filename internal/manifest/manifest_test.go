package manifest_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/manifest"
)

const (
	pod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	service = "{apiVersion: v1, kind: Service, metadata: {name: b, namespace: shop}}"
	header  = "apiVersion: v1\nkind: Secret\n"
)

func list(items string) string { return "{apiVersion: v1, kind: List, items: " + items + "}" }

func TestParse(t *testing.T) {
	// A buffered reader hands over a long line in pieces of this size.
	const buffer = 4096
	lastLine := "metadata: {name: a} #"
	lastLine += strings.Repeat("x", buffer-len(lastLine))

	for name, c := range map[string]struct{ text, want string }{
		"nothing rendered":                  {"", ""},
		"objects keep their order":          {pod + "---\n" + service, "Pod a, Service shop/b"},
		"templates that rendered nothing":   {"---\n# Source: a/b.yaml\n---\n\n---\nnull\n---\n" + pod + "---\n", "Pod a"},
		"Windows line ends":                 {strings.ReplaceAll(pod+"---\n"+service, "\n", "\r\n"), "Pod a, Service shop/b"},
		"a separator inside a text":         {pod + "data: |\n  ---\n  kind: Other\n", "Pod a"},
		"lists are flattened, nested too":   {list("[" + service + "," + list("["+service+"]") + "]"), "Service shop/b, Service shop/b"},
		"a list over an empty range":        {list("null"), ""},
		"items do not make a list":          {pod + "items: [1]\n", "Pod a"},
		"nor does the name of a kind":       {"{apiVersion: x/v1, kind: AllowList, metadata: {name: c}}", "AllowList c"},
		"a last line that fills the buffer": {header + lastLine, "Secret a"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := manifest.Parse(c.text)
			var names []string
			for _, object := range objects {
				names = append(names, manifest.Name(object))
			}
			if got := strings.Join(names, ", "); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestParseKeepsIntegersAndLabels(t *testing.T) {
	objects, err := manifest.Parse(header + "metadata: {labels: {app: web, unset: null}}\nsize: 9007199254740993\n")
	if err != nil {
		t.Fatal(err)
	}
	if size, _, _ := unstructured.NestedInt64(objects[0].Object, "size"); size != 9007199254740993 {
		t.Errorf("size is %d", size)
	}
	if labels := objects[0].GetLabels(); labels["app"] != "web" {
		t.Errorf("labels are %v", labels)
	}
}

func TestParseSaysWhereAndQuotesNothing(t *testing.T) {
	const secret = "8675309"
	for name, c := range map[string]struct{ text, want string }{
		"the template is named":            {"# Source: web/templates/a.yaml\nkind: Pod\n", "web/templates/a.yaml: an object has no apiVersion or no kind"},
		"without one, the document":        {pod + "---\napiVersion: v1\n", "document 2: an object has no apiVersion or no kind"},
		"an item of a list is checked":     {list("[{kind: Pod}]"), "no apiVersion"},
		"broken YAML has its line":         {header + "a: " + secret + ": b\n", "line 3"},
		"a label that is a number":         {header + "metadata: {labels: {pin: " + secret + "}}", "metadata.labels"},
		"a fraction for an integer":        {header + "metadata: {generation: " + secret + ".5}", "metadata.generation"},
		"a time that is none":              {header + "metadata: {creationTimestamp: x" + secret + "}", "metadata"},
		"a document that is a text":        {"x" + secret, "not an object"},
		"a password that starts with *":    {header + "password: *" + secret, "quotes"},
		"a password in double braces":      {header + "password: {{" + secret + "}}", "quotes"},
		"a password under a null key":      {header + "~: " + secret, "document 1"},
		"a password with the wrong tag":    {header + "password: !!bool " + secret, "document 1"},
		"a key block that lost its indent": {header + "key:\n-----" + secret + "-----\n", "---"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Parse(c.text)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
				t.Errorf("got %v, want an error with %q and without the content", err, c.want)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{pod + "---\n" + service, list("[" + service + ", null]"), "a: &a [*a]", "--- x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := manifest.Parse(text)
		if err != nil && objects != nil {
			t.Errorf("objects came with the error %v", err)
		}
		for _, object := range objects {
			// DeepCopy panics on anything that is not JSON.
			if copied := object.DeepCopy(); copied.GetKind() == "" || copied.GetAPIVersion() == "" {
				t.Errorf("an object has no type: %v", object)
			}
		}
	})
}
