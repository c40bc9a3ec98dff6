package charts_test

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/test/testchart"
)

// Helm 4 splits at the second line, and Helm 3 finds no YAML there.
const onlyForHelm4 = "a: one\n---#next\nb: two\n"

func TestASubchartThatOnlyHelm4CanLoad(t *testing.T) {
	part := testchart.New("part", "1.0.0").With("values.yaml", onlyForHelm4)
	packed := load(t, testchart.New("web", "1.0.0").With("charts/part.tgz", string(part.Archive())))
	if unpacked := load(t, testchart.New("web", "1.0.0").Including("charts/part", part)); unpacked.Digest != packed.Digest {
		t.Error("the digest depends on the packaging")
	}
	resolved, err := packed.Resolve(v1.HelmV4, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(resolved.Values, resolved.Dependencies()[0].Values); got != "map[message:default] map[a:one b:two]" {
		t.Errorf("got %s", got)
	}
	_, err = packed.Resolve(v1.HelmV3, nil)
	expect(t, err, charts.UseHelm4)
}

func TestHelm4IsGivenNoDocumentThatWasNotMeasured(t *testing.T) {
	// To YAML the aliases are a part of a quoted text. Helm 3 cannot load the null key, and Helm 4 skips its line.
	withCopies := func(count int) error {
		aliases := "text: &text " + strings.Repeat("x", 1<<20) + "\ncopies: [" + strings.Repeat("*text,", count) + "]\n"
		values := "a: 1\n---#null: {~: 1}\nb: 2\n---#text: '\n" + aliases + "---#'\n"
		_, err := charts.Load(testchart.New("web", "1.0.0").With("values.yaml", values).Archive(), 64<<20)
		return err
	}
	expect(t, withCopies(1), "")
	expect(t, withCopies(20), "values.yaml")
}
