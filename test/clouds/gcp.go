package clouds

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// Provider is the one provider of a workload identity pool.
	Provider = "projects/1234/locations/global/workloadIdentityPools/clusters/providers/test"
	// GoogleAccount is the one service account of Google's.
	GoogleAccount = "charts@shop.iam.gserviceaccount.com"

	googleScope = "https://www.googleapis.com/auth/cloud-platform"
)

// tokenAudiences has the audience that a token must have, by the audience of the exchange.
var tokenAudiences = map[string]string{
	"//iam.googleapis.com/" + Provider: "//iam.googleapis.com/" + Provider,
	"identitynamespace:shop.svc.id.goog:https://container.googleapis.com/v1/projects/shop/locations/europe-west1/clusters/test": "shop.svc.id.goog",
}

// serveMetadata is the metadata server of a GKE cluster.
func (c *Clouds) serveMetadata(w http.ResponseWriter, request *http.Request) {
	name := strings.TrimPrefix(request.URL.Path, "/computeMetadata/v1/")
	value, isKnown := map[string]string{
		"project/project-id": "shop", "instance/attributes/cluster-location": "europe-west1", "instance/attributes/cluster-name": "test",
	}[name]
	switch {
	case request.Header.Get("Metadata-Flavor") != "Google":
		w.WriteHeader(http.StatusForbidden)
	case name == "instance/service-accounts/default/token":
		c.answerWithToken(w, GAR)
	case isKnown:
		_, _ = io.WriteString(w, value)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (c *Clouds) serveGoogleSTS(w http.ResponseWriter, request *http.Request) {
	jwt, audience := request.PostFormValue("subject_token"), tokenAudiences[request.PostFormValue("audience")]
	isWellFormed := request.URL.Path == "/v1/token" && audience != "" && hasFields(request, map[string]string{
		"grant_type":           "urn:ietf:params:oauth:grant-type:token-exchange",
		"requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
		"subject_token_type":   "urn:ietf:params:oauth:token-type:jwt",
		"scope":                googleScope,
	})
	if !isWellFormed || !c.isTrusted(request.Context(), jwt, audience) {
		refuse(w, "invalid_grant", jwt)
		return
	}
	c.answerWithToken(w, GAR)
}

// serveGoogleIAM answers generateAccessToken.
func (c *Clouds) serveGoogleIAM(w http.ResponseWriter, request *http.Request) {
	var asked struct{ Scope []string }
	isWellFormed := json.NewDecoder(request.Body).Decode(&asked) == nil && slices.Contains(asked.Scope, googleScope) &&
		request.URL.Path == "/v1/projects/-/serviceAccounts/"+GoogleAccount+":generateAccessToken"
	if !isWellFormed || !c.isValid(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "), GAR) {
		answer(w, http.StatusForbidden, map[string]map[string]string{"error": {"status": "PERMISSION_DENIED"}})
		return
	}
	issued, expires := c.issue(GAR)
	answer(w, http.StatusOK, map[string]string{"accessToken": issued, "expireTime": expires.UTC().Format(time.RFC3339Nano)})
}

func (c *Clouds) serveGAR(w http.ResponseWriter, request *http.Request) {
	c.serveWithTokens(w, request, "/v2/token", "oauth2accesstoken")
}
