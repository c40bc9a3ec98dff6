package reconciler

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/release"
)

// openSession returns a session that acts as the release's service account, if it has one.
func (p *pass) openSession() (*release.Session, error) {
	options := p.sessionOptions()
	if account := cmp.Or(p.facts.Spec.ServiceAccountName, p.options.DefaultServiceAccount); account != "" && !p.previewing {
		options.User = "system:serviceaccount:" + p.facts.Namespace + ":" + account
	}
	return release.Open(p.cluster, options, p.facts.History)
}

// openOwnSession is for reading with the reconciler's rights, which a service account's may fall short of.
func (p *pass) openOwnSession() (*release.Session, error) {
	return release.Open(p.cluster, p.sessionOptions(), p.facts.History)
}

func (p *pass) sessionOptions() release.Options {
	options := release.OptionsOf(p.facts.HelmRelease)
	options.Fence, options.Vouched = p.shardFence(p.key()), p.facts.Vouched
	options.Values, options.Secrets = p.facts.Values.Map, p.facts.Values.Secrets
	return options
}

// shardFence stops the writes for a release once it has left this shard. It asks the API server, because the other
// shard may see the move before our cache does. The lease is checked beneath it, for every write of the process.
func (r *releases) shardFence(key types.NamespacedName) cluster.Fence {
	return func(ctx context.Context) error {
		if r.previewing || r.options.Shard.Empty() {
			return nil
		}
		// The Cluster's client outlasts an API server that has just started, and forbids everything for a moment.
		all := r.cluster.Metadata().Resource(v1.GroupVersion.WithResource("helmreleases"))
		now, err := all.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			// No shard takes over a release that is gone, and its revision must still be closed.
			return client.IgnoreNotFound(err)
		}
		if !r.options.Shard.Matches(labels.Set(now.Labels)) {
			return fmt.Errorf("%w: the release has moved to another shard", cluster.ErrFenced)
		}
		return nil
	}
}
