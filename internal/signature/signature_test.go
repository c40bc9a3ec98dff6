package signature

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/sigstore/sigstore-go/pkg/testing/data"

	v1 "github.com/helmward/helmward/api/v1"
)

// The tests with signatures by the real programs are in package inputs, where they go through real sources.

// The bundle is one that sigstore-go ships. Unlike any that a test can make, it has the proofs of the public Sigstore's logs.
func TestARealBundleIsCheckedAgainstThePublicRoot(t *testing.T) {
	signed, public := data.Bundle(t, "sigstore.js@2.0.0-provenance.sigstore.json"), data.TrustedRoot(t, "public-good.json")
	trust, err := NewTrust(v1.SignatureCosign, nil, []v1.SignerIdentity{
		{Issuer: "https://token.actions.githubusercontent.com", Subject: "https://github.com/sigstore/sigstore-js/.*"},
	})
	if err != nil {
		t.Fatal(err)
	}
	trust.root = public
	if signer, err := trust.checkKeyless(signed.Bundle); !strings.Contains(signer, "release.yml@refs/heads/main") {
		t.Errorf("got %q and %v", signer, err)
	}
	encoded, _ := signed.MarshalJSON()
	if _, err := trust.checkBundle(encoded, nil); err == nil || !strings.Contains(err.Error(), "an attestation of the type") {
		t.Errorf("an attestation counts as a signature: %v", err)
	}
	signed.GetDsseEnvelope().Payload[0] ^= 1
	if signer, err := trust.checkKeyless(signed.Bundle); err == nil {
		t.Errorf("a changed statement is taken to be signed by %s", signer)
	}
}

const sshPublicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"

// FuzzVerify checks that nothing which a source or a Secret holds causes a panic, or passes for a signature.
func FuzzVerify(f *testing.F) {
	for _, seed := range []string{
		"tree 1\ngpgsig -----BEGIN SSH SIGNATURE-----\n U1NIU0lH\n -----END SSH SIGNATURE-----\n\ngpgsig in the message\n",
		"object 1\ntag v1\n\nRelease\n-----BEGIN PGP SIGNATURE-----\n\nwgA=\n-----END PGP SIGNATURE-----\n",
		"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\nname: a\n...\nfiles: {a: b}\n-----BEGIN PGP SIGNATURE-----\n\nwgA=\n-----END PGP SIGNATURE-----",
		"-----BEGIN PGP SIGNED MESSAGE-----\n\n-----BEGIN PGP SIGNATURE-----",
		`{"dsseEnvelope":{"payloadType":"application/vnd.in-toto+json","payload":"e30=","signatures":[{}]}}`,
		`{"critical":{"type":"cosign container image signature","image":{"docker-manifest-digest":"sha256:0"}}}`,
		sshPublicKey,
	} {
		f.Add([]byte(seed))
	}
	formats := map[v1.SignatureProvider][]Format{
		v1.SignatureCosign: {Bundle, SimpleSigning}, v1.SignatureHelm: {Provenance}, v1.SignatureGit: {Commit, Tag},
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		signed, signature := splitCommit(content)
		if !bytes.Contains(content, []byte("gpgsig ")) && (!bytes.Equal(signed, content) || signature != nil) {
			t.Errorf("a commit with no signature is split into %q and %q", signed, signature)
		}
		evidence := Evidence{Digests: []string{"sha256:0", plumbing.ComputeHash(plumbing.CommitObject, content).String()}}
		for provider, own := range formats {
			_, _ = NewTrust(provider, []KeyFile{{Content: content}}, nil)
			trust, err := NewTrust(provider, []KeyFile{{Content: []byte(sshPublicKey)}}, []v1.SignerIdentity{{Issuer: ".*", Subject: ".*"}})
			if err != nil {
				t.Fatal(err)
			}
			for _, format := range own {
				evidence.Signatures = []Signature{{Format: format, Content: content, Annotations: map[string]string{
					annotationCertificate: string(content), annotationLogEntry: string(content),
				}}}
				if signer, err := trust.Verify(t.Context(), &evidence); err == nil {
					t.Errorf("as a %s it is signed by %s", format, signer)
				}
			}
		}
	})
}
