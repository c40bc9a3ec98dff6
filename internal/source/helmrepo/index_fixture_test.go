package helmrepo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/cache"
)

func opener(content string) func() io.Reader {
	return func() io.Reader { return strings.NewReader(content) }
}

func parseText(content string) (*index, error) {
	return newParser().parse(context.Background(), opener(content))
}

func newParser() indexParser {
	return indexParser{parsing: fair.NewSlots(1, 0), whole: fair.NewSlots(1, 0)}
}

// helmVersion is an entry as `helm repo index` writes it. The arguments are a name, a version, a digest and a day.
const helmVersion = `  - annotations:
      artifacthub.io/changes: |
        - kind: fixed
          description: The probe of %[1]s doesn't wait for "ready" twice
      category: Storage
    apiVersion: v2
    appVersion: %[2]s
    created: "2024-03-%02[4]dT09:41:07.512903118Z"
    dependencies:
    - condition: cache.enabled
      name: cache
      repository: https://charts.example.com/stable
      version: 3.x.x
    description: Runs %[1]s, a store for the things that a cluster's workloads
      would rather not lose.
    digest: %[3]s
    home: https://example.com/%[1]s
    keywords:
    - storage
    - backup
    kubeVersion: '>=1.25.0-0'
    maintainers:
    - email: charts@example.com
      name: The chart team
    name: %[1]s
    urls:
    - https://charts.example.com/stable/%[1]s-%[2]s.tgz
    version: %[2]s
`

// helmIndex has the charts app-0, app-1 and so on. Each has the versions 1.0.0 to 1.0.9, 1.1.0 and so on.
func helmIndex(charts, versions int) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nentries:\n")
	for chart := range charts {
		name := fmt.Sprint("app-", chart)
		fmt.Fprintf(&text, "  %s:\n", name)
		for n := versions - 1; n >= 0; n-- {
			version := fmt.Sprintf("1.%d.%d", n/10, n%10)
			fmt.Fprintf(&text, helmVersion, name, version, cache.Checksum([]byte(name+version)), 1+n%28)
		}
	}
	text.WriteString("generated: \"2024-04-01T00:00:00Z\"\n")
	return text.String()
}

func asJSON(tb testing.TB, content string) string {
	tb.Helper()
	converted, err := yaml.YAMLToJSON([]byte(content))
	if err != nil {
		tb.Fatal(err)
	}
	return string(converted)
}
