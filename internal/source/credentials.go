package source

import (
	"maps"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/issuer"
	"github.com/helmward/helmward/internal/source/transport"
)

type (
	// CloudIdentity says as whom to log in to the registry of a cloud.
	CloudIdentity = issuer.Cloud
	// ServiceAccount is one that a cloud trusts.
	ServiceAccount = issuer.ServiceAccount
)

// ReadCredentials reads the data of a Secret. Its errors never hold any of that data.
func ReadCredentials(data map[string][]byte) (Credentials, error) {
	app, err := issuer.ReadGitHubApp(data)
	switch {
	case err != nil:
		return Credentials{}, err
	case app != nil:
		return transport.ReadCredentials(data, app)
	}
	return transport.ReadCredentials(data, nil)
}

// ReadCredentialsFor is like ReadCredentials, but a password with no username goes with the user that the URL names.
func ReadCredentialsFor(url string, data map[string][]byte) (Credentials, error) {
	if user := address.UserName(url); user != "" && len(data["username"]) == 0 && len(data["password"]) > 0 {
		data = maps.Clone(data)
		data["username"] = []byte(user)
	}
	return ReadCredentials(data)
}

// WithIdentity returns a location whose login is issued by a cloud. It refuses a registry that is not that cloud's.
func WithIdentity(location Location, identity *CloudIdentity) (Location, *Error) {
	reference, err := address.ParseRegistry(location.URL)
	if err != nil {
		return location, err
	}
	location.Credentials = location.Credentials.IssuedBy(identity)
	return location, identity.CheckHost(address.RegistryURL(reference, location.PlainHTTP))
}

// ThirdParty returns the URL of a token service that the credentials have chosen, or "". The public GitHub and the host
// of the source itself do not count.
func ThirdParty(location Location) string {
	app, isApp := location.Credentials.Issuer().(*issuer.GitHubApp)
	if !isApp || app.BaseURL == issuer.PublicGitHubAPI {
		return ""
	}
	api, apiErr := address.Parse(app.BaseURL)
	own, ownErr := address.Parse(location.URL)
	if apiErr == nil && ownErr == nil && address.SameOrigin(api, own) {
		return ""
	}
	return app.BaseURL
}
