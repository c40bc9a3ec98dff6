package clouds

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Role is the one role of AWS that may pull.
const Role = "arn:aws:iam::123456789012:role/charts"

const accessKeyID = "ASIAEXAMPLE"

// secretKeyOf derives the secret key of a session, so that it need not be stored.
func secretKeyOf(sessionToken string) string {
	return "secret-" + sessionToken
}

// serveAWSSTS answers AssumeRoleWithWebIdentity.
func (c *Clouds) serveAWSSTS(w http.ResponseWriter, request *http.Request) {
	jwt := request.PostFormValue("WebIdentityToken")
	isWellFormed := hasFields(request, map[string]string{"Action": "AssumeRoleWithWebIdentity", "RoleArn": Role})
	w.Header().Set("Content-Type", "text/xml")
	if !isWellFormed || request.PostFormValue("RoleSessionName") == "" || !c.isTrusted(request.Context(), jwt, "sts.amazonaws.com") {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>%s</Message></Error></ErrorResponse>", jwt)
		return
	}
	session, expires := c.issue("session of AWS")
	_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
		accessKeyID, secretKeyOf(session), session, expires.UTC().Format(time.RFC3339))
}

// serveECRAPI answers GetAuthorizationToken.
func (c *Clouds) serveECRAPI(w http.ResponseWriter, request *http.Request) {
	isWellFormed := request.Header.Get("X-Amz-Target") == "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken" &&
		request.Header.Get("Content-Type") == "application/x-amz-json-1.1"
	if !isWellFormed || !c.isValid(request.Header.Get("X-Amz-Security-Token"), "session of AWS") || !isSigned(request) {
		answer(w, http.StatusBadRequest, map[string]string{"__type": "UnrecognizedClientException"})
		return
	}
	password, expires := c.issue(ECR)
	type data struct {
		Token     string  `json:"authorizationToken"`
		ExpiresAt float64 `json:"expiresAt"`
	}
	answer(w, http.StatusOK, map[string][]data{"authorizationData": {{
		Token: base64.StdEncoding.EncodeToString([]byte("AWS:" + password)), ExpiresAt: float64(expires.UnixMilli()) / 1000,
	}}})
}

// isSigned signs what has arrived once more, and compares the two signatures.
func isSigned(request *http.Request) bool {
	body, _ := io.ReadAll(request.Body)
	session, given := request.Header.Get("X-Amz-Security-Token"), request.Header.Get("Authorization")
	at, _ := time.Parse("20060102T150405Z", request.Header.Get("X-Amz-Date"))
	again := request.Clone(request.Context())
	for name := range again.Header {
		if !strings.Contains(given, strings.ToLower(name)) {
			again.Header.Del(name)
		}
	}
	keys := aws.Credentials{AccessKeyID: accessKeyID, SecretAccessKey: secretKeyOf(session), SessionToken: session}
	err := sigv4.NewSigner().SignHTTP(request.Context(), keys, again, fmt.Sprintf("%x", sha256.Sum256(body)), "ecr", "eu-west-1", at)
	return err == nil && again.Header.Get("Authorization") == given
}

// serveECR takes basic authentication, and answers a password that has expired with 403.
func (c *Clouds) serveECR(w http.ResponseWriter, request *http.Request) {
	switch name, password, hasLogin := request.BasicAuth(); {
	case !hasLogin:
		w.Header().Set("WWW-Authenticate", `Basic realm="https://`+ECR+`/",service="ecr.amazonaws.com"`)
		w.WriteHeader(http.StatusUnauthorized)
	case name != "AWS" || !c.isValid(password, ECR):
		w.WriteHeader(http.StatusForbidden)
	default:
		c.Registry.ServeHTTP(w, request)
	}
}
