package signers

import (
	"path/filepath"
	"strings"
)

// SSH is a key of ssh-keygen.
type SSH struct {
	// Public is a line of authorized_keys.
	Public      string
	Fingerprint string
	dir         string
}

// NewSSH makes a key of a type such as ed25519 or rsa.
func NewSSH(t T, keyType string) SSH {
	dir := t.TempDir()
	run(dir, "ssh-keygen", "-q", "-t", keyType, "-N", "", "-C", "test", "-f", "key")
	fingerprint := strings.Fields(string(run(dir, "ssh-keygen", "-l", "-f", "key.pub")))[1]
	return SSH{Public: string(read(dir, "key.pub")), Fingerprint: fingerprint, dir: dir}
}

// GitConfig returns the arguments by which git signs with this key.
func (s SSH) GitConfig() []string {
	return []string{
		"-c", "gpg.format=ssh", "-c", "gpg.ssh.program=" + Program("ssh-keygen"), "-c", "user.signingKey=" + filepath.Join(s.dir, "key"),
	}
}
