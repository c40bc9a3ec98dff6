package transport

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/test/testcerts"
)

type secret = map[string][]byte

func TestReadCredentialsRefuses(t *testing.T) {
	ca, content := testcerts.NewCA(), []byte("hunter2")
	for name, c := range map[string]struct {
		data secret
		want string
	}{
		"keys of other names":        {secret{"token": content}, "holds no credentials"},
		"a password alone":           {secret{"password": content}, "no username"},
		"a CA that is not PEM":       {secret{"ca.crt": content}, "ca.crt holds no PEM"},
		"an identity that is no key": {secret{"identity": content}, "identity is not a private key"},
		"a broken Docker login": {
			secret{".dockerconfigjson": []byte(`{"auths":{"a":{"auth":"hunter2"}}}`)}, "not a Docker configuration",
		},
		"a host pattern without end": {
			secret{"known_hosts": []byte("# ****\n*a*a*a*a ssh-ed25519 hunter2")}, "more than three *",
		},
		"a key alone": {secret{"tls.key": content}, "tls.crt and tls.key"},
		"another certificate's key": {
			secret{"tls.crt": ca.Issue().Certificate, "tls.key": ca.Issue().Key}, "tls.crt and tls.key",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ReadCredentials(c.data, nil)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no content", err, c.want)
			}
		})
	}
}

func TestTheNamesOfDockerHubAreOne(t *testing.T) {
	login := base64.StdEncoding.EncodeToString([]byte("ada:right"))
	config := fmt.Appendf(nil, `{"auths":{"https://%s/v1/":{"auth":%q}}}`, dockerHub[1], login)
	credentials, err := ReadCredentials(secret{".dockerconfigjson": config}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := credentials.RegistryLogin(t.Context(), dockerHub[0]); got.Username != "ada" {
		t.Errorf("got the user %q", got.Username)
	}
}

// A field that HashInput left out would let one login read what another has fetched.
func TestHashInputHasEveryField(t *testing.T) {
	credentials := Credentials{"user", "password", tlsFiles{"ca", "crt", "key"}, "identity", "hosts", "docker", "bearer", &countingIssuer{}}
	want := `source.Credentials{username:"user", password:"password", tls:source.tlsFiles{ca:"ca", certificate:"crt", key:"key"}, ` +
		`identity:"identity", knownHosts:"hosts", docker:"docker"} bearerToken:"bearer" issuer:"counting"`
	if got := credentials.HashInput(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
