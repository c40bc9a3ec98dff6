// Package migrate converts the releases of Flux, of Argo CD, of the old helm-operator and of Helm's command line into
// manifests that take them over. Whatever it does not carry over, it lists.
package migrate

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/record"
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
	// deployed reads Helm's record of a release. It is nil without a cluster.
	deployed func(namespace, name string) (*record.Revision, error)
	// valuesSources are made for the values files of Applications.
	valuesSources []*v1.ChartSource
}

func newConversion() *conversion {
	return &conversion{known: map[reference]*object{}, fetch: func(reference) *object { return nil }, sources: map[*object]*v1.ChartSource{}}
}

// FromDocuments converts the releases among some objects. namespace is for those that name none.
func FromDocuments(found []documents.Document, namespace string) Result {
	return newConversion().convert(found, namespace)
}

func (c *conversion) convert(found []documents.Document, namespace string) Result {
	releases := c.sort(found, namespace)
	var result Result
	for _, o := range releases {
		if release := c.release(o); release != nil {
			result.Releases = append(result.Releases, release)
		}
	}
	result.Count.FoundReleases = len(releases)
	for _, o := range c.reported {
		// Its releases may be converted by another run. Other sources mostly serve Kustomizations.
		if o.kind == kindHelmRepository && len(o.failures) == 0 {
			c.chartSource(o)
		}
		if source := c.sources[o]; source != nil && len(o.failures) == 0 {
			result.Sources = append(result.Sources, source)
		}
		result.report(o)
	}
	result.Sources = append(result.Sources, c.valuesSources...)
	switch isFlux := func(o *object) bool { return o.Object.GetAPIVersion() == groupFlux+"/v2" }; {
	case len(releases) == 0:
		result.Notes = append(result.Notes, "found no HelmRelease of Flux or of the old helm-operator, and no Application with a Helm chart")
	case c.deployed == nil && slices.ContainsFunc(releases, isFlux):
		result.Notes = append(result.Notes, "files do not show which Helm has rendered a release, so helmVersion is v3; "+
			"Flux 2.8 and later use v4, and --from-cluster takes the version from Helm's records")
	}
	return result
}

// sort makes the sources and the Secrets known, and returns the releases.
func (c *conversion) sort(found []documents.Document, namespace string) (releases []*object) {
	type identity struct {
		group string
		reference
	}
	seen := map[identity]*object{}
	for _, document := range found {
		o, kind := newObject(document, namespace), document.Object.GroupVersionKind().GroupKind()
		isRelease := kind.Kind == kindRelease && releaseVersions[kind.Group] != nil || kind == application && hasChart(o)
		switch first := seen[identity{kind.Group, o.reference}]; {
		case kind == schema.GroupKind{Kind: kindSecret}:
			c.known[o.reference] = o
			continue
		case !isRelease && kind.Group != groupSources && kind != application && kind != applicationSet:
			continue
		case first != nil:
			first.meet(o)
			continue
		case isRelease:
			releases = append(releases, o)
		case kind.Group == groupSources:
			c.known[o.reference] = o
		}
		seen[identity{kind.Group, o.reference}], c.reported = o, append(c.reported, o)
	}
	return releases
}

// meet deals with a second object of the same name. Clusters that share a repository often have the very same.
func (o *object) meet(other *object) {
	switch {
	case reflect.DeepEqual(o.Object.Object["spec"], other.Object.Object["spec"]) || o.hasRival:
	case o.Entry != other.Entry && o.Entry != "" && other.Entry != "":
		o.root().fail("%s and %s give it in different forms; convert one cluster's folder at a time", o.Entry, other.Entry)
		o.hasRival = true
	default:
		o.root().fail("it is in the input twice, also at %s:%d; convert one cluster's objects at a time", other.File, other.Line)
		o.hasRival = true
	}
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
	case o.hasRival:
	case kind.GroupKind() == application:
		c.fromArgoCD(o, release)
	case !slices.Contains(releaseVersions[kind.Group], kind.Version):
		o.root().at("apiVersion").fail("the known versions are %s", strings.Join(releaseVersions[kind.Group], ", "))
	case kind.Group == groupFlux:
		c.fromFlux(o, release)
		noteVariables(o)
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
	`kustomize\.toolkit\.fluxcd\.io/(name|namespace|checksum)$|argocd\.argoproj\.io/(tracking-id|instance|refresh|manifest-generate-paths)$|` +
	`(notifications|notified\.notifications|argocd-image-updater)\.argoproj\.io)`)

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
