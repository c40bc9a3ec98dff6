package helm

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/storage"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/values"
)

// Session is one look at a release and at most one action on it. One goroutine at a time may use it, except for
// History.
type Session struct {
	ctx     context.Context //nolint:containedctx // Helm's interfaces take none.
	engine  *Engine
	target  Target
	opened  time.Time
	config  *rest.Config
	http    *http.Client
	core    corev1client.CoreV1Interface
	dynamic dynamic.Interface
	// secrets are removed from every error and warning.
	secrets redact.Secrets
	known   map[string]any
	stored  map[int]*Stored
	// quiet drops the warnings of the API server.
	quiet bool

	mu       sync.Mutex
	history  History
	warnings []string
}

// Open starts a session from a history that was just read from the API server. The session outlives ctx: a request
// that is cut off would leave its outcome unknown, so actions are ended through their Pace.
//
// secrets are those of the known values that came from Secrets.
func (e *Engine) Open(ctx context.Context, target Target, history History, known map[string]any, secrets redact.Secrets) (*Session, error) {
	s := &Session{
		ctx: context.WithoutCancel(ctx), engine: e, target: target, opened: time.Now(),
		config: rest.CopyConfig(e.config), http: e.http, secrets: slices.Clip(secrets), known: known, stored: map[int]*Stored{}, history: history,
	}
	s.config.WarningHandler, s.config.WarningHandlerWithContext = nil, warningHandler{s}
	if target.User != "" {
		// The connections stay shared. The configuration is for the clients that Helm builds itself.
		s.config.Impersonate = rest.ImpersonationConfig{UserName: target.User}
		s.http = new(*e.http)
		s.http.Transport = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: target.User}, e.http.Transport)
	}
	var err error
	if s.dynamic, err = dynamic.NewForConfigAndClient(s.config, s.http); err != nil {
		return nil, err
	}
	binary := rest.CopyConfig(s.config)
	binary.ContentType = runtime.ContentTypeProtobuf
	s.core, err = corev1client.NewForConfigAndClient(binary, s.http)
	return s, err
}

// History returns the records as the session last read or wrote them.
func (s *Session) History() History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history
}

func (s *Session) setHistory(history History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = history
}

// Warnings returns what the API server warned of, such as unknown fields, and what failed without failing the action.
func (s *Session) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

func (s *Session) warn(message string) {
	message = s.secrets.From(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.warnings, message) {
		s.warnings = append(s.warnings, message)
	}
}

type warningHandler struct{ session *Session }

func (h warningHandler) HandleWarningHeaderWithContext(_ context.Context, _ int, _, message string) {
	if !h.session.quiet {
		h.session.warn(message)
	}
}

// conceal takes the values of a revision that had some from a Secret. Nothing says which, so all that are not
// known to be harmless count as secret.
func (s *Session) conceal(stored map[string]any) {
	known := sets.New(values.Scalars(s.known)...)
	s.secrets = append(s.secrets, slices.DeleteFunc(values.Scalars(stored), known.Has)...)
}

// redacted is the only way that an error of an action leaves the package.
func (s *Session) redacted(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrHandedOver) {
		return ErrHandedOver
	}
	message := s.secrets.From(err.Error())
	if s.target.User != "" && strings.Contains(message, "is forbidden: User") {
		message += "; grant that to the service account, or check spec.serviceAccountName"
	}
	return errors.New(message)
}

// configuration wires a driver and a client into Helm.
func (s *Session) configuration(d *driver, c *cluster) (*action.Configuration, error) {
	apis, err := s.engine.apis.current()
	if err != nil {
		return nil, err
	}
	return &action.Configuration{
		RESTClientGetter: configGetter{s.config},
		Releases:         storage.Init(d),
		KubeClient:       c,
		Capabilities:     apis.capabilities,
		Log:              func(string, ...any) {},
	}, nil
}

// configGetter serves the recreation of pods. With capabilities preset and CRDs applied beforehand, Helm asks it for
// nothing else.
type configGetter struct{ config *rest.Config }

func (g configGetter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (configGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return nil, errors.ErrUnsupported
}

func (configGetter) ToRESTMapper() (meta.RESTMapper, error) { return nil, errors.ErrUnsupported }

// transient tells a failure of the API server, or of the way to it, from its refusal of a request.
func transient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || apierrors.IsConflict(err)
	}
	var network net.Error
	// An answer that breaks off over HTTP/2 has errors of many types, some unexported. client-go words them alike.
	torn := err != nil && strings.Contains(err.Error(), "error when reading response body")
	return errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF) || torn
}
