package git_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/test/sourcetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSSHCredentials(t *testing.T) {
	repo, stranger := serveGit(t, nil), serveGit(t, nil)
	commit := repo.release("1.0.0")
	host, hostKey, _ := strings.Cut(repo.KnownHosts, " ")
	_, otherKey, _ := strings.Cut(stranger.KnownHosts, " ")
	otherType := string(
		ssh.MarshalAuthorizedKey(
			must(ssh.NewPublicKey(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)).Public())),
		),
	)
	encrypted := string(
		pem.EncodeToMemory(
			must(
				ssh.MarshalPrivateKeyWithPassphrase(
					must(ssh.ParseRawPrivateKey([]byte(repo.Identity))),
					"",
					[]byte("hunter2"),
				),
			),
		),
	)
	if _, err := source.ReadCredentials(
		sourcetest.Secret{"identity": []byte(encrypted)},
	); err == nil ||
		!strings.Contains(err.Error(), "passphrase") {
		t.Errorf("an encrypted key alone gave %v", err)
	}

	options := sourcetest.Roomy(t)
	sources := sourcetest.Start(t, options)
	sources.Reaches(repo.askSSH(""), sourcetest.Cached, commit)
	for name, c := range map[string]struct{ identity, password, knownHosts, want string }{
		"an encrypted key": {encrypted, "hunter2\n", repo.KnownHosts, ""},
		"a hashed host name": {
			repo.Identity, "", "# comment\n" + knownhosts.HashHostname(host) + " " + hostKey, "",
		},
		"a wrong passphrase": {encrypted, "hunter3", repo.KnownHosts, "not the passphrase"},
		"no key":             {"", "", repo.KnownHosts, "SSH needs a key"},
		"another's key": {
			stranger.Identity, "", repo.KnownHosts, "does not accept the identity for the user git",
		},
		"no known_hosts":            {repo.Identity, "", "", "has no known_hosts"},
		"known_hosts that are junk": {repo.Identity, "", "a b c", "not in the format of OpenSSH"},
		"those of another host":     {repo.Identity, "", stranger.KnownHosts, "has no key for " + host},
		"another host key": {
			repo.Identity, "", host + " " + otherKey, "shows the host key ssh-ed25519 SHA256:",
		},
		"a revoked host key": {repo.Identity, "", repo.KnownHosts + "@revoked * " + hostKey, "does not allow"},
		"another type of host key": {
			repo.Identity, "", host + " " + otherType, "ssh-ed25519, but known_hosts has only ecdsa-sha2-nistp384",
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := sourcetest.With(
				t,
				repo.askSSH(""),
				sourcetest.Secret{
					"identity":    []byte(c.identity),
					"password":    []byte(c.password),
					"known_hosts": []byte(c.knownHosts),
				},
			)
			sources := sources.For(t)
			if c.want == "" {
				sources.Reaches(request, sourcetest.Cached, commit)
			} else {
				sources.Fails(
					request,
					sourcetest.Cached,
					sourcetest.Refusal(source.Denied, source.PartCredentials, c.want),
				)
			}
		})
	}
	if paths, _ := sourcetest.Stored(t, options); strings.Contains(strings.Join(paths, " "), cache.TempPrefix) {
		t.Errorf("a scratch file is left among %v", paths)
	}
}

func TestAnOutageOverSSH(t *testing.T) {
	repo, sources := serveGit(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
	commit := repo.release("1.0.0")
	sources.Reaches(repo.askSSH(""), sourcetest.Anew, commit)
	sources.Reaches(repo.askSSH(""), sourcetest.Anew, commit)
	repo.expect(3, 1)
	repo.Close()
	if sources.Reaches(repo.askSSH(""), sourcetest.Anew, commit).Outage == nil {
		t.Error("the outage is hidden")
	}
}

func TestAnSSHServerThatNeverAnswersTimesOut(t *testing.T) {
	repo, options, silent := serveGit(t, nil), sourcetest.Roomy(t), must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = silent.Close() }()
	_, hostKey, _ := strings.Cut(repo.KnownHosts, " ")
	repo.SSHURL, repo.KnownHosts = "ssh://"+silent.Addr().String()+"/charts", knownhosts.Normalize(
		silent.Addr().String(),
	)+" "+hostKey
	options.Timeout = 50 * time.Millisecond
	sourcetest.Start(
		t,
		options,
	).Fails(
		repo.askSSH(""),
		sourcetest.Cached,
		sourcetest.Refusal(source.Unreachable, source.PartURL, "no complete answer within 50ms"),
	)
}
