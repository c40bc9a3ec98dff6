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
	template.at("verify").drop(unverified)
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
		versions.drop("a range of Git tags is not followed")
		if !commitDigits.MatchString(revision) {
			template.at("sourceRef").fail("%s follows a range of tags; name one tag there, or use --from-cluster", from)
		}
		wanted, _, _ = strings.Cut(revision, "@")
	}
	out.Chart.Ref = pinCommit(o.root().at("spec", "chart"), wanted, revision)
}

func registryChart(at node, from *object, deployed string, out *v1.HelmReleaseSpec) {
	spec := from.root().at("spec")
	out.Chart.Name = path.Base(spec.at("url").text())
	digest, tag := spec.at("ref", "digest"), strings.ReplaceAll(spec.at("ref", "tag").text(), "_", "+")
	digest.drop("the chart is taken by its version; spec.chart.digest pins its content, with another kind of digest")
	deployed = withoutSuffix(deployed)
	switch versions := spec.at("ref", "semver").text(); {
	case versions != "":
		out.Chart.Version = pinVersion(at, versions, deployed)
	case isExact(tag):
		out.Chart.Version = tag
	case deployed != "":
		out.Chart.Version = deployed
		at.note("pinned to the deployed version %s, which the registry must have as a tag; only tags that are versions are followed", deployed)
	default:
		at.fail("%s names no version; give it a tag that is one, or use --from-cluster", from)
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
