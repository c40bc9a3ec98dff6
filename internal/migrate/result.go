package migrate

import (
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

// Result is the outcome of a conversion.
type Result struct {
	Sources  []*v1.ChartSource
	Releases []*v1.HelmRelease
	// Notes say what was not carried over, and what to check. They quote no values.
	Notes []string
	// Failed counts the objects, files and folders that were left out.
	Failed int
	Count  Count
}

// Count has the figures of the last line.
type Count struct {
	FoundReleases int
	// Carried and NotCarried are the settings of the converted objects. All values of a release count as one.
	Carried, NotCarried int
}

// report adds what there is to say about an object, once all that use it have been converted.
func (r *Result) report(o *object) {
	r.Notes = append(r.Notes, o.report()...)
	if len(o.failures) > 0 {
		r.Failed++
		return
	}
	r.Count.Carried += o.carried.Difference(o.lost).Len()
	r.Count.NotCarried += o.lost.Len()
}

// Write prints the manifests, sources first since admission looks for them. The notes end with the counts.
func (r Result) Write(manifests, notes io.Writer) error {
	if err := writeAll(manifests, r.Sources); err != nil {
		return err
	}
	if err := writeAll(manifests, r.Releases); err != nil {
		return err
	}
	for _, note := range r.Notes {
		if _, err := fmt.Fprintln(notes, note); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(notes, "releases converted: %d of %d, sources: %d, settings carried: %d, not carried: %d, failures: %d\n",
		len(r.Releases), r.Count.FoundReleases, len(r.Sources), r.Count.Carried, r.Count.NotCarried, r.Failed)
	return err
}

func writeAll[T metav1.Object](out io.Writer, objects []T) error {
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}
