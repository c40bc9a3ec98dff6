package issuer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2/google"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const (
	gcpAccountAnnotation  = "iam.gke.io/gcp-service-account"
	gcpProviderAnnotation = "gcp.auth.fluxcd.io/workload-identity-provider"
	gcpScope              = "https://www.googleapis.com/auth/cloud-platform"
	garUser               = "oauth2accesstoken"
)

var (
	garHost     = regexp.MustCompile(`^(?:[a-z0-9-]+-docker\.pkg\.dev|docker\.[a-z0-9-]+\.rep\.pkg\.dev|(?:[a-z]+\.)?gcr\.io)$`)
	gcpProvider = regexp.MustCompile(`^projects/\d+/locations/global/workloadIdentityPools/[^/]+/providers/[^/]+$`)
)

// loginToGAR exchanges the service account's token at Google's STS. If the account names one of Google's, it then
// impersonates that.
func (c *Cloud) loginToGAR(ctx context.Context, client *http.Client) (transport.Login, *failure.Error) {
	if c.Account == nil {
		return ownGCPLogin(ctx)
	}
	annotations, err := c.Account.Annotations(ctx)
	if err != nil {
		return transport.Login{}, err
	}
	ofToken, ofExchange, err := c.gcpAudiences(ctx, strings.TrimSpace(annotations[gcpProviderAnnotation]))
	if err != nil {
		return transport.Login{}, err
	}
	token, err := c.Account.Token(ctx, ofToken)
	if err != nil {
		return transport.Login{}, err
	}
	began := time.Now()
	federated, err := send[accessToken](ctx, client, postForm("https://sts.googleapis.com/v1/token", url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"audience":             {ofExchange},
		"scope":                {gcpScope},
		"requested_token_type": {"urn:ietf:params:oauth:token-type:access_token"},
		"subject_token_type":   {"urn:ietf:params:oauth:token-type:jwt"},
		"subject_token":        {token},
	}, "check that the workload identity pool trusts "+c.who()))
	email := strings.TrimSpace(annotations[gcpAccountAnnotation])
	if err != nil || email == "" {
		expires := began.Add(time.Duration(federated.ExpiresIn) * time.Second)
		return transport.Login{Username: garUser, Password: federated.AccessToken, Expires: expires}, err
	}
	impersonated, err := send[generatedToken](ctx, client, exchange{
		method: http.MethodPost,
		url: "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + url.PathEscape(email) +
			":generateAccessToken",
		header: http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + federated.AccessToken}},
		body:   []byte(`{"scope":["` + gcpScope + `"]}`),
		advice: fmt.Sprintf("give %s the role iam.workloadIdentityUser on %s", c.Account, email),
	})
	return transport.Login{Username: garUser, Password: impersonated.AccessToken, Expires: impersonated.ExpireTime}, err
}

type generatedToken struct {
	AccessToken string
	ExpireTime  time.Time
}

func (g generatedToken) isComplete() bool { return g.AccessToken != "" }

// metadataTimeout ends the wait outside Google Cloud, where nothing answers.
const metadataTimeout = 3 * time.Second

// gcpAudiences returns the audience of the service account's token, and that of the exchange. On GKE both follow from the
// cluster's own names. The metadata server is asked only for those, and never for a token.
func (c *Cloud) gcpAudiences(ctx context.Context, provider string) (ofToken, ofExchange string, _ *failure.Error) {
	if gcpProvider.MatchString(provider) {
		return "//iam.googleapis.com/" + provider, "//iam.googleapis.com/" + provider, nil
	}
	const form = "projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/NAME"
	if provider != "" {
		return "", "", denied("the annotation %s of %s must have the form %s", gcpProviderAnnotation, c.Account, form)
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	project, projectErr := metadata.ProjectIDWithContext(ctx)
	location, locationErr := metadata.InstanceAttributeValueWithContext(ctx, "cluster-location")
	name, nameErr := metadata.InstanceAttributeValueWithContext(ctx, "cluster-name")
	if errors.Join(projectErr, locationErr, nameErr) != nil {
		return "", "", denied("GKE's metadata server does not name this cluster; outside GKE, annotate %s with %s=%s",
			c.Account, gcpProviderAnnotation, form)
	}
	pool := project + ".svc.id.goog"
	return pool, fmt.Sprintf("identitynamespace:%s:https://container.googleapis.com/v1/projects/%s/locations/%s/clusters/%s",
		pool, project, location, name), nil
}

func ownGCPLogin(ctx context.Context) (transport.Login, *failure.Error) {
	const advice = "give its service accounts a role in Google Cloud"
	tokens, err := google.DefaultTokenSource(ctx, gcpScope)
	if err != nil {
		return transport.Login{}, noOwnIdentity(advice)
	}
	token, err := tokens.Token()
	if err != nil {
		return transport.Login{}, noOwnIdentity(advice)
	}
	return transport.Login{Username: garUser, Password: token.AccessToken, Expires: token.Expiry}, nil
}
