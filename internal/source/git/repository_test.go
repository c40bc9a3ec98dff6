package git_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testcerts"
	"github.com/helmward/helmward/test/testchart"
)

// gitRepo is a server with its work tree.
type gitRepo struct {
	*gitserver.Server
	t   *testing.T
	dir string
}

func serveGit(t *testing.T, config *tls.Config) gitRepo {
	t.Helper()
	dir := t.TempDir()
	server := gitserver.Start(dir, config)
	t.Cleanup(server.Close)
	return gitRepo{server, t, dir}
}

func in(folder string, chart testchart.Chart) testchart.Chart {
	return testchart.Chart{}.Including(folder, chart)
}

// release commits a version of the chart web to charts/web.
func (g gitRepo) release(version string) string {
	return g.Commit(in("charts/web", testchart.New("web", version)))
}

func (g gitRepo) ask(ref string) source.Request {
	return source.Request{Location: source.Location{Type: v1.SourceTypeGit, URL: g.URL}, Ref: ref, Path: "charts/web"}
}

func (g gitRepo) askSSH(ref string) source.Request {
	request := g.ask(ref)
	request.URL = g.SSHURL
	return sourcetest.With(
		g.t,
		request,
		sourcetest.Secret{"identity": []byte(g.Identity), "known_hosts": []byte(g.KnownHosts)},
	)
}

func (g gitRepo) expect(polls, fetches int) {
	g.t.Helper()
	if g.Polls() != polls || g.Fetches() != fetches {
		g.t.Errorf("got %d polls and %d fetches, want %d and %d", g.Polls(), g.Fetches(), polls, fetches)
	}
}

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

var protocols = map[string]func(gitRepo, string) source.Request{"HTTP": gitRepo.ask, "SSH": gitRepo.askSSH}

func TestRefs(t *testing.T) {
	repo := serveGit(t, nil)
	var commits []string
	for patch := range 5 {
		commits = append(commits, repo.release(fmt.Sprint("1.0.", patch)))
	}
	repo.Git("tag", "light", commits[1])
	repo.Git("tag", "--annotate", "--message=v2", "v2", commits[2])
	repo.Git("branch", "team/next", commits[3])
	repo.Git("branch", "light", commits[3])
	repo.Git("branch", commits[0], commits[3])
	for protocol, ask := range protocols {
		for _, anyCommit := range []string{"false", "true"} {
			t.Run(protocol+" from a server that gives out any commit: "+anyCommit, func(t *testing.T) {
				repo.Git("config", "uploadpack.allowReachableSHA1InWant", anyCommit)
				sources := sourcetest.Start(t, sourcetest.Roomy(t))
				for ref, at := range map[string]int{
					"": 4, "main": 4, "light": 1, "refs/heads/light": 3, "v2": 2, "team/next": 3, commits[0]: 0,
					strings.ToUpper(commits[2]): 2,
				} {
					if got := sources.Reaches(
						ask(repo, ref),
						sourcetest.Cached,
						commits[at],
					).Chart.Version; got != fmt.Sprint(
						"1.0.",
						at,
					) {
						t.Errorf("%q: got the chart %s", ref, got)
					}
				}
				sources.Fails(
					ask(repo, "mian"),
					sourcetest.Cached,
					sourcetest.Refusal(source.NotFound, source.PartRef, "nearest are main"),
				)
				sources.Fails(
					ask(repo, commits[1][:8]),
					sourcetest.Cached,
					sourcetest.Refusal(source.NotFound, source.PartRef, "all 40 digits"),
				)
				sources.Fails(
					ask(repo, strings.Repeat("1", 40)),
					sourcetest.Cached,
					sourcetest.Refusal(source.NotFound, source.PartRef, "has no commit 1111"),
				)
				if described, _, err := sources.Probe(
					t.Context(),
					ask(repo, "").Location,
					sourcetest.Cached,
				); described != "branches and tags: 6" {
					t.Errorf("the probe gave %q, %v", described, err)
				}
			})
		}
	}
}

