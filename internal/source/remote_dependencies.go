package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/helmward/helmward/internal/charts"
)

// dependenciesAtOnce keeps a chart with many from waiting for each in turn, and from loading all before a size check.
const dependenciesAtOnce = 8

// dependency is a remote dependency of a Git chart, and what has become of it.
type dependency struct {
	need     charts.Need
	location Location
	resolved Resolved
	err      *Error
}

// complete adds the remote dependencies to a folder, and their expiries and outages to the answer.
func (r gitRemote) complete(ctx context.Context, request Request, found *folder, resolved Resolved, fresh Freshness) (Resolved, *Error) {
	dependencies, err := r.locateDependencies(ctx, request, found.needs())
	if err != nil {
		return Resolved{Expiry: resolved.Expiry}, err
	}
	if resolved.Files = found.files; len(dependencies) == 0 {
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
				fetched[d.need], digests = d.resolved.Chart, append(digests, d.resolved.Chart.Digest)
				resolved.Outage = cmp.Or(resolved.Outage, d.blame(d.resolved.Outage))
			case d.err.Kind == Pending:
				pending = cmp.Or(pending, d)
			default:
				return Resolved{Expiry: resolved.Expiry, Outage: cmp.Or(d.blame(d.resolved.Outage), resolved.Outage)}, d.blame(d.err)
			}
		}
		if found.unpackedSize(fetched) > r.options.MaxUnpackedSize {
			return Resolved{Expiry: resolved.Expiry}, r.tooLarge(found.path)
		}
	}
	if pending != nil {
		return Resolved{Expiry: pending.resolved.Expiry}, pending.blame(pending.err)
	}

	whole := r.archives.loaded.get(ctx, Freshness{MaxAge: longestRetry}, job[archive]{
		key: request.folderKey(resolved.Revision, digests...), what: r.what, immutable: true, local: true,
		fetch: func(context.Context, archive) (archive, *Error) {
			chart, err := found.assemble(fetched)
			return archive{chart: chart}, r.folderFailure(found.path, resolved.Revision, err)
		},
	})
	if !whole.has {
		return Resolved{Expiry: whole.And(resolved.Expiry)}, whole.err
	}
	resolved.Chart = whole.value.chart
	return resolved, nil
}

// locateDependencies asks the caller about every repository, so that a refusal comes before any fetch.
func (r gitRemote) locateDependencies(ctx context.Context, request Request, needs []charts.Need) ([]*dependency, *Error) {
	var dependencies []*dependency
	for _, need := range needs {
		d := &dependency{need: need}
		scheme, _, _ := strings.Cut(need.Repository, "://")
		switch {
		case !need.Named() && scheme != "https" && scheme != "http" && scheme != "oci":
			d.err = failure(Invalid, PartPath, "its repository must begin with https://, http://, oci://, file:// or @")
		case request.Dependency != nil:
			d.location, d.err = request.Dependency(ctx, need.Repository)
		case need.Named():
			d.err = failure(Invalid, PartPath, "no repository has that name; write its URL")
		default:
			d.location = Location{Type: InferType(need.Repository), URL: need.Repository}
		}
		if d.err == nil && r.packaged[d.location.Type] == nil {
			d.err = failure(Invalid, PartPath, "it must come from a Helm repository or an OCI registry; in the same Git repository, use file://")
		}
		if d.err != nil {
			return nil, d.blame(d.err)
		}
		dependencies = append(dependencies, d)
	}
	return dependencies, nil
}

func (r gitRemote) fetchDependency(ctx context.Context, d *dependency, fresh Freshness) {
	d.resolved, d.err = r.packaged[d.location.Type].resolve(ctx, Request{Location: d.location, Name: d.need.Name, Version: d.need.Version}, fresh)
	switch {
	case d.err == nil && d.resolved.Chart.Name != d.need.Name:
		d.err = failure(BadChart, PartPath, "the chart there calls itself %s; use that name", d.resolved.Chart.Name)
	case d.err == nil:
	case d.err.Kind == Denied:
		d.err = failure(Denied, PartPath, "%s; a dependency takes the secretRef of a ChartSource with its URL or name", d.err.Message)
	case d.err.Kind == NotFound && d.err.Part == PartVersion && d.need.Lock != "":
		d.err = failure(NotFound, PartPath, "%s; %s has %s, so run `helm dependency update` and commit the result", d.err.Message, d.need.Lock, d.need.Version)
	}
}

// blame returns a copy of a failure that names the dependency, or nil for nil.
func (d *dependency) blame(err *Error) *Error {
	if err == nil {
		return nil
	}
	named := *err
	named.Part, named.Message = PartPath, fmt.Sprintf("dependency %s (%s): %s", d.need.Name, Shown(d.need.Repository), err.Message)
	return &named
}
