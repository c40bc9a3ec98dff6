package process

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scope is the namespaces that a process watches. An empty one is the whole cluster.
type Scope []string

// Watches tells whether a namespace is in the caches. "" stands for what is in no namespace.
func (s Scope) Watches(namespace string) bool {
	return len(s) == 0 || slices.Contains(s, namespace)
}

// Namespaces returns those to list or watch one by one. For the whole cluster that is "" alone.
func (s Scope) Namespaces() []string {
	if len(s) == 0 {
		return []string{""}
	}
	return s
}

// GetClient returns a client that reads from the caches, and from the API server what is out of their scope.
func (p *Process) GetClient() client.Client {
	return scopedClient{Client: p.Manager.GetClient(), live: p.live, scope: p.options.Scope}
}

// Scope returns the namespaces that the process watches.
func (p *Process) Scope() Scope {
	return p.options.Scope
}

type scopedClient struct {
	client.Client
	live  client.Reader
	scope Scope
}

func (c scopedClient) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if !c.scope.Watches(key.Namespace) {
		return c.live.Get(ctx, key, into, options...)
	}
	return c.Client.Get(ctx, key, into, options...)
}
