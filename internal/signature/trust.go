package signature

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/sigstore/sigstore-go/pkg/root"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
)

const (
	// maxKeys bounds the keys of one Trust. cosign has fewer, as each of its signatures is tried with each key.
	maxKeys, maxCosignKeys = 500, 50
	// maxNamed is how many keys and identities a message names.
	maxNamed = 5
)

// Trust is whose signatures count, for one provider. It does not change, and is safe for concurrent use.
type Trust struct {
	Provider v1.SignatureProvider
	// ID differs for any two that accept different signatures, or name their signers differently.
	ID string

	cosign     []cosignKey
	identities []identity
	// root is nil unless a trusted root was among the keys, or WithRoot has added one.
	root *root.TrustedRoot
	pgp  openpgp.EntityList
	ssh  []sshKey
	// names are those of the key files that are of use to the provider.
	names []string
}

// KeyFile holds public keys in any format, or a trusted root. Messages use its name, and never quote its content.
type KeyFile struct {
	Name    string
	Content []byte
}

// TrustID returns the ID that NewTrust gives for the same arguments, without parsing anything.
func TrustID(provider v1.SignatureProvider, files []KeyFile, identities []v1.SignerIdentity) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q", provider, identities)
	for _, file := range files {
		_, _ = fmt.Fprintf(sum, " %q %x", file.Name, sha256.Sum256(file.Content))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// NewTrust reads keys and identities. It passes over keys that only other providers take, so that one Secret can serve
// several.
func NewTrust(provider v1.SignatureProvider, files []KeyFile, identities []v1.SignerIdentity) (*Trust, error) {
	t := &Trust{Provider: provider, ID: TrustID(provider, files, identities)}
	for _, file := range files {
		before := t.keyCount()
		if err := t.read(file); err != nil {
			return nil, fmt.Errorf("%s %w", file.Name, err)
		}
		if t.keyCount() > before {
			t.names = append(t.names, file.Name)
		}
	}
	for i, written := range identities {
		parsed, err := parseIdentity(written)
		if err != nil {
			return nil, fmt.Errorf("identities[%d].%w", i, err)
		}
		t.identities = append(t.identities, parsed)
	}
	switch {
	case t.keyCount() > maxKeys:
		return nil, fmt.Errorf("there are more than %d keys; remove some", maxKeys)
	case provider == v1.SignatureCosign && t.keyCount() > maxCosignKeys:
		return nil, fmt.Errorf("there are more than %d keys; remove some", maxCosignKeys)
	case t.keyCount() == 0 && len(t.identities) == 0:
		return nil, fmt.Errorf("there is no key for the provider %s, which takes %s", provider, keysOf[provider])
	}
	return t, nil
}

var keysOf = map[v1.SignatureProvider]string{
	v1.SignatureCosign: "the cosign.pub of `cosign generate-key-pair`, or identities",
	v1.SignatureHelm:   "what `gpg --export` prints",
	v1.SignatureGit:    "what `gpg --export` prints, or SSH public keys",
}

// keyCount counts the keys that the provider takes.
func (t *Trust) keyCount() int {
	switch t.Provider {
	case v1.SignatureCosign:
		return len(t.cosign)
	case v1.SignatureHelm:
		return len(t.pgp)
	default:
		return len(t.pgp) + len(t.ssh)
	}
}

var errPrivateKey = errors.New("holds a private key; put only the public one there")

var (
	armoredBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----`)
	// lineStart matches what joining files, or pasting one into YAML, leaves at the start of a line.
	lineStart  = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]+`)
	sshKeyLine = regexp.MustCompile(`(?m)^.*\b(ssh|ecdsa|sk)-\S+ AAAA.*$`)
)

// read tells the formats apart by content, because cosign and SSH both call their public keys .pub.
func (t *Trust) read(file KeyFile) (err error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Content)
	text := strings.TrimSpace(lineStart.ReplaceAllString(string(content), ""))
	switch {
	case err != nil || !utf8.Valid(content):
		return t.readPGP(file.Content)
	case text == "":
		return errors.New("is empty")
	case strings.Contains(text, "PRIVATE KEY"+pemDashes) || strings.Contains(text, "PRIVATE KEY BLOCK"+pemDashes):
		return errPrivateKey
	case strings.Contains(text, pemDashes+"BEGIN "):
		return t.readBlocks(file.Name, text)
	case strings.HasPrefix(text, "{") && t.root != nil:
		return errors.New("is a second trusted root; give only one")
	case strings.HasPrefix(text, "{"):
		t.root, err = parseRoot(content)
		return err
	default:
		return t.readSSH(file.Name, text)
	}
}

// readBlocks reads every block of PEM or of PGP, and the SSH keys between them.
func (t *Trust) readBlocks(name, text string) error {
	blocks := armoredBlock.FindAllString(text, -1)
	if len(blocks) != strings.Count(text, pemDashes+"BEGIN ") {
		return errors.New("has a key without its END line")
	}
	for _, block := range blocks {
		var err error
		if strings.HasPrefix(block, pemDashes+"BEGIN PGP ") {
			err = t.readArmoredPGP(block)
		} else {
			err = t.readCosignKey(name, block)
		}
		if err != nil {
			return err
		}
	}
	return t.readSSH(name, strings.Join(sshKeyLine.FindAllString(text, -1), "\n"))
}

const pemDashes = "-----"

// String says what counts as a signature, such as "a cosign signature by the key in ci.pub".
func (t *Trust) String() string {
	var signers []string
	if len(t.names) > 0 {
		signers = append(signers, "a key in "+phrase.FirstFew(t.names, maxNamed, " or "))
	}
	for _, one := range t.identities {
		signers = append(signers, describeIdentity(one.Subject, one.Issuer))
	}
	kind := map[v1.SignatureProvider]string{
		v1.SignatureCosign: "a cosign signature", v1.SignatureHelm: "provenance signed", v1.SignatureGit: "a signature",
	}[t.Provider]
	return kind + " by " + phrase.FirstFew(signers, maxNamed, " or by ")
}
