package source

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
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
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

func (g gitRepo) ask(ref string) Request {
	return Request{Location: Location{Type: v1.SourceTypeGit, URL: g.URL}, Ref: ref, Path: "charts/web"}
}

func (g gitRepo) askSSH(ref string) Request {
	request := g.ask(ref)
	request.URL = g.SSHURL
	return with(g.t, request, secret{"identity": []byte(g.Identity), "known_hosts": []byte(g.KnownHosts)})
}

func (g gitRepo) expect(polls, fetches int) {
	g.t.Helper()
	if g.Polls() != polls || g.Fetches() != fetches {
		g.t.Errorf("got %d polls and %d fetches, want %d and %d", g.Polls(), g.Fetches(), polls, fetches)
	}
}

func (s subject) reaches(request Request, fresh Freshness, commit string) Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err != nil || resolved.Revision != commit {
		s.t.Fatalf("%q: got %s, %v, want %s", request.Ref, resolved.Revision, err, commit)
	}
	return resolved
}

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

var protocols = map[string]func(gitRepo, string) Request{"HTTP": gitRepo.ask, "SSH": gitRepo.askSSH}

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
				sources := start(t, roomy(t))
				for ref, at := range map[string]int{
					"": 4, "main": 4, "light": 1, "refs/heads/light": 3, "v2": 2, "team/next": 3, commits[0]: 0, strings.ToUpper(commits[2]): 2,
				} {
					if got := sources.reaches(ask(repo, ref), cached, commits[at]).Chart.Version; got != fmt.Sprint("1.0.", at) {
						t.Errorf("%q: got the chart %s", ref, got)
					}
				}
				sources.fails(ask(repo, "mian"), cached, refusal(NotFound, PartRef, "nearest are main"))
				sources.fails(ask(repo, commits[1][:8]), cached, refusal(NotFound, PartRef, "all 40 digits"))
				sources.fails(ask(repo, strings.Repeat("1", 40)), cached, refusal(NotFound, PartRef, "has no commit 1111"))
				if described, _, err := sources.Probe(t.Context(), ask(repo, "").Location, cached); described != "branches and tags: 6" {
					t.Errorf("the probe gave %q, %v", described, err)
				}
			})
		}
	}
}

func TestWhatIsNoUsableRepository(t *testing.T) {
	for protocol, ask := range protocols {
		t.Run(protocol, func(t *testing.T) {
			repo, sources := serveGit(t, nil), start(t, roomy(t))
			request := ask(repo, "")
			sources.fails(request, anew, refusal(NotFound, PartRef, "has no commits"))
			repo.release("1.0.0")
			repo.Git("symbolic-ref", "HEAD", "refs/heads/gone")
			sources.fails(request, anew, refusal(NotFound, PartRef, "set ref to one such as main"))
			request.URL += "x"
			sources.fails(request, anew, refusal(NotFound, PartURL, "not a Git repository"))
		})
	}
	repo := serveGit(t, nil)
	repo.Intercept(saying("<html>"))
	start(t, roomy(t)).fails(repo.ask(""), anew, refusal(NotFound, PartURL, "not a Git repository"))
}

func TestOneFetchServesEveryRelease(t *testing.T) {
	repo, options := serveGit(t, nil), roomy(t)
	const releases = 10
	all := testchart.Chart{}
	for i := range releases {
		all = all.Including(fmt.Sprint("app", i), testchart.New("web", "1.0.0"))
	}
	commit := repo.Commit(all)
	askAll := func(sources subject, fresh Freshness) {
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
	sources := start(t, options)
	askAll(sources, cached)
	repo.expect(1, 1)
	askAll(sources, Freshness{MaxAge: time.Hour, Since: time.Now()})
	repo.expect(2, 1)
	askAll(start(t, options), cached)
	repo.expect(3, 1)
	if sources.Remembered(t.Context(), repo.ask(""), "1.0.0") != nil {
		t.Error("a Git chart is remembered by its version")
	}
}

func TestAForcePush(t *testing.T) {
	for protocol, ask := range protocols {
		t.Run(protocol, func(t *testing.T) {
			repo, sources := serveGit(t, nil), start(t, roomy(t))
			first := repo.release("1.0.0")
			sources.reaches(ask(repo, ""), anew, first)
			second := repo.release("1.1.0")
			sources.reaches(ask(repo, ""), anew, second)
			repo.Git("reset", "--hard", first)
			sources.reaches(ask(repo, ""), anew, first)

			// This commit is listed, and dropped before it is fetched.
			repo.release("1.2.0")
			if _, _, err := sources.Probe(t.Context(), ask(repo, "").Location, anew); err != nil {
				t.Fatal(err)
			}
			repo.Git("reset", "--hard", first)
			rewritten := repo.release("1.3.0")
			sources.reaches(ask(repo, ""), cached, rewritten)
		})
	}
}

func TestASlowCloneIsPending(t *testing.T) {
	repo, sources := serveGit(t, nil), start(t, roomy(t))
	var last string
	for _, version := range []string{"1.0.0", "1.1.0"} {
		commit := repo.release(version)
		held, release := context.WithCancel(t.Context())
		defer release()
		repo.Intercept(only("git-upload-pack", func(http.ResponseWriter, *http.Request) bool {
			<-held.Done()
			return false
		}))
		if _, _, err := sources.Probe(t.Context(), repo.ask("").Location, anew); err != nil {
			t.Fatal(err)
		}
		hurried := Freshness{MaxAge: time.Hour, Patience: time.Nanosecond}
		pending := sources.fails(repo.ask(""), hurried, refusal(Pending, PartURL, "is still being fetched"))
		if last != "" {
			sources.reaches(repo.ask(""), Freshness{LastGood: true, Patience: time.Nanosecond}, last)
		}
		release()
		<-pending.Fetched
		last = sources.reaches(repo.ask(""), hurried, commit).Revision
	}
}

func TestAnOutageOfGit(t *testing.T) {
	for name, outage := range map[string]chartrepo.Interceptor{
		"of the whole server":    chartrepo.Status(http.StatusBadGateway),
		"after the refs":         only("git-upload-pack", chartrepo.Status(http.StatusBadGateway)),
		"a pack that breaks off": only("git-upload-pack", saying("00000008NAK\n0009\x01PACK")),
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serveGit(t, nil), roomy(t)
			running, first := start(t, options), repo.release("1.0.0")
			running.reaches(repo.ask(""), anew, first)
			second := repo.release("1.1.0")
			repo.Intercept(outage)
			for _, sources := range []subject{running, start(t, options)} {
				if got := sources.reaches(repo.ask(""), anew, first); got.Outage == nil || got.At.IsZero() {
					t.Errorf("got %+v", got)
				}
			}
			start(t, roomy(t)).fails(repo.ask(""), anew, refusal(Unreachable, PartURL, "is unreachable"))
			repo.Intercept(nil)
			if got := running.reaches(repo.ask(""), anew, second); got.Outage != nil {
				t.Errorf("the outage goes on: %v", got.Outage)
			}
		})
	}
}

