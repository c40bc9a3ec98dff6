package issuer

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

// ServiceAccount is one that a cloud trusts. Its errors are shown to users.
type ServiceAccount interface {
	// String names it in messages.
	String() string
	Annotations(ctx context.Context) (map[string]string, *failure.Error)
	// Token returns a new token that only this audience accepts.
	Token(ctx context.Context, audience string) (string, *failure.Error)
}

// Cloud issues logins for the registries of one cloud.
type Cloud struct {
	Provider v1.CloudProvider
	// Account is nil for the identity of the process itself.
	Account ServiceAccount
	// Owner identifies the ChartSource. A namespace that is made again under an old name shares nothing with the old one.
	Owner string
}

// HashInput implements transport.Issuer.
func (c *Cloud) HashInput() string {
	return fmt.Sprintf("%s %v %s", c.Provider, c.Account, c.Owner)
}

// registries has the hosts of each cloud, which are the only ones that its tokens go to.
var registries = map[v1.CloudProvider]struct {
	pattern *regexp.Regexp
	example string
}{
	v1.CloudAWS:   {ecrHost, "ACCOUNT.dkr.ecr.REGION.amazonaws.com"},
	v1.CloudGCP:   {garHost, "REGION-docker.pkg.dev"},
	v1.CloudAzure: {acrHost, "NAME.azurecr.io"},
}

// CheckHost refuses a registry that is not the cloud's own, or is not reached over TLS on its usual port.
func (c *Cloud) CheckHost(registry *url.URL) *failure.Error {
	own, isKnown := registries[c.Provider]
	switch {
	case !isKnown:
		return failure.Newf(failure.Invalid, failure.PartCredentials, "the provider %s needs a newer Helmward", c.Provider)
	case registry.Scheme == "http" || address.Port(registry) != "443" || !own.pattern.MatchString(hostOf(registry)):
		return failure.Newf(failure.Invalid, failure.PartCredentials,
			"a token of %s goes only to its own registries, such as %s, and %s is none", c.Provider, own.example, registry.Host)
	}
	return nil
}

func hostOf(registry *url.URL) string {
	return strings.ToLower(registry.Hostname())
}

// Issue implements transport.Issuer.
func (c *Cloud) Issue(ctx context.Context, client *http.Client, registry *url.URL) (transport.Login, *failure.Error) {
	if err := c.CheckHost(registry); err != nil {
		return transport.Login{}, err
	}
	switch host := hostOf(registry); c.Provider {
	case v1.CloudAWS:
		return c.loginToECR(ctx, client, host)
	case v1.CloudGCP:
		return c.loginToGAR(ctx, client)
	default:
		return c.loginToACR(ctx, client, host)
	}
}

// who names the identity in messages.
func (c *Cloud) who() string {
	if c.Account == nil {
		return "Helmward's own identity"
	}
	return c.Account.String()
}

// required returns the values of annotations that the service account must have.
func (c *Cloud) required(ctx context.Context, names ...string) ([]string, *failure.Error) {
	annotations, err := c.Account.Annotations(ctx)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, name := range names {
		value := strings.TrimSpace(annotations[name])
		if value == "" {
			return nil, denied("%s lacks the annotation %s; add it", c.Account, name)
		}
		values = append(values, value)
	}
	return values, nil
}

// noOwnIdentity leaves out the library's error, which may quote a file or an answer with secrets in it.
func noOwnIdentity(advice string) *failure.Error {
	return denied("Helmward's own identity gives no credentials; %s, or set serviceAccountName", advice)
}
