// Package gitserver serves a Git repository on loopback, over HTTP and SSH, with the real git program.
package gitserver

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/helmward/helmward/test/chartrepo"
)

const repository = "/charts.git"

// Server is a running server of one repository.
type Server struct {
	URL    string
	SSHURL string
	// Identity is the one private key that the SSH server accepts, and KnownHosts a line with one of its host keys.
	Identity   string
	KnownHosts string

	dir            string
	web            *httptest.Server
	stopSSH        func()
	polls, fetches atomic.Int64

	mu        sync.Mutex
	intercept chartrepo.Interceptor
	refuse    chartrepo.Interceptor
}

// Start makes dir the work tree of an empty repository, and serves it over SSH, and over HTTPS with a configuration
// or HTTP with nil.
func Start(dir string, config *tls.Config) *Server {
	s := &Server{dir: dir}
	check(os.MkdirAll(dir, 0o755))
	s.Git("init", "--initial-branch=main")
	// Housekeeping would go on in the background while a test removes the folder.
	s.Git("config", "maintenance.auto", "false")
	s.web = httptest.NewUnstartedServer(s)
	if s.web.TLS = config; config != nil {
		s.web.StartTLS()
	} else {
		s.web.Start()
	}
	s.URL = s.web.URL + repository
	s.stopSSH = s.startSSH()
	return s
}

// Close stops both servers.
func (s *Server) Close() {
	s.stopSSH()
	_ = s.web.Config.Close() // This ends the requests that Close would wait for.
	s.web.Close()
}

// Commit writes files, and commits the whole work tree to the branch main. An empty content deletes.
func (s *Server) Commit(files map[string]string) (sha string) {
	if s.Git("branch", "--show-current") != "main" {
		s.Git("checkout", "main")
	}
	for name, content := range files {
		path := filepath.Join(s.dir, name)
		if content == "" {
			check(os.RemoveAll(path))
			continue
		}
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(content), 0o644))
	}
	s.Git("add", "--all", "--force")
	s.Git("commit", "--allow-empty", "--message=Change")
	return s.Git("rev-parse", "HEAD")
}

// Git runs git in the work tree, and returns its output without the space around it. It panics if git fails.
func (s *Server) Git(args ...string) string {
	var complaint bytes.Buffer
	command := s.command(context.Background(), args...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		panic(fmt.Sprintf("git %s: %v: %s", strings.Join(args, " "), err, &complaint))
	}
	return strings.TrimSpace(string(output))
}

// command inherits no GIT_DIR and no configuration, so that it can touch no other repository.
func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = s.dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
	return command
}

// RequireBasic refuses HTTP requests without these credentials.
func (s *Server) RequireBasic(user, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = chartrepo.BasicAuth(user, password)
}

// Intercept sets the interceptor of HTTP requests; nil removes it.
func (s *Server) Intercept(intercept chartrepo.Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Polls counts the requests for the list of refs. Over SSH, a fetch begins with one too.
func (s *Server) Polls() int { return int(s.polls.Load()) }

// Fetches counts the requests for a pack.
func (s *Server) Fetches() int { return int(s.fetches.Load()) }

func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	poll, fetch := request.URL.Path == repository+"/info/refs", request.URL.Path == repository+"/git-upload-pack"
	if poll {
		s.polls.Add(1)
	} else if fetch {
		s.fetches.Add(1)
	}
	// Until the body is read, net/http does not notice that a client has given up on a silent interceptor.
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	intercept, refuse := s.intercept, s.refuse
	s.mu.Unlock()

	uploadPack := func(args ...string) {
		command := s.command(request.Context(), append([]string{"upload-pack", "--stateless-rpc"}, args...)...)
		command.Stdin, command.Stdout = bytes.NewReader(body), w
		_ = command.Run() // It has told the client.
	}
	switch {
	case intercept != nil && intercept(w, request):
	case refuse != nil && refuse(w, request):
	case poll:
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		_, _ = io.WriteString(w, "001e# service=git-upload-pack\n0000")
		uploadPack("--advertise-refs", ".")
	case fetch:
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		uploadPack(".")
	default:
		http.NotFound(w, request)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
