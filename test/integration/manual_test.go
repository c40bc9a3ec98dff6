package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// standIn takes the place of podinfo. No pod runs here, so a claim that is never bound stands for an image that is missing.
func standIn(version string) testchart.Chart {
	return testchart.New("podinfo", version).With("templates/pod.yaml", `{{ if eq (dig "image" "tag" "" .Values.AsMap) "missing" }}
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: podinfo}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
{{ end }}`)
}

var codeBlock = regexp.MustCompile("(?s)```(yaml|console)\n(.*?)```")

// follow saves a page's block of YAML as podinfo.yaml, and runs the commands of its console blocks. What the page shows of
// their output must be there, with … for any text. Only a command whose output is a refusal may fail.
func follow(page string) (commands int) {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	text := strings.NewReplacer("https://stefanprodan.github.io/podinfo", repo.URL, "-n demo", "-n "+namespace, "namespace: demo", "namespace: "+namespace,
		"{name: podinfo}", "{name: podinfo, namespace: "+namespace+"}",
		`"timeout": "30s"`, `"timeout": "2s"`).Replace(string(must(os.ReadFile("../../" + page))))
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		if block[1] == "yaml" {
			Expect(os.WriteFile(filepath.Join(folder, "podinfo.yaml"), []byte(block[2]), 0o600)).To(Succeed())
			continue
		}
		for _, step := range strings.Split("\n"+strings.ReplaceAll(block[2], "\\\n", ""), "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			tools := fmt.Sprintf("PATH=%q:%q:$PATH; ", must(filepath.Abs("../../bin")), filepath.Dir(cluster.Asset("kubectl")))
			command := cluster.Command("/bin/sh", "-c", tools+line)
			command.Dir = folder
			output, err := command.CombinedOutput()
			mayFail := strings.Contains(shown, "is invalid") || strings.Contains(line, "helmward diff")
			Expect(err != nil).To(Equal(mayFail), "%s\n%s", line, output)
			for wanted := range strings.Lines(shown) {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(wanted), " ")), "…", ".*")
				Expect(strings.Join(strings.Fields(string(output)), " ")).To(MatchRegexp(pattern), line)
			}
			commands++
		}
	}
	return commands
}

var _ = Describe("The manual", func() {
	BeforeEach(func() { publish(standIn("6.14.0"), standIn("6.14.1")) })

	It("has a first page that works", func() {
		Expect(follow("README.md")).To(BeNumerically(">=", 3))
		Expect(revisions("podinfo")()).To(Equal(once))
	})

	It("leads from an install through an upgrade and a refusal to a rollback", func() {
		Expect(follow("docs/getting-started.md")).To(BeNumerically(">=", 10))
		Expect(revisions("podinfo")()).To(BeEmpty())
	})

	DescribeTable("has a sample that deploys", func(sample string, releases ...string) {
		publish(testchart.New("shop", "1.0.0"))
		text := string(must(os.ReadFile("../../config/samples/releases/" + sample + ".yaml")))
		must(applyText(strings.ReplaceAll(text, "https://charts.example.com", repo.URL)))
		for _, name := range releases {
			ready(name)
		}
	},
		Entry(nil, "minimal", "minimal"), Entry(nil, "production", "production"), Entry(nil, "values", "values"), Entry(nil, "shared-source", "backend", "frontend"),
	)

	It("has a tenant who may write releases in its own namespace alone", func() {
		tenant := namespace + "-shop"
		sample := strings.ReplaceAll(string(must(os.ReadFile("../../config/samples/tenant.yaml"))), "shop", tenant)
		must(cluster.Kubectl(sample, "apply", "-f", "-"))
		must(cluster.Kubectl(helm("template", "../../charts/helmward", "--kube-version=1.34.0", "--show-only=templates/user-roles.yaml"), "apply", "-f", "-"))
		// No controller aggregates the roles here.
		must(cluster.Kubectl("", "create", "rolebinding", "aggregated", "-n", tenant, "--clusterrole=system:aggregate-to-edit", "--serviceaccount="+tenant+":deployer"))
		must(cluster.Kubectl("", "create", "rolebinding", "aggregated-view", "-n", tenant, "--clusterrole=system:aggregate-to-view", "--serviceaccount="+tenant+":deployer"))
		must(cluster.Kubectl("", "delete", "resourcequota/releases", "-n", tenant))
		asTenant := func(release *v1.HelmRelease) (string, error) {
			return cluster.Kubectl(asJSON(release), "apply", "-f", "-", "--as=someone", "--as-group="+tenant+"-team")
		}
		own := release("web", "serviceAccountName: deployer")
		own.Namespace = tenant
		Eventually(asTenant).WithArguments(own).Should(ContainSubstring("created"))
		Eventually(revisionsIn(tenant, "web")).Should(Equal(once))
		_, err := asTenant(release("web"))
		Expect(err).To(MatchError(ContainSubstring("forbidden")))
		must(cluster.Kubectl("", "delete", "helmreleases.helmward.io", "--all", "-n", tenant))
		Expect(revisionsIn(tenant, "web")()).To(BeEmpty())
	})

	It("has links that lead somewhere", func() {
		pages := append(must(filepath.Glob("../../docs/*.md")), must(filepath.Glob("../../*.md"))...)
		for _, page := range pages {
			for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
				target := page
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				Expect(os.Stat(target)).Error().NotTo(HaveOccurred(), page)
				if link[2] != "" {
					Expect(anchorsOf(target)).To(ContainElement(link[2]), "%s links to %s", page, link[0])
				}
			}
		}
	})
})

func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
