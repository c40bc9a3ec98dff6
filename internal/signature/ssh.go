package signature

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// gitNamespace is what Git signs for. A signature that was made for another purpose does not count.
const gitNamespace = "git"

type sshKey struct {
	ssh.PublicKey
	file string
}

// readSSH reads the lines of an authorized_keys file, or of an allowed_signers file that has no options.
func (t *Trust) readSSH(name, text string) error {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		// The principals of allowed_signers are read as options. A real option would limit the key, which we cannot do,
		// except to the purpose that is checked anyway.
		line = strings.Replace(line, ` namespaces="`+gitNamespace+`" `, " ", 1)
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		isLimit := func(option string) bool { return option == "cert-authority" || strings.Contains(option, "=") }
		if err != nil || slices.ContainsFunc(options, isLimit) {
			return fmt.Errorf("is no public key in PEM or of PGP, and its line %d is no SSH public key without options", i+1)
		}
		t.ssh = append(t.ssh, sshKey{PublicKey: key, file: name})
	}
	return nil
}

// checkSSH checks an armoured signature. The text of its error follows the name of what is signed.
func (t *Trust) checkSSH(signed, armored []byte) (string, error) {
	signature, err := sshsig.Unarmor(armored)
	if err != nil {
		return "", errors.New("with an SSH signature that cannot be read")
	}
	fingerprint, claimed := ssh.FingerprintSHA256(signature.PublicKey), signature.PublicKey.Marshal()
	at := slices.IndexFunc(t.ssh, func(key sshKey) bool { return bytes.Equal(key.Marshal(), claimed) })
	if at < 0 {
		return "", fmt.Errorf("signed by another key, SSH %s", fingerprint)
	}
	key := t.ssh[at]
	if sshsig.Verify(bytes.NewReader(signed), signature, key.PublicKey, signature.HashAlgorithm, gitNamespace) != nil {
		return "", fmt.Errorf("with a signature of the SSH key %s that is not valid for it", fingerprint)
	}
	return fmt.Sprintf("SSH key %s in %s", fingerprint, key.file), nil
}
