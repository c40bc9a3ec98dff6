package main

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/test/testbed"
)

// The releases are in two shards. That of the lone reconciler needs no lease, so it can be killed every few seconds.
const shardLabel, loneShard, pairShard = "chaos.test/shard", "lone", "pair"

// pair is two reconcilers that share a lease.
type pair struct {
	*rig
	replicasMu sync.Mutex
	replicas   [2]*testbed.Program
	// frozen is a former leader that is thawed once the other leads, and thawed notes the end of that.
	frozen *testbed.Program
	thawed func()
}

func leads(program *testbed.Program) bool {
	return program != nil && alive(program) == nil && strings.Contains(strings.ToLower(program.Log()), "successfully acquired lease")
}

// keepRunning replaces each replica that has ended, as a Deployment would.
func (p *pair) keepRunning(ctx context.Context) {
	wait.UntilWithContext(ctx, func(context.Context) {
		p.replicasMu.Lock()
		defer p.replicasMu.Unlock()
		for i, replica := range p.replicas {
			if p.frozen != nil && replica != p.frozen && leads(replica) {
				p.frozen.Thaw()
				p.thawed()
				p.frozen = nil
			}
			if replica == nil || alive(replica) != nil {
				if err := p.replace(i); err != nil {
					p.fail(err)
				}
			}
		}
	}, 500*time.Millisecond)
}

func (p *pair) replace(i int) (err error) {
	if old := p.replicas[i]; old != nil {
		// It may end only for the loss of its lease, or for an API server that is starting.
		isExcused := slices.ContainsFunc([]string{"leader election lost", "cannot start without", "a watch is not allowed"},
			func(cause string) bool { return strings.Contains(old.Log(), cause) })
		if old.ExitCode() >= 0 && !isExcused {
			return alive(old)
		}
		p.journal.disturb(everywhere, "a reconciler of the pair has ended")()
	}
	p.replicas[i], err = p.cluster.Launch("reconciler", "--shard-selector="+shardLabel+"="+pairShard, "--settle-time=1s",
		"--leader-election-namespace=helmward-system", "--kubeconfig="+p.proxy.kubeconfig, renderTimeout)
	if err == nil {
		p.started(p.replicas[i])
	}
	return err
}

// depose freezes or kills the leader. It returns false while there is none, as during the last failover.
func (p *pair) depose(freezes bool) bool {
	p.replicasMu.Lock()
	defer p.replicasMu.Unlock()
	at := slices.IndexFunc(p.replicas[:], leads)
	switch {
	case at < 0 || p.frozen != nil:
		return false
	case freezes:
		p.frozen, p.thawed = p.replicas[at], p.journal.disturb(everywhere, "the leader is frozen")
		p.frozen.Freeze()
	default:
		defer p.journal.disturb(everywhere, "the leader is killed")()
		p.replicas[at].Kill()
	}
	return true
}
