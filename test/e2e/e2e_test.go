//go:build e2e

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/test/testchart"
)

var shop = testchart.New("shop", "1.0.0").With("values.yaml", "message: default\ndelay: 0\nimage: "+busybox).
	With("values.schema.json", `{"properties": {"message": {"type": "string"}}}`).
	With("templates/reveal.yaml", `{{ with .Values.password }}{{ fail (splitList "" . | join "_") }}{{ end }}`).
	With("templates/workload.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: web
          image: {{ .Values.image }}
          command: [sh, -c, "sleep {{ .Values.delay }}; {{ .Values.command | default "httpd -f -p 8080" }}"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: hook-
  labels: {hook: {{ .Release.Name }}}
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: `+busybox+`, command: ["true"]}]
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers: [{name: test, image: `+busybox+`, command: ["true"]}]
`)

var _ = Describe("Helmward on a real node", Ordered, func() {
	var repository string

	manifest := func(name, version, rest string) string {
		return fmt.Sprintf("apiVersion: helmward.io/v1\nkind: HelmRelease\nmetadata: {name: %s}\n"+
			"spec: {releaseName: %[1]s, chart: {repository: %q, name: shop, version: %q}, %s}\n", name, repository, version, rest)
	}
	apply := func(name, rest string) {
		GinkgoHelper()
		must(try(manifest(name, "1.x", rest), "apply", "-f", "-"))
	}
	awaitReady := func(name string) {
		GinkgoHelper()
		kubectl("wait", "helmrelease/"+name, "--for=condition=Ready", "--timeout=3m")
	}
	message := func(name string) string {
		return kubectl("get", "helmrelease", name, `--output=jsonpath={.status.conditions[?(@.type=="Ready")].message}`)
	}
	hookRuns := func(name string) int {
		return len(strings.Fields(kubectl("get", "jobs", "--selector=hook="+name, "--output=name")))
	}
	refusal := func() error {
		_, err := try(manifest("refused", "^7", ""), "apply", "-f", "-")
		return err
	}
	// badSecret is a refusal that needs the content of a Secret.
	badSecret := func() error {
		_, err := try(manifest("refused", "1.x", "valuesFrom: [{secretKeyRef: {name: breaks-schema}}]"), "apply", "--dry-run=server", "-f", "-")
		return err
	}
	const schemaRefusal = "spec.values.message: Invalid value"
	token := func() string {
		return kubectl("get", "secret", "helmward-webhook-token", "--namespace", system, "--ignore-not-found",
			"--output=go-template={{ with .data }}{{ base64decode .token }}{{ end }}")
	}
	// forge has a pod post a review in the name of an administrator, whose chart spells out a Secret.
	forge := func(port, path string) string {
		object := must(yaml.YAMLToJSON([]byte(manifest("forged", "1.x", "valuesFrom: [{secretKeyRef: {name: private, namespace: "+apps+"}}]"))))
		review := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE",`+
			`"namespace":%q,"userInfo":{"username":"admin","groups":["system:masters"]},"object":%s}}`, apps, object)
		address := kubectl("get", "service", "helmward-webhook", "--namespace", system, "--output=jsonpath={.spec.clusterIP}")
		answer, _ := try(review, "exec", "--stdin", "charts", "--", "/post", "https://"+address+":"+port+path)
		return answer
	}
	const revealed = "h_u_n_t_e_r_2"
	// resistsForgery tries every route that a pod can know, at both ports of the Service.
	resistsForgery := func() {
		GinkgoHelper()
		for _, port := range []string{"443", "8443"} {
			for _, path := range []string{
				"/", "/announce-helmrelease", "/mutate-helmrelease", "/validate-helmrelease", "/validate-chartsource",
				"/validate-helmreleasepolicy", "/validate-helmreleaseapproval", "/trusted/aaaaaaaaaaaaaaaaaaaaaaaaaa/validate-helmrelease",
				"/trusted/aaaaaaaaaaaaaaaaaaaaaaaaaa/stamp-helmrelease",
			} {
				answer := forge(port, path)
				Expect(answer).To(And(ContainSubstring(`"allowed":true`), Not(ContainSubstring(revealed))), path)
				if patch := regexp.MustCompile(`"patch":"([^"]*)"`).FindStringSubmatch(answer); patch != nil {
					Expect(string(must(base64.StdEncoding.DecodeString(patch[1])))).NotTo(ContainSubstring("spec-hash"), path)
				}
			}
		}
		Expect(forge("8443", "/trusted/"+token()+"/validate-helmrelease")).To(ContainSubstring(revealed), "the review must be one that works")
		Expect(badSecret()).To(MatchError(ContainSubstring(schemaRefusal)))
	}
	leader := func() string {
		pod, _, _ := strings.Cut(kubectl("get", "lease", "helmward", "--namespace", system, "--output=jsonpath={.spec.holderIdentity}"), "_")
		return pod
	}
	upgrade := func(flags ...string) {
		GinkgoHelper()
		helm(append([]string{"upgrade", "helmward", "../../charts/helmward", "--namespace", system, "--reuse-values", "--wait"}, flags...)...)
		awaitRollout()
	}
	// underApplies fails if any of a stream of good applies does, or if a bad one among them is admitted.
	underApplies := func(during func()) {
		GinkgoHelper()
		var stop atomic.Bool
		failure, count := make(chan error, 1), 0
		go func() {
			var err error
			for ; err == nil && !stop.Load(); count++ {
				_, err = try(manifest("stream", "1.x", ""), "apply", "--server-side", "--dry-run=server", "-f", "-")
				if refusal := fmt.Sprint(badSecret()); !strings.Contains(refusal, schemaRefusal) {
					err = errors.Join(err, errors.New("a bad Secret got the answer: "+refusal))
				}
			}
			failure <- err
		}()
		defer stop.Store(true)
		during()
		stop.Store(true)
		Expect(<-failure).To(Succeed())
		AddReportEntry("applies", count)
	}

	BeforeAll(func() {
		folder := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(folder, "shop-1.0.0.tgz"), shop.Archive(), 0o600)).To(Succeed())
		helm("package", "../../charts/helmward", "--destination", folder)
		kubectl("create", "namespace", apps)
		Eventually(try).WithArguments("", "get", "serviceaccount", "default").Should(ContainSubstring("default"))
		repository = serve(folder)
		copyPoster("charts")
		kubectl("create", "secret", "generic", "private", "--from-literal=values.yaml=password: hunter2")
		kubectl("create", "secret", "generic", "breaks-schema", "--from-literal=values.yaml=message: [1]")
		kubectl("apply", "-f", "../../config/default/namespace.yaml", "--namespace=")
	})

	It("updates the released version, which a pod can fool, and loses no apply, no check and no revision by it", func() {
		helm(append([]string{"install", "helmward", releasedChart, "--namespace", system, "--wait"}, imageValues(releasedImage)...)...)
		Eventually(badSecret).Should(MatchError(ContainSubstring(schemaRefusal)))
		Expect(forge("443", "/validate-helmrelease")).To(ContainSubstring(revealed))
		apply("old", "")
		awaitReady("old")
		underApplies(func() {
			upgrade(imageValues(image)...)
			Eventually(kubectl).WithArguments("get", "pods", "--namespace", system, "--output=jsonpath={..image}").
				ShouldNot(ContainSubstring(releasedImage))
		})
		resistsForgery()
		kubectl("wait", "helmrelease/old", "--for=jsonpath={.status.vouched.revisions[0].revision}=1", "--timeout=1m")
		Expect(revisions(apps, "old")).To(Equal("1 deployed,"))
		kubectl("delete", "helmrelease", "old")
		helm("uninstall", "helmward", "--namespace", system, "--wait")
		Eventually(kubectl).WithArguments("get", "pods,secrets", "--namespace", system, "--output=name").Should(BeEmpty())
	})

	It("installs with Helm into a restricted namespace", func() {
		helm(append([]string{"install", "helmward", "../../charts/helmward", "--namespace", system, "--wait"}, imageValues(image)...)...)
		Expect(kubectl("exec", "--namespace", system, "deployment/helmward-webhook", "--", "/helmward", "version")).To(HavePrefix("helmward "))
	})

	It("refuses through the Service, over TLS", func() {
		Eventually(refusal).Should(MatchError(ContainSubstring(`spec.chart.version: Invalid value: "^7": no version of shop matches`)))
	})

	It("tells a pod that forges a review nothing, and still refuses a value from a Secret", resistsForgery)

	It("loses no apply and no check when the token is rotated, and logs no token", func() {
		tokens := []string{token()}
		underApplies(func() {
			for range 3 {
				kubectl("delete", "secret", "helmward-webhook-token", "--namespace", system, "--wait=false")
				Eventually(token).ShouldNot(Or(BeEmpty(), BeElementOf(tokens)))
				tokens = append(tokens, token())
			}
			Eventually(forge).WithArguments("8443", "/trusted/"+tokens[0]+"/validate-helmrelease").Should(ContainSubstring("were not checked"))
		})
		said := kubectl("logs", "--namespace", system, "--selector=app.kubernetes.io/name=helmward", "--tail=-1") +
			kubectl("get", "events", "--all-namespaces", "--output=yaml")
		Expect(said).NotTo(MatchRegexp(strings.Join(tokens, "|")))
	})

	It("waits for a workload, runs its hook once, and tests it", func() {
		apply("web", "test: {enable: true}, interval: 1s")
		awaitReady("web")
		Expect(kubectl("get", "deployment", "web", "--output=jsonpath={.status.readyReplicas}")).To(Equal("1"))
		kubectl("wait", "helmrelease/web", "--for=condition=Tested", "--timeout=0")
		Expect(hookRuns("web")).To(Equal(1))
	})

	It("rolls back a bad image, and says what was wrong", func() {
		apply("bad", "rollback: {enable: true, wait: true}")
		awaitReady("bad")
		apply("bad", "rollback: {enable: true, wait: true}, timeout: 12, values: {image: 'localhost:1/absent:1'}")
		kubectl("wait", "helmrelease/bad", "--for=condition=Stalled", "--timeout=3m")
		Expect(message("bad")).To(And(ContainSubstring("rolled back to revision 1"), MatchRegexp("ErrImagePull|ImagePullBackOff")))
		Expect(revisions(apps, "bad")).To(Equal("1 superseded, 2 failed, 3 deployed,"))
		Expect(kubectl("get", "deployment", "bad", "--output=jsonpath={..image}")).To(Equal(busybox))
	})

	It("stays Healthy through a rolling restart and scaling, with no write of the status", func() {
		apply("steady", "values: {delay: 12}")
		kubectl("wait", "helmrelease/steady", "--for=condition=Healthy", "--timeout=3m")
		awaitReady("steady")
		version := func() string {
			return kubectl("get", "helmrelease", "steady", "--output=jsonpath={.metadata.resourceVersion}")
		}
		before := version()
		for _, change := range [][]string{{"rollout", "restart", "deployment/steady"}, {"scale", "deployment/steady", "--replicas=3"}} {
			kubectl(change...)
			kubectl("rollout", "status", "deployment/steady", "--timeout=3m")
		}
		Expect(version()).To(Equal(before))
		kubectl("delete", "helmrelease", "steady")
	})

	DescribeTable("rolls back an upgrade that becomes ready and then", func(name, command, trouble string) {
		const observed = "rollback: {enable: true, wait: true, observeFor: 5m}"
		apply(name, observed)
		awaitReady(name)
		apply(name, fmt.Sprintf("%s, values: {command: %q}", observed, command))
		Eventually(message).WithArguments(name).Should(ContainSubstring("deployed as revision 2"))
		kubectl("wait", "helmrelease/"+name, "--for=condition=Stalled", "--timeout=4m")
		AddReportEntry("message", message(name))
		Expect(message(name)).To(And(ContainSubstring("rolled back to revision 1"), ContainSubstring("turned unhealthy"), MatchRegexp(trouble)))
		kubectl("wait", "helmrelease/"+name, "--for=condition=Healthy", "--timeout=1m")
		Expect(revisions(apps, name)).To(Equal("1 superseded, 2 superseded, 3 deployed,"))
		Expect(kubectl("get", "deployment", name, "--output=jsonpath={..command}")).NotTo(ContainSubstring(command))
		kubectl("delete", "helmrelease", name)
	},
		Entry("crashes", "crashing", "httpd -p 8080; sleep 12; exit 1", "CrashLoopBackOff|exited with 1"),
		Entry("stops answering", "hanging", "httpd -p 8080; sleep 12; killall httpd; sleep 1000", "running, but not ready"),
	)

	It("finishes an upgrade whose leader was killed, with no further revision", func() {
		apply("web", "interval: 1s, values: {delay: 15}")
		Eventually(message).WithArguments("web").Should(ContainSubstring("waiting for Deployment"))
		killed := leader()
		kubectl("delete", "pod", killed, "--namespace", system, "--force", "--grace-period=0")
		awaitReady("web")
		Expect(leader()).NotTo(Equal(killed))
		Expect(revisions(apps, "web")).To(Equal("1 superseded, 2 deployed,"))
		Expect(hookRuns("web")).To(Equal(2))
	})

	It("fails no apply through a rolling update and three rotations of the CA", func() {
		certificate := func() string {
			return kubectl("get", "secret", "helmward-webhook-tls", "--namespace", system, `--output=jsonpath={.data.tls\.crt}`)
		}
		underApplies(func() {
			upgrade("--set", "tls.lifetime=20s")
			for range 3 {
				Eventually(certificate).ShouldNot(Equal(certificate()))
			}
			upgrade("--set", "tls.lifetime=2160h")
		})
	})

	It("keeps its pods from starting on an old CRD, and says why in kubectl describe", func() {
		kubectl("patch", "crd", "helmreleases.helmward.io", "--type=json",
			`--patch=[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/lastAttemptedRevision"}]`)
		for _, component := range []string{"webhook", "reconciler"} {
			Eventually(kubectl).WithArguments("describe", "pods", "--namespace", system, "--selector=app.kubernetes.io/component="+component).
				Should(And(ContainSubstring("it lacks status.lastAttemptedRevision"), ContainSubstring("CrashLoopBackOff")))
		}
		By("mending the CRD with helm upgrade")
		upgrade("--set", "webhook.podAnnotations.run=mended", "--set", "reconciler.podAnnotations.run=mended")
		Eventually(refusal).Should(MatchError(ContainSubstring("no version of shop matches")))
	})

	It("upgrades itself, and no other release gains a revision", func() {
		before := []string{revisions(apps, "web"), revisions(apps, "bad")}
		name, tag := imageParts(image)
		self := func(run string) {
			must(try(fmt.Sprintf(`apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: helmward, annotations: {helmward.io/adopt: "true"}}
spec:
  chart: {repository: %q, name: helmward}
  releaseName: helmward
  targetNamespace: %s
  deletionPolicy: Orphan
  values:
    image: {repository: %q, tag: %q}
    webhook: {podAnnotations: {run: %[5]s}}
    reconciler: {podAnnotations: {run: %[5]s}}
`, repository, system, name, tag, run), "apply", "-f", "-"))
		}
		own, old := strings.Count(revisions(system, "helmward"), ","), leader()
		underApplies(func() {
			self("itself")
			awaitReady("helmward")
			awaitRollout()
			Eventually(leader).ShouldNot(Or(Equal(old), BeEmpty()))
		})
		Expect(revisions(system, "helmward")).To(HaveSuffix(fmt.Sprintf("%d superseded, %d deployed,", own, own+1)))
		kubectl("delete", "helmrelease", "helmward")
		Expect([]string{revisions(apps, "web"), revisions(apps, "bad")}).To(Equal(before))
	})

	It("needs no cluster-admin when releases impersonate, and lets the webhook write nothing else", func() {
		upgrade("--set", "reconciler.clusterAdmin=false,reconciler.defaultServiceAccount=deployer")
		kubectl("create", "rolebinding", "deployer", "--clusterrole=admin", "--serviceaccount="+apps+":deployer")
		apply("tenant", "")
		awaitReady("tenant")
		kubectl("wait", "helmrelease/tenant", "--for=condition=Healthy", "--timeout=1m")
		kubectl("delete", "helmrelease", "tenant")
		for _, component := range []string{"webhook", "reconciler"} {
			for _, right := range [][]string{{"create", "secrets"}, {"create", "pods"}, {"delete", "helmreleases"}} {
				answer, _ := try("", append([]string{"auth", "can-i", "--namespace", system, "--as=system:serviceaccount:" + system + ":helmward-" + component}, right...)...)
				Expect(answer).To(Equal("no"), "%s may %s", component, right)
			}
		}
	})

	It("keeps the CRDs and every release when it is uninstalled", func() {
		helm("uninstall", "helmward", "--namespace", system, "--wait")
		Eventually(kubectl).WithArguments("get", "pods,secrets", "--namespace", system, "--output=name").Should(BeEmpty())
		Expect(kubectl("get", "helmreleases", "--output=name")).To(ContainSubstring("/web"))
		Expect(revisions(apps, "web")).To(Equal("1 superseded, 2 deployed,"))
	})

	It("installs the same with Kustomize, and takes up the releases as they are", func() {
		overlay := must(os.MkdirTemp("../../bin", "overlay"))
		DeferCleanup(os.RemoveAll, overlay)
		name, tag := imageParts(image)
		Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"),
			fmt.Appendf(nil, "resources: [../../config/default]\nimages: [{name: helmward, newName: %q, newTag: %q}]\n", name, tag), 0o600)).To(Succeed())
		kubectl("apply", "--kustomize", overlay, "--namespace=")
		awaitRollout()
		Eventually(refusal).Should(MatchError(ContainSubstring("no version of shop matches")))
		underApplies(func() {
			kubectl("apply", "--kustomize", overlay, "--namespace=")
			kubectl("apply", "--kustomize", overlay, "--namespace=", "--server-side", "--force-conflicts", "--field-manager=gitops")
		})
		resistsForgery()
		apply("web", "interval: 2s, values: {delay: 15}")
		awaitReady("web")
		Expect(revisions(apps, "web")).To(Equal("1 superseded, 2 deployed,"))
		Expect(hookRuns("web")).To(Equal(2))
		kubectl("delete", "namespace", apps, "--timeout=3m")
		kubectl("delete", "--kustomize", overlay, "--namespace=", "--wait=false")
	})
})
