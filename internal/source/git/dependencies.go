package git

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
)

// dependenciesAtOnce is how many dependencies are fetched in parallel. The total size is checked after each such batch,
// so a chart with very many cannot load them all into memory first.
const dependenciesAtOnce = 8

const (
	// maxRemoteDependencies bounds the sources that one chart has polled.
	maxRemoteDependencies = 200
	leastAssembledLimit   = 400 << 20
)

// dependency is a remote dependency of a Git chart, and the result of resolving it.
type dependency struct {
	need     charts.Need
	request  backend.Request
	resolved backend.Resolved
	err      *failure.Error
}

// addDependencies fetches a folder's remote dependencies, and returns resolved with the complete chart. The result
// expires when any dependency does, and reports an outage if any dependency has one.
func (r repository) addDependencies(
	ctx context.Context, request backend.Request, found *folder, resolved backend.Resolved, fresh cache.Freshness,
) (backend.Resolved, *failure.Error) {
	dependencies, err := r.locateDependencies(ctx, request, found.needs())
	if err != nil {
		return backend.Resolved{Expiry: resolved.Expiry}, err
	}
	resolved.Files = found.files
	if len(dependencies) == 0 {
		resolved.Chart = found.chart
		return resolved, nil
	}

	fetched := map[charts.Need]*charts.Chart{}
	var digests []string
	var pending *dependency
	for batch := range slices.Chunk(dependencies, dependenciesAtOnce) {
		var running sync.WaitGroup
		for _, d := range batch {
			running.Go(func() { r.fetchDependency(ctx, d, fresh) })
		}
		running.Wait()
		for _, d := range batch {
			resolved.Expiry = resolved.And(d.resolved.Expiry)
			switch {
			case d.err == nil:
				fetched[d.need] = d.resolved.Chart
				digests = append(digests, d.resolved.Chart.Digest)
				resolved.Outage = cmp.Or(resolved.Outage, d.annotate(d.resolved.Outage))
				resolved.Mismatch = cmp.Or(resolved.Mismatch, d.annotate(d.resolved.Mismatch))
				resolved.Dependencies = append(resolved.Dependencies,
					backend.Dependency{Repository: d.need.Repository, Request: d.request, Resolved: d.resolved})
			case d.err.Kind == failure.Pending:
				pending = cmp.Or(pending, d)
			default:
				outage := cmp.Or(d.annotate(d.resolved.Outage), resolved.Outage)
				return backend.Resolved{Expiry: resolved.Expiry, Outage: outage}, d.annotate(d.err)
			}
		}
		if err := r.checkSize(found, fetched); err != nil {
			return backend.Resolved{Expiry: resolved.Expiry}, err
		}
	}
	if pending != nil {
		return backend.Resolved{Expiry: pending.resolved.Expiry}, pending.annotate(pending.err)
	}

	whole := r.shared.Archives.Get(ctx, cache.Freshness{MaxAge: cache.LongestRetry}, cache.Job[cache.Archive]{
		Key:       folderKey(request, resolved.Revision, digests...),
		What:      r.what,
		Immutable: true,
		Local:     true,
		Fetch: func(ctx context.Context, _ cache.Archive) (assembled cache.Archive, _ *failure.Error) {
			err := cache.Holding(ctx, r.shared.Slots.Parsing, func() (err error) {
				assembled.Chart, err = found.assemble(fetched)
				return err
			})
			return assembled, r.folderFailure(found.path, resolved.Revision, err)
		},
	})
	if !whole.HasValue {
		return backend.Resolved{Expiry: whole.And(resolved.Expiry)}, whole.Err
	}
	resolved.Chart = whole.Value.Chart
	return resolved, nil
}