func TestWhatIsNoUsableRepository(t *testing.T) {
	for protocol, ask := range protocols {
		t.Run(protocol, func(t *testing.T) {
			repo, sources := serveGit(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
			request := ask(repo, "")
			sources.Fails(
				request,
				sourcetest.Anew,
				sourcetest.Refusal(source.NotFound, source.PartRef, "has no commits"),
			)
			repo.release("1.0.0")
			repo.Git("symbolic-ref", "HEAD", "refs/heads/gone")
			sources.Fails(
				request,
				sourcetest.Anew,
				sourcetest.Refusal(source.NotFound, source.PartRef, "set ref to one such as main"),
			)
			request.URL += "x"
			sources.Fails(
				request,
				sourcetest.Anew,
				sourcetest.Refusal(source.NotFound, source.PartURL, "not a Git repository"),
			)
		})
	}
	repo := serveGit(t, nil)
	repo.Intercept(sourcetest.Saying("<html>"))
	sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).Fails(
		repo.ask(""),
		sourcetest.Anew,
		sourcetest.Refusal(source.NotFound, source.PartURL, "not a Git repository"),
	)
}

func TestOneFetchServesEveryRelease(t *testing.T) {
	repo, options := serveGit(t, nil), sourcetest.Roomy(t)
	const releases = 10
	all := testchart.Chart{}
	for i := range releases {
		all = all.Including(fmt.Sprint("app", i), testchart.New("web", "1.0.0"))
	}
	commit := repo.Commit(all)
	askAll := func(sources sourcetest.Subject, fresh source.Freshness) {
		var running sync.WaitGroup
		for i := range releases {
			running.Go(func() {
				request := repo.ask([]string{"", "main", commit}[i%3])
				request.Path = fmt.Sprint("app", i)
				if _, err := sources.Resolve(t.Context(), request, fresh); err != nil {
					t.Error(err)
				}
			})
		}
		running.Wait()
	}
	sources := sourcetest.Start(t, options)
	askAll(sources, sourcetest.Cached)
	repo.expect(1, 1)
	askAll(sources, source.Freshness{MaxAge: time.Hour, Since: time.Now()})
	repo.expect(2, 1)
	askAll(sourcetest.Start(t, options), sourcetest.Cached)
	repo.expect(3, 1)
	if sources.Remembered(t.Context(), repo.ask(""), "1.0.0") != nil {
		t.Error("a Git chart is remembered by its version")
	}
}

