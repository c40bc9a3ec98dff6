// Package cli is the commands that a person runs. What they answer comes from the webhook's and the reconciler's own code.
package cli

import (
	"sync"
	"time"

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

// Connect returns a client with a deadline on every request.
func Connect(config *rest.Config) (client.Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, 30*time.Second
	return client.New(config, client.Options{Scheme: scheme(), FieldOwner: "helmward-cli"})
}