// checkSize refuses a chart that would be too large with these dependencies, before any of them is copied into it.
func (r repository) checkSize(found *folder, fetched map[charts.Need]*charts.Chart) *failure.Error {
	switch {
	case found.sum(fetched, (*charts.Chart).UnpackedSize) > r.shared.Options.MaxUnpackedSize:
		return r.tooLarge(found.path)
	case found.sum(fetched, func(c *charts.Chart) int64 { return c.ValueCount }) > charts.MaxValues:
		return failure.Newf(failure.BadChart, failure.PartPath,
			"the chart in %s is too large with its dependencies: %v", found.path, charts.ErrTooManyValues)
	case found.sum(fetched, func(c *charts.Chart) int64 { return c.Size }) > r.assembledLimit():
		return failure.Newf(failure.BadChart, failure.PartPath,
			"the chart in %s would take more than %s of memory with its dependencies; use fewer or smaller ones",
			found.path, failure.Size(r.assembledLimit()))
	}
	return nil
}

// assembledLimit covers what the size of the files does not show: aliases, and very many empty files.
func (r repository) assembledLimit() int64 {
	return max(leastAssembledLimit, 4*min(r.shared.Options.MaxUnpackedSize, math.MaxInt64/4))
}

// locateDependencies asks the caller about every repository, so that a refusal comes before any fetch.
func (r repository) locateDependencies(
	ctx context.Context, request backend.Request, needs []charts.Need,
) ([]*dependency, *failure.Error) {
	if len(needs) > maxRemoteDependencies {
		return nil, failure.Newf(failure.BadChart, failure.PartPath,
			"the chart has more than %d dependencies to fetch; commit some of them to charts/", maxRemoteDependencies)
	}
	var dependencies []*dependency
	for _, need := range needs {
		d := &dependency{need: need, request: backend.Request{Name: need.Name, Version: need.Version, KnownDigests: request.KnownDigests}}
		scheme := address.Scheme(need.Repository)
		hasKnownScheme := scheme == "https" || scheme == "http" || scheme == "oci"
		switch {
		case !need.Named() && !hasKnownScheme:
			d.err = failure.Newf(failure.Invalid, failure.PartPath,
				"its repository must begin with https://, http://, oci://, file:// or @")
		case request.Dependency != nil:
			d.request.Location, d.err = request.Dependency(ctx, need.Repository)
		case need.Named():
			d.err = failure.Newf(failure.Invalid, failure.PartPath, "no repository has that name; write its URL")
		default:
			d.request.Location = backend.Location{Type: address.InferType(need.Repository), URL: need.Repository}
		}
		if d.err == nil && r.packaged[d.request.Type] == nil {
			d.err = failure.Newf(failure.Invalid, failure.PartPath,
				"it must come from a Helm repository or an OCI registry; in the same Git repository, use file://")
		}
		if d.err != nil {
			return nil, d.annotate(d.err)
		}
		dependencies = append(dependencies, d)
	}
	return dependencies, nil
}

func (r repository) fetchDependency(ctx context.Context, d *dependency, fresh cache.Freshness) {
	d.resolved, d.err = r.packaged[d.request.Type].Resolve(ctx, d.request, fresh.NotBefore(d.request.PushedAt))
	switch {
	case d.err == nil && d.resolved.Chart.Name != d.need.Name:
		d.err = failure.Newf(failure.BadChart, failure.PartPath,
			"the chart there calls itself %s; use that name", d.resolved.Chart.Name)
	case d.err == nil:
	case d.err.Kind == failure.Denied:
		d.err = failure.Newf(failure.Denied, failure.PartPath,
			"%s; a dependency takes the secretRef of a ChartSource with its URL or name", d.err.Message)
	case d.err.Kind == failure.NotFound && d.err.Part == failure.PartVersion && d.need.Lock != "":
		d.err = failure.Newf(failure.NotFound, failure.PartPath,
			"%s; %s has %s, so run `helm dependency update` and commit the result",
			d.err.Message, d.need.Lock, d.need.Version)
	}
}

// annotate returns a copy of a failure with the dependency's name in front. It returns nil if err is nil.
func (d *dependency) annotate(err *failure.Error) *failure.Error {
	if err == nil {
		return nil
	}
	named := *err
	named.Part = failure.PartPath
	named.Message = fmt.Sprintf("dependency %s (%s): %s", d.need.Name, address.Redact(d.need.Repository), err.Message)
	return &named
}
