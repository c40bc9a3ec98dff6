package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func TestAChartInGitPastALimit(t *testing.T) {
	// The commas count as nodes, and take no time to decode.
	heavy := "# " + strings.Repeat(",", 300_000)
	remote := sourcetest.Serve(t, nil)
	remote.Publish(library("big", "1.0.0").With("values.yaml", "a: ["+strings.Repeat("0,", 50_000)+"]").Archive())

	chain := in("charts/web", depending("web", on("link0", "1.x", "file://../link0")))
	for i := range charts.MaxNesting + 1 {
		name, next := fmt.Sprint("link", i), fmt.Sprint("link", i+1)
		chain = chain.Including("charts/"+name, depending(name, on(next, "1.x", "file://../"+next)))
	}
	var remotes, users []string
	for i := range 201 {
		remotes = append(remotes, on(fmt.Sprint("remote", i), "1.x", remote.URL))
	}
	sharing := testchart.Chart{}
	for i := range 21 {
		name := fmt.Sprint("user", i)
		users = append(users, on(name, "1.x", "file://../"+name))
		sharing = sharing.Including("charts/"+name, depending(name, on("big", "1.x", remote.URL)))
	}
	web := testchart.New("web", "1.0.0")
	ignoring := web.With(".helmignore", strings.Repeat("# a comment\n", 20_000))
	for i := range 100 {
		ignoring[fmt.Sprint(strings.Repeat("x", 200), i)] = "a"
	}

	for name, c := range map[string]struct {
		files testchart.Chart
		want  string
	}{
		"folders that each would fit": {
			in("charts/web", depending("web", on("base", "1.x", "file://../base")).With("values.yaml", heavy)).
				Including("charts/base", library("base", "1.0.0").With("values.yaml", heavy)),
			"past 500000 keys and values",
		},
		"a long chain of folders":  {chain, "nested more than 16 deep"},
		"many remote dependencies": {in("charts/web", depending("web", remotes...)), "more than 200 dependencies"},
		"one dependency, used by all": {
			sharing.Including("charts/web", depending("web", users...)), "with its dependencies",
		},
		"a large .helmignore": {
			in("charts/web", web.With(".helmignore", strings.Repeat("a\n", 200_000))), "larger than 256Ki",
		},
		"rules times files": {in("charts/web", ignoring), "times the length of all paths"},
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serveGit(t, nil), sourcetest.Roomy(t)
			options.MaxUnpackedSize = 100 << 20
			repo.Commit(c.files)
			want := sourcetest.Refusal(source.BadChart, source.PartPath, c.want)
			sourcetest.Start(t, options).Fails(repo.ask(""), sourcetest.Cached, want)
		})
	}
}
