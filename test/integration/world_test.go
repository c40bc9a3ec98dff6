package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testchart"
)

// Each spec has a namespace, and a repository that offers app 1.0.0.
var (
	namespace string
	repo      *chartrepo.Repository
)

var _ = BeforeEach(func() {
	namespace = newNamespace()
	repo = chartrepo.Start(nil)
	publish(app("1.0.0"))
	DeferCleanup(repo.Close)
	DeferCleanup(func(namespace string) {
		// What is left would go on polling, and slow every later restart.
		var left v1.HelmReleaseList
		Expect(cluster.List(ctx, &left, client.InNamespace(namespace))).To(Succeed())
		for _, release := range left.Items {
			orphan := client.RawPatch(apitypes.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Orphan"}}`))
			Expect(client.IgnoreNotFound(cluster.Patch(ctx, &release, orphan))).To(Succeed())
			Expect(client.IgnoreNotFound(cluster.Delete(ctx, &release))).To(Succeed())
		}
		Expect(client.IgnoreNotFound(cluster.DeleteAllOf(ctx, &v1.ChartSource{}, client.InNamespace(namespace)))).To(Succeed())
	}, namespace)
})

func newNamespace() string {
	created := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Expect(cluster.Create(ctx, created)).To(Succeed())
	return created.Name
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: name}
}

func publish(charts ...testchart.Chart) {
	for _, chart := range charts {
		repo.Publish(chart.Archive())
	}
}

// release returns a HelmRelease of app 1.x, whose Helm release has its name. Each YAML is laid over its spec.
func release(name string, overlays ...string) *v1.HelmRelease {
	GinkgoHelper()
	built := &v1.HelmRelease{
		TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "HelmRelease"}, ObjectMeta: named(name),
		Spec: v1.HelmReleaseSpec{
			ReleaseName: name, Interval: &metav1.Duration{Duration: time.Second},
			Chart: v1.Chart{Repository: repo.URL, Name: "app", Version: "1.x"},
		},
	}
	for _, overlay := range overlays {
		Expect(yaml.UnmarshalStrict([]byte(overlay), &built.Spec)).To(Succeed())
	}
	return built
}

func create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
}

// deploy creates a release, and waits until it is ready.
func deploy(name string, overlays ...string) {
	GinkgoHelper()
	create(release(name, overlays...))
	ready(name)
}

// tryEdit merges YAML into the spec of a release.
func tryEdit(name, change string) error {
	patch := fmt.Appendf(nil, `{"spec":%s}`, must(yaml.YAMLToJSON([]byte(change))))
	return cluster.Patch(ctx, &v1.HelmRelease{ObjectMeta: named(name)}, client.RawPatch(apitypes.MergePatchType, patch))
}

func edit(name, change string) {
	GinkgoHelper()
	Expect(tryEdit(name, change)).To(Succeed())
}

// remove deletes a release, and waits until it is gone.
func remove(name string) {
	GinkgoHelper()
	Expect(cluster.Delete(ctx, &v1.HelmRelease{ObjectMeta: named(name)})).To(Succeed())
	Eventually(exists(name, &v1.HelmRelease{})).Should(BeFalse())
}

func get(name string) *v1.HelmRelease {
	GinkgoHelper()
	var found v1.HelmRelease
	Expect(cluster.Get(ctx, key(name), &found)).To(Succeed())
	return &found
}

// exists is false for an object that is being deleted but for our finalizer: nothing here clears the others.
func exists(name string, object client.Object) func() (bool, error) {
	return func() (bool, error) {
		err := cluster.Get(ctx, key(name), object)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return object.GetDeletionTimestamp() == nil || slices.Contains(object.GetFinalizers(), v1.Finalizer), err
	}
}

// condition gives "status reason: message" of a condition for the present generation, or else "".
func condition(name, kind string) func() string {
	return func() string {
		found := get(name)
		return describe(meta.FindStatusCondition(found.Status.Conditions, kind), found.Generation)
	}
}

func describe(c *metav1.Condition, generation int64) string {
	if c == nil || c.ObservedGeneration != generation {
		return ""
	}
	return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
}

func containing(parts ...string) types.GomegaMatcher {
	matchers := make([]types.GomegaMatcher, len(parts))
	for i, part := range parts {
		matchers[i] = ContainSubstring(part)
	}
	return And(matchers...)
}

func ready(name string, parts ...string) {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionReady)).Should(And(HavePrefix("True"), containing(parts...)))
}

func notReady(name string, parts ...string) {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionReady)).Should(And(HavePrefix("False"), containing(parts...)))
}

func waiting(name string, parts ...string) {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionReady)).Should(And(HavePrefix("Unknown"), containing(parts...)))
}

func stalled(name string, parts ...string) {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionStalled)).Should(And(HavePrefix("True"), containing(parts...)))
}

