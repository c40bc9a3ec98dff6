package signature

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	v1 "github.com/helmward/helmward/api/v1"
)

// These annotations of a simple-signing layer hold what a bundle has in fields.
const (
	annotationCertificate = "dev.sigstore.cosign/certificate"
	annotationLogEntry    = "dev.sigstore.cosign/bundle"
	annotationTimestamp   = "dev.sigstore.cosign/rfc3161timestamp"
)

type identity struct {
	v1.SignerIdentity
	issuer, subject *regexp.Regexp
}

func parseIdentity(written v1.SignerIdentity) (parsed identity, err error) {
	parsed.SignerIdentity = written
	if parsed.issuer, err = parsePattern(written.Issuer); err != nil {
		return parsed, fmt.Errorf("issuer is no regular expression: %w", err)
	}
	if parsed.subject, err = parsePattern(written.Subject); err != nil {
		return parsed, fmt.Errorf("subject is no regular expression: %w", err)
	}
	return parsed, nil
}

// parsePattern takes a text literally if dots and plus signs are all that is special in it, as in an email address or a
// URL. Otherwise ci@example.com would also match ci@example-com.
func parsePattern(text string) (*regexp.Regexp, error) {
	if !strings.ContainsAny(text, `\*?()[]{}|^$`) && !strings.Contains(text, ".+") {
		text = regexp.QuoteMeta(text)
	}
	// By itself it must compile too, or a stray parenthesis could close the group below and so escape the anchors.
	if _, err := regexp.Compile(text); err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?:` + text + `)$`)
}

func describeIdentity(subject, issuer string) string {
	return quoted(subject) + " of the issuer " + quoted(issuer)
}

func parseRoot(content []byte) (*root.TrustedRoot, error) {
	parsed, err := root.NewTrustedRootFromJSON(content)
	if err != nil || len(parsed.FulcioCertificateAuthorities()) == 0 {
		return nil, errors.New("is no trusted root with a certificate authority, as `cosign trusted-root create` prints it")
	}
	return parsed, nil
}

// NeedsPublicRoot is true if there are identities, no trusted root to check them against, and a certificate to check.
func (t *Trust) NeedsPublicRoot(evidence *Evidence) bool {
	return len(t.identities) > 0 && t.root == nil && slices.ContainsFunc(evidence.Signatures, func(s Signature) bool {
		return s.Format == Bundle && bytes.Contains(s.Content, []byte(`"certificate`)) || s.Annotations[annotationCertificate] != ""
	})
}

// WithRoot returns a Trust that checks identities against a trusted_root.json.
func (t *Trust) WithRoot(content []byte) (_ *Trust, err error) {
	rooted := *t
	rooted.root, err = parseRoot(content)
	return &rooted, err
}

// checkKeyless checks that a certificate of the trusted root was valid when it made the signature, and whom it names.
// The caller has compared what is signed with the manifest.
func (t *Trust) checkKeyless(parsed *protobundle.Bundle) (string, error) {
	if len(t.identities) == 0 || t.root == nil {
		return "", errors.New("a signature with a certificate, which only identities can match")
	}
	signed, err := bundle.NewBundle(parsed)
	if err != nil {
		return "", errUnreadable
	}
	verifier, err := verify.NewVerifier(t.root, proofsFor(t.root)...)
	if err != nil {
		return "", err
	}
	artifact := verify.WithoutArtifactUnsafe()
	if message := parsed.GetMessageSignature(); message != nil {
		artifact = verify.WithArtifactDigest("sha256", message.GetMessageDigest().GetDigest())
	}
	// The identity is compared below, so that a refusal can name the signer.
	result, err := verifier.Verify(signed, verify.NewPolicy(artifact, verify.WithoutIdentitiesUnsafe()))
	if err != nil {
		return "", fmt.Errorf("a signature that the trusted root does not confirm (%s)", quoted(err.Error()))
	}
	certificate := result.Signature.Certificate
	if certificate == nil {
		return "", errOtherKey
	}
	signer := describeIdentity(certificate.SubjectAlternativeName, certificate.Issuer)
	for _, allowed := range t.identities {
		if allowed.subject.MatchString(certificate.SubjectAlternativeName) && allowed.issuer.MatchString(certificate.Issuer) {
			return signer, nil
		}
	}
	return "", fmt.Errorf("a signature by %s", signer)
}

// proofsFor asks for a proof from each kind of log that a root has. A private Sigstore need not run them all.
func proofsFor(trusted *root.TrustedRoot) []verify.VerifierOption {
	proofs := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		proofs = append(proofs, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		proofs = append(proofs, verify.WithSignedCertificateTimestamps(1))
	}
	return proofs
}

// bundleOf turns a simple-signing layer into a bundle, which is all that sigstore-go reads.
func bundleOf(signature Signature, raw []byte) (*protobundle.Bundle, error) {
	certificate, _ := pem.Decode([]byte(signature.Annotations[annotationCertificate]))
	if certificate == nil {
		return nil, errUnreadable
	}
	material := &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_X509CertificateChain{
		X509CertificateChain: &protocommon.X509CertificateChain{
			Certificates: []*protocommon.X509Certificate{{RawBytes: certificate.Bytes}},
		},
	}}
	if text := signature.Annotations[annotationLogEntry]; text != "" {
		entry, err := logEntryOf(text)
		if err != nil {
			return nil, err
		}
		material.TlogEntries = []*protorekor.TransparencyLogEntry{entry}
	}
	if text := signature.Annotations[annotationTimestamp]; text != "" {
		var timestamp struct{ SignedRFC3161Timestamp []byte }
		if err := json.Unmarshal([]byte(text), &timestamp); err != nil {
			return nil, err
		}
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: timestamp.SignedRFC3161Timestamp}},
		}
	}
	sum := sha256.Sum256(signature.Content)
	return &protobundle.Bundle{
		MediaType:            "application/vnd.dev.sigstore.bundle+json;version=0.1",
		VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]},
			Signature:     raw,
		}},
	}, nil
}

// logEntryOf reads Rekor's promise to log a signature.
func logEntryOf(text string) (*protorekor.TransparencyLogEntry, error) {
	var promise struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	if err := json.Unmarshal([]byte(text), &promise); err != nil {
		return nil, err
	}
	var body struct{ Kind, APIVersion string }
	logID, err := hex.DecodeString(promise.Payload.LogID)
	if err := errors.Join(err, json.Unmarshal(promise.Payload.Body, &body)); err != nil {
		return nil, err
	}
	return &protorekor.TransparencyLogEntry{
		LogIndex:          promise.Payload.LogIndex,
		LogId:             &protocommon.LogId{KeyId: logID},
		KindVersion:       &protorekor.KindVersion{Kind: body.Kind, Version: body.APIVersion},
		IntegratedTime:    promise.Payload.IntegratedTime,
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: promise.SignedEntryTimestamp},
		CanonicalizedBody: promise.Payload.Body,
	}, nil
}
