// Package migrate converts the releases of Flux, of the old helm-operator and of Helm's command line into manifests
// that adopt them. Whatever it does not carry over, it lists.
package migrate

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/documents"
)

const (
	groupWeave    = "flux.weave.works" //nolint:gosec // It is the name of an API group.
	groupOperator = "helm.fluxcd.io"
	groupFlux     = "helm.toolkit.fluxcd.io"
	groupSources  = "source.toolkit.fluxcd.io"

	kindRelease        = "HelmRelease"
	kindHelmRepository = "HelmRepository"
	kindOCIRepository  = "OCIRepository"
	kindGitRepository  = "GitRepository"
	kindHelmChart      = "HelmChart"
	kindSecret         = "Secret"
)

// releaseVersions are the APIs whose HelmReleases are converted.
var releaseVersions = map[string][]string{groupWeave: {"v1beta1"}, groupOperator: {"v1"}, groupFlux: {"v2beta1", "v2beta2", "v2"}}

// Result is the outcome of a conversion.
type Result struct {
	Sources  []*v1.ChartSource
	Releases []*v1.HelmRelease
	// Notes say what was not carried over, and what to check. They quote no values.
	Notes []string
	// Failed counts the objects that were left out.
	Failed int
}

// Write prints the manifests, sources first since admission looks for them, and the notes.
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
	return nil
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

// reference names a source or a Secret.
type reference struct{ kind, namespace, name string }

func (r reference) String() string { return r.kind + " " + r.namespace + "/" + r.name }

// conversion is one run over a set of objects.
type conversion struct {
	// reported are the objects that notes may be about, in the order of the input.
	reported []*object
	known    map[reference]*object
	// fetch returns an object that was not in the input, or nil.
	fetch   func(reference) *object
	sources map[*object]*v1.ChartSource
}

// FromDocuments converts the releases among some objects. namespace is for those that name none.
func FromDocuments(found []documents.Document, namespace string) Result {
	return convert(found, namespace, func(reference) *object { return nil })
}

func convert(found []documents.Document, namespace string, fetch func(reference) *object) Result {
	c := &conversion{known: map[reference]*object{}, fetch: fetch, sources: map[*object]*v1.ChartSource{}}
	var releases []*object
	for _, document := range found {
		o := newObject(document, namespace)
		switch kind := document.Object.GroupVersionKind().GroupKind(); {
		case kind.Kind == kindRelease && releaseVersions[kind.Group] != nil:
			releases, c.reported = append(releases, o), append(c.reported, o)
		case kind == schema.GroupKind{Kind: kindSecret}:
			c.known[o.reference] = o
		case kind.Group == groupSources && c.known[o.reference] != nil:
			o.used, c.reported = true, append(c.reported, o)
			o.root().fail("it is in the input twice; convert one cluster's objects at a time, as `kustomize build` prints them")
		case kind.Group == groupSources:
			c.known[o.reference], c.reported = o, append(c.reported, o)
		}
	}
	var result Result
	for _, o := range releases {
		if release := c.release(o); release != nil {
			result.Releases = append(result.Releases, release)
		}
	}
	for _, o := range c.reported {
		// Its releases may be converted by another run. Other sources mostly serve Kustomizations.
		if o.kind == kindHelmRepository && len(o.failures) == 0 {
			c.chartSource(o)
		}
		if source := c.sources[o]; source != nil && len(o.failures) == 0 {
			result.Sources = append(result.Sources, source)
		}
		if result.Notes = append(result.Notes, o.report()...); len(o.failures) > 0 {
			result.Failed++
		}
	}
	if len(releases) == 0 {
		result.Notes = append(result.Notes, "found no HelmRelease of Flux or of the old helm-operator")
	}
	return result
}

func (c *conversion) find(wanted reference) *object {
	o, looked := c.known[wanted]
	if !looked {
		o = c.fetch(wanted)
		if c.known[wanted] = o; o != nil && wanted.kind != kindSecret {
			c.reported = append(c.reported, o)
		}
	}
	return o
}

func (c *conversion) release(o *object) *v1.HelmRelease {
	kind := o.Object.GroupVersionKind()
	release := newRelease(o.metadata())
	switch {
	case !slices.Contains(releaseVersions[kind.Group], kind.Version):
		o.root().at("apiVersion").fail("the known versions are %s", strings.Join(releaseVersions[kind.Group], ", "))
	case kind.Group == groupFlux:
		c.fromFlux(o, release)
	default:
		fromOperator(o, release)
	}
	if len(release.Spec.ReleaseName) > maxReleaseName {
		o.root().at("spec", "releaseName").fail("Helm 3 refuses a name of over %d characters, so it has no such release", maxReleaseName)
	}
	if len(o.failures) > 0 {
		return nil
	}
	return release
}

func newRelease(metadata metav1.ObjectMeta) *v1.HelmRelease {
	metav1.SetMetaDataAnnotation(&metadata, v1.AdoptAnnotation, "true")
	return &v1.HelmRelease{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: kindRelease}, ObjectMeta: metadata}
}

// foreignKey matches instructions to the older tools, and the marks by which a tool prunes what it applied.
var foreignKey = regexp.MustCompile(`^((filter\.|helm\.|reconcile\.|helm\.toolkit\.)?fluxcd\.io/|flux\.weave\.works/|meta\.helm\.sh/|` +
	`kustomize\.toolkit\.fluxcd\.io/(name|namespace|checksum)$|argocd\.argoproj\.io/tracking-id$)`)

// metadata returns what a successor of the object keeps.
func (o *object) metadata() metav1.ObjectMeta {
	o.used = true
	root := o.root()
	meta := root.at("metadata")
	for _, key := range []string{"apiVersion", "kind", "status"} {
		root.at(key).take()
	}
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink", "finalizers"} {
		meta.at(key).take()
	}
	meta.at("annotations", "kubectl.kubernetes.io/last-applied-configuration").take()
	if meta.at("namespace").text() == "" {
		meta.at("namespace").note("unset, so %s is taken; if that is wrong, give --namespace", o.namespace)
	}
	kept := func(all node) map[string]string {
		texts := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(all.fields())) {
			if entry := all.at(key); !foreignKey.MatchString(key) && !o.taken[entry.path] {
				texts[key] = entry.text()
			}
		}
		return texts
	}
	return metav1.ObjectMeta{Name: meta.at("name").required(), Namespace: o.namespace, Labels: kept(meta.at("labels")), Annotations: kept(meta.at("annotations"))}
}
