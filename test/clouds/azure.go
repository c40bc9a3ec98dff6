package clouds

import "net/http"

// The one application of Azure that may pull, and its tenant.
const (
	AzureClient = "11111111-1111-1111-1111-111111111111"
	AzureTenant = "22222222-2222-2222-2222-222222222222"
)

// serveEntra answers the grant of client credentials with a federated token.
func (c *Clouds) serveEntra(w http.ResponseWriter, request *http.Request) {
	jwt := request.PostFormValue("client_assertion")
	isWellFormed := request.URL.Path == "/"+AzureTenant+"/oauth2/v2.0/token" && hasFields(request, map[string]string{
		"grant_type":            "client_credentials",
		"client_id":             AzureClient,
		"client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
		"scope":                 "https://containerregistry.azure.net/.default",
	})
	if !isWellFormed || !c.isTrusted(request.Context(), jwt, "api://AzureADTokenExchange") {
		refuse(w, "invalid_client", jwt)
		return
	}
	c.answerWithToken(w, "access token of Entra")
}

func (c *Clouds) serveACR(w http.ResponseWriter, request *http.Request) {
	if request.URL.Path != "/oauth2/exchange" {
		c.serveWithTokens(w, request, "/oauth2/token", "00000000-0000-0000-0000-000000000000")
		return
	}
	isWellFormed := hasFields(request, map[string]string{"grant_type": "access_token", "service": ACR, "tenant": AzureTenant})
	if !isWellFormed || !c.isValid(request.PostFormValue("access_token"), "access token of Entra") {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	issued, _ := c.issue(ACR)
	answer(w, http.StatusOK, map[string]string{"refresh_token": issued})
}
