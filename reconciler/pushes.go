package reconciler

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// pushes knows when this process first saw the sync annotation of each ChartSource with the value that it has now. The
// value is no time to go by, as the replica that has written it has another clock. It is safe for concurrent use.
type pushes struct {
	mu   sync.Mutex
	seen map[types.NamespacedName]push
}

type push struct {
	annotation string
	at         time.Time
}

// at returns zero for a ChartSource that has no such annotation.
func (p *pushes) at(shared *v1.ChartSource) time.Time {
	annotation, key := shared.Annotations[v1.SyncAnnotation], client.ObjectKeyFromObject(shared)
	if annotation == "" {
		return time.Time{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen[key].annotation != annotation {
		p.seen[key] = push{annotation: annotation, at: time.Now()}
	}
	return p.seen[key].at
}

func (p *pushes) forget(key types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seen, key)
}
