//go:build e2e

// Package e2e installs the image and the chart on a cluster with real pods, and checks them with kubectl alone.
package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	system = "helmward-system"
	apps   = "helmward-e2e"
)

var (
	image = os.Getenv("IMAGE")
	// These are of the released version, from which an update is tried.
	releasedImage, releasedChart = os.Getenv("RELEASED_IMAGE"), os.Getenv("RELEASED_CHART")
	busybox                      = cmp.Or(os.Getenv("E2E_BUSYBOX"), "docker.io/library/busybox:1.37")
)

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	RunSpecs(t, "End to end")
}

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(try("", "get", "pods,helmreleases", "--all-namespaces"))
		GinkgoWriter.Println(try("", "logs", "--namespace", system, "--selector=app.kubernetes.io/name=helmward", "--tail=15", "--prefix"))
	}
})

func run(stdin, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// try runs kubectl in the namespace of the applications, unless the arguments name another.
func try(stdin string, args ...string) (string, error) {
	return run(stdin, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), append([]string{"--namespace", apps}, args...)...)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func kubectl(args ...string) string {
	GinkgoHelper()
	return must(try("", args...))
}

func helm(args ...string) string {
	GinkgoHelper()
	return must(run("", "../../bin/helm", args...))
}

func imageParts(image string) (repository, tag string) {
	at := strings.LastIndex(image, ":")
	return image[:at], image[at+1:]
}

func imageValues(image string) []string {
	repository, tag := imageParts(image)
	return []string{"--set", "image.repository=" + repository, "--set-string", "image.tag=" + tag}
}

// revisions gives Helm's records of a release, as "1 superseded, 2 deployed,".
func revisions(namespace, name string) string {
	return kubectl("get", "secrets", "--namespace", namespace, "--selector=owner=helm,name="+name,
		"--output=jsonpath={range .items[*]}{.metadata.labels.version} {.metadata.labels.status}, {end}")
}

func awaitRollout() {
	GinkgoHelper()
	for _, name := range []string{"helmward-webhook", "helmward-reconciler"} {
		kubectl("rollout", "status", "--namespace", system, "deployment/"+name, "--timeout=3m")
	}
}

// serve runs a chart repository in the cluster, and returns its URL.
func serve(folder string) string {
	GinkgoHelper()
	helm("repo", "index", folder)
	files := corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: "charts"}, BinaryData: map[string][]byte{},
	}
	for _, file := range must(os.ReadDir(folder)) {
		files.BinaryData[file.Name()] = must(os.ReadFile(filepath.Join(folder, file.Name())))
	}
	must(try(string(must(json.Marshal(files))), "create", "-f", "-"))
	must(try(fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: charts, labels: {app: charts}}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: charts, configMap: {name: charts}}]
  containers:
    - name: httpd
      image: %s
      command: [httpd, -f, -p, "8080", -h, /charts]
      volumeMounts: [{name: charts, mountPath: /charts}]
      readinessProbe: {httpGet: {path: /index.yaml, port: 8080}, periodSeconds: 1}
`, busybox), "create", "-f", "-"))
	kubectl("expose", "pod", "charts", "--port=8080")
	kubectl("wait", "pod/charts", "--for=condition=Ready", "--timeout=3m")
	return "http://" + kubectl("get", "service", "charts", "--output=jsonpath={.spec.clusterIP}") + ":8080"
}

// copyPoster builds the program in post/ for the node, and puts it in a pod as /post.
func copyPoster(pod string) {
	GinkgoHelper()
	program := filepath.Join(GinkgoT().TempDir(), "post")
	architecture := kubectl("get", "nodes", "--output=jsonpath={.items[0].status.nodeInfo.architecture}")
	must(run("", "env", "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture, "go", "build", "-o", program, "./post"))
	must(try(string(must(os.ReadFile(program))), "exec", "--stdin", pod, "--", "sh", "-c", "cat >/post && chmod +x /post"))
}
