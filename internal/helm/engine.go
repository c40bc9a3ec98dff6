// Package helm runs Helm's actions. It is the only importer of Helm's action, kube and storage packages.
//
// The actions render, order the hooks and build the release record. What they are given to do it with is this
// package's own: a storage driver that marks each revision and makes the last write itself, and a cluster client
// that can be interrupted while it waits and that leaves no object of a failed revision behind.
package helm

import (
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	fieldManager = "helmward"
	// requestTimeout outlasts the API server's own, so that its answer is the one reported.
	requestTimeout = 70 * time.Second
)

// Engine holds what all actions on one cluster share. It is safe for concurrent use.
type Engine struct {
	config   *rest.Config
	http     *http.Client
	metadata metadata.Interface
	apis     *apis
}

// Target names a release.
type Target struct {
	Name             string
	Namespace        string
	StorageNamespace string
	// User, unless empty, is impersonated for all that a session does.
	User string
}

// NewEngine returns an Engine. It makes no request.
func NewEngine(config *rest.Config) (*Engine, error) {
	config = rest.CopyConfig(config)
	// The API server's fairness limits us better than a client's guess.
	config.QPS, config.Timeout = -1, requestTimeout
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client.Transport = secondOpinion{client.Transport, server.JoinPath("readyz").String()}
	metadataClient, err := metadata.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return &Engine{config: config, http: client, metadata: metadataClient, apis: &apis{client: discoveryClient}}, nil
}

// APIsChanged says that the cluster's APIs have changed, or are about to.
func (e *Engine) APIsChanged() {
	e.apis.changed()
}

// History reads the records of a release from the API server.
func (e *Engine) History(ctx context.Context, target Target) (History, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": target.Name})
	if err != nil {
		return nil, err
	}
	list, err := e.metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(target.StorageNamespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, fmt.Errorf("reading Helm's records: %w", err)
	}
	return ReadHistory(list.Items), nil
}
