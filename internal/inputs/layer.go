package inputs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/suggest"
	"github.com/helmward/helmward/internal/values"
)

// reading is the reading of one release's entries.
type reading struct {
	*Resolver
	Supplies
	release *v1.HelmRelease
	// size counts the bytes of all content that has been read.
	size atomic.Int64
}

// download is what has come of an entry for a file on the web or in Git.
type download struct {
	content []byte
	problem *Problem
	expiry  source.Expiry
	// See the fields of Values.
	stale    *Problem
	outage   *source.Error
	breaches []signature.Breach
}

func (r *reading) limit() values.SizeLimit {
	return values.SizeLimit(r.Options.MaxValuesSize)
}

func (r *reading) tooLarge() bool {
	return r.size.Load() > r.limit().Total()
}

// downloadAll fetches the files on the web and in Git together, so that they share one wait. It returns a result for each entry.
func (r *reading) downloadAll(ctx context.Context, entries []entry) []download {
	downloads := make([]download, len(entries))
	var running sync.WaitGroup
	for i, e := range entries {
		// Only the fetches run at once, as a policy's gate is not safe for concurrent use.
		switch {
		case e.external != nil:
			if downloads[i].problem = r.forbids(e.refPath.Child("url"), e.external.URL, ""); downloads[i].problem == nil {
				running.Go(func() { downloads[i] = r.fromWeb(ctx, e) })
			}
		case e.inGit != nil:
			file, problem := r.locateFile(ctx, e)
			if downloads[i].problem = problem; problem == nil {
				running.Go(func() { downloads[i] = r.fromGit(ctx, file) })
			}
		}
	}
	running.Wait()
	return downloads
}

// layer reads one entry. It returns neither a layer nor a problem for one that is left out.
func (r *reading) layer(ctx context.Context, e entry, downloaded download) (*values.Layer, *Problem) {
	if e.targetPath != "" {
		if _, err := values.ParsePath(e.targetPath); err != nil {
			return nil, invalid(v1.ReasonInvalidSpec, e.path.Child("targetPath"), e.targetPath, "%v", err)
		}
	}
	var (
		content []byte
		problem *Problem
	)
	switch {
	case e.unknown:
		return nil, &Problem{Reason: v1.ReasonInvalidSpec, Field: field.Forbidden(e.path, "this kind of reference needs a newer Helmward")}
	case e.key != nil:
		content, problem = r.fromKey(ctx, e)
		r.size.Add(int64(len(content)))
	case e.external != nil || e.inGit != nil:
		content, problem = downloaded.content, downloaded.problem
	case r.Chart != nil:
		content, problem = r.fromChart(e)
	default:
		return nil, nil
	}
	switch {
	case problem != nil && e.optional && problem.missing:
		return nil, nil
	case problem != nil:
		return nil, problem
	case int64(len(content)) > r.Options.MaxValuesSize:
		return nil, e.unusable(r.limit().FileError())
	}
	// A file on the web may be one that only this process can reach, so no message quotes it.
	return &values.Layer{Content: content, TargetPath: e.targetPath, Secret: e.object.Kind == KindSecret || e.external != nil}, nil
}

func (r *reading) fromKey(ctx context.Context, e entry) ([]byte, *Problem) {
	wayOut := ", or set optional: true"
	if e.path == e.refPath {
		wayOut = ""
	}
	data, problem := r.data(ctx, e.refPath.Child("name"), e.object, wayOut)
	if problem != nil {
		return nil, problem.isMissing(problem.Reason == v1.ReasonReferenceNotFound)
	}
	content, ok := data[e.key.GetKey()]
	if !ok {
		wayOut := "it has no keys at all"
		if len(data) > 0 {
			wayOut = "nearest are " + suggest.Nearest(e.key.GetKey(), maps.Keys(data))
		}
		return nil, e.blamed().problem(v1.ReasonReferenceNotFound, e.object.String()+" has no such key; "+wayOut).isMissing(true)
	}
	return content, nil
}

func (r *reading) fromWeb(ctx context.Context, e entry) download {
	content, _, expiry, err := r.Sources.File(ctx, e.external.URL, r.Options.MaxValuesSize, r.Web)
	if err != nil && err.Kind == source.Pending {
		content, _, _, err = r.Sources.File(ctx, e.external.URL, r.Options.MaxValuesSize, r.lastGood(r.Web))
	}
	r.size.Add(int64(len(content)))
	if r.tooLarge() {
		// The release is refused, so the content need not be held while other files are awaited.
		return download{expiry: expiry}
	}
	if err == nil {
		return download{content: content, expiry: expiry}
	}
	return download{problem: e.blamed().problem(valuesReason(err), err.Message).isMissing(err.Kind == source.NotFound), expiry: expiry}
}

// lastGood returns the Freshness for a file whose fetch takes too long.
func (r *reading) lastGood(fresh source.Freshness) source.Freshness {
	fresh.LastGood = true
	if r.Insist {
		fresh.Patience = 0
	}
	return fresh
}

// valuesReason is the reason for a failure to get a file of values.
func valuesReason(err *source.Error) string {
	return cmp.Or(map[source.Kind]string{source.NotFound: v1.ReasonSourceNotFound, source.BadChart: v1.ReasonInvalidValues}[err.Kind], reasons[err.Kind])
}

func (r *reading) fromChart(e entry) ([]byte, *Problem) {
	content, ok := r.Files[e.file.Path]
	if !ok {
		content, ok = r.Chart.File(e.file.Path)
	}
	if !ok {
		return nil, e.blamed().problem(v1.ReasonInvalidValues, fmt.Sprintf("%s %s has no such file; nearest are %s",
			r.Chart.Name, r.Chart.Version, suggest.Nearest(e.file.Path, slices.Values(r.Chart.FileNames())))).isMissing(true)
	}
	return content, nil
}

func (e entry) blamed() blamed {
	switch {
	case e.external != nil:
		return blamed{path: e.refPath.Child("url"), value: source.Shown(e.external.URL)}
	case e.file != nil:
		return blamed{path: e.refPath.Child("path"), value: e.file.Path}
	case e.inGit != nil:
		return blamed{path: e.refPath.Child("path"), value: e.inGit.Path}
	case e.path == e.refPath:
		return blamed{path: e.path, value: e.key.GetKey()}
	default:
		return blamed{path: e.refPath.Child("key"), value: e.key.GetKey()}
	}
}

func (e entry) unusable(err error) *Problem {
	if e.key != nil {
		err = fmt.Errorf("in %s, %w", e.object, err)
	}
	return e.blamed().problem(v1.ReasonInvalidValues, err.Error())
}
