package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

const (
	// hangUp in place of an event closes the watch.
	hangUp = ""
	// expired is the event of a watch that the server can no longer continue.
	expired = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`
)

var discovered = map[string]string{
	"/api":                 `{"versions":[]}`,
	"/apis":                `{"groups":[{"name":"helmward.io","versions":[{"groupVersion":"helmward.io/v1","version":"v1"}]}]}`,
	"/apis/helmward.io/v1": `{"groupVersion":"helmward.io/v1","resources":[{"name":"helmreleases","kind":"HelmRelease","namespaced":true}]}`,
}

// apiServer lists one release, and sends to a watch what a test tells it to.
type apiServer struct {
	listed  atomic.Pointer[v1.HelmRelease]
	forbids atomic.Bool
	events  chan string
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch text, ok := discovered[r.URL.Path]; {
	case ok:
		_, _ = fmt.Fprint(w, text)
	case !r.URL.Query().Has("watch"):
		_ = json.NewEncoder(w).Encode(v1.HelmReleaseList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: []v1.HelmRelease{*s.listed.Load()}})
	case s.forbids.Load():
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","message":"may not watch","code":403}`)
	default:
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case event := <-s.events:
				if event == hangUp {
					return
				}
				_, _ = fmt.Fprintln(w, event)
			case <-r.Context().Done():
				return
			}
		}
	}
}

// saying returns a release with a message and a resourceVersion. It names no source, so none is asked.
func saying(message string, version int) *v1.HelmRelease {
	release := web(condition(v1.ConditionReady, "True", v1.ReasonSucceeded, message))
	release.SetGroupVersionKind(v1.GroupVersion.WithKind("HelmRelease"))
	release.ResourceVersion = fmt.Sprint(version)
	return release
}

// watched is a running Watch of the list, with its server.
type watched struct {
	*WithT
	apiServer
	out, notes *gbytes.Buffer
	ended      chan error
	interrupt  context.CancelFunc
}

func startWatch(t *testing.T, forbidden bool) *watched {
	t.Parallel()
	w := &watched{WithT: NewWithT(t), out: gbytes.NewBuffer(), notes: gbytes.NewBuffer(), ended: make(chan error, 1)}
	w.SetDefaultEventuallyTimeout(time.Minute)
	w.events = make(chan string)
	w.listed.Store(saying("at first", 1))
	w.forbids.Store(forbidden)
	server := httptest.NewServer(&w.apiServer)
	t.Cleanup(server.Close)
	cluster, err := Connect(&rest.Config{Host: server.URL})
	w.Expect(err).NotTo(HaveOccurred())
	var ctx context.Context
	ctx, w.interrupt = context.WithCancel(t.Context())
	status := Status{Inputs: &inputs.Resolver{Objects: cluster}, Selection: Selection{ObjectKey: client.ObjectKey{Namespace: "shop"}}, Out: w.out, Notes: w.notes}
	go func() { w.ended <- status.Watch(ctx, cluster) }()
	return w
}

func (w *watched) send(event string) {
	w.Eventually(w.events).Should(BeSent(event))
}

func (w *watched) modify(release *v1.HelmRelease) {
	object, err := json.Marshal(release)
	w.Expect(err).NotTo(HaveOccurred())
	w.listed.Store(release)
	w.send(fmt.Sprintf(`{"type":"MODIFIED","object":%s}`, object))
}

func (w *watched) shows(pattern string) {
	w.Eventually(w.out).Should(gbytes.Say(pattern))
}

func TestWatchPrintsOnlyWhatLooksDifferent(t *testing.T) {
	w := startWatch(t, false)
	w.shows("at first")
	w.modify(saying("at first", 2))
	w.send(hangUp)
	w.modify(saying("at last", 3))
	w.shows("at last")
	w.interrupt()
	w.Eventually(w.ended).Should(Receive(BeNil()))
	w.Expect(strings.Count(string(w.out.Contents()), "NAMESPACE")).To(Equal(2))
	w.Expect(strings.Count(string(w.notes.Contents()), "from here")).To(Equal(1))
}

func TestWatchFindsWhatHappenedWhileItWasExpired(t *testing.T) {
	w := startWatch(t, false)
	w.shows("at first")
	namesake := saying("anew", 2)
	namesake.UID = "second"
	w.listed.Store(namesake)
	w.send(expired)
	w.shows(`(?s)HelmRelease shop/web was deleted.*anew`)
}

func TestWatchTellsOfAnInterruptionAndGoesOn(t *testing.T) {
	w := startWatch(t, false)
	w.shows("at first")
	w.forbids.Store(true)
	w.send(hangUp)
	w.Eventually(w.notes).Should(gbytes.Say("interrupted.*may not watch"))
	w.forbids.Store(false)
	w.Eventually(w.notes).Should(gbytes.Say("goes on"))
	w.modify(saying("at last", 2))
	w.shows("at last")
}

func TestWatchFailsIfItCannotBegin(t *testing.T) {
	w := startWatch(t, true)
	w.Eventually(w.ended).Should(Receive(MatchError("may not watch")))
	w.Expect(w.out.Contents()).To(BeEmpty())
}

func TestOnlyAWatchHasNoDeadline(t *testing.T) {
	g := NewWithT(t)
	api := &apiServer{}
	api.listed.Store(saying("at first", 1))
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	bounded := map[bool]bool{}
	cluster, err := Connect(&rest.Config{Host: server.URL, WrapTransport: func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			_, bounded[r.URL.Query().Has("watch")] = r.Context().Deadline()
			return next.RoundTrip(r)
		})
	}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cluster.List(t.Context(), &v1.HelmReleaseList{})).To(Succeed())
	events, err := cluster.Watch(t.Context(), &v1.HelmReleaseList{})
	g.Expect(err).NotTo(HaveOccurred())
	events.Stop()
	g.Expect(bounded).To(Equal(map[bool]bool{false: true, true: false}))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
