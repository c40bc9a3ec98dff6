package signature

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// checkCommit checks the header gpgsig, which signs all the rest of a commit.
func (t *Trust) checkCommit(commit []byte, names []string) (string, error) {
	if !slices.Contains(names, plumbing.ComputeHash(plumbing.CommitObject, commit).String()) {
		return "", errors.New("another commit")
	}
	signer, err := t.checkGitObject(splitCommit(commit))
	if err != nil {
		return "", fmt.Errorf("a commit %w", err)
	}
	return signer, nil
}

// splitCommit works on the bytes as they are. To decode and encode the commit would change one that is written unusually.
func splitCommit(commit []byte) (signed, signature []byte) {
	inHeaders, inSignature := true, false
	for line := range bytes.Lines(commit) {
		inHeaders = inHeaders && string(line) != "\n"
		first, begins := bytes.CutPrefix(line, []byte("gpgsig "))
		switch {
		case inHeaders && begins:
			inSignature, signature = true, append(signature, first...)
		case inSignature && line[0] == ' ':
			signature = append(signature, line[1:]...)
		default:
			inSignature, signed = false, append(signed, line...)
		}
	}
	return signed, signature
}

// checkTag checks the signature at the end of an annotated tag, and that the tag was made for this commit under the
// name that the repository lists it by. Otherwise the tag of an old version could be given a new version's name.
func (t *Trust) checkTag(tag []byte, listedAs string, commits []string) (string, error) {
	signed, signature := tag, []byte(nil)
	if at := bytes.LastIndex(tag, []byte("\n-----BEGIN ")); at >= 0 {
		signed, signature = tag[:at+1], tag[at+1:]
	}
	signer, err := t.checkGitObject(signed, signature)
	switch name := header(signed, "tag"); {
	case err != nil:
		return "", fmt.Errorf("the tag %s %w", quoted(listedAs), err)
	case name != listedAs:
		return "", fmt.Errorf("the tag %s signed under another name, %s", quoted(listedAs), quoted(name))
	case !slices.Contains(commits, header(signed, "object")):
		return "", fmt.Errorf("the tag %s signed for another object", quoted(listedAs))
	}
	return signer, nil
}

// header returns the value of the first header of a Git object that has this name.
func header(object []byte, name string) string {
	headers, _, _ := strings.Cut(string(object), "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return value
		}
	}
	return ""
}

// checkGitObject returns the signer. The text of its error follows the name of the object.
func (t *Trust) checkGitObject(signed, signature []byte) (string, error) {
	switch {
	case len(signature) == 0:
		return "", errors.New("with no signature")
	case bytes.HasPrefix(signature, []byte("-----BEGIN SSH SIGNATURE-----")):
		return t.checkSSH(signed, signature)
	case bytes.HasPrefix(signature, []byte("-----BEGIN PGP ")):
		// If the armour is broken, checkPGP says that the signature cannot be read.
		unarmored, _ := unarmor(string(signature))
		return t.checkPGP(signed, unarmored)
	}
	return "", errors.New("with a signature that is neither PGP nor SSH")
}
