package receiver

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
)

// isProven reads the body of a request, and tells whether its sender knows the token. It does the same work whichever
// sender that is, and keeps none of the body.
func isProven(header http.Header, body io.Reader, token []byte) (bool, error) {
	ofBody := hmac.New(sha256.New, token)
	ofMessage := hmac.New(sha256.New, signingKey(token))
	_, _ = io.WriteString(ofMessage, header.Get("Webhook-Id")+"."+header.Get("Webhook-Timestamp")+".")
	if _, err := io.Copy(io.MultiWriter(ofBody, ofMessage), body); err != nil {
		return false, err
	}
	bodySignature := []byte("sha256=" + hex.EncodeToString(ofBody.Sum(nil)))
	matches := equal(strings.ToLower(header.Get("X-Hub-Signature-256")), bodySignature) | // GitHub
		equal(strings.ToLower(header.Get("X-Signature")), bodySignature) | // any sender
		equal(header.Get("X-Gitlab-Token"), token) | // GitLab's secret token
		equal(header.Get("Authorization"), token) // Harbor
	// GitLab's signing token. There may be one signature for each of several tokens.
	messageSignature := []byte("v1," + base64.StdEncoding.EncodeToString(ofMessage.Sum(nil)))
	for offered := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		matches |= equal(offered, messageSignature)
	}
	return matches == 1 && len(token) > 0, nil
}

// signingKey decodes a token of the Standard Webhooks specification. Any other token is its own key.
func signingKey(token []byte) []byte {
	encoded, hasPrefix := bytes.CutPrefix(token, []byte("whsec_"))
	if key, err := base64.StdEncoding.DecodeString(string(encoded)); hasPrefix && err == nil && len(key) > 0 {
		return key
	}
	return token
}

// equal returns 1 or 0. It compares hashes, so that its time does not tell the length of what is wanted either.
func equal(offered string, wanted []byte) int {
	a, b := sha256.Sum256([]byte(offered)), sha256.Sum256(wanted)
	return subtle.ConstantTimeCompare(a[:], b[:])
}
