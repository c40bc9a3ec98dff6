package transport

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmward/helmward/internal/source/failure"
)

func TestRetryAfterHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(wait time.Duration) string { return time.Now().Add(wait).UTC().Format(http.TimeFormat) }
		for header, want := range map[string]time.Duration{
			"120": 2 * time.Minute, in(time.Minute): time.Minute, "86400": time.Hour,
			"": 0, "soon": 0, "-5": 0, in(-time.Minute): 0,
		} {
			if got := retryAfter(header); got != want {
				t.Errorf("%q is %s, want %s", header, got, want)
			}
		}
	})
}

func TestAdviceAboutTheSecretIsKeptApartFromTheSymptom(t *testing.T) {
	for want, err := range map[string]*failure.Error{
		"a; b answered 403 Forbidden": StatusFailure("a; b", http.StatusForbidden, nil),
		"it asks for a client certificate": NetworkFailure(
			"it", errors.New("remote error: tls: certificate required"),
		),
		"it: tls: failed to verify certificate: unknown": NetworkFailure(
			"it", &tls.CertificateVerificationError{Err: errors.New("unknown")},
		),
		"": NetworkFailure("it", errors.New("this only looks like advice; secretRef")),
	} {
		if err.Symptom != want || !strings.HasPrefix(err.Message, want) {
			t.Errorf("got %#v, want the symptom %q", err, want)
		}
	}
}

func TestAQueryInALibrarysErrorIsRedacted(t *testing.T) {
	err := RedactedNetworkFailure("it", errors.New(`GET "https://a.invalid/b?signature=hunter2": bad response`))
	if want := `it is unreachable: GET "https://a.invalid/b": bad response`; err.Message != want {
		t.Errorf("got %q, want %q", err.Message, want)
	}
}
