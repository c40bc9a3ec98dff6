package schemas

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/helmward/helmward/internal/documents"
)

func check(t *testing.T, document documents.Document) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(strings.ToLower(document.Object.GetKind()) + "_v1.json")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return schema.Validate(document.Object.Object)
}

func TestEverySampleFitsItsSchema(t *testing.T) {
	g := NewWithT(t)
	samples, err := documents.Read(nil, nil, filepath.Join("..", "samples"))
	g.Expect(err).NotTo(HaveOccurred())
	checked := 0
	for _, sample := range samples {
		if sample.Object.GetAPIVersion() == "helmward.io/v1" {
			g.Expect(check(t, sample)).To(Succeed(), sample.File)
			checked++
		}
	}
	g.Expect(checked).To(BeNumerically(">", 10))
}

func TestMistakesAreFound(t *testing.T) {
	for spec, want := range map[string]string{
		"chart: {name: a, versio: 1.0.0}":          "versio",
		"chart: {name: a, version: 1.10}":          "want string",
		"chart: {name: a}, deletionPolicy: Delete": "deletionPolicy",
		"values: {a: 1}":                           "chart",
	} {
		found, err := documents.Read(strings.NewReader("{apiVersion: helmward.io/v1, kind: HelmRelease, metadata: {name: a}, spec: {"+spec+"}}"), nil, "-")
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(check(t, found[0])).To(MatchError(ContainSubstring(want)), spec)
	}
}
