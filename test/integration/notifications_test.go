package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/testchart"
)

// notification is what Flux's notification-controller reads of a post.
type notification struct {
	InvolvedObject      corev1.ObjectReference `json:"involvedObject"`
	Severity            string                 `json:"severity"`
	Timestamp           metav1.Time            `json:"timestamp"`
	Reason              string                 `json:"reason"`
	Message             string                 `json:"message"`
	Metadata            map[string]string      `json:"metadata"`
	ReportingController string                 `json:"reportingController"`
}

// inbox stands in for that controller. Unlike the real one it keeps repeats, so that a spec can see them.
type inbox struct {
	// flag has credentials, which no log may show.
	flag string

	mu     sync.Mutex
	bodies [][]byte
}

// notifyInbox restarts the reconciler with an inbox, which calls hold before it takes a post.
func notifyInbox(hold func(*http.Request)) *inbox {
	GinkgoHelper()
	box := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		hold(request)
		if err == nil && request.Context().Err() == nil {
			box.mu.Lock()
			defer box.mu.Unlock()
			box.bodies = append(box.bodies, body)
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	DeferCleanup(server.Close)
	box.flag = "--events-addr=http://robot:inbox-password@" + server.Listener.Addr().String() + "/?key=inbox-key"
	restartReconciler(box.flag)
	return box
}

func atOnce(*http.Request) {}

// posts returns those about this spec's namespace.
func (i *inbox) posts() (posts []notification) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, body := range i.bodies {
		var post notification
		Expect(json.Unmarshal(body, &post)).To(Succeed())
		if post.InvolvedObject.Namespace == namespace {
			posts = append(posts, post)
		}
	}
	return posts
}

// told gives the posts in the form of events.
func (i *inbox) told() (told []string) {
	kinds := map[string]string{"info": corev1.EventTypeNormal, "error": corev1.EventTypeWarning}
	for _, post := range i.posts() {
		told = append(told, fmt.Sprintf("%s %s: %s", kinds[post.Severity], post.Reason, post.Message))
	}
	return told
}

// mirrors waits until the inbox has each event of a release once, and nothing else.
func (i *inbox) mirrors(name string) {
	GinkgoHelper()
	Eventually(func(g Gomega) { g.Expect(i.told()).To(ConsistOf(events(name)())) }).Should(Succeed())
}

// with returns the posts that have a reason.
func (i *inbox) with(reason string) func() []notification {
	return func() []notification {
		return slices.DeleteFunc(i.posts(), func(post notification) bool { return post.Reason != reason })
	}
}

