package signature

import (
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/signers"
)

func TestEveryKeyOfAFileIsRead(t *testing.T) {
	pem, pgp, ssh := signers.NewCosign(t).Public, signers.NewPGP(t, "a@example.com", "ed25519").Armored, signers.NewSSH(t, "ed25519").Public
	for name, c := range map[string]struct {
		provider v1.SignatureProvider
		text     string
		keys     int
	}{
		"files with byte order marks": {v1.SignatureCosign, "\ufeff" + pem + "\ufeff" + pem, 2},
		"an indented key":             {v1.SignatureCosign, "# \u00c9quipe\n" + pem + "  " + pem, 2},
		"PEM beside PGP":              {v1.SignatureCosign, pgp + pem, 1},
		"SSH beside PGP":              {v1.SignatureGit, ssh + pgp, 2},
		"a line of allowed_signers":   {v1.SignatureGit, `a@example.com namespaces="git" ` + ssh, 1},
	} {
		trust, err := NewTrust(c.provider, []KeyFile{{Name: "keys.pub", Content: []byte(c.text)}}, nil)
		if err != nil || trust.keyCount() != c.keys {
			t.Errorf("%s: got %v and %v, and want %d keys", name, trust, err, c.keys)
		}
	}
}

func TestARevocationCountsInAnyExport(t *testing.T) {
	key := signers.NewPGP(t, "a@example.com", "ed25519")
	valid, revoked := KeyFile{Name: "old.asc", Content: []byte(key.Armored)}, KeyFile{Name: "new.asc", Content: []byte(key.Revoked())}
	for _, files := range [][]KeyFile{{valid, revoked}, {revoked, valid}} {
		trust, err := NewTrust(v1.SignatureGit, files, nil)
		if err != nil || len(trust.pgp) != 1 || len(trust.pgp[0].Revocations) == 0 {
			t.Errorf("with %s first, the key is not revoked: %v", files[0].Name, err)
		}
	}
}
