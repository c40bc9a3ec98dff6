package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	kube "github.com/helmward/helmward/internal/cluster"
)

// manifestMaker makes random manifests of the same few objects, with the fields that are hard to patch.
type manifestMaker struct {
	*rand.Rand
	// repeats allows a key twice in a list, which a server-side apply refuses.
	repeats bool
}

func (m manifestMaker) oneOf(choices ...string) string {
	return choices[m.IntN(len(choices))]
}

// someOf returns some of the entries, in any order, with commas between them.
func (m manifestMaker) someOf(least int, entries ...string) string {
	m.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	return strings.Join(entries[:least+m.IntN(len(entries)-least+1)], ", ")
}

// perhaps returns a field with a comma after it, or nothing.
func (m manifestMaker) perhaps(name string, values ...string) string {
	if m.IntN(4) == 0 {
		return ""
	}
	return name + ": " + m.oneOf(values...) + ", "
}

func (m manifestMaker) variables() string {
	names := []string{"A", "B", "C"}
	if m.repeats {
		names = append(names, "A", "A", "B")
	}
	for i, name := range names {
		names[i] = "{name: " + name + m.oneOf("", ", value: one", ", value: two",
			", valueFrom: {fieldRef: {fieldPath: metadata.name}}", ", valueFrom: {secretKeyRef: {name: s, key: k}}") + "}"
	}
	return "[" + m.someOf(0, names...) + "]"
}

func (m manifestMaker) container(name string) string {
	handler := m.oneOf("httpGet: {port: 80}", "httpGet: {port: 80, path: /up}", "tcpSocket: {port: 80}", "exec: {command: [ok]}")
	ports := m.someOf(0, "{containerPort: 53, name: tcp}", "{containerPort: 53, protocol: UDP}", "{containerPort: 80}")
	return "{" + m.perhaps("env", m.variables(), m.variables(), "null") +
		m.perhaps("ports", "["+ports+"]") +
		m.perhaps("args", "[a]", "[b, a]") +
		m.perhaps("livenessProbe", "{"+m.perhaps("periodSeconds", "3")+handler+"}") +
		m.perhaps("lifecycle", "{preStop: {"+handler+"}}") +
		m.perhaps("resources", "{}", "{requests: {cpu: 0.5}}", "{requests: {memory: 1Mi}, limits: {cpu: 1}}") +
		"name: " + name + ", image: 'example.invalid/app:" + m.oneOf("1", "2") + "'}"
}