func TestAForcePush(t *testing.T) {
	for protocol, ask := range protocols {
		t.Run(protocol, func(t *testing.T) {
			repo, sources := serveGit(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
			first := repo.release("1.0.0")
			sources.Reaches(ask(repo, ""), sourcetest.Anew, first)
			second := repo.release("1.1.0")
			sources.Reaches(ask(repo, ""), sourcetest.Anew, second)
			repo.Git("reset", "--hard", first)
			sources.Reaches(ask(repo, ""), sourcetest.Anew, first)

			// This commit is listed, and dropped before it is fetched.
			repo.release("1.2.0")
			if _, _, err := sources.Probe(t.Context(), ask(repo, "").Location, sourcetest.Anew); err != nil {
				t.Fatal(err)
			}
			repo.Git("reset", "--hard", first)
			rewritten := repo.release("1.3.0")
			sources.Reaches(ask(repo, ""), sourcetest.Cached, rewritten)
		})
	}
}

func TestASlowCloneIsPending(t *testing.T) {
	repo, sources := serveGit(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
	var last string
	for _, version := range []string{"1.0.0", "1.1.0"} {
		commit := repo.release(version)
		held, release := context.WithCancel(t.Context())
		defer release()
		repo.Intercept(sourcetest.Only("git-upload-pack", func(http.ResponseWriter, *http.Request) bool {
			<-held.Done()
			return false
		}))
		if _, _, err := sources.Probe(t.Context(), repo.ask("").Location, sourcetest.Anew); err != nil {
			t.Fatal(err)
		}
		hurried := source.Freshness{MaxAge: time.Hour, Patience: time.Nanosecond}
		pending := sources.Fails(
			repo.ask(""),
			hurried,
			sourcetest.Refusal(source.Pending, source.PartURL, "is still being fetched"),
		)
		if last != "" {
			sources.Reaches(repo.ask(""), source.Freshness{LastGood: true, Patience: time.Nanosecond}, last)
		}
		release()
		<-pending.Fetched
		last = sources.Reaches(repo.ask(""), hurried, commit).Revision
	}
}

func TestAnOutageOfGit(t *testing.T) {
	for name, outage := range map[string]chartrepo.Interceptor{
		"of the whole server":    chartrepo.Status(http.StatusBadGateway),
		"after the refs":         sourcetest.Only("git-upload-pack", chartrepo.Status(http.StatusBadGateway)),
		"a pack that breaks off": sourcetest.Only("git-upload-pack", sourcetest.Saying("00000008NAK\n0009\x01PACK")),
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serveGit(t, nil), sourcetest.Roomy(t)
			running, first := sourcetest.Start(t, options), repo.release("1.0.0")
			running.Reaches(repo.ask(""), sourcetest.Anew, first)
			second := repo.release("1.1.0")
			repo.Intercept(outage)
			for _, sources := range []sourcetest.Subject{running, sourcetest.Start(t, options)} {
				if got := sources.Reaches(repo.ask(""), sourcetest.Anew, first); got.Outage == nil || got.At.IsZero() {
					t.Errorf("got %+v", got)
				}
			}
			sourcetest.Start(
				t,
				sourcetest.Roomy(t),
			).Fails(
				repo.ask(""),
				sourcetest.Anew,
				sourcetest.Refusal(source.Unreachable, source.PartURL, "is unreachable"),
			)
			repo.Intercept(nil)
			if got := running.Reaches(repo.ask(""), sourcetest.Anew, second); got.Outage != nil {
				t.Errorf("the outage goes on: %v", got.Outage)
			}
		})
	}
}

func TestGitHasATimeoutOfItsOwn(t *testing.T) {
	repo, options := serveGit(t, nil), sourcetest.Roomy(t)
	repo.Intercept(chartrepo.Silence)
	options.GitTimeout = 50 * time.Millisecond
	sourcetest.Start(
		t,
		options,
	).Fails(
		repo.ask(""),
		sourcetest.Cached,
		sourcetest.Refusal(source.Unreachable, source.PartURL, "no complete answer within 50ms"),
	)
}

func TestGitOverHTTPSWithALogin(t *testing.T) {
	ca := testcerts.NewCA()
	repo, sources := serveGit(t, ca.Server()), sourcetest.Start(t, sourcetest.Roomy(t))
	commit := repo.release("1.0.0")
	repo.RequireBasic("ada", "right")
	as := func(data sourcetest.Secret) source.Request {
		data["ca.crt"] = ca.Certificate
		return sourcetest.With(t, repo.ask(commit), data)
	}
	sources.Reaches(as(sourcetest.Login("right")), sourcetest.Cached, commit)
	sources.Fails(
		as(sourcetest.Login("wrong")),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "401"),
	)
	sources.Fails(
		as(sourcetest.Secret{}),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "401"),
	)
	sources.Fails(
		repo.ask(""),
		sourcetest.Cached,
		sourcetest.Refusal(source.Unreachable, source.PartURL, "put that in ca.crt"),
	)
}

func TestARepositoryThatHasMoved(t *testing.T) {
	old, repo := sourcetest.Serve(t, nil), serveGit(t, nil)
	commit := repo.release("1.0.0")
	old.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, repo.URL+request.RequestURI, http.StatusMovedPermanently)
		return true
	})
	repo.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if _, _, ok := request.BasicAuth(); ok {
			t.Error("the password went to another host")
		}
		return false
	})
	request := sourcetest.With(t, repo.ask(""), sourcetest.Login("right"))
	request.URL = old.URL
	sourcetest.Start(t, sourcetest.Roomy(t)).Reaches(request, sourcetest.Cached, commit)
}

