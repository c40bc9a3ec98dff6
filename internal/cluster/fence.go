package cluster

import (
	"context"
	"errors"
	"net/http"
)

// ErrFenced is wrapped by the error of a write that was not sent, because this process may no longer make it.
var ErrFenced = errors.New("this process may no longer write")

// Fence returns an error that wraps ErrFenced once the process has lost its lease, or the release has left its shard.
type Fence func(ctx context.Context) error

// Wrap returns a transport that asks the Fence before it sends anything but a read or a dry run.
func (f Fence) Wrap(next http.RoundTripper) http.RoundTripper {
	return fenced{next: next, fence: f}
}

type fenced struct {
	next  http.RoundTripper
	fence Fence
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		if err := f.fence(request.Context()); err != nil {
			return nil, err
		}
	}
	return f.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport beneath, to close its connections.
func (f fenced) WrappedRoundTripper() http.RoundTripper {
	return f.next
}
