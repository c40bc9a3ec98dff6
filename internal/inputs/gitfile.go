package inputs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// gitFile is a values file in the repository of a ChartSource.
type gitFile struct {
	Origin
	entry
	request source.Request
}

// locateFile reads the ChartSource and the credentials of a sourceFileRef. It fetches nothing.
func (r *reading) locateFile(ctx context.Context, e entry) (gitFile, *Problem) {
	origin, problem := r.sharedOrigin(ctx, r.release.Namespace, e.inGit.SourceRef, e.refPath.Child("sourceRef"))
	file := gitFile{Origin: origin, entry: e, request: source.Request{
		Location: origin.Location, Ref: cmp.Or(e.inGit.Ref, r.Options.GitDefaultRef), Path: e.inGit.Path,
	}}
	switch {
	case problem != nil:
		return file, problem
	case origin.Location.Type != v1.SourceTypeGit:
		return file, origin.url.problem(v1.ReasonInvalidSpec, "this ChartSource is not of the type git; name one that is")
	}
	// A rule for another kind of signature is about charts.
	file.required = append(file.required, slices.DeleteFunc(r.requiredByPolicies(origin.url.path, origin.Location, ""),
		func(one requirement) bool { return one.Provider != v1.SignatureGit })...)
	return file, r.forbidsOrigin(origin, "")
}

func (r *reading) fromGit(ctx context.Context, file gitFile) download {
	fresh := r.Web
	if r.release.Spec.Interval == nil {
		fresh.MaxAge = cmp.Or(file.Interval, fresh.MaxAge)
	}
	got := r.fetchFile(ctx, file, fresh)
	if got.problem.IsFetching() {
		pending := got
		got = r.fetchFile(ctx, file, r.lastGood(fresh))
		got.expiry = pending.expiry
		if got.stale != nil {
			got.stale = pending.problem
		}
	}
	r.size.Add(int64(len(got.content)))
	return got
}

func (r *reading) fetchFile(ctx context.Context, file gitFile, fresh source.Freshness) download {
	found, resolved, err := r.Sources.GitFile(ctx, file.request, fresh)
	if err != nil {
		return download{problem: file.explain(err, resolved.Outage), expiry: resolved.Expiry}
	}
	// The commit is verified even if the file is missing. Otherwise an unsigned commit could delete an optional file.
	v := verification{sources: r.Sources, fresh: fresh, result: &resolved}
	v.checkAll(ctx, subject{what: file.request.Path, request: file.request, resolved: resolved}, file.required)
	got := download{problem: v.problem(), expiry: resolved.Expiry, breaches: resolved.Signatures.Breaches, outage: resolved.Outage}
	if isPinned := strings.EqualFold(file.request.Ref, resolved.Revision); resolved.MayBeStale && !isPinned {
		got.stale = file.url.problem(v1.ReasonSourceUnreachable, "the cached copy of this repository may be older than what is deployed")
		if resolved.Outage != nil {
			got.stale.Field.Detail += ", and " + resolved.Outage.Message
		}
	}
	switch {
	case got.problem != nil:
	case found.Missing != "":
		got.problem = file.blamed().problem(v1.ReasonSourceNotFound, found.Missing).isMissing(true)
	default:
		got.content = found.Content
	}
	return got
}

func (f gitFile) explain(err, outage *source.Error) *Problem {
	err = unlessOutdated(err, outage)
	switch err.Part {
	case source.PartRef:
		return invalid(valuesReason(err), f.refPath.Child("ref"), f.request.Ref, "%s", err.Message)
	case source.PartPath:
		return f.blamed().problem(valuesReason(err), err.Message)
	default:
		return f.blame(err)
	}
}
