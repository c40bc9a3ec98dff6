package migrate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"helm.sh/helm/v3/pkg/strvals"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/values"
)

// argoFiles turns the paths that an Application names into references.
type argoFiles struct {
	*conversion
	chart   argoSource
	sources []argoSource
	release *v1.HelmRelease
}

// argoValues keeps Argo CD's order: the files, then the inline values, and then the parameters.
func (c *conversion) argoValues(chart argoSource, sources []argoSource, release *v1.HelmRelease) {
	helm, out, files := chart.at("helm"), &release.Spec, argoFiles{c, chart, sources, release}
	optional := helm.at("ignoreMissingValueFiles").flag()
	for _, file := range helm.at("valueFiles").items() {
		out.ValuesFrom = append(out.ValuesFrom, files.references(file, optional)...)
	}
	// Argo CD never merges the two.
	inline := read[map[string]any](helm.at("valuesObject"))
	if text := helm.at("values"); inline != nil {
		text.drop("Argo CD ignores it beside valuesObject")
	} else if parsed, err := values.Parse([]byte(text.text())); err != nil {
		text.fail("it is no valid YAML map")
	} else {
		inline = parsed
	}
	inline = values.Merged(map[string]any{}, inline)
	for _, parameter := range helm.at("parameters").items() {
		files.setParameter(parameter, inline)
	}
	if len(inline) > 0 {
		encoded, _ := json.Marshal(inline) // It was read from JSON or from text.
		out.Values = &apiextensionsv1.JSON{Raw: encoded}
	}
	for _, parameter := range helm.at("fileParameters").items() {
		for _, from := range files.references(parameter.at("path"), false) {
			from.TargetPath = parameter.at("name").required()
			out.ValuesFrom = append(out.ValuesFrom, from)
		}
	}
}

var unescapedComma = regexp.MustCompile(`\\?,`)

func (f argoFiles) setParameter(n node, into map[string]any) {
	name, value := n.at("name").required(), f.expand(n.at("value"))
	// Argo CD keeps commas, except in a list.
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = unescapedComma.ReplaceAllLiteralString(value, `\,`)
	}
	parse := strvals.ParseInto
	if n.at("forceString").flag() {
		parse = strvals.ParseIntoString
	}
	if parse(name+"="+value, into) != nil {
		n.fail("Helm cannot read it as --set")
	}
	if strings.Contains(name, "[") && len(f.release.Spec.ValuesFrom) > 0 {
		n.note("it sets an item of a list; if a values file has that list, write the whole list in spec.values")
	}
}

// expand puts in the variables of Argo CD's build environment. As there, any other is empty, and $$ is a dollar sign.
func (f argoFiles) expand(n node) string {
	o := n.owner
	text := func(n node) string {
		value, _ := n.value.(string)
		return value
	}
	known := map[string]string{
		"$": "$", "ARGOCD_APP_NAME": o.name, "ARGOCD_APP_NAMESPACE": f.release.Spec.TargetNamespace,
		"ARGOCD_APP_PROJECT_NAME": text(o.root().at("spec", "project")), "ARGOCD_APP_SOURCE_PATH": text(f.chart.at("path")),
		"ARGOCD_APP_SOURCE_REPO_URL": text(f.chart.at("repoURL")), "ARGOCD_APP_SOURCE_TARGET_REVISION": text(f.chart.at("targetRevision")),
	}
	if revision := f.chart.revision; revision != "" {
		known["ARGOCD_APP_REVISION"] = revision
		known["ARGOCD_APP_REVISION_SHORT"], known["ARGOCD_APP_REVISION_SHORT_8"] = fmt.Sprintf("%.7s", revision), fmt.Sprintf("%.8s", revision)
	}
	return os.Expand(n.text(), func(name string) string {
		value, isKnown := known[name]
		switch changes := strings.HasPrefix(name, "ARGOCD_APP_REVISION") || strings.HasPrefix(name, "KUBE_"); {
		case changes && !isKnown:
			n.fail("$%s is not known here; write its value", name)
		case changes:
			n.note("$%s now keeps its present value", name)
		}
		return value
	})
}

