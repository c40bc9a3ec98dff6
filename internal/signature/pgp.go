package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var errNotPGP = errors.New("is no PGP public key; write it with `gpg --export`")

func (t *Trust) readArmoredPGP(block string) error {
	content, err := unarmor(block)
	if err != nil {
		return errNotPGP
	}
	return t.readPGP(content)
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
		isSame := func(other *openpgp.Entity) bool {
			return bytes.Equal(other.PrimaryKey.Fingerprint, key.PrimaryKey.Fingerprint)
		}
		if at := slices.IndexFunc(t.pgp, isSame); at >= 0 {
			mergeExport(t.pgp[at], key)
		} else {
			t.pgp = append(t.pgp, key)
		}
	}
	return nil
}

// mergeExport adds another export of the same key, as gpg does on import: every revocation counts, and of two
// self-signatures the later. The library would go by whichever export comes first.
func mergeExport(key, other *openpgp.Entity) {
	key.Revocations = append(key.Revocations, other.Revocations...)
	key.SelfSignature = later(key.SelfSignature, other.SelfSignature)
	for name, theirs := range other.Identities {
		if own := key.Identities[name]; own != nil {
			theirs.SelfSignature = later(own.SelfSignature, theirs.SelfSignature)
			theirs.Revocations = append(theirs.Revocations, own.Revocations...)
		}
		key.Identities[name] = theirs
	}
	for _, theirs := range other.Subkeys {
		at := slices.IndexFunc(key.Subkeys, func(own openpgp.Subkey) bool { return own.PublicKey.KeyId == theirs.PublicKey.KeyId })
		if at < 0 {
			key.Subkeys = append(key.Subkeys, theirs)
			continue
		}
		own := &key.Subkeys[at]
		own.Sig, own.Revocations = later(own.Sig, theirs.Sig), append(own.Revocations, theirs.Revocations...)
	}
}

func later(a, b *packet.Signature) *packet.Signature {
	if a == nil || b != nil && !b.CreationTime.Before(a.CreationTime) {
		return b
	}
	return a
}

// ExpiredKeys counts the PGP keys and subkeys that have expired. A verdict stands only while that number does.
func (t *Trust) ExpiredKeys(now time.Time) (count int) {
	for _, key := range t.pgp {
		if own, _ := key.PrimarySelfSignature(); own != nil && key.PrimaryKey.KeyExpired(own, now) {
			count++
		}
		for _, subkey := range key.Subkeys {
			if subkey.PublicKey.KeyExpired(subkey.Sig, now) {
				count++
			}
		}
	}
	return count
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