var _ = Describe("Notifications", func() {
	const revisionKey, successKey = "helmward.io/revision", "event.toolkit.fluxcd.io/commit"
	inGit := func(server *gitserver.Server) string {
		return fmt.Sprintf(`chart: {repository: "", name: "", version: "", git: %q, path: app}`, server.URL)
	}

	It("have each event once, in Flux's format, though the status is lost and the reconciler restarts", func() {
		box := notifyInbox(atOnce)
		annotated := release("web")
		annotated.Annotations = map[string]string{"event.toolkit.fluxcd.io/team": "shop", "example.com/other": "unsent"}
		create(annotated)
		ready("web")
		Eventually(box.posts).Should(HaveLen(2))
		post := box.posts()[0]
		Expect(post.InvolvedObject).To(Equal(corev1.ObjectReference{
			APIVersion: "helmward.io/v1", Kind: "HelmRelease", Namespace: namespace, Name: "web", UID: annotated.UID,
		}))
		Expect([]string{post.Severity, post.Reason, post.ReportingController}).To(Equal([]string{"info", "Install", "helmward"}))
		Expect(post.Timestamp.IsZero()).To(BeFalse())
		Expect(post.Metadata).To(And(HaveLen(3), HaveKey("helmward.io/token"),
			HaveKeyWithValue(revisionKey, "1.0.0"), HaveKeyWithValue("event.toolkit.fluxcd.io/team", "shop")))

		By("announcing the history again, of which the API server has the events")
		reconciler.Kill()
		kubectl("patch", "helmrelease", "web", "--subresource=status", "--type=merge", `--patch={"status":{"history":null}}`)
		restartReconciler(box.flag)
		Eventually(func() []v1.Revision { return get("web").Status.History }).Should(HaveLen(1))
		edit("web", failsLate)
		stalled("web")
		Eventually(box.told).Should(ContainElement(HavePrefix("Warning Failed: revision 2 failed")))
		box.mirrors("web")
		Eventually(scrape).WithArguments(reconciler).Should(And(
			MatchRegexp(`helmward_notifications_total{result="delivered"} [1-9]`),
			ContainSubstring(`helmward_notifications_total{result="failed"} 0`)))
	})

	It("tell when a release turns unhealthy, and when an upgrade has cured it, as the metric does", func() {
		box, healthy := notifyInbox(atOnce), condition("web", v1.ConditionHealthy)
		measured := func(reason string, status metav1.ConditionStatus, value int) {
			GinkgoHelper()
			ofRelease := regexp.MustCompile(`helmward_release_healthy{.*"` + namespace + `".*`)
			Eventually(func() []string { return ofRelease.FindAllString(scrape(reconciler), -1) }).Should(ConsistOf(fmt.Sprintf(
				`helmward_release_healthy{name="web",reason=%q,release_namespace=%q,status=%q} %d`, reason, namespace, status, value)))
		}
		deploy("web", "{wait: false, values: {claim: first}}")
		measured(v1.ReasonProgressing, metav1.ConditionUnknown, 0)
		bind("first")
		measured(v1.ReasonHealthy, metav1.ConditionTrue, 1)
		Expect(events("web")()).NotTo(ContainElement(ContainSubstring("Health")))

		kubectl("delete", "configmap", "web")
		measured(v1.ReasonObjectMissing, metav1.ConditionFalse, 0)
		restartReconciler(box.flag)
		polls()
		edit("web", "values: {claim: second}")
		Eventually(healthy).Should(HavePrefix("Unknown " + v1.ReasonProgressing))
		bind("second")
		Eventually(box.with(v1.ReasonHealthy)).Should(ConsistOf(And(HaveField("Severity", "info"), HaveField("Message", HavePrefix("healthy again")))))
		Expect(box.with(v1.ReasonObjectMissing)()).To(ConsistOf(And(
			HaveField("Severity", "error"), HaveField("Message", ContainSubstring("ConfigMap "+namespace+"/web")))))
		box.mirrors("web")
	})

	It("have no content of a Secret", func() {
		const password = "Correct Horse Battery!"
		box := notifyInbox(atOnce)
		create(secret("private", "values.yaml", "{message: "+password+"}"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]", "disablePreflight: true")
		// The API server refuses this as a name, and quotes it.
		put(secret("private", "values.yaml", "{message: Horse Shoes, extra: "+password+"}"))
		Eventually(box.told).Should(ContainElement(containing("Warning Failed", "***")))
		Expect(box.told()).To(ContainElement(containing("values changed", "message")))
		Expect(fmt.Sprint(box.posts())).NotTo(ContainSubstring("Horse"))
	})

	It("tell of an event that the API server does not take", func() {
		box := notifyInbox(atOnce)
		interpose(namespace, func(_ context.Context, w write) string {
			if w.kind == "Event" {
				return outage
			}
			return ""
		})
		deploy("web")
		Eventually(box.told).Should(ConsistOf(HavePrefix("Normal Install"), HavePrefix("Normal Succeeded")))
		Expect(events("web")()).To(BeEmpty())
	})

	It("name the HelmRelease when its last event has to be written on its namespace", func() {
		deploy("web")
		reconciler.Kill()
		kubectl("delete", "namespace", namespace, "--wait=false")
		kubectl("delete", "secrets", "--selector=owner=helm")
		kubectl("delete", "helmrelease", "web", "--wait=false")
		box := notifyInbox(atOnce)
		Eventually(box.with("RecordsLost")).Should(ConsistOf(HaveField("InvolvedObject", And(HaveField("Kind", "HelmRelease"), HaveField("Name", "web")))))
	})

	It("name the commit that each is about, and call it a success only once it is deployed", func() {
		box, server := notifyInbox(atOnce), gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		first := server.Commit(testchart.Chart{}.Including("app", app("1.0.0")))
		create(release("web", "values: {claim: data}", inGit(server)))
		Eventually(box.with("Install")).Should(ConsistOf(HaveField("Metadata", And(HaveKeyWithValue(revisionKey, first), Not(HaveKey(successKey))))))
		bind("data")
		Eventually(box.with(v1.ReasonSucceeded)).Should(ConsistOf(HaveField("Metadata", HaveKeyWithValue(successKey, first))))

		broken := server.Commit(map[string]string{"app/templates/broken.yaml": `{{ fail "broken" }}`})
		Eventually(box.posts).Should(ContainElement(And(
			HaveField("Severity", "error"), HaveField("Metadata", And(HaveKeyWithValue(revisionKey, broken), Not(HaveKey(successKey)))))))
	})

	It("lay bad health to the commit whose objects are in the cluster, though that one has failed", func() {
		box, server := notifyInbox(atOnce), gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		good := server.Commit(testchart.Chart{}.Including("app", app("1.0.0")))
		deploy("web", "timeout: 1", inGit(server))
		bad := server.Commit(map[string]string{"app/values.yaml": "claim: never"})
		Eventually(box.with(v1.ReasonDegraded)).Should(ConsistOf(HaveField("Metadata", HaveKeyWithValue(revisionKey, bad))))
		Expect(get("web").Status.Revision).To(Equal(good))
	})

	It("hold up no release and no stop while the receiver hangs, and never log its credentials", func() {
		notifyInbox(func(request *http.Request) { <-request.Context().Done() })
		deploy("web")
		edit("web", "values: {message: second}")
		ready("web")
		Expect(revisions("web")()).To(Equal("1 superseded, 2 deployed"))
		// No post has ended in any way, so nothing can have waited for one.
		Expect(scrape(reconciler)).To(And(ContainSubstring("helmward_notifications_total"), Not(MatchRegexp(`helmward_notifications_total{.*} [1-9]`))))

		reconciler.Terminate()
		Eventually(reconciler.Exited()).Should(BeClosed())
		Expect(reconciler.ExitCode()).To(BeZero())
		Expect(reconciler.Log()).To(And(ContainSubstring("Notifications were lost"), Not(ContainSubstring("inbox-"))))
	})

	It("are still delivered once all other work has stopped", func() {
		open := make(chan struct{})
		box := notifyInbox(func(request *http.Request) {
			select {
			case <-open:
			case <-request.Context().Done():
			}
		})
		deploy("web")
		reconciler.Terminate()
		Eventually(reconciler.Log).Should(ContainSubstring("Wait completed"))
		close(open)
		Expect(reconciler.ExitCode()).To(BeZero())
		Expect(box.told()).To(ConsistOf(HavePrefix("Normal Install"), HavePrefix("Normal Succeeded")))
	})

	It("are turned on by a value of the chart, which must be a URL", func() {
		render := func(address string) (string, error) {
			return cluster.Helm("template", "../../charts/helmward", "--kube-version=1.30.0", "--set=reconciler.eventsAddr="+address)
		}
		Expect(strings.Count(must(render("http://receiver/")), `"--events-addr=http://receiver/"`)).To(Equal(1), "the webhook has no such flag")
		Expect(render("")).NotTo(ContainSubstring("--events-addr"))
		_, err := render("receiver:9090")
		Expect(err).To(MatchError(ContainSubstring("eventsAddr")))
	})

	It("need a URL, which is not quoted", func() {
		said, err := cluster.Helmward("", "reconciler", "--events-addr=robot:inbox-password@receiver")
		Expect(err).To(HaveOccurred())
		Expect(strings.TrimSpace(said)).To(And(HavePrefix("helmward: --events-addr must be"), Not(ContainSubstring("inbox-"))))
	})
})
