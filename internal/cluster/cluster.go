// Package cluster is one Kubernetes cluster as a value: its clients, the APIs that it serves, and the ways to read,
// write and watch an object in it. It knows nothing of Helm's releases.
package cluster

import (
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/helmward/helmward/internal/lru"
)

const (
	// FieldManager is the name under which Helmward writes.
	FieldManager = "helmward"
	// requestTimeout is longer than the API server's own, so that its answer is the one reported.
	requestTimeout = 70 * time.Second
)

// Cluster holds the connections and the discovery that all releases share. It is safe for concurrent use.
type Cluster struct {
	config   *rest.Config
	http     *http.Client
	metadata metadata.Interface
	apis     *apis
	// creations are the requests of CreateShared that are under way, and passedDryRuns has the times of those.
	creations     singleflight.Group
	passedDryRuns *lru.Cache[string, time.Time]
}

// New returns a Cluster. It makes no request.
func New(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// The API server's priority and fairness limits requests better than a client's guess.
	config.QPS, config.Timeout = -1, requestTimeout
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client.Transport = retryForbidden{client.Transport, server.JoinPath("readyz").String()}
	metadataClient, err := metadata.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	const keptDryRuns = 1000
	return &Cluster{
		config: config, http: client, metadata: metadataClient, apis: &apis{client: discoveryClient},
		passedDryRuns: lru.New[string, time.Time](keptDryRuns, nil),
	}, nil
}

// Metadata reads the metadata of objects with Helmward's own rights.
func (c *Cluster) Metadata() metadata.Interface {
	return c.metadata
}

// ClientOptions say how a Client acts. Each may be left out.
type ClientOptions struct {
	// User is impersonated for every request.
	User string
	// Fence is asked before every write.
	Fence Fence
	// Warn gets the warnings of the API server.
	Warn func(message string)
}

// Client is one identity at work in a Cluster. It is meant to be short-lived: it trusts no discovery from before it
// was made to say that a kind is not served.
type Client struct {
	cluster  *Cluster
	created  time.Time
	user     string
	warn     warningHandler
	dynamic  dynamic.Interface
	metadata func() (metadata.Interface, error)
	core     corev1client.CoreV1Interface
}

// Client returns a Client that shares the Cluster's connections.
func (c *Cluster) Client(options ClientOptions) (*Client, error) {
	config, httpClient := rest.CopyConfig(c.config), new(*c.http)
	config.WarningHandler, config.WarningHandlerWithContext = nil, warningHandler(options.Warn)
	httpClient.Transport = limitAnswers{httpClient.Transport}
	if options.User != "" {
		user := transport.ImpersonationConfig{UserName: options.User}
		httpClient.Transport = transport.NewImpersonatingRoundTripper(user, httpClient.Transport)
	}
	if options.Fence != nil {
		httpClient.Transport = options.Fence.Wrap(httpClient.Transport)
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	binary := rest.CopyConfig(config)
	binary.ContentType = runtime.ContentTypeProtobuf
	core, err := corev1client.NewForConfigAndClient(binary, httpClient)
	if err != nil {
		return nil, err
	}
	return &Client{
		cluster: c, created: time.Now(), user: options.User, warn: options.Warn, dynamic: dynamicClient, core: core,
		metadata: func() (metadata.Interface, error) { return metadata.NewForConfigAndClient(config, httpClient) },
	}, nil
}

// Cluster returns the cluster that the Client works in.
func (c *Client) Cluster() *Cluster {
	return c.cluster
}

// Core returns the typed client of the core API group.
func (c *Client) Core() corev1client.CoreV1Interface {
	return c.core
}
