// Package signature checks who has signed a chart. It does no I/O: a source gathers the Evidence, a Trust has the keys,
// and Verify compares the two.
package signature

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
)

// Evidence is what a source has to show for who signed something. The disk cache stores it as JSON.
type Evidence struct {
	// Digests name the content that was fetched, and a signature must cover one of them. They are those of OCI manifests
	// or of an archive, each as "sha256:" and its digits, or the name of a Git commit.
	Digests []string `json:"digests"`
	// LookedAt says where signatures were looked for, such as "at its .prov file".
	LookedAt   string      `json:"lookedAt"`
	Signatures []Signature `json:"signatures"`
}

// Format is the way in which a signature is written.
type Format string

// The formats.
const (
	// Bundle is a Sigstore bundle, which cosign 3 writes.
	Bundle Format = "bundle"
	// SimpleSigning is the payload that earlier versions of cosign write. The signature itself is in the Annotations.
	SimpleSigning Format = "simple-signing"
	// Provenance is Helm's .prov file.
	Provenance Format = "provenance"
	// Commit and Tag are whole Git objects, which may or may not be signed.
	Commit Format = "commit"
	Tag    Format = "tag"
	// Unrelated is something in a place for signatures that is none, such as an attestation.
	Unrelated Format = "unrelated"
)

// Signature is one thing that was found where signatures are kept. Nothing in it has been checked yet.
type Signature struct {
	Format Format `json:"format"`
	// FoundIn is the digest of the OCI manifest that holds it, or the name under which a repository lists a tag.
	FoundIn     string            `json:"foundIn,omitempty"`
	Content     []byte            `json:"content,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// maxFindings is how many things that were found a refusal describes.
const maxFindings = 4

// Verify returns who has made the first signature that is valid and trusted. Otherwise its error says what was looked
// for, and what was found. If NeedsPublicRoot is true, identities count only once WithRoot has added a root.
func (t *Trust) Verify(ctx context.Context, evidence *Evidence) (signer string, err error) {
	var found []string
	for _, signature := range evidence.Signatures {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		signer, err := t.check(signature, evidence.Digests)
		if err == nil {
			return signer, nil
		}
		if !slices.Contains(found, err.Error()) {
			found = append(found, err.Error())
		}
	}
	if len(found) == 0 {
		found = []string{"none"}
	}
	return "", fmt.Errorf("looked %s for %s; found %s", evidence.LookedAt, t, phrase.FirstFew(found, maxFindings, ", and "))
}

// check returns the signer. The text of its error describes the signature, to follow the word "found".
func (t *Trust) check(signature Signature, digests []string) (string, error) {
	isCosign, isGit := t.Provider == v1.SignatureCosign, t.Provider == v1.SignatureGit
	switch format := signature.Format; {
	case isCosign && format == Bundle:
		return t.checkBundle(signature.Content, digests)
	case isCosign && format == SimpleSigning:
		return t.checkSimpleSigning(signature, digests)
	case t.Provider == v1.SignatureHelm && format == Provenance:
		return t.checkProvenance(signature.Content, digests)
	case isGit && format == Commit:
		return t.checkCommit(signature.Content, digests)
	case isGit && format == Tag:
		return t.checkTag(signature.Content, signature.FoundIn, digests)
	}
	return "", errors.New("an attachment that is no signature")
}

// longestQuote bounds a text that a signature or a key brings into a message.
const longestQuote = 200

// quoted makes such a text fit for a message or a status.
func quoted(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longestQuote {
		text = text[:longestQuote] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
