package source

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// Credentials are the way into a source. The zero value is anonymous.
type Credentials struct {
	username, password   string
	tls                  tlsFiles
	identity, knownHosts string
	// docker is the text of a Docker configuration.
	docker string
}

// tlsFiles holds PEM text.
type tlsFiles struct {
	ca, certificate, key string
}

// manyWildcards finds a host pattern that the SSH library would take exponential time to match.
var manyWildcards = regexp.MustCompile(`(?m)^[^#\n]*?(\*[^\s,*]*){4}`)

// ReadCredentials reads the data of a Secret. Its errors never hold any of it.
func ReadCredentials(data map[string][]byte) (Credentials, error) {
	// A file that `echo` or an editor wrote ends in a line break that is no part of the password.
	line := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	c := Credentials{
		username: line("username"),
		password: line("password"),
		tls:      tlsFiles{ca: string(data["ca.crt"]), certificate: string(data["tls.crt"]), key: string(data["tls.key"])},
		identity: string(data["identity"]), knownHosts: string(data["known_hosts"]),
		docker: string(data[".dockerconfigjson"]),
	}
	switch {
	case c == Credentials{}:
		return c, errors.New("it holds no credentials; add username and password, ca.crt, tls.crt and tls.key, " +
			"identity and known_hosts, or .dockerconfigjson")
	case c.username == "" && c.password != "" && c.identity == "":
		return c, errors.New("it has a password but no username; add that key")
	case manyWildcards.MatchString(c.knownHosts):
		return c, errors.New("its known_hosts has a pattern with more than three *; name the host instead")
	}
	if c.identity != "" {
		// Decrypting is slow by design, so the passphrase is tried only when the key is used.
		_, err := ssh.ParsePrivateKey([]byte(c.identity))
		switch _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); {
		case encrypted && c.password == "":
			return c, errors.New("its identity is encrypted; add the passphrase as password")
		case !encrypted && err != nil:
			return c, errors.New("its identity is not a private key in OpenSSH or PEM format")
		}
	}
	if c.docker != "" {
		if _, err := credentials.NewMemoryStoreFromDockerConfig([]byte(c.docker)); err != nil {
			return c, errors.New("its .dockerconfigjson is not a Docker configuration; make it with `kubectl create secret docker-registry`")
		}
	}
	_, err := c.tls.config()
	return c, err
}

func (c Credentials) signer() (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey([]byte(c.identity))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return ssh.ParsePrivateKeyWithPassphrase([]byte(c.identity), []byte(c.password))
	}
	return signer, err
}

// dockerHub is the names of one registry. `docker login` files its entry under a name that serves no chart.
var dockerHub = []string{"registry-1.docker.io", "index.docker.io", "docker.io"}

// registryLogin returns the Docker configuration's entry for a host, and else the username and password.
func (c Credentials) registryLogin(ctx context.Context, host string) auth.Credential {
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
