// Package cli is the commands that a person runs. What they answer comes from the webhook's and the reconciler's own code.
package cli

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/render"
)

var scheme = sync.OnceValue(process.Scheme)

// Tools are what releases are fetched and rendered with.
type Tools struct {
	Inputs inputs.Resolver
	Pool   *render.Pool
	// Namespace is that of objects that name none.
	Namespace string
}

// Connect returns a client with a deadline on every request but a watch.
func Connect(config *rest.Config) (client.WithWatch, error) {
	bounded, endless := rest.CopyConfig(config), rest.CopyConfig(config)
	bounded.QPS, bounded.Timeout = -1, 30*time.Second
	endless.QPS, endless.Timeout = -1, 0
	requests, err := client.New(bounded, client.Options{Scheme: scheme(), FieldOwner: "helmward-cli"})
	if err != nil {
		return nil, err
	}
	watches, err := client.NewWithWatch(endless, client.Options{Scheme: scheme(), Mapper: requests.RESTMapper()})
	if err != nil {
		return nil, err
	}
	return connection{requests, watches}, nil
}

// connection sends watches through a client of their own.
type connection struct {
	client.Client
	watches client.WithWatch
}

func (c connection) Watch(ctx context.Context, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
	return c.watches.Watch(ctx, list, options...)
}
