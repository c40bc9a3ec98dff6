package migrate

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmward/helmward/api/v1"
)

var (
	application    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	applicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// argoSource is a source of an Application, with what the status says of it.
type argoSource struct {
	node
	// revision is the version or the commit that was last synced, if that is known.
	revision string
	isHelm   bool
}

// sourcesOf returns those of an Application. If it has a list, Argo CD ignores the single one.
func sourcesOf(o *object) (sources []argoSource) {
	status := o.root().at("status")
	synced := status.at("operationState", "syncResult")
	given, revisions, kinds := o.root().at("spec", "sources").items(), synced.at("revisions").items(), status.at("sourceTypes").items()
	if len(given) == 0 {
		given, revisions, kinds = []node{o.root().at("spec", "source")}, []node{synced.at("revision")}, []node{status.at("sourceType")}
	}
	for i, n := range given {
		source := argoSource{node: n, isHelm: n.at("chart").present() || n.at("helm").present()}
		if len(revisions) == len(given) {
			source.revision, _ = revisions[i].value.(string)
		}
		folder, isInGit := n.at("path").value.(string)
		source.isHelm = source.isHelm || len(kinds) == len(given) && kinds[i].value == "Helm" ||
			isInGit && checkoutWith(o, path.Join(folder, "Chart.yaml")) != ""
		sources = append(sources, source)
	}
	return sources
}

func hasChart(o *object) bool {
	return slices.ContainsFunc(sourcesOf(o), func(source argoSource) bool { return source.isHelm })
}

// checkoutWith returns the nearest folder above an object's file that has a path, or "". An Application mostly lies in the
// repository that it names.
func checkoutWith(o *object, wanted string) string {
	file, err := filepath.Abs(o.File)
	if o.File == "" || err != nil || !filepath.IsLocal(wanted) {
		return ""
	}
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, wanted)); err == nil {
			return folder
		}
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			break
		}
	}
	return ""
}

// fromArgoCD converts an Application. Argo CD keeps no Helm release, so the result takes over objects, and adopts nothing.
func (c *conversion) fromArgoCD(o *object, release *v1.HelmRelease) {
	delete(release.Annotations, v1.AdoptAnnotation)
	delete(release.Labels, "app.kubernetes.io/instance") // A parent Application may prune by it.
	spec, sources := o.root().at("spec"), sourcesOf(o)
	chart := sources[slices.IndexFunc(sources, func(source argoSource) bool { return source.isHelm })]
	for _, other := range sources {
		if other.path != chart.path && (other.isHelm || other.at("path").present()) {
			other.fail("a HelmRelease has one chart and no other manifests; give this source an Application of its own first")
		}
	}
	checkOnlyHelm(chart)
	helm := chart.at("helm")
	release.Spec = v1.HelmReleaseSpec{
		Chart: argoChart(chart), ReleaseName: cmp.Or(helm.at("releaseName").text(), o.name),
		TargetNamespace: argoDestination(spec.at("destination")), HelmVersion: cmp.Or(helm.at("version").text(), v1.HelmV4),
		TakeOwnership: true, ArgoCDApplication: &v1.ObjectReference{LocalReference: v1.LocalReference{Name: o.name}},
		SkipCRDs: helm.at("skipCrds").flag(), UpgradeCRDs: !helm.at("skipCrds").flag(),
		DisableSchemaValidation: helm.at("skipSchemaValidation").flag(), Wait: new(false),
	}
	switch version := helm.at("version"); version.text() {
	case v1.HelmV3, v1.HelmV4:
	case "":
		version.note("helmVersion is v4, as in Argo CD 3.5 and later; for an older one, set v3")
	default:
		version.fail("it must be v3 or v4")
	}
	helm.at("skipTests").take() // Neither runs tests.
	takeIf(helm.at("namespace"), release.Spec.TargetNamespace)
	takeIf(helm.at("passCredentials"), false)
	takeIf(spec.at("project"), "default")
	if project := spec.at("project"); project.value != "default" {
		project.drop("write its limits as a HelmReleasePolicy, and name a service account")
	}
	chart.at("repoURL").note("Argo CD's credentials are not carried; if this needs a login, name a Secret in spec.chart.secretRef")
	argoSyncPolicy(spec.at("syncPolicy"), &release.Spec)
	argoDrift(spec, &release.Spec)
	argoDeletion(o, &release.Spec)
	c.argoValues(chart, sources, release)
}

// checkOnlyHelm fails a source whose objects also depend on something that is not in the Application's settings for Helm.
func checkOnlyHelm(source argoSource) {
	if plugin := source.at("plugin"); plugin.present() {
		plugin.fail("a plugin shapes its objects, and Helmward runs none; move what the plugin puts in to valuesFrom first")
	}
	o := source.owner
	if folder, isInGit := source.at("path").value.(string); isInGit {
		for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + o.name + ".yaml"} {
			if checkoutWith(o, path.Join(folder, name)) != "" {
				source.at("path").fail("%s in that folder overrides its parameters; move those into the Application first", name)
			}
		}
	}
	if method := o.root().at("metadata", "annotations", "argocd-image-updater.argoproj.io/write-back-method"); method.present() {
		method.note("Image Updater may have written parameters to Git, which are not carried; check the images with `helmward diff --live`")
	}
}

var versionRange = regexp.MustCompile(`^[<>=^~]|[* ]|\.[xX]$`)

