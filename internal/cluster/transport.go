package cluster

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// startUp is how long an API server that answers may take to become ready.
const startUp = 20 * time.Second

// retryForbidden repeats a forbidden request once the API server is ready. An API server that has just started
// forbids everything until it has read its roles, and a revision would count that as a lasting failure.
type retryForbidden struct {
	http.RoundTripper
	readyz string
}

func (r retryForbidden) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden || request.Body != nil && request.GetBody == nil {
		return response, err
	}
	_ = response.Body.Close()
	// If it is never ready, the second answer counts all the same.
	_ = wait.PollUntilContextTimeout(request.Context(), 250*time.Millisecond, startUp, true, r.ready)
	again := request.Clone(request.Context())
	if request.Body != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return r.RoundTripper.RoundTrip(again)
}

func (r retryForbidden) ready(ctx context.Context) (bool, error) {
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, r.readyz, nil)
	if err != nil {
		return false, err
	}
	response, err := r.RoundTripper.RoundTrip(probe)
	if err != nil {
		return false, err
	}
	// A proxy may not pass the probe on.
	return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNotFound, response.Body.Close()
}

type answerLimitKey struct{}

// withAnswerLimit returns a context whose requests fail if an answer is longer than so many bytes.
func withAnswerLimit(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, answerLimitKey{}, bytes)
}

// limitAnswers applies the limit of withAnswerLimit. The error of an answer past it wraps an http.MaxBytesError.
type limitAnswers struct{ http.RoundTripper }

func (l limitAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTripper.RoundTrip(request)
	if bytes, limited := request.Context().Value(answerLimitKey{}).(int64); limited && err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, bytes)
	}
	return response, err
}
