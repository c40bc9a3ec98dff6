package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"sigs.k8s.io/yaml"
)

// checkProvenance checks a clear-signed text of Chart.yaml, a line "...", and the digests of files.
func (t *Trust) checkProvenance(content []byte, digests []string) (string, error) {
	errMalformed := errors.New("a file that is no provenance")
	block := decodeClearSigned(bytes.TrimPrefix(content, []byte("\ufeff")))
	if block == nil {
		return "", errMalformed
	}
	signature, err := io.ReadAll(block.ArmoredSignature.Body)
	if err != nil {
		return "", errMalformed
	}
	signer, err := t.checkPGP(block.Bytes, signature)
	if err != nil {
		return "", fmt.Errorf("provenance %w", err)
	}
	var signed struct {
		Files map[string]string `json:"files"`
	}
	_, list, _ := bytes.Cut(block.Plaintext, []byte("\n...\n"))
	if yaml.Unmarshal(list, &signed) != nil || len(signed.Files) == 0 {
		return "", errMalformed
	}
	for _, digest := range signed.Files {
		if slices.Contains(digests, digest) {
			return signer, nil
		}
	}
	name := slices.Min(slices.Collect(maps.Keys(signed.Files)))
	return "", fmt.Errorf("provenance for another archive, %s with the digest %s", quoted(name), quoted(signed.Files[name]))
}

// decodeClearSigned returns nil for what is no clear-signed text. The library panics if the signed text has no line.
func decodeClearSigned(content []byte) (block *clearsign.Block) {
	defer func() { _ = recover() }()
	block, _ = clearsign.Decode(content)
	return block
}
