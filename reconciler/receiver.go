package reconciler

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/receiver"
)

// serveReceiver takes pushes, on a standby too.
func serveReceiver(ctx context.Context, p *process.Process, refs *references, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("--receiver-addr: %w", err)
	}
	writer, err := p.Unfenced()
	if err != nil {
		return err
	}
	reader := watchedOnly{Reader: referenceGetter{references: refs}, scope: p.Scope()}
	server := &http.Server{
		Handler: receiver.New(reader, writer).Handler(), ReadTimeout: 10 * time.Second, MaxHeaderBytes: 32 << 10,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	return p.Add(&manager.Server{Name: "receiver", Listener: listener, Server: server})
}

// watchedOnly finds nothing in a namespace that is not watched, so that a stranger causes no request to the API server.
type watchedOnly struct {
	client.Reader
	scope process.Scope
}

func (w watchedOnly) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if !w.scope.Watches(key.Namespace) {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return w.Reader.Get(ctx, key, into, options...)
}