// revisions gives Helm's records of a release, as "1 superseded, 2 deployed".
func revisions(name string) func() string {
	return revisionsIn(namespace, name)
}

func revisionsIn(namespace, name string) func() string {
	return func() string {
		var records corev1.SecretList
		Expect(cluster.List(ctx, &records, client.InNamespace(namespace), client.MatchingLabels{"owner": "helm", "name": name})).To(Succeed())
		number := func(record corev1.Secret) int { return must(strconv.Atoi(record.Labels["version"])) }
		slices.SortFunc(records.Items, func(a, b corev1.Secret) int { return number(a) - number(b) })
		var all []string
		for _, record := range records.Items {
			all = append(all, record.Labels["version"]+" "+record.Labels["status"])
		}
		return strings.Join(all, ", ")
	}
}

// polls waits until the repository has been asked twice more, so that at least one whole pass has happened.
func polls() {
	GinkgoHelper()
	Eventually(repo.Requests).WithArguments("index.yaml").Should(BeNumerically(">=", repo.Requests("index.yaml")+2))
}

// settlesAt checks that a release comes to these revisions, and gains none by being polled.
func settlesAt(name, wanted string) {
	GinkgoHelper()
	Eventually(revisions(name)).Should(Equal(wanted))
	polls()
	Expect(revisions(name)()).To(Equal(wanted))
}

// shown gives a key of the ConfigMap that app renders.
func shown(name, field string) func() string {
	return func() string {
		var rendered corev1.ConfigMap
		Expect(client.IgnoreNotFound(cluster.Get(ctx, key(name), &rendered))).To(Succeed())
		return rendered.Data[field]
	}
}

// uid gives the UID of an object, such as "job/migrate", or "" if there is none.
func uid(object string) string {
	GinkgoHelper()
	return kubectl("get", object, "--ignore-not-found", "--output=jsonpath={.metadata.uid}")
}

// events gives "type reason: message" of each event of an object.
func events(name string) func() []string {
	return func() []string {
		var found corev1.EventList
		Expect(cluster.List(ctx, &found, client.InNamespace(namespace), client.MatchingFields{"involvedObject.name": name})).To(Succeed())
		var all []string
		for _, event := range found.Items {
			all = append(all, fmt.Sprintf("%s %s: %s", event.Type, event.Reason, event.Message))
		}
		return all
	}
}

// onlyTheInstall matches the events of a release to which nothing has happened since it was installed.
var onlyTheInstall = ConsistOf(HavePrefix("Normal Install: revision 1"), "Normal Succeeded: revision 1 is deployed")

// everythingSaid is all that Helmward has written about a release.
func everythingSaid(name string) string {
	return string(must(json.Marshal(get(name).Status))) + fmt.Sprint(events(name)()) + reconciler.Log() + webhook.Log()
}

// put creates or replaces a ConfigMap or a Secret.
func put(object client.Object) {
	GinkgoHelper()
	if err := cluster.Update(ctx, object); apierrors.IsNotFound(err) {
		create(object)
	} else {
		Expect(err).NotTo(HaveOccurred())
	}
}

func valuesMap(name, content string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"values.yaml": content}}
}

func secret(name string, keysAndValues ...string) *corev1.Secret {
	built := &corev1.Secret{ObjectMeta: named(name), StringData: map[string]string{}}
	for pair := range slices.Chunk(keysAndValues, 2) {
		built.StringData[pair[0]] = pair[1]
	}
	return built
}

func chartSource(name, spec string) *v1.ChartSource {
	built := &v1.ChartSource{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "ChartSource"}, ObjectMeta: named(name)}
	built.Spec.URL = repo.URL
	Expect(yaml.UnmarshalStrict([]byte(spec), &built.Spec)).To(Succeed())
	return built
}

// apply is `kubectl apply`.
func apply(object client.Object, flags ...string) (string, error) {
	return applyText(asJSON(object), flags...)
}

func asJSON(object client.Object) string {
	return string(must(json.Marshal(object)))
}

func applyText(manifest string, flags ...string) (string, error) {
	// Without the separator, kubectl 1.30 takes YAML that begins with a brace for JSON.
	return kubectlWith("---\n"+manifest, append([]string{"apply", "-f", "-"}, flags...)...)
}

func kubectlWith(stdin string, args ...string) (string, error) {
	return cluster.Kubectl(stdin, append([]string{"--namespace", namespace}, args...)...)
}

func kubectl(args ...string) string {
	GinkgoHelper()
	return must(kubectlWith("", args...))
}

func helm(args ...string) string {
	GinkgoHelper()
	return must(cluster.Helm(append(args, "--namespace", namespace)...))
}

func refused(object client.Object, parts ...string) {
	GinkgoHelper()
	_, err := apply(object)
	Expect(err).To(MatchError(containing(parts...)))
}

func crd(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
