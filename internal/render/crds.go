package render

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/values"
)

const (
	// keptCRDs bounds the memory of the CRDs that a Pool keeps.
	keptCRDs = 32 << 20
	// bytesPerNode is about what a key or a value takes once it is decoded.
	bytesPerNode = 100
)

// parsedCRDs is what some files of crds/ hold. Those are not templates and can take megabytes, so a parent keeps the
// objects for the next rendering of the chart, and tells the child only what that needs.
type parsedCRDs struct {
	// Digest is that of the files. Which they are depends on the subcharts that the values switch on.
	Digest [sha256.Size]byte
	Kinds  []schema.GroupVersionKind
	// Bytes and Nodes are the size of the objects, which counts towards the caps on a reply even if they are left out.
	Bytes, Nodes int64
	objects      []*unstructured.Unstructured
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
	result.CRDSummary = r.job.cachedCRDs
	if result.CRDSummary == nil || result.CRDSummary.Digest != digest {
		for _, file := range files {
			objects, err := manifest.Parse(string(file.File.Data))
			if err != nil {
				return fmt.Errorf("%s: %w", file.Filename, err)
			}
			result.CRDs = append(result.CRDs, objects...)
		}
		encoded, err := json.Marshal(result.CRDs)
		if err != nil {
			return err
		}
		result.CRDSummary = &parsedCRDs{
			Digest: digest, Kinds: manifest.Defined(result.CRDs), Bytes: int64(len(encoded)), Nodes: values.ShapeOf(encoded).Nodes,
		}
	}
	r.cluster.coming = result.CRDSummary.Kinds
	return nil
}

// shareCRDs runs in the parent. It completes a reply with the CRDs that the child was told of, or keeps those in it.
func (p *Pool) shareCRDs(first request, end reply) {
	switch result := end.Result; {
	case result == nil || result.CRDSummary == nil:
	case first.CachedCRDs != nil && first.CachedCRDs.Digest == result.CRDSummary.Digest:
		result.CRDs = first.CachedCRDs.objects
	default:
		result.CRDSummary.objects = result.CRDs
		if weight := result.CRDSummary.Bytes + bytesPerNode*result.CRDSummary.Nodes; weight <= keptCRDs {
			p.crds.Put(first.Job.Chart.Digest, result.CRDSummary, weight)
		}
	}
}
