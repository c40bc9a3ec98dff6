package notify

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/internal/metrics"
)

// patient has no deadline that a test could reach, and hardly a pause between tries.
var patient = limits{queue: 10, request: time.Hour, drain: time.Hour, backoff: wait.Backoff{Steps: 3, Duration: time.Microsecond}}

// rig is a Notifier whose address is full of credentials, and its receiver.
type rig struct {
	*Notifier
	server *httptest.Server

	mu       sync.Mutex
	messages []string
	log      []string
}

// newRig takes the receiver's answer to each request, which are numbered from 1.
func newRig(t *testing.T, l limits, answer func(number int, w http.ResponseWriter, request *http.Request)) *rig {
	t.Helper()
	metrics.Notifications.Reset()
	r := &rig{}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var event fluxEvent
		if err := json.NewDecoder(request.Body).Decode(&event); err != nil {
			t.Error(err)
		}
		r.mu.Lock()
		r.messages = append(r.messages, event.Message)
		number := len(r.messages)
		r.mu.Unlock()
		answer(number, w, request)
	}))
	t.Cleanup(r.server.Close)
	logger := funcr.New(func(_, line string) {
		if strings.Contains(line, "private") {
			t.Errorf("the log has a part of the address: %s", line)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.log = append(r.log, line)
	}, funcr.Options{})
	var err error
	address := "http://private-user:private-word@" + r.server.Listener.Addr().String() + "/private-path?private-query"
	if r.Notifier, err = start(address, logger, l); err != nil {
		t.Fatal(err)
	}
	return r
}

func accept(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }

func (r *rig) post(messages ...string) {
	for _, message := range messages {
		r.Post(Event{Message: message})
	}
}

// expect closes the Notifier, and checks what the receiver got and what was counted.
func (r *rig) expect(t *testing.T, messages []string, counts map[result]float64) {
	t.Helper()
	r.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.messages, messages) {
		t.Errorf("the receiver got %q, want %q", r.messages, messages)
	}
	if series := testutil.CollectAndCount(metrics.Notifications); series != 4 {
		t.Errorf("got %d series, want one for each result", series)
	}
	for _, each := range []result{delivered, duplicate, failed, dropped} {
		if got := testutil.ToFloat64(metrics.Notifications.WithLabelValues(string(each))); got != counts[each] {
			t.Errorf("%v were %s, want %v", got, each, counts[each])
		}
	}
}

