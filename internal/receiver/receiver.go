// Package receiver takes the webhooks by which a Git host or a registry says that it has changed. Nothing in such a push
// is believed: it only has the source asked again. It is passed on as an annotation of the ChartSource, so that any replica
// can take it.
package receiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/metrics"
)

const (
	// TokenKey is where the Secret of a webhookSecretRef has the token.
	TokenKey = "token"

	maxBodySize = 3 << 20
	// requestsPerSecond and requestBurst bound all requests together, whoever sends them.
	requestsPerSecond, requestBurst = 100, 500
	// writePause is the least time between two writes to one ChartSource. The pushes within it share one more write.
	writePause   = 2 * time.Second
	writeTimeout = 10 * time.Second
)

// Receiver serves the pushes for all ChartSources.
type Receiver struct {
	// reader has the ChartSources and their Secrets. It should be a cache, as strangers cause its reads.
	reader  client.Reader
	writer  client.Writer
	limiter *rate.Limiter

	mu sync.Mutex
	// paused has the ChartSources that were written within writePause. The value says whether another write is owed.
	paused map[types.NamespacedName]bool
}

// New returns a Receiver.
func New(reader client.Reader, writer client.Writer) *Receiver {
	return &Receiver{
		reader: reader, writer: writer, limiter: rate.NewLimiter(requestsPerSecond, requestBurst),
		paused: map[types.NamespacedName]bool{},
	}
}

// Handler serves POST /hooks/<namespace>/<name>.
func (r *Receiver) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /hooks/{namespace}/{name}", func(w http.ResponseWriter, request *http.Request) {
		status, result := r.receive(w, request)
		metrics.Pushes.WithLabelValues(result).Inc()
		http.Error(w, http.StatusText(status), status)
	})
	return routes
}

// receive returns the status to answer with, and a label for the metric. A sender without the token gets the same answer
// whether or not there is such a ChartSource.
func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) (status int, result string) {
	if !r.limiter.Allow() {
		w.Header().Set("Retry-After", "1")
		return http.StatusTooManyRequests, "too-many"
	}
	if request.ContentLength > maxBodySize {
		return http.StatusRequestEntityTooLarge, "too-large"
	}
	key := types.NamespacedName{Namespace: request.PathValue("namespace"), Name: request.PathValue("name")}
	proven, err := isProven(request.Header, http.MaxBytesReader(w, request.Body, maxBodySize), r.token(request.Context(), key))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, "too-large"
	}
	if !proven {
		return http.StatusUnauthorized, "refused"
	}
	// The write goes on if the sender hangs up.
	if err := r.announce(context.WithoutCancel(request.Context()), key); err != nil {
		return http.StatusServiceUnavailable, "failed"
	}
	return http.StatusOK, "accepted"
}

// token returns nil if there is none, for whatever reason.
func (r *Receiver) token(ctx context.Context, key types.NamespacedName) []byte {
	var shared v1.ChartSource
	if r.reader.Get(ctx, key, &shared) != nil || shared.Spec.WebhookSecretRef == nil {
		return nil
	}
	var secret corev1.Secret
	if r.reader.Get(ctx, types.NamespacedName{Namespace: key.Namespace, Name: shared.Spec.WebhookSecretRef.Name}, &secret) != nil {
		return nil
	}
	return TokenIn(secret.Data)
}

// TokenIn returns the token in the data of a Secret, without what an editor or `echo` has put around it.
func TokenIn(data map[string][]byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(data[TokenKey], []byte("\ufeff")))
}

// announce writes the annotation, unless that was done a moment ago. Then it is written again once the pause has ended,
// as the source may have been asked before this push.
func (r *Receiver) announce(ctx context.Context, key types.NamespacedName) error {
	r.mu.Lock()
	_, isPaused := r.paused[key]
	r.paused[key] = isPaused // A push during a pause is owed a write. Any other begins a pause.
	r.mu.Unlock()
	if isPaused {
		return nil
	}
	return r.writeAndPause(ctx, key)
}

func (r *Receiver) writeAndPause(ctx context.Context, key types.NamespacedName) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1.SyncAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	shared := &v1.ChartSource{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	bounded, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := r.writer.Patch(bounded, shared, client.RawPatch(types.MergePatchType, patch)); err != nil {
		log.FromContext(ctx).Error(err, "Cannot pass on a push; the next poll finds the change", "chartSource", key)
		// There is no pause then, so that the next push tries again.
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.paused, key)
		return err
	}
	time.AfterFunc(writePause, func() {
		if r.endPause(key) {
			_ = r.writeAndPause(ctx, key) // It has been logged.
		}
	})
	return nil
}

// endPause returns true if a write is owed. The next pause has then begun.
func (r *Receiver) endPause(key types.NamespacedName) (isOwed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isOwed = r.paused[key]
	r.paused[key] = false
	if !isOwed {
		delete(r.paused, key)
	}
	return isOwed
}