func argoChart(source argoSource) (chart v1.Chart) {
	url, target := source.at("repoURL"), source.at("targetRevision")
	source.at("name").take()
	source.at("ref").take()
	switch text, name := url.required(), source.at("chart").text(); {
	case name != "":
		// The address of a registry has no scheme here.
		if !strings.Contains(text, "://") {
			url.value = "oci://" + text
		}
		return v1.Chart{Repository: address(url), Name: name, Version: pinVersion(target, target.text(), source.revision)}
	case strings.HasPrefix(text, "oci://"):
		takeIf(source.at("path"), ".")
		whole := strings.TrimRight(address(url), "/")
		chart = v1.Chart{Repository: whole[:max(0, strings.LastIndex(whole, "/"))], Name: path.Base(whole)}
	default:
		chart = v1.Chart{Git: address(url), Path: path.Clean(cmp.Or(source.at("path").text(), "."))}
	}
	switch wanted := target.text(); {
	case chart.Git != "" && versionRange.MatchString(wanted) && source.revision == "":
		chart.Version = pinVersion(target, wanted, "")
	case chart.Git != "":
		chart.Ref = strings.TrimPrefix(pinCommit(target, cmp.Or(wanted, "HEAD"), source.revision), "HEAD")
	case isExact(wanted) || versionRange.MatchString(wanted):
		chart.Version = pinVersion(target, wanted, "")
	default:
		chart.Ref = cmp.Or(wanted, "latest")
	}
	return chart
}

var ownCluster = regexp.MustCompile(`^https://kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?/*$`)

func argoDestination(n node) (namespace string) {
	server, name := n.at("server").text(), n.at("name").text()
	if !ownCluster.MatchString(server) && name != "in-cluster" {
		n.fail("it is another cluster; run Helmward there, and convert the Application with the destination in-cluster")
	}
	return n.at("namespace").required()
}

func argoSyncPolicy(policy node, out *v1.HelmReleaseSpec) {
	automated := policy.at("automated")
	if enabled := read[*bool](automated.at("enabled")); !automated.present() || enabled != nil && !*enabled {
		out.Gates = &v1.ReleaseGates{Gates: v1.Gates{Approval: v1.ApprovalAlways}}
		policy.note("it was synced by hand, so each change now waits for `helmward approve`, the takeover too")
	}
	if !automated.at("prune").flag() {
		automated.at("prune").note("Helm always deletes the objects that a chart drops, unless they have helm.sh/resource-policy: keep")
	}
	automated.at("allowEmpty").take()
	if limit := read[int32](policy.at("retry", "limit")); limit != 0 {
		out.Retry = &v1.Retry{Enable: true, MaxRetries: new(max(limit, 0))}
	}
	for _, option := range policy.at("syncOptions").items() {
		switch text := option.text(); text {
		case "CreateNamespace=true":
			out.CreateNamespace = true
		case "ServerSideApply=true":
			out.ApplyMethod = v1.ApplyServerSide
		case "Replace=true":
			out.ForceUpgrade = true
		case "RespectIgnoreDifferences=true":
			option.drop("the takeover and each upgrade write the chart's values to the ignored fields; take those fields out of the chart first")
		case "Validate=false":
			out.DisableOpenAPIValidation = true
		case "CreateNamespace=false", "ServerSideApply=false", "Replace=false", "Validate=true", "ApplyOutOfSyncOnly=true", "PruneLast=true",
			"SkipDryRunOnMissingResource=true":
			// Helmward does that anyway.
		default:
			option.drop(fmt.Sprintf("there is nothing like %q", text))
		}
	}
}

func argoDrift(spec node, out *v1.HelmReleaseSpec) {
	out.DriftDetection = &v1.DriftDetection{Mode: v1.DriftWarn}
	if automated := spec.at("syncPolicy", "automated"); automated.at("selfHeal").flag() && out.Gates == nil {
		out.DriftDetection.Mode = v1.DriftCorrect
	}
	pattern := func(n node) string {
		return regexp.QuoteMeta(strings.TrimPrefix(n.text(), "*"))
	}
	for _, rule := range spec.at("ignoreDifferences").items() {
		target := &v1.Selector{
			Group: pattern(rule.at("group")), Kind: pattern(rule.at("kind")), Name: pattern(rule.at("name")), Namespace: pattern(rule.at("namespace")),
		}
		if paths := read[[]string](rule.at("jsonPointers")); len(paths) > 0 {
			out.DriftDetection.Ignore = append(out.DriftDetection.Ignore, v1.DriftIgnore{Target: target, Paths: paths})
		}
		for _, other := range []string{"jqPathExpressions", "managedFieldsManagers"} {
			rule.at(other).drop("list those fields as JSON pointers in spec.driftDetection.ignore, or they count as drift")
		}
	}
}

// argoDeletion keeps what a deletion did: only with a finalizer did it take the workload with it.
func argoDeletion(o *object, out *v1.HelmReleaseSpec) {
	metadata := o.root().at("metadata")
	if owners := metadata.at("ownerReferences"); owners.present() {
		owners.take()
		owners.note("an ApplicationSet has made this Application, and makes it again; take it out of that set first")
	}
	out.DeletionPolicy = v1.DeletionPolicyOrphan
	if slices.ContainsFunc(o.Object.GetFinalizers(), func(name string) bool { return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io") }) {
		out.DeletionPolicy = ""
		metadata.at("finalizers").note("remove them before you delete the Application, or Argo CD deletes the workload")
	}
}
