package issuer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

// PublicGitHubAPI is where an App logs in unless its Secret names a GitHub Enterprise server.
const PublicGitHubAPI = "https://api.github.com"

// GitHubApp issues the tokens of one installation of an App.
type GitHubApp struct {
	// BaseURL is that of the API.
	BaseURL string

	id, installation, owner, privateKey string
}

var digits = regexp.MustCompile(`^[0-9]*$`)

// ReadGitHubApp reads the data of a Secret, under the keys that Flux uses. It returns nil if that has none of them. Its
// errors never hold any of the data.
func ReadGitHubApp(data map[string][]byte) (*GitHubApp, error) {
	value := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(string(data[key]), "\ufeff")) }
	app := GitHubApp{
		id: value("githubAppID"), installation: value("githubAppInstallationID"), owner: value("githubAppInstallationOwner"),
		privateKey: value("githubAppPrivateKey"), BaseURL: strings.TrimRight(value("githubAppBaseURL"), "/"),
	}
	if app == (GitHubApp{}) {
		return nil, nil
	}
	app.BaseURL = cmp.Or(app.BaseURL, PublicGitHubAPI)
	_, badURL := address.ParseHTTP(app.BaseURL)
	switch {
	case app.id == "" || app.privateKey == "":
		return nil, errors.New("a GitHub App needs both githubAppID and githubAppPrivateKey")
	case (app.installation == "") == (app.owner == ""):
		return nil, errors.New("a GitHub App needs exactly one of githubAppInstallationID and githubAppInstallationOwner")
	case !digits.MatchString(app.installation):
		return nil, errors.New("its githubAppInstallationID is not a number")
	case badURL != nil || address.UserName(app.BaseURL) != "":
		return nil, errors.New("its githubAppBaseURL is not a URL such as https://github.example.com/api/v3")
	}
	return &app, nil
}

// HashInput implements transport.Issuer.
func (g *GitHubApp) HashInput() string {
	return fmt.Sprintf("github %q", *g)
}

type installationToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (i installationToken) isComplete() bool { return i.Token != "" }

type installation struct {
	ID int64 `json:"id"`
}

func (i installation) isComplete() bool { return i.ID != 0 }

// Issue implements transport.Issuer.
func (g *GitHubApp) Issue(ctx context.Context, client *http.Client, _ *url.URL) (transport.Login, *failure.Error) {
	proof, err := g.proof()
	if err != nil {
		return transport.Login{}, err
	}
	call := func(method, path string) exchange {
		return exchange{
			method: method, url: g.BaseURL + path,
			header: http.Header{"Accept": {"application/vnd.github+json"}, "Authorization": {"Bearer " + proof}},
			advice: "check the App's ID and key, and that it is installed where the Secret says",
		}
	}
	id := g.installation
	if id == "" {
		// This path serves organisations too.
		found, err := send[installation](ctx, client, call(http.MethodGet, "/users/"+url.PathEscape(g.owner)+"/installation"))
		if err != nil {
			return transport.Login{}, err
		}
		id = fmt.Sprint(found.ID)
	}
	issued, err := send[installationToken](ctx, client, call(http.MethodPost, "/app/installations/"+id+"/access_tokens"))
	return transport.Login{Username: "x-access-token", Password: issued.Token, Expires: issued.ExpiresAt}, err
}

// proof returns the JWT by which the App logs in. It is dated back, in case GitHub's clock is behind ours.
func (g *GitHubApp) proof() (string, *failure.Error) {
	errKey := denied("the Secret's githubAppPrivateKey is not the RSA key in PEM that GitHub has made for the App")
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(g.privateKey))
	if err != nil {
		return "", errKey
	}
	issued := time.Now().Add(-30 * time.Second)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: g.id, IssuedAt: jwt.NewNumericDate(issued), ExpiresAt: jwt.NewNumericDate(issued.Add(2 * time.Minute)),
	}).SignedString(key)
	if err != nil {
		return "", errKey
	}
	return signed, nil
}
