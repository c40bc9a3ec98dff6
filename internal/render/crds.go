package render

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmward/helmward/internal/manifest"
)

// keptCRDs bounds the replies whose CRDs a Pool keeps, in bytes.
const keptCRDs = 8 << 20

// parsedCRDs is what some files of crds/ hold. Those are not templates and can take megabytes, so a parent keeps the
// objects for the next rendering of the chart, and tells the child only what that needs.
type parsedCRDs struct {
	// Digest is that of the files. Which they are depends on the subcharts that the values switch on.
	Digest  [sha256.Size]byte
	Kinds   []schema.GroupVersionKind
	objects []*unstructured.Unstructured
}

// addCRDs runs in a child. It leaves the objects out of the result if the parent has them.
func (r *rendering) addCRDs(result *Result) error {
	files, hash := r.resolved.CRDObjects(), sha256.New()
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		_, _ = fmt.Fprintln(hash, len(file.File.Data)) // A hash takes every write.
		hash.Write(file.File.Data)
	}
	digest := [sha256.Size]byte(hash.Sum(nil))
	if result.Parsed = r.job.known; result.Parsed == nil || result.Parsed.Digest != digest {
		for _, file := range files {
			objects, err := manifest.Parse(string(file.File.Data))
			if err != nil {
				return fmt.Errorf("%s: %w", file.Filename, err)
			}
			result.CRDs = append(result.CRDs, objects...)
		}
		result.Parsed = &parsedCRDs{Digest: digest, Kinds: manifest.Defined(result.CRDs)}
	}
	r.cluster.coming = result.Parsed.Kinds
	return nil
}

// shareCRDs runs in the parent. It completes a reply with the CRDs that the child was told of, or keeps those in it.
func (p *Pool) shareCRDs(first request, end reply) {
	switch result := end.Result; {
	case result == nil || result.Parsed == nil:
	case first.Known != nil && first.Known.Digest == result.Parsed.Digest:
		result.CRDs = first.Known.objects
	default:
		result.Parsed.objects = result.CRDs
		p.crds.Put(first.Job.Chart.Digest, result.Parsed, int64(end.length))
	}
}
