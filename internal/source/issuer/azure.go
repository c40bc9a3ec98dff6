package issuer

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const (
	azureAudience         = "api://AzureADTokenExchange"
	azureClientAnnotation = "azure.workload.identity/client-id"
	azureTenantAnnotation = "azure.workload.identity/tenant-id"
	// acrUser tells the registry that the password is a refresh token.
	acrUser = "00000000-0000-0000-0000-000000000000"
)

var (
	// acrHost captures the top-level domain, which tells Azure's clouds apart.
	acrHost          = regexp.MustCompile(`^[a-z0-9-]+(?:\.[a-z0-9]+\.geo)?\.azurecr\.(io|cn|us)$`)
	azureAuthorities = map[string]string{
		"io": "login.microsoftonline.com", "cn": "login.chinacloudapi.cn", "us": "login.microsoftonline.us",
	}
)

// azureAssertion is a service account's token, and the application that trusts it.
type azureAssertion struct {
	client, tenant, token string
}

type refreshToken struct {
	RefreshToken string `json:"refresh_token"`
}

func (r refreshToken) isComplete() bool { return r.RefreshToken != "" }

// loginToACR gets a token of Microsoft Entra that is good only for registries, and has the registry exchange it.
func (c *Cloud) loginToACR(ctx context.Context, client *http.Client, host string) (transport.Login, *failure.Error) {
	assertion, err := c.azureAssertion(ctx)
	if err != nil {
		return transport.Login{}, err
	}
	began, authority := time.Now(), azureAuthorities[acrHost.FindStringSubmatch(host)[1]]
	endpoint := "https://" + authority + "/" + url.PathEscape(assertion.tenant) + "/oauth2/v2.0/token"
	access, err := send[accessToken](ctx, client, postForm(endpoint, url.Values{
		"grant_type":            {"client_credentials"},
		"client_id":             {assertion.client},
		"scope":                 {"https://containerregistry.azure.net/.default"},
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		"client_assertion":      {assertion.token},
	}, fmt.Sprintf("check that the client %s has a federated credential for %s", assertion.client, c.who())))
	if err != nil {
		return transport.Login{}, err
	}
	refresh, err := send[refreshToken](ctx, client, postForm("https://"+host+"/oauth2/exchange", url.Values{
		"grant_type":   {"access_token"},
		"service":      {host},
		"tenant":       {assertion.tenant},
		"access_token": {access.AccessToken},
	}, fmt.Sprintf("give the client %s the role AcrPull there", assertion.client)))
	expires := began.Add(time.Duration(access.ExpiresIn) * time.Second)
	// The answer does not say how long the refresh token lasts, but the token itself does.
	var claims jwt.RegisteredClaims
	if _, _, unreadable := jwt.NewParser().ParseUnverified(refresh.RefreshToken, &claims); unreadable == nil && claims.ExpiresAt != nil {
		expires = claims.ExpiresAt.Time
	}
	return transport.Login{Username: acrUser, Password: refresh.RefreshToken, Expires: expires}, err
}

func (c *Cloud) azureAssertion(ctx context.Context) (azureAssertion, *failure.Error) {
	if c.Account == nil {
		return ownAzureAssertion()
	}
	annotated, err := c.required(ctx, azureClientAnnotation, azureTenantAnnotation)
	if err != nil {
		return azureAssertion{}, err
	}
	token, err := c.Account.Token(ctx, azureAudience)
	return azureAssertion{client: annotated[0], tenant: annotated[1], token: token}, err
}

// ownAzureAssertion reads what Azure's workload identity webhook has given this pod.
func ownAzureAssertion() (azureAssertion, *failure.Error) {
	token, err := os.ReadFile(os.Getenv("AZURE_FEDERATED_TOKEN_FILE")) //nolint:gosec // Whoever runs the process sets it.
	own := azureAssertion{
		client: os.Getenv("AZURE_CLIENT_ID"), tenant: os.Getenv("AZURE_TENANT_ID"), token: strings.TrimSpace(string(token)),
	}
	if err != nil || own.client == "" || own.tenant == "" {
		return own, noOwnIdentity("label its pods azure.workload.identity/use=true and annotate its service accounts")
	}
	return own, nil
}
