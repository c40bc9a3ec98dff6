package signers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testchart"
)

// PGP is a key of gpg.
type PGP struct {
	// Armored and Binary are the two forms of the public key.
	Armored, Binary string
	Fingerprint     string
	home, email     string
}

// NewPGP makes a key with an algorithm such as rsa2048 or ed25519.
func NewPGP(t T, email, algorithm string) PGP {
	// The path of the agent's socket must be short, which that of a test's own folder may not be.
	key := PGP{home: must(os.MkdirTemp("", "gpg-")), email: email}
	t.Cleanup(func() {
		run(key.home, "gpgconf", "--kill", "all")
		_ = os.RemoveAll(key.home) // The agent may be removing its sockets at the same time.
	})
	key.gpg("--quick-generate-key", email, algorithm, "sign", "never")
	key.Armored, key.Binary = key.gpg("--export", "--armor"), key.gpg("--export")
	_, rest, _ := strings.Cut(key.gpg("--list-keys", "--with-colons"), "fpr:::::::::")
	key.Fingerprint, _, _ = strings.Cut(rest, ":")
	return key
}

func (p PGP) gpg(args ...string) string {
	return string(run(p.home, "gpg", append([]string{"--batch", "--pinentry-mode=loopback", "--passphrase="}, args...)...))
}

// Private returns the private key, as Helm reads it.
func (p PGP) Private() string {
	return p.gpg("--export-secret-keys")
}

// Revoked returns the public key with the revocation that gpg has prepared for it. The key cannot sign afterwards.
func (p PGP) Revoked() string {
	prepared := string(read(p.home, "openpgp-revocs.d/"+p.Fingerprint+".rev"))
	p.gpg("--import", write(p.home, "revocation", []byte(strings.Replace(prepared, ":-----BEGIN", "-----BEGIN", 1))))
	return p.gpg("--export", "--armor")
}

// Packaged is what `helm package --sign` has made.
type Packaged struct {
	Archive, Provenance []byte
	path                string
}

// Package signs a chart with Helm.
func (p PGP) Package(chart testchart.Chart) Packaged {
	dir := must(os.MkdirTemp(p.home, "chart-"))
	for name, content := range chart {
		write(dir, "chart/"+name, []byte(content))
	}
	run(dir, "helm", "package", "chart", "--sign", "--key="+p.email, "--keyring="+write(dir, "secring.gpg", []byte(p.Private())))
	path := must(filepath.Glob(filepath.Join(dir, "*.tgz")))[0]
	return Packaged{Archive: read("/", path), Provenance: read("/", path+".prov"), path: path}
}

// Push uploads the archive and its provenance with Helm, to a registry without TLS.
func (p Packaged) Push(registry *ociregistry.Registry) {
	run(filepath.Dir(p.path), "helm", "push", p.path, registry.URL, "--plain-http")
}

// GitConfig returns the arguments by which git signs with this key.
func (p PGP) GitConfig() []string {
	wrapper := write(p.home, "gpg", fmt.Appendf(nil, "#!/bin/sh\nexec '%s' --homedir '%s' \"$@\"\n", Program("gpg"), p.home))
	return []string{"-c", "gpg.program=" + wrapper, "-c", "user.signingKey=" + p.email}
}
