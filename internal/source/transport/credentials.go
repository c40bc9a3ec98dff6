package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// Credentials are the logins, keys and certificates for a source. The zero value is anonymous.
type Credentials struct {
	username, password   string
	tls                  tlsFiles
	identity, knownHosts string
	// docker is the text of a Docker configuration.
	docker      string
	bearerToken string
	// issuer, unless nil, gives the login in place of all the above.
	issuer Issuer
}

// tlsFiles holds PEM text.
type tlsFiles struct {
	ca, certificate, key string
}

// manyWildcards finds a host pattern that the SSH library would take exponential time to match.
var manyWildcards = regexp.MustCompile(`(?m)^[^#\n]*?(\*[^\s,*]*){4}`)

// ReadCredentials reads the data of a Secret. Its errors never hold any of that data.
// The issuer may be nil.
func ReadCredentials(data map[string][]byte, issuer Issuer) (Credentials, error) {
	// A file that `echo` or an editor wrote ends in a line break that is no part of the password.
	line := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	c := Credentials{
		username: line("username"),
		password: line("password"),
		tls: tlsFiles{
			ca:          string(data["ca.crt"]),
			certificate: string(data["tls.crt"]),
			key:         string(data["tls.key"]),
		},
		identity:    string(data["identity"]),
		knownHosts:  string(data["known_hosts"]),
		docker:      string(data[".dockerconfigjson"]),
		bearerToken: strings.TrimSpace(strings.TrimPrefix(string(data["bearerToken"]), "\ufeff")),
		issuer:      issuer,
	}
	switch {
	case c == Credentials{}:
		return c, errors.New("it holds no credentials; add username and password, ca.crt, tls.crt and tls.key, " +
			"identity and known_hosts, or .dockerconfigjson; or bearerToken, or the keys of a GitHub App")
	case c.username == "" && c.password != "" && c.identity == "":
		return c, errors.New("it has a password but no username; add that key")
	case strings.ContainsFunc(c.bearerToken, unicode.IsControl):
		return c, errors.New("its bearerToken has a line break or another control character")
	case manyWildcards.MatchString(c.knownHosts):
		return c, errors.New("its known_hosts has a pattern with more than three *; name the host instead")
	}
	if c.identity != "" {
		// Decrypting is slow by design, so the passphrase is tried only when the key is used.
		_, err := ssh.ParsePrivateKey([]byte(c.identity))
		_, encrypted := errors.AsType[*ssh.PassphraseMissingError](err)
		switch {
		case encrypted && c.password == "":
			return c, errors.New("its identity is encrypted; add the passphrase as password")
		case !encrypted && err != nil:
			return c, errors.New("its identity is not a private key in OpenSSH or PEM format")
		}
	}
	if c.docker != "" {
		if _, err := credentials.NewMemoryStoreFromDockerConfig([]byte(c.docker)); err != nil {
			return c, errors.New("its .dockerconfigjson is not a Docker configuration; " +
				"make it with `kubectl create secret docker-registry`")
		}
	}
	_, err := c.tls.config()
	return c, err
}

// HashInput returns a text that is different for any two sets of credentials. It holds the secrets, so it must only be
// hashed. Cache keys are derived from it, and so its format must not change.
func (c Credentials) HashInput() string {
	text := fmt.Sprintf("source.Credentials{username:%q, password:%q, "+
		"tls:source.tlsFiles{ca:%q, certificate:%q, key:%q}, identity:%q, knownHosts:%q, docker:%q}",
		c.username, c.password, c.tls.ca, c.tls.certificate, c.tls.key, c.identity, c.knownHosts, c.docker)
	if c.bearerToken != "" {
		text += fmt.Sprintf(" bearerToken:%q", c.bearerToken)
	}
	// An issued token is left out, and stood for by whom it is issued to. Each renewal would otherwise empty the cache.
	if c.issuer != nil {
		text += fmt.Sprintf(" issuer:%q", c.issuer.HashInput())
	}
	return text
}

// IssuedBy returns the credentials with their login taken from an issuer.
func (c Credentials) IssuedBy(issuer Issuer) Credentials {
	return Credentials{tls: c.tls, issuer: issuer}
}

// Issuer returns nil if the login is not issued.
func (c Credentials) Issuer() Issuer {
	return c.issuer
}

// OnlyTLS returns the CA and the client certificate, without any login.
func (c Credentials) OnlyTLS() Credentials {
	return Credentials{tls: c.tls}
}

// onlyCA returns the CA, which is no secret and so may be used with every host.
func (c Credentials) onlyCA() Credentials {
	return Credentials{tls: tlsFiles{ca: c.tls.ca}}
}

// ForOtherRegistry returns what may be used with a registry that the credentials were not given for: the CA, and the
// Docker configuration, whose logins each name their own host.
func (c Credentials) ForOtherRegistry() Credentials {
	other := c.onlyCA()
	other.docker = c.docker
	return other
}

// HasDockerConfig reports whether the Secret has a .dockerconfigjson.
func (c Credentials) HasDockerConfig() bool {
	return c.docker != ""
}

func (c Credentials) signer() (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey([]byte(c.identity))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return ssh.ParsePrivateKeyWithPassphrase([]byte(c.identity), []byte(c.password))
	}
	return signer, err
}

// dockerHub lists the host names of Docker Hub. `docker login` stores its entry under a different name than the one
// that serves charts, so a login for one of them counts for all.
var dockerHub = []string{"registry-1.docker.io", "index.docker.io", "docker.io"}

// RegistryLogin returns the Docker configuration's entry for a host, else the username and password, and else the
// bearer token.
func (c Credentials) RegistryLogin(ctx context.Context, host string) auth.Credential {
	names := []string{host, strings.TrimSuffix(host, ":443"), host + ":443"}
	if slices.Contains(dockerHub, host) {
		names = dockerHub
	}
	if store, err := credentials.NewMemoryStoreFromDockerConfig([]byte(c.docker)); err == nil {
		for _, name := range names {
			if login, _ := store.Get(ctx, name); login != auth.EmptyCredential {
				return login
			}
		}
	}
	if c.username == "" {
		return auth.Credential{AccessToken: c.bearerToken}
	}
	return auth.Credential{Username: c.username, Password: c.password}
}

func (f tlsFiles) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.ca != "" {
		// The public roots stay, as an index may point to archives on a public host.
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM([]byte(f.ca)) {
			return nil, errors.New("its ca.crt holds no PEM certificate")
		}
		config.RootCAs = pool
	}
	if f.certificate != "" || f.key != "" {
		pair, err := tls.X509KeyPair([]byte(f.certificate), []byte(f.key))
		if err != nil {
			return nil, errors.New("its tls.crt and tls.key are not a PEM certificate with its key")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