func TestTheCheckoutLimit(t *testing.T) {
	for name, ballast := range map[string]string{
		"as it is sent": noise(300 << 10), "once it is unpacked": strings.Repeat("0", 300<<10),
	} {
		for protocol, ask := range protocols {
			t.Run(name+" over "+protocol, func(t *testing.T) {
				repo, options := serveGit(t, nil), sourcetest.Roomy(t)
				options.MaxCheckoutSize = 100 << 10
				early, sources := repo.release("1.0.0"), sourcetest.Start(t, options)
				repo.Commit(map[string]string{"ballast": ballast})
				for range 2 {
					sources.Fails(
						ask(repo, ""),
						sourcetest.Anew,
						sourcetest.Refusal(
							source.BadChart,
							source.PartURL,
							"is larger than 100Ki (--max-checkout-size)",
						),
					)
				}
				if _, size := sourcetest.Stored(t, options); size > 1<<10 || repo.Fetches() != 1 {
					t.Errorf("%d fetches have left %d bytes", repo.Fetches(), size)
				}
				// History does not count, unless it must be searched.
				mended := repo.Commit(map[string]string{"ballast": ""})
				sources.Reaches(ask(repo, ""), sourcetest.Anew, mended)
				// Over HTTP, git gives out any commit that a ref leads to, although it does not say so.
				if protocol == "HTTP" {
					sources.Reaches(ask(repo, early), sourcetest.Anew, early)
					return
				}
				sources.Fails(ask(repo, early), sourcetest.Anew, sourcetest.Refusal(source.BadChart, source.PartURL, "so tag this one"))
			})
		}
	}
}

func TestOnlyPacksThatAreInUseAreKept(t *testing.T) {
	repo, options := serveGit(t, nil), sourcetest.Roomy(t)
	const ballast = 100 << 10
	repo.Commit(map[string]string{"ballast": noise(ballast)})
	sources, pinned := sourcetest.Start(t, options), repo.release("0.1.0")
	sources.Reaches(repo.ask(pinned), sourcetest.Anew, pinned)
	sources.Reaches(repo.ask(""), sourcetest.Anew, pinned)
	for _, version := range sourcetest.ManyVersions()[:4] {
		commit := repo.release(version)
		sources.Reaches(repo.ask(""), sourcetest.Anew, commit)
	}
	if _, size := sourcetest.Stored(t, options); size/ballast != 2 {
		t.Errorf("the folder holds %d bytes, want two packs", size)
	}

	leftover := filepath.Join(options.CacheDir, "files", cache.TempPrefix+"1")
	if err := os.WriteFile(leftover, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sourcetest.Start(t, options).Reaches(repo.ask(pinned), sourcetest.Anew, pinned)
	if _, err := os.Stat(leftover); err == nil || repo.Fetches() != 5 {
		t.Errorf("after %d fetches, looking for the file of a killed process gave %v", repo.Fetches(), err)
	}
}

func TestADamagedPackOnlyCostsAFetch(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"it is gone":         os.Remove,
		"it is cut":          func(path string) error { return os.Truncate(path, 200) },
		"its folder is gone": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"it has other bytes": func(path string) error {
			content, _ := os.ReadFile(path)
			clear(content[:len(content)/3])
			return os.WriteFile(path, content, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serveGit(t, nil), sourcetest.Roomy(t)
			sources, commit := sourcetest.Start(t, options), repo.release("1.0.0")
			request := repo.ask("")
			sources.Reaches(request, sourcetest.Cached, commit)
			paths, _ := sourcetest.Stored(t, options)
			for _, path := range paths {
				if err := damage(path); err != nil {
					t.Fatal(err)
				}
			}
			request.SkipDepUpdate = true
			sources.Reaches(request, sourcetest.Cached, commit)
			repo.expect(1, 2)
		})
	}
}
