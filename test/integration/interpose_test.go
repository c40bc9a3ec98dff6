package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmward/helmward/test/testcerts"
)

// write is a request that a test's own webhook sees.
type write struct {
	operation  admissionv1.Operation
	kind, name string
	// object is the new form, or the old one of a deletion.
	object metav1.PartialObjectMetadata
	raw    []byte
}

func (w write) String() string { return fmt.Sprint(w.operation, " ", w.kind, " ", w.name) }

// interpose has the API server call a function before each write in a namespace, until the spec ends. The function may
// block, to make the write slow, and returns the reason to refuse it, or "".
func interpose(in string, review func(context.Context, write) string) {
	GinkgoHelper()
	interposeAs("a-test-", in, review)
}

// interposeAs takes the start of the configuration's name, since mutating webhooks are called in the order of those.
// Every name here sorts before that of Helmward's defaults and checks.
func interposeAs(prefix, in string, review func(context.Context, write) string) {
	GinkgoHelper()
	interposeOn(false, prefix, in, review)
}

// interposeDryRuns is like interpose, for the dry runs alone.
func interposeDryRuns(in string, review func(context.Context, write) string) {
	GinkgoHelper()
	interposeOn(true, "a-test-", in, review)
}

func interposeOn(dryRuns bool, prefix, in string, review func(context.Context, write) string) {
	GinkgoHelper()
	var called atomic.Bool
	ca := testcerts.NewCA()
	server := httptest.NewUnstartedServer(&admission.Webhook{Handler: admission.HandlerFunc(
		func(ctx context.Context, request admission.Request) admission.Response {
			called.Store(true)
			seen := write{operation: request.Operation, kind: request.Kind.Kind, raw: request.Object.Raw}
			if request.Operation == admissionv1.Delete {
				seen.raw = request.OldObject.Raw
			}
			if err := json.Unmarshal(seen.raw, &seen.object); err != nil {
				return admission.Errored(http.StatusBadRequest, err)
			}
			seen.name = seen.object.Name
			if *request.DryRun != dryRuns {
				return admission.Allowed("")
			}
			switch refusal := review(ctx, seen); refusal {
			case "":
				return admission.Allowed("")
			case outage:
				return admission.Errored(http.StatusServiceUnavailable, errors.New(outage))
			default:
				return admission.Denied(refusal)
			}
		})})
	server.TLS = ca.Server()
	server.StartTLS()
	configuration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: prefix},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "test.example.com", AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
			SideEffects: new(registrationv1.SideEffectClassNone), FailurePolicy: new(registrationv1.Ignore),
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: ca.Certificate},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: in}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.OperationAll},
				Rule: registrationv1.Rule{
					APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}, Scope: new(registrationv1.NamespacedScope),
				},
			}},
		}},
	}
	create(configuration)
	DeferCleanup(func() {
		Expect(cluster.Delete(ctx, configuration)).To(Succeed())
		_ = server.Config.Close() // This ends the requests that Close would wait for.
		server.Close()
	})
	Eventually(func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: in, Name: "probe"}}
		return cluster.Create(ctx, probe, client.DryRunAll) == nil && called.Load()
	}).Should(BeTrue())
}

// journal is the writes in a namespace, in the order of their admission.
type journal struct {
	mu     sync.Mutex
	writes []write
}

func record(in string) *journal {
	GinkgoHelper()
	j := &journal{}
	// The journal comes first, so that it also has the writes that another of the test's webhooks holds or refuses.
	interposeAs("a-journal-", in, func(_ context.Context, w write) string {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.writes = append(j.writes, w)
		return ""
	})
	return j
}

// take returns the writes since the last call that pass a test, as "CREATE Job migrate".
func (j *journal) take(test func(write) bool) (taken []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, w := range j.writes {
		if test(w) {
			taken = append(taken, w.String())
		}
	}
	j.writes = nil
	return taken
}

// roadblock holds the first write that passes a test.
type roadblock struct {
	reached chan struct{}
	opened  chan struct{}
	open    func()
}

func block(test func(write) bool) *roadblock {
	GinkgoHelper()
	b := &roadblock{reached: make(chan struct{}), opened: make(chan struct{})}
	b.open = sync.OnceFunc(func() { close(b.opened) })
	var taken atomic.Bool
	interpose(namespace, func(ctx context.Context, w write) string {
		if test(w) && taken.CompareAndSwap(false, true) {
			close(b.reached)
			select {
			case <-b.opened:
			case <-ctx.Done():
			}
		}
		return ""
	})
	DeferCleanup(b.open)
	return b
}

func writing(operation admissionv1.Operation, kind, name string) func(write) bool {
	return func(w write) bool { return w.operation == operation && w.kind == kind && w.name == name }
}

// forget drops a write from the journal, and fails if there is none such.
func (j *journal) forget(described string) {
	GinkgoHelper()
	j.mu.Lock()
	defer j.mu.Unlock()
	before := len(j.writes)
	j.writes = slices.DeleteFunc(j.writes, func(w write) bool { return w.String() == described })
	Expect(len(j.writes)).To(BeNumerically("<", before))
}

// breakWrites makes the API server fail, not refuse, each write of an object, until mend is called.
func breakWrites(kind, name string) (mend func()) {
	GinkgoHelper()
	var mended atomic.Bool
	interpose(namespace, func(_ context.Context, w write) string {
		if w.kind == kind && w.name == name && !mended.Load() {
			return outage
		}
		return ""
	})
	return func() { mended.Store(true) }
}

// outage is the reason with which a test's webhook makes a write fail as if the API server had.
const outage = "out of order"