func TestGitHasATimeoutOfItsOwn(t *testing.T) {
	repo, options := serveGit(t, nil), roomy(t)
	repo.Intercept(chartrepo.Silence)
	options.GitTimeout = 50 * time.Millisecond
	start(t, options).fails(repo.ask(""), cached, refusal(Unreachable, PartURL, "no complete answer within 50ms"))
}

func TestGitOverHTTPSWithALogin(t *testing.T) {
	ca := testcerts.NewCA()
	repo, sources := serveGit(t, ca.Server()), start(t, roomy(t))
	commit := repo.release("1.0.0")
	repo.RequireBasic("ada", "right")
	as := func(data secret) Request {
		data["ca.crt"] = ca.Certificate
		return with(t, repo.ask(commit), data)
	}
	sources.reaches(as(login("right")), cached, commit)
	sources.fails(as(login("wrong")), cached, refusal(Denied, PartCredentials, "401"))
	sources.fails(as(secret{}), cached, refusal(Denied, PartCredentials, "401"))
	sources.fails(repo.ask(""), cached, refusal(Unreachable, PartURL, "put that in ca.crt"))
}

func TestARepositoryThatHasMoved(t *testing.T) {
	old, repo := serve(t, nil), serveGit(t, nil)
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
	request := with(t, repo.ask(""), login("right"))
	request.URL = old.URL
	start(t, roomy(t)).reaches(request, cached, commit)
}

func TestTheCheckoutLimit(t *testing.T) {
	for name, ballast := range map[string]string{"as it is sent": noise(300 << 10), "once it is unpacked": strings.Repeat("0", 300<<10)} {
		for protocol, ask := range protocols {
			t.Run(name+" over "+protocol, func(t *testing.T) {
				repo, options := serveGit(t, nil), roomy(t)
				options.MaxCheckoutSize = 100 << 10
				early, sources := repo.release("1.0.0"), start(t, options)
				repo.Commit(map[string]string{"ballast": ballast})
				for range 2 {
					sources.fails(ask(repo, ""), anew, refusal(BadChart, PartURL, "is larger than 100Ki (--max-checkout-size)"))
				}
				if _, size := stored(t, options); size > 1<<10 || repo.Fetches() != 1 {
					t.Errorf("%d fetches have left %d bytes", repo.Fetches(), size)
				}
				// History does not count, unless it must be searched.
				mended := repo.Commit(map[string]string{"ballast": ""})
				sources.reaches(ask(repo, ""), anew, mended)
				sources.fails(ask(repo, early), anew, refusal(BadChart, PartURL, "so tag this one"))
			})
		}
	}
}

func TestOnlyPacksThatAreInUseAreKept(t *testing.T) {
	repo, options := serveGit(t, nil), roomy(t)
	const ballast = 100 << 10
	repo.Commit(map[string]string{"ballast": noise(ballast)})
	sources, pinned := start(t, options), repo.release("0.1.0")
	sources.reaches(repo.ask(pinned), anew, pinned)
	sources.reaches(repo.ask(""), anew, pinned)
	for _, version := range manyVersions()[:4] {
		commit := repo.release(version)
		sources.reaches(repo.ask(""), anew, commit)
	}
	if _, size := stored(t, options); size/ballast != 2 {
		t.Errorf("the folder holds %d bytes, want two packs", size)
	}

	leftover := filepath.Join(options.CacheDir, "files", partial+"1")
	if err := os.WriteFile(leftover, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	start(t, options).reaches(repo.ask(pinned), anew, pinned)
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
			repo, options := serveGit(t, nil), roomy(t)
			sources, commit := start(t, options), repo.release("1.0.0")
			request := repo.ask("")
			sources.reaches(request, cached, commit)
			paths, _ := stored(t, options)
			for _, path := range paths {
				if err := damage(path); err != nil {
					t.Fatal(err)
				}
			}
			request.SkipDepUpdate = true
			sources.reaches(request, cached, commit)
			repo.expect(1, 2)
		})
	}
}
