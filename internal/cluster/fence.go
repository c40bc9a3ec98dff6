package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// ErrFenced is wrapped by the error of a write that was not sent, because this process may no longer make it.
var ErrFenced = errors.New("this process may no longer write")

// Fence returns an error that wraps ErrFenced once the process has lost its lease, or the release has left its shard.
type Fence func(ctx context.Context) error

// ReadOnly is a Fence that lets no write pass.
func ReadOnly(context.Context) error {
	return fmt.Errorf("%w: its client sends only reads and dry runs", ErrFenced)
}

// Wrap returns a transport that asks the Fence before it sends anything but a read or a dry run.
func (f Fence) Wrap(next http.RoundTripper) http.RoundTripper {
	return fenced{next: next, fence: f}
}

type fenced struct {
	next  http.RoundTripper
	fence Fence
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !isDryRun(request) {
		if err := f.fence(request.Context()); err != nil {
			return nil, err
		}
	}
	return f.next.RoundTrip(request)
}

func isDryRun(request *http.Request) bool {
	// The API server ignores the query of a deletion that has options in its body.
	hasOwnOptions := request.Method == http.MethodDelete && request.ContentLength != 0
	return request.URL.Query().Has("dryRun") && !hasOwnOptions
}

// WrappedRoundTripper lets client-go reach the transport beneath, to close its connections.
func (f fenced) WrappedRoundTripper() http.RoundTripper {
	return f.next
}
