// Package clouds stands in for the token services and the registries of AWS, Google Cloud and Azure, as their documents
// describe them. It is a proxy on loopback that answers for their real host names itself, and connects to nothing.
package clouds

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testcerts"
)

// The hosts of the three registries.
const (
	ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
	GAR = "europe-docker.pkg.dev"
	ACR = "shop.azurecr.io"
)

// Clouds is a running stand-in for all three.
type Clouds struct {
	// Registry has the charts that each of the three registries serves, at oci://<host>/charts.
	Registry *ociregistry.Registry
	// CA has issued the certificate of every host.
	CA testcerts.Pair

	cluster       client.Client
	life          time.Duration
	proxy, secure *httptest.Server
	metadata      *httptest.Server
	hosts         map[string]http.HandlerFunc

	mu      sync.Mutex
	trusted string
	tokens  map[string]token
	expired int
}

// token is one that was issued, or was received from the cluster.
type token struct {
	kind    string
	expires time.Time
}

// Start starts clouds that check the tokens of service accounts with a cluster. The tokens that they issue last so long.
func Start(cluster client.Client, life time.Duration) *Clouds {
	c := &Clouds{Registry: ociregistry.Start(nil), CA: testcerts.NewCA(), cluster: cluster, life: life, tokens: map[string]token{}}
	c.hosts = map[string]http.HandlerFunc{
		ECR: c.serveECR, "sts.eu-west-1.amazonaws.com": c.serveAWSSTS, "api.ecr.eu-west-1.amazonaws.com": c.serveECRAPI,
		GAR: c.serveGAR, "sts.googleapis.com": c.serveGoogleSTS, "iamcredentials.googleapis.com": c.serveGoogleIAM,
		ACR: c.serveACR, "login.microsoftonline.com": c.serveEntra,
	}
	c.secure = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c.hosts[request.Host](w, request)
	}))
	issued := c.CA.Issue(slices.Collect(maps.Keys(c.hosts))...)
	pair, _ := tls.X509KeyPair(issued.Certificate, issued.Key) // It has just been made.
	c.secure.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	c.secure.StartTLS()
	c.proxy, c.metadata = httptest.NewServer(http.HandlerFunc(c.tunnel)), httptest.NewServer(http.HandlerFunc(c.serveMetadata))
	return c
}

// Env returns the variables that lead a program here. It must also trust the CA.
func (c *Clouds) Env() []string {
	return []string{
		"HTTPS_PROXY=" + c.proxy.URL, "NO_PROXY=127.0.0.1", "GCE_METADATA_HOST=" + c.metadata.Listener.Addr().String(),
	}
}

// Close stops all servers.
func (c *Clouds) Close() {
	for _, server := range []*httptest.Server{c.secure, c.proxy, c.metadata} {
		server.CloseClientConnections()
		server.Close()
	}
	c.Registry.Close()
}

// tunnel connects a client to the server for all hosts.
func (c *Clouds) tunnel(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodConnect || c.hosts[strings.TrimSuffix(request.Host, ":443")] == nil {
		http.Error(w, "no such host", http.StatusBadGateway)
		return
	}
	inner, err := net.Dial("tcp", c.secure.Listener.Addr().String())
	if err != nil {
		return
	}
	defer func() { _ = inner.Close() }()
	outer, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = outer.Close() }()
	_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(inner, outer) }()
	_, _ = io.Copy(outer, inner)
}

// Trust makes this the one service account that the clouds trust.
func (c *Clouds) Trust(namespace, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trusted = "system:serviceaccount:" + namespace + ":" + name
}

// isTrusted asks the cluster whose token this is, and whether it is for the audience.
func (c *Clouds) isTrusted(ctx context.Context, jwt, audience string) bool {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: jwt, Audiences: []string{audience}}}
	err := c.cluster.Create(ctx, review)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens[jwt] = token{kind: "service account"}
	return err == nil && review.Status.Authenticated && review.Status.User.Username == c.trusted
}

// issue returns a new token, which is good for one purpose.
func (c *Clouds) issue(kind string) (text string, expires time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, expires = rand.Text(), time.Now().Add(c.life)
	c.tokens[text] = token{kind: kind, expires: expires}
	return text, expires
}

func (c *Clouds) isValid(text, kind string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.tokens[text]
	if found.kind == kind && time.Now().After(found.expires) {
		c.expired++
		return false
	}
	return found.kind == kind
}

// Issued counts the tokens that are passwords for a registry.
func (c *Clouds) Issued(registry string) (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.tokens {
		if one.kind == registry {
			count++
		}
	}
	return count
}

// Expired counts how often a token was shown after it had expired.
func (c *Clouds) Expired() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.expired
}

// Tokens returns all that were issued or received.
func (c *Clouds) Tokens() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.tokens))
}

// serveWithTokens is a registry that has a token service of its own, which takes a user name and a password.
func (c *Clouds) serveWithTokens(w http.ResponseWriter, request *http.Request, tokenPath, user string) {
	name, password, _ := request.BasicAuth()
	switch bearer := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "); {
	case request.URL.Path == tokenPath && name == user && c.isValid(password, request.Host):
		issued, _ := c.issue("session at " + request.Host)
		answer(w, http.StatusOK, map[string]string{"access_token": issued})
	case c.isValid(bearer, "session at "+request.Host):
		c.Registry.ServeHTTP(w, request)
	default:
		w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+request.Host+tokenPath+`",service="`+request.Host+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

// oauthToken is the answer of an OAuth token service.
type oauthToken struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
}

func (c *Clouds) answerWithToken(w http.ResponseWriter, kind string) {
	issued, _ := c.issue(kind)
	answer(w, http.StatusOK, oauthToken{AccessToken: issued, TokenType: "Bearer", ExpiresIn: int(c.life.Seconds())})
}

// refuse quotes the token, as a careless service might.
func refuse(w http.ResponseWriter, code, jwt string) {
	answer(w, http.StatusBadRequest, map[string]string{"error": code, "error_description": "not trusted: " + jwt})
}

// hasFields reports whether a form has these values.
func hasFields(request *http.Request, wanted map[string]string) bool {
	for name, value := range wanted {
		if request.PostFormValue(name) != value {
			return false
		}
	}
	return true
}
