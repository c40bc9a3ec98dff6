package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const pgpKeyStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

var errNotPGP = errors.New("is no PGP public key; write it with `gpg --export`")

// readArmoredPGP reads every block. The library reads only the first, and people join exports with cat.
func (t *Trust) readArmoredPGP(text string) error {
	for _, rest := range strings.Split(text, pgpKeyStart)[1:] {
		content, err := unarmor(pgpKeyStart + rest)
		if err != nil {
			return errNotPGP
		}
		if err := t.readPGP(content); err != nil {
			return err
		}
	}
	return nil
}

func unarmor(text string) ([]byte, error) {
	block, err := armor.Decode(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(block.Body)
}

func (t *Trust) readPGP(content []byte) error {
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(content))
	if err != nil || len(keys) == 0 {
		return errNotPGP
	}
	for _, key := range keys {
		if key.PrivateKey != nil {
			return errPrivateKey
		}
	}
	t.pgp = append(t.pgp, keys...)
	return nil
}

// checkPGP checks a signature that is not armoured. The text of its error follows the name of what is signed.
func (t *Trust) checkPGP(signed, signature []byte) (string, error) {
	key, err := openpgp.CheckDetachedSignature(t.pgp, bytes.NewReader(signed), bytes.NewReader(signature), nil)
	if err == nil {
		return describePGP(key), nil
	}
	issuer, isReadable := pgpIssuer(signature)
	switch {
	case !isReadable:
		return "", errors.New("with a PGP signature that cannot be read")
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return "", fmt.Errorf("signed by another key, PGP %s", issuer)
	case errors.Is(err, pgperrors.ErrKeyExpired):
		return "", fmt.Errorf("signed by the PGP key %s, which has expired", issuer)
	case errors.Is(err, pgperrors.ErrKeyRevoked):
		return "", fmt.Errorf("signed by the PGP key %s, which is revoked", issuer)
	}
	return "", fmt.Errorf("with a signature of the PGP key %s that is not valid for it", issuer)
}

// pgpIssuer returns the key that a signature claims to be by.
func pgpIssuer(signature []byte) (string, bool) {
	first, _ := packet.Read(bytes.NewReader(signature))
	switch parsed, _ := first.(*packet.Signature); {
	case parsed == nil || parsed.IssuerKeyId == nil:
		return "", false
	case len(parsed.IssuerFingerprint) > 0:
		return fmt.Sprintf("%X", parsed.IssuerFingerprint), true
	default:
		return fmt.Sprintf("%016X", *parsed.IssuerKeyId), true
	}
}

func describePGP(key *openpgp.Entity) string {
	described := fmt.Sprintf("PGP key %X", key.PrimaryKey.Fingerprint)
	if user := key.PrimaryIdentity(); user != nil {
		described += " of " + quoted(user.Name)
	}
	return described
}