func (m manifestMaker) workload(kind, strategy string) string {
	volume := func(name string) string {
		return "{name: " + name + m.oneOf("", ", emptyDir: {medium: Memory}", ", configMap: {name: c}", ", secret: {secretName: s}") + "}"
	}
	spread := func(when string) string { return "{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: " + when + "}" }
	aliases := []string{"{ip: 192.0.2.1, hostnames: [a]}", "{ip: 192.0.2.2, hostnames: [b]}"}
	if m.repeats {
		aliases = append(aliases, "{ip: 192.0.2.1, hostnames: [c]}")
	}
	pod := m.perhaps("volumes", "["+m.someOf(0, volume("v"), volume("w"))+"]") +
		m.perhaps(m.oneOf("serviceAccountName", "serviceAccount"), "one", "two") +
		m.perhaps("hostAliases", "["+m.someOf(0, aliases...)+"]") +
		m.perhaps("nodeSelector", "{"+m.someOf(0, "a: b", "c: d")+"}") +
		m.perhaps("topologySpreadConstraints", "["+m.someOf(0, spread("DoNotSchedule"), spread("ScheduleAnyway"))+"]") +
		"containers: [" + m.someOf(1, m.container("app"), m.container("helper")) + "]"
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: NAME}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {%s labels: {app: web}}, spec: {%s}}}}`, kind, strategy, m.perhaps("annotations", "null", "{a: b}", "{c: d}"), pod)
}

func (m manifestMaker) service() string {
	ports := m.someOf(1, "{name: tcp, port: 53}", "{name: udp, port: 53, protocol: UDP}",
		"{name: http, "+m.perhaps("targetPort", "web", "8080")+"port: "+m.oneOf("80", "81")+"}")
	kind := m.oneOf("", "type: ClusterIP,", "type: NodePort,", "type: NodePort, externalTrafficPolicy: Local,",
		"type: LoadBalancer,", "type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24],",
		"type: ExternalName, externalName: example.invalid,")
	return "{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {" + kind + " " +
		m.perhaps("sessionAffinity", "None", "ClientIP") + "ports: [" + ports + "]}}"
}

func (m manifestMaker) manifest() string {
	return strings.Join([]string{
		"{apiVersion: v1, kind: Secret, " + m.perhaps("data", "{"+m.someOf(0, "a: eA==", "b: eQ==")+"}") +
			m.perhaps("stringData", "{"+m.someOf(0, "a: one", "b: two", "c: null")+"}") + "metadata: {name: NAME}}",
		"{apiVersion: v1, kind: ConfigMap, " + m.perhaps("data", "{"+m.someOf(0, "a: "+m.oneOf("x", "null"), "b: z")+"}") +
			"metadata: {" + m.perhaps("labels", "{a: b}", "{c: d}") + "name: NAME}}",
		m.service(),
		m.workload("Deployment", m.perhaps("replicas", "2", "8")+m.perhaps("strategy",
			"{type: Recreate}", "{type: RollingUpdate}", "{rollingUpdate: {maxSurge: 2}}", "{rollingUpdate: {maxUnavailable: 2}}")),
		m.workload("DaemonSet", m.perhaps("updateStrategy", "{type: OnDelete}", "{rollingUpdate: {maxUnavailable: 2}}")),
	}, "\n---\n")
}

// withoutAllocations returns JSON without what the API server counts or hands out.
func withoutAllocations(object *unstructured.Unstructured) string {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, name := range []string{"name", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "deprecated.daemonset.template.generation")
	spec, _ := object.Object["spec"].(map[string]any)
	hide := func(fields map[string]any, names ...string) {
		for _, name := range names {
			if fields[name] != nil {
				fields[name] = "allocated"
			}
		}
	}
	hide(spec, "clusterIP", "clusterIPs", "healthCheckNodePort")
	ports, _ := spec["ports"].([]any)
	for _, port := range ports {
		hide(port.(map[string]any), "nodePort")
	}
	return asJSON(object)
}

// expectAsInstalled compares live objects with what a plain create of their manifest would store.
func expectAsInstalled(a *applier, text string, live []*unstructured.Unstructured, story string) {
	GinkgoHelper()
	objects := a.objects(strings.ReplaceAll(text, "NAME", "fresh"))
	Expect(live).To(HaveLen(len(objects)))
	for i, object := range objects {
		a.owner.Mark(object)
		fresh := must(a.client.Create(ctx, object, kube.WriteOptions{DryRun: true}))
		Expect(withoutAllocations(live[i])).To(MatchJSON(withoutAllocations(fresh)), story)
	}
}

// applyingSeeds is how many sequences are tried with each method. APPLYING_SEEDS asks for more.
func applyingSeeds() uint64 {
	if count, err := strconv.ParseUint(os.Getenv("APPLYING_SEEDS"), 10, 64); err == nil {
		return count
	}
	return 3
}

var _ = Describe("Upgrading through random manifests gives the objects that installing the last would", func() {
	const steps = 6

	DescribeTable("when they are written", func(stream int, methods ...kube.WriteOptions) {
		for seed := range applyingSeeds() {
			a, random, name := newApplier(), rand.New(rand.NewPCG(seed, uint64(stream))), fmt.Sprint("seed-", seed)
			story := name
			for range steps {
				method := methods[random.IntN(len(methods))]
				text := manifestMaker{Rand: random, repeats: !method.ServerSide}.manifest()
				story += fmt.Sprintf("\n\n# server-side: %t\n%s", method.ServerSide, text)
				live, err := a.try(strings.ReplaceAll(text, "NAME", name), method)
				Expect(err).NotTo(HaveOccurred(), story)
				expectAsInstalled(a, text, live, story)
			}
			kubectl("delete", "service", name) // The cluster has few addresses.
		}
	},
		Entry("client-side", 1, clientSide),
		Entry("server-side", 2, serverSide),
		Entry("by either method", 3, clientSide, serverSide),
	)

	It("when the reconciler deploys them", func() {
		publish(templated("1.0.1", "{{ .Values.manifest }}"))
		a, random := newApplier(), rand.New(rand.NewPCG(0, 4))
		methods := []v1.ApplyMethod{"ClientSide", "ClientSide", "ServerSide", "ServerSide", "ClientSide", "ServerSide"}
		for i, method := range methods {
			text := manifestMaker{Rand: random, repeats: method != v1.ApplyServerSide}.manifest()
			named := strings.ReplaceAll(text, "NAME", "random")
			spec := fmt.Sprintf("{wait: false, applyMethod: %s, values: {manifest: %q}}", method, named)
			if i == 0 {
				create(release("web", spec))
			} else {
				edit("web", spec)
			}
			ready("web", fmt.Sprint("revision ", i+1))
			var live []*unstructured.Unstructured
			for _, object := range a.objects(named) {
				live = append(live, must(a.client.Get(ctx, object)))
			}
			expectAsInstalled(a, text, live, text)
		}
		remove("web")
	})
})
