package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// result says what became of an event. It is the label of the metric.
type result string

const (
	delivered result = "delivered"
	// duplicate is an event that the receiver has had a moment ago, and does not want again.
	duplicate result = "duplicate"
	// failed is one that the receiver refused, or did not answer for.
	failed result = "failed"
	// dropped is one that found the queue full, or was still in it when the process ended.
	dropped result = "dropped"
)

// maxAnswer is how much of an answer is read so that its connection can be used again.
const maxAnswer = 4 << 10

// receiver is the server that events are posted to. None of its errors quotes its address, which may hold credentials.
type receiver struct {
	address string
	client  *http.Client
	backoff wait.Backoff
}

func newReceiver(address string, timeout time.Duration, backoff wait.Backoff) (*receiver, error) {
	if !isHTTP(address) {
		return nil, errors.New("must be an http:// or https:// URL, such as http://notification-controller.flux-system.svc/")
	}
	return &receiver{address: address, backoff: backoff, client: &http.Client{
		Timeout: timeout,
		// Most redirects turn a POST into a GET, whose success would hide that the event is lost.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return false
	}
	port, err := strconv.ParseUint(parsed.Port(), 10, 16)
	return parsed.Port() == "" || err == nil && port > 0
}

// deliver posts a body until the receiver has given an answer that another try would not change.
func (r *receiver) deliver(ctx context.Context, body []byte) (result, error) {
	var (
		status int
		cause  error
	)
	ended := wait.ExponentialBackoffWithContext(ctx, r.backoff, func(ctx context.Context) (bool, error) {
		status, cause = r.post(ctx, body)
		return cause == nil && status < http.StatusInternalServerError && status != http.StatusRequestTimeout, nil
	})
	switch {
	case ended != nil && ctx.Err() != nil:
		return dropped, context.Cause(ctx)
	case cause != nil:
		return failed, cause
	case status == http.StatusTooManyRequests:
		// That is how Flux answers a repeat. It would go on doing so for minutes.
		return duplicate, nil
	case status < http.StatusOK || status >= http.StatusMultipleChoices:
		return failed, fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	default:
		return delivered, nil
	}
}

func (r *receiver) post(ctx context.Context, body []byte) (status int, err error) {
	defer func() {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswer)
	return response.StatusCode, nil
}
