package migrate

import (
	"context"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/record"
)

// maker is what Helm's record shows of the program that wrote it. Its zero value says that no record was read.
type maker struct {
	known bool
	helm4 bool
	// method is empty on a record of Helm 3.
	method v1.ApplyMethod
}

func makerOf(stored *record.Revision) maker {
	// Only Helm 4 records the method. Helmward does so too, with either engine.
	method := stored.ApplyMethod()
	return maker{known: true, helm4: method != "" && !stored.Record().Marked, method: method}
}

func (m maker) helmVersion() string {
	if m.helm4 {
		return v1.HelmV4
	}
	return ""
}

// makerOf reads the record of a release, if there is a cluster.
func (c *conversion) makerOf(o *object, spec *v1.HelmReleaseSpec) maker {
	if c.deployed == nil {
		return maker{}
	}
	stored, err := c.deployed(spec.StorageNamespace, spec.ReleaseName)
	if err != nil {
		o.root().note("Helm's record could not be read, so set helmVersion: v4 yourself if Flux is 2.8 or later: %v", err)
	}
	if stored == nil {
		return maker{}
	}
	return makerOf(stored)
}

// readDeployed returns the history of a Helm release, and its deployed revision if it has one.
func readDeployed(ctx context.Context, target *cluster.Cluster, namespace, name string) (record.History, *record.Revision, error) {
	history, err := record.List(ctx, target, namespace, name)
	deployed := history.Current().Deployed()
	if err != nil || deployed == nil {
		return history, nil, err
	}
	client, err := target.Client(cluster.ClientOptions{})
	if err != nil {
		return history, nil, err
	}
	stored, err := record.NewStore(client, namespace, name, history).Get(ctx, deployed.Revision)
	return history, stored, err
}