// references returns one for a file, or one for each file that a pattern matches.
func (f argoFiles) references(n node, optional bool) (found []v1.ValuesSource) {
	from, folder := f.chart, f.release.Spec.Chart.Path
	first, rest, _ := strings.Cut(n.required(), "/")
	at := slices.IndexFunc(f.sources, func(s argoSource) bool { return s.at("ref").present() && "$"+s.at("ref").text() == first })
	if at >= 0 {
		from, folder, n.value = f.sources[at], ".", rest
	} else if strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_") {
		n.fail("no source has that ref")
	}
	file := f.expand(n)
	if strings.HasPrefix(file, "https://") || strings.HasPrefix(file, "http://") {
		return []v1.ValuesSource{{ExternalSourceRef: &v1.ExternalReference{URL: file, Optional: optional}}}
	}
	if strings.Contains(file, "://") {
		n.fail("a plugin of Helm's reads this file, and Helmward runs none; put its values in a Secret, and name that in spec.valuesFrom")
	}
	// A path that begins with a slash is from the root of the repository.
	if !path.IsAbs(file) {
		file = path.Join(folder, file)
	}
	for _, match := range matching(n, path.Join(".", file)) {
		if at >= 0 {
			found = append(found, v1.ValuesSource{SourceFileRef: f.inGit(from, match, optional)})
			continue
		}
		relative, _ := filepath.Rel(path.Join("/", folder), path.Join("/", match)) // Two absolute paths always have one.
		found = append(found, v1.ValuesSource{ChartFileRef: &v1.ChartFileReference{Path: filepath.ToSlash(relative), Optional: optional}})
	}
	return found
}

// matching expands a pattern in the checkout that the Application lies in.
func matching(n node, pattern string) (files []string) {
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		return []string{pattern}
	}
	folder := path.Dir(pattern[:wild] + "x")
	// For Argo CD, **/ also stands for no folder at all.
	matcher, err := glob.Compile(strings.ReplaceAll(pattern, "**/", "{,**/}"), '/')
	if root := checkoutWith(n.owner, folder); err == nil && root != "" && folder != "." {
		all, _ := documents.Walk(filepath.Join(root, folder), documents.IsManifestName) // What cannot be read matches nothing.
		for _, file := range all {
			if relative, _ := filepath.Rel(root, file); matcher.Match(filepath.ToSlash(relative)) {
				files = append(files, filepath.ToSlash(relative))
			}
		}
	}
	if len(files) == 0 {
		n.fail("it is a pattern that matches no file here; convert the Application in a checkout that has the files, or list them")
	} else {
		n.note("the pattern became the %d files that it matches here; a new file must be added to spec.valuesFrom", len(files))
	}
	return files
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// inGit names a file of a source that has a ref. The Applications of a namespace share one ChartSource for a repository.
func (f argoFiles) inGit(from argoSource, file string, optional bool) *v1.SourceFileReference {
	from.at("name").take()
	url, target := address(from.at("repoURL")), from.at("targetRevision")
	repository := notInName.ReplaceAllString(strings.ToLower(strings.TrimSuffix(path.Base(url), ".git")), "-")
	sum := sha256.Sum256([]byte(url))
	name := strings.TrimLeft(fmt.Sprintf("%.40s-%x", repository, sum[:3]), "-")
	if !slices.ContainsFunc(f.valuesSources, func(s *v1.ChartSource) bool { return s.Name == name && s.Namespace == f.release.Namespace }) &&
		addressProblem(url) == "" {
		f.valuesSources = append(f.valuesSources, &v1.ChartSource{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "ChartSource"},
			ObjectMeta: metav1.ObjectMeta{Namespace: f.release.Namespace, Name: name},
			Spec:       v1.ChartSourceSpec{URL: url, Type: v1.SourceTypeGit},
		})
	}
	return &v1.SourceFileReference{
		SourceRef: v1.ObjectReference{LocalReference: v1.LocalReference{Name: name}}, Path: file, Optional: optional,
		Ref: strings.TrimPrefix(pinCommit(target, cmp.Or(target.text(), "HEAD"), from.revision), "HEAD"),
	}
}
