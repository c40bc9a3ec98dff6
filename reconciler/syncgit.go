package reconciler

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/helmward/helmward/internal/process"
)

// refreshPause is the least time between two refreshes, as anyone who can reach the port may ask for one.
const refreshPause = 5 * time.Second

// gitRefresh makes every Git source be asked again.
type gitRefresh struct {
	wake func()

	mu       sync.Mutex
	last     time.Time
	deferred bool
}

// since is the time of the last refresh. The gitRefresh may be nil.
func (g *gitRefresh) since() time.Time {
	if g == nil {
		return time.Time{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.last
}

// ask returns false if the refresh has to wait. It is made all the same, so that no push is missed.
func (g *gitRefresh) ask() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	wait := refreshPause - time.Since(g.last)
	if !g.deferred {
		g.deferred = true
		time.AfterFunc(wait, func() {
			g.mu.Lock()
			g.last, g.deferred = time.Now(), false
			g.mu.Unlock()
			g.wake()
		})
		return wait <= 0
	}
	return false
}

// listen serves the routes of the old helm-operator.
func (r *releases) listen(ctx context.Context, p *process.Process, w watches) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.options.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	r.refresh = &gitRefresh{wake: func() {
		for _, request := range w.releases(ctx, maybeGit) {
			r.queue.wake(request.NamespacedName)
		}
	}}
	routes := http.NewServeMux()
	if !p.SecuresMetrics() {
		routes.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	}
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := r.healthy(p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	routes.HandleFunc("POST /api/v1/sync-git", func(w http.ResponseWriter, _ *http.Request) {
		if !p.Leads() {
			http.Error(w, "this reconciler stands by; ask the leader", http.StatusServiceUnavailable)
		} else if !r.refresh.ask() {
			w.Header().Set("Retry-After", fmt.Sprint(refreshPause.Seconds()))
			http.Error(w, "too soon after the last; one more refresh is on its way", http.StatusTooManyRequests)
		}
	})
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second}
	return p.Add(&manager.Server{Name: "listen", Listener: listener, Server: server})
}