func TestDrainsInOrderWithTheCredentialsOfTheAddress(t *testing.T) {
	r := newRig(t, patient, func(_ int, w http.ResponseWriter, request *http.Request) {
		if user, word, _ := request.BasicAuth(); user != "private-user" || word != "private-word" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	r.post("a", "b", "c")
	r.expect(t, []string{"a", "b", "c"}, map[result]float64{delivered: 3})
	if len(r.log) > 0 {
		t.Errorf("logged %q", r.log)
	}
}

func TestAnswers(t *testing.T) {
	for why, c := range map[string]struct {
		statuses []int
		want     result
	}{
		"a passing fault is tried again": {[]int{503, 408, 202}, delivered},
		"a lasting fault is given up":    {[]int{500, 500, 500}, failed},
		"a refusal is not tried again":   {[]int{400}, failed},
		"a repeat is not tried again":    {[]int{429}, duplicate},
		"a redirect is not followed":     {[]int{302}, failed},
	} {
		t.Run(why, func(t *testing.T) {
			r := newRig(t, patient, func(number int, w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.statuses[min(number, len(c.statuses))-1])
			})
			r.post("a")
			r.expect(t, slices.Repeat([]string{"a"}, len(c.statuses)), map[result]float64{c.want: 1})
		})
	}
}

func TestAnEventWithAnIDIsQueuedOnce(t *testing.T) {
	r := newRig(t, patient, accept)
	for i, id := range []string{"x", "", "x", "", "y"} {
		r.Post(Event{ID: id, Message: fmt.Sprint(i)})
	}
	r.expect(t, []string{"0", "1", "3", "4"}, map[result]float64{delivered: 4})
}

func TestAFullQueueDropsTheNewest(t *testing.T) {
	small, arrived, release := patient, make(chan struct{}), make(chan struct{})
	small.queue = 2
	r := newRig(t, small, func(number int, _ http.ResponseWriter, _ *http.Request) {
		if number == 1 {
			close(arrived)
			<-release
		}
	})
	r.post("a")
	<-arrived
	r.post("b", "c", "d", "e", "f")
	close(release)
	r.expect(t, []string{"a", "b", "c"}, map[result]float64{delivered: 3, dropped: 3})
	if len(r.log) != 2 || !strings.Contains(r.log[0], `"count"=1 "error"="the queue is full"`) || !strings.Contains(r.log[1], `"count"=2`) {
		t.Errorf("logged %q, want the first loss and then the sum of the others", r.log)
	}
}

func TestCloseGivesUpOnAHangingReceiver(t *testing.T) {
	hasty, arrived := patient, make(chan struct{})
	hasty.drain = time.Millisecond
	r := newRig(t, hasty, func(_ int, _ http.ResponseWriter, request *http.Request) {
		close(arrived)
		<-request.Context().Done()
	})
	r.post("a", "b")
	<-arrived
	r.Close()
	r.post("after the end")
	r.expect(t, []string{"a"}, map[result]float64{dropped: 3})
}

func TestAHangingRequestEndsByItself(t *testing.T) {
	hasty := patient
	hasty.request = time.Millisecond
	hanging := httptest.NewUnstartedServer(nil)
	defer hanging.Close()
	to, err := newReceiver("http://"+hanging.Listener.Addr().String(), hasty.request, hasty.backoff)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := to.deliver(t.Context(), nil); got != failed || err == nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestADeadReceiverIsLoggedWithoutItsCredentials(t *testing.T) {
	r := newRig(t, patient, accept)
	r.server.Close()
	r.post("a")
	r.expect(t, nil, map[result]float64{failed: 1})
	if len(r.log) != 1 || !strings.Contains(r.log[0], "connection refused") {
		t.Errorf("logged %q, want the cause", r.log)
	}
}

func TestAddresses(t *testing.T) {
	for address, valid := range map[string]bool{
		"": true, "http://receiver.flux-system.svc./": true, "https://user:private@[::1]:9090/path": true,
		"receiver:9090": false, "ftp://private@receiver": false, "http://": false, "http://:9090": false,
		"http://receiver:0": false, "http://receiver:70000": false, "http://user:private%zz@receiver": false,
	} {
		notifier, err := Start(address, logr.Discard())
		if (err == nil) != valid || err != nil && strings.Contains(err.Error(), "private") {
			t.Errorf("%q: got the error %v", address, err)
		}
		notifier.Close()
	}
}

func TestMetadata(t *testing.T) {
	commit := strings.Repeat("0a", 20)
	for why, c := range map[string]struct {
		event Event
		want  map[string]string
	}{
		"an ID keeps Flux from dropping it": {Event{ID: "x"}, map[string]string{"helmward.io/token": "x"}},
		"a version is no commit":            {Event{Revision: "1.0.0", Works: true}, map[string]string{"helmward.io/revision": "1.0.0"}},
		"a commit is not yet a success":     {Event{Revision: commit}, map[string]string{"helmward.io/revision": commit}},
		"a commit that works is": {
			Event{Revision: commit, Works: true}, map[string]string{"helmward.io/revision": commit, fluxPrefix + "commit": commit},
		},
		"annotations go only if they are for Flux and fit": {
			Event{Annotations: map[string]string{
				"helmward.io/sync": "now", fluxPrefix + "a": strings.Repeat("x", maxAnnotations), fluxPrefix + "team": "shop",
			}},
			map[string]string{fluxPrefix + "team": "shop"},
		},
	} {
		if got := c.event.forFlux().Metadata; !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", why, got, c.want)
		}
	}
}

func TestSeverity(t *testing.T) {
	for kind, want := range map[string]string{corev1.EventTypeNormal: "info", corev1.EventTypeWarning: "error"} {
		if got := (Event{Type: kind}).forFlux().Severity; got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}
