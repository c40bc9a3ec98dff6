package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/registration"
	"github.com/helmward/helmward/internal/token"
)

// caller says how far a request is believed. Anyone who reaches the port can name any user in one.
type caller int

const (
	// trusted has shown a client certificate or the token. It is the zero value because a program that calls
	// the rules itself, as the command line does, cannot set a caller.
	trusted caller = iota
	// untrusted has shown neither, and no trusted call is to be expected. It gets all that needs no trust.
	untrusted
	// accessOnly has shown neither. If it is the API server, that also calls a route with the token, which does the work.
	// This call makes only the checks that must fail closed, as the API server ignores a failure of the other.
	accessOnly
)

// The routes. Those that the API server calls with a token are in tokenRoutes.
const (
	routeAnnounce = "announce-helmrelease"
	routeMutate   = "mutate-helmrelease"
	routeStamp    = "stamp-helmrelease"
	routeRelease  = "validate-helmrelease"
	routeSource   = "validate-chartsource"
	routePolicy   = "validate-helmreleasepolicy"
	routeApprover = "mutate-helmreleaseapproval"
	routeApproval = "validate-helmreleaseapproval"
)

// tokenRoutes has the route of each entry that ships with no path.
var tokenRoutes = map[string]string{
	"trusted.announce.helmreleases.helmward.io":         routeAnnounce,
	"trusted.stamp.helmreleases.helmward.io":            routeStamp,
	"trusted.validate.helmreleases.helmward.io":         routeRelease,
	"trusted.validate.chartsources.helmward.io":         routeSource,
	"trusted.validate.helmreleaseapprovals.helmward.io": routeApproval,
}

// callerOf judges a request to a route without a token. withToken is the route with a token that would do its work.
func (a *Admission) callerOf(request *http.Request, withToken string) caller {
	switch {
	case request.TLS != nil && len(request.TLS.VerifiedChains) > 0:
		return trusted
	case a.tokens != nil && a.tokens.IsCalled(request.Context(), withToken):
		return accessOnly
	default:
		return untrusted
	}
}

// hasToken judges a request to a route with a token.
func (a *Admission) hasToken(request *http.Request) bool {
	return a.tokens != nil && a.tokens.Accepts(request.Context(), request.PathValue("token"))
}

// withoutToken answers a call of an entry whose path has no token, or a wrong one. It admits, as the API server would if
// the call failed. But if the other routes count on that entry, nobody has checked the object, and the user is told.
func (a *Admission) withoutToken(ctx context.Context) Findings {
	if a.tokens == nil || !a.tokens.IsCalled(ctx, routeRelease) {
		return Findings{}
	}
	return warning("", "the chart and its values were not checked, as the API server did not have the webhook's present token; "+
		"apply again with --dry-run=server to check them")
}

// setUpCallers has the server ask for client certificates, or else returns a running keeper of the token.
func setUpCallers(p *process.Process, options Options, config *tls.Config) (*token.Keeper, error) {
	if options.ClientCAFile != "" {
		return nil, requireClientCertificates(config, options.ClientCAFile)
	}
	secret := client.ObjectKey{Namespace: options.Certificate.Secret.Namespace, Name: options.TokenSecret}
	keeper := token.NewKeeper(p.Live(), token.Options{Secret: secret, Configuration: options.Certificate.Configuration, Routes: tokenRoutes})
	return keeper, errors.Join(
		p.Add(manager.RunnableFunc(keeper.Start)),
		p.Add(registration.Watch(p, keeper.Configuration, secret, keeper.Changed)),
		p.Require("token", func(*http.Request) error {
			select {
			case <-keeper.Settled():
				return nil
			default:
				return errors.New("the token is not in the webhook configurations yet")
			}
		}),
	)
}

// requireClientCertificates has a server turn away every caller whose certificate no CA in a file verifies. The file is
// read for each new connection, so a CA can be replaced with no restart.
func requireClientCertificates(config *tls.Config, file string) error {
	base := config.Clone()
	base.ClientAuth, base.NextProtos = tls.RequireAndVerifyClientCert, []string{"h2", "http/1.1"}
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		bundle, err := os.ReadFile(file) //nolint:gosec // The operator names it.
		if err != nil {
			return nil, fmt.Errorf("--client-ca-file: %w", err)
		}
		current := base.Clone()
		current.ClientCAs = x509.NewCertPool()
		if !current.ClientCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("--client-ca-file: %s holds no PEM certificate", file)
		}
		return current, nil
	}
	_, err := config.GetConfigForClient(nil)
	return err
}
