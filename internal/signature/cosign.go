package signature

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"
	"google.golang.org/protobuf/encoding/protojson"
)

const (
	// SignPredicate is the predicate type of the statement that `cosign sign` makes. Any other is an attestation.
	SignPredicate = "https://sigstore.dev/cosign/sign/v1"

	inTotoPayload       = "application/vnd.in-toto+json"
	simpleSigningType   = "cosign container image signature"
	annotationSignature = "dev.cosignproject.cosign/signature"
)

var (
	errUnreadable = errors.New("a signature that cannot be read")
	errOtherKey   = errors.New("a signature by another key")
)

type cosignKey struct {
	// verifiers has one for each way in which some version of cosign signs with this type of key.
	verifiers   []sigstore.Verifier
	description string
}

func (t *Trust) readCosignKey(name, text string) error {
	errMalformed := errors.New("is no public key in PEM, as `cosign public-key` prints it")
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return errMalformed
	}
	public, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return errMalformed
	}
	key := cosignKey{description: fmt.Sprintf("cosign key sha256:%x in %s", sha256.Sum256(block.Bytes), name)}
	if withSHA256, err := sigstore.LoadVerifier(public, crypto.SHA256); err == nil {
		key.verifiers = append(key.verifiers, withSHA256)
	}
	if byKeyType, err := sigstore.LoadDefaultVerifier(public, options.WithED25519ph()); err == nil {
		key.verifiers = append(key.verifiers, byKeyType)
	}
	t.cosign = append(t.cosign, key)
	return nil
}

// checkWithKeys does not ask for an entry in a transparency log: the key itself is what is trusted.
func (t *Trust) checkWithKeys(signed, signature []byte) (string, error) {
	for _, key := range t.cosign {
		for _, verifier := range key.verifiers {
			if verifier.VerifySignature(bytes.NewReader(signature), bytes.NewReader(signed)) == nil {
				return key.description, nil
			}
		}
	}
	return "", errOtherKey
}

// checkBundle checks a DSSE envelope around an in-toto statement that names the manifest.
func (t *Trust) checkBundle(content []byte, digests []string) (string, error) {
	var parsed protobundle.Bundle
	err := protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(content, &parsed)
	envelope := parsed.GetDsseEnvelope()
	if err != nil || envelope.GetPayloadType() != inTotoPayload || len(envelope.GetSignatures()) != 1 {
		return "", errUnreadable
	}
	var statement struct {
		PredicateType string `json:"predicateType"`
		Subject       []struct {
			Digest map[string]string `json:"digest"`
		} `json:"subject"`
	}
	if json.Unmarshal(envelope.GetPayload(), &statement) != nil {
		return "", errUnreadable
	}
	if statement.PredicateType != SignPredicate {
		return "", fmt.Errorf("an attestation of the type %s, which is no signature", quoted(statement.PredicateType))
	}
	var covered []string
	for _, subject := range statement.Subject {
		covered = append(covered, "sha256:"+subject.Digest["sha256"])
	}
	if err := checkCovers(covered, digests); err != nil {
		return "", err
	}
	signer, err := t.checkWithKeys(dsse.PAE(inTotoPayload, envelope.GetPayload()), envelope.GetSignatures()[0].GetSig())
	material := parsed.GetVerificationMaterial()
	if err == nil || material.GetCertificate() == nil && material.GetX509CertificateChain() == nil {
		return signer, err
	}
	return t.checkKeyless(&parsed)
}

// checkSimpleSigning checks a JSON payload that names the manifest. Its signature is an annotation of its layer.
func (t *Trust) checkSimpleSigning(signature Signature, digests []string) (string, error) {
	var payload struct {
		Critical struct {
			Type  string `json:"type"`
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			} `json:"image"`
		} `json:"critical"`
	}
	raw, err := base64.StdEncoding.DecodeString(signature.Annotations[annotationSignature])
	if err != nil || json.Unmarshal(signature.Content, &payload) != nil || payload.Critical.Type != simpleSigningType {
		return "", errUnreadable
	}
	if err := checkCovers([]string{payload.Critical.Image.Digest}, digests); err != nil {
		return "", err
	}
	signer, err := t.checkWithKeys(signature.Content, raw)
	if err == nil || signature.Annotations[annotationCertificate] == "" {
		return signer, err
	}
	converted, err := bundleOf(signature, raw)
	if err != nil {
		return "", errUnreadable
	}
	return t.checkKeyless(converted)
}

func checkCovers(covered, digests []string) error {
	switch {
	case len(covered) == 0:
		return errUnreadable
	case !slices.ContainsFunc(covered, func(digest string) bool { return slices.Contains(digests, digest) }):
		return fmt.Errorf("a signature for another manifest, %s", quoted(covered[0]))
	}
	return nil
}
