package migrate

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// fluxChart sets the chart of a release, and the values files that Flux takes from it.
func (c *conversion) fluxChart(o *object, out *v1.HelmReleaseSpec) {
	spec := o.root().at("spec")
	deployed := cmp.Or(snapshot(o).at("chartVersion").text(), o.root().at("status", "lastAppliedRevision").text())
	template, kinds := spec.at("chart", "spec"), []string{kindHelmRepository, kindGitRepository}
	ref := template.at("sourceRef")
	if direct := spec.at("chartRef"); direct.present() {
		ref, kinds = direct, []string{kindOCIRepository, kindHelmChart}
	}
	from := c.follow(ref, kinds...)
	if from != nil && from.kind == kindHelmChart {
		from.metadata()
		template = from.root().at("spec")
		from = c.follow(template.at("sourceRef"), kindHelmRepository, kindGitRepository)
	}
	if from != nil {
		shared := c.chartSource(from)
		switch from.kind {
		case kindHelmRepository:
			repositoryChart(template, deployed, out)
		case kindGitRepository:
			gitChart(o, template, from, out)
		case kindOCIRepository:
			registryChart(ref, from, deployed, out)
		}
		out.Chart.SourceRef = &v1.ObjectReference{LocalReference: v1.LocalReference{Name: shared.Name}}
		if shared.Namespace != o.namespace {
			out.Chart.SourceRef.Namespace = shared.Namespace
		}
	}
	takeIf(template.at("interval"), spec.at("interval").text())
	out.Chart.Verify = cosignVerify(template.at("verify"))
	if verify := out.Chart.Verify; verify != nil && verify.SecretRef != nil && from != nil && from.namespace != o.namespace {
		template.at("verify", "secretRef").note("Flux read this Secret in %s; copy it to %s, or the release is refused", from.namespace, o.namespace)
	}
	for _, needed := range []*object{template.owner, from} {
		if needed != nil && needed != o && len(needed.failures) > 0 {
			ref.fail("%s could not be converted", needed)
		}
	}
	if len(o.failures) == 0 && from.namespace != o.namespace {
		allow(from, c.sources[from], o.namespace)
	}
}

// follow returns what a reference names. If it returns nil, the object that has the reference has failed.
func (c *conversion) follow(ref node, kinds ...string) *object {
	if !ref.present() {
		ref.fail("it is missing; if this is a patch, convert what `kustomize build` prints")
		return nil
	}
	ref.at("apiVersion").take()
	wanted := reference{ref.at("kind").text(), cmp.Or(ref.at("namespace").text(), ref.owner.namespace), ref.at("name").text()}
	if !slices.Contains(kinds, wanted.kind) {
		ref.at("kind").fail("it must be %s; publish the chart in one", strings.Join(kinds, " or "))
		return nil
	}
	found := c.find(wanted)
	if found == nil {
		ref.fail("%s was not found; with -f, add the file that has it", wanted)
	}
	return found
}

// withoutSuffix removes the build metadata that Flux writes into the version of a chart that it changes or tracks.
func withoutSuffix(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}

func repositoryChart(template node, deployed string, out *v1.HelmReleaseSpec) {
	if valuesFiles(template, ".", out) {
		deployed = withoutSuffix(deployed)
	}
	// A repository has no revision but the chart's version.
	template.at("reconcileStrategy").take()
	out.Chart.Name = template.at("chart").required()
	out.Chart.Version = pinVersion(template.at("version"), template.at("version").text(), deployed)
}

func gitChart(o *object, template node, from *object, out *v1.HelmReleaseSpec) {
	out.Chart.Path = path.Join(".", template.at("chart").required())
	if strings.HasSuffix(out.Chart.Path, ".tgz") {
		template.at("chart").fail("a chart in Git must be a folder; commit it unpacked")
	}
	valuesFiles(template, out.Chart.Path, out)
	takeIf(template.at("version"), "*")
	if strategy := template.at("reconcileStrategy"); strategy.text() != "Revision" {
		strategy.note("any change to the chart's files now upgrades, also under the same version; if Flux has passed over one, adoption upgrades")
	}
	// In Flux's order of precedence.
	ref := from.root().at("spec", "ref")
	exact, versions := cmp.Or(ref.at("commit").text(), ref.at("name").text()), ref.at("semver")
	wanted := cmp.Or(exact, ref.at("tag").text(), ref.at("branch").text(), "master")
	revision := from.root().at("status", "artifact", "revision").text()
	if exact == "" && versions.present() {
		tag, _, _ := strings.Cut(revision, "@")
		out.Chart.Version = pinVersion(o.root().at("spec", "chart"), versions.text(), strings.TrimPrefix(tag, "refs/tags/"))
		return
	}
	out.Chart.Ref = pinCommit(o.root().at("spec", "chart"), wanted, revision)
}

// registryChart goes by Flux's order of precedence: a digest, a range, and then a tag.
func registryChart(at node, from *object, deployed string, out *v1.HelmReleaseSpec) {
	spec := from.root().at("spec")
	out.Chart.Name = path.Base(spec.at("url").text())
	digest, versions, tag := spec.at("ref", "digest").text(), spec.at("ref", "semver").text(), spec.at("ref", "tag").text()
	switch version := strings.ReplaceAll(tag, "_", "+"); {
	case digest != "":
		out.Chart.Ref = digest
	case versions != "":
		out.Chart.Version = pinVersion(at, versions, withoutSuffix(deployed))
	case isExact(version):
		out.Chart.Version = version
	default:
		out.Chart.Ref = cmp.Or(tag, "latest")
	}
}

// valuesFiles puts the files first among the values, and tells whether there are any. Flux's paths begin at the root
// of the source, in which the chart is at folder.
func valuesFiles(template node, folder string, out *v1.HelmReleaseSpec) bool {
	files := template.at("valuesFiles").items()
	if single := template.at("valuesFile"); single.present() {
		files = slices.Insert(files, 0, single)
	}
	optional, hasDefaults := template.at("ignoreMissingValuesFiles").flag(), false
	for i, file := range files {
		// Two absolute paths always have a relative one.
		relative, _ := filepath.Rel(path.Join("/", folder), path.Join("/", file.required()))
		if relative == v1.DefaultValuesKey {
			if hasDefaults = true; i == 0 {
				continue
			}
		}
		out.ValuesFrom = append(out.ValuesFrom, v1.ValuesSource{ChartFileRef: &v1.ChartFileReference{Path: filepath.ToSlash(relative), Optional: optional}})
	}
	if len(files) > 0 && !hasDefaults {
		files[0].note("Flux used these files instead of the chart's values.yaml, and now they are merged over it; if that adds a value, adoption upgrades")
	}
	return len(files) > 0
}
