package transport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/helmward/helmward/internal/source/failure"
)

// LongestRetryAfter caps the wait that a Retry-After header can ask for.
const LongestRetryAfter = time.Hour

// NetworkFailure explains an error that prevented a complete response. The message calls the source what.
// If err wraps a failure.Error, that is returned as it is.
func NetworkFailure(what string, err error) *failure.Error {
	return networkFailure(what, err, error.Error)
}

var urlQuery = regexp.MustCompile(`\?[^\s"]*`)

// RedactedNetworkFailure is like NetworkFailure, for a library that quotes URLs in the text of its errors. It leaves
// out their queries, which may hold a signature.
func RedactedNetworkFailure(what string, err error) *failure.Error {
	return networkFailure(what, err, func(cause error) string { return urlQuery.ReplaceAllString(cause.Error(), "") })
}

func networkFailure(what string, err error, describe func(error) string) *failure.Error {
	if own := failure.As(err); own != nil {
		return own
	}
	// A url.Error adds the URL, which may hold a token.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// A net.OpError adds the local port, which would change the release's status on every attempt.
	if wrapper, ok := errors.AsType[*net.OpError](err); ok && wrapper.Source != nil {
		err = wrapper.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.FixInSecret(failure.Unreachable, failure.PartURL,
			what+": "+describe(err), "if a private CA signed it, put that in ca.crt of the secretRef")
	}
	// crypto/tls does not export the type of the alerts that a server sends.
	if strings.Contains(err.Error(), "tls: certificate required") {
		return failure.FixInSecret(failure.Denied, failure.PartCredentials,
			what+" asks for a client certificate", "put tls.crt and tls.key in the secretRef")
	}
	return failure.Newf(failure.Unreachable, failure.PartURL, "%s is unreachable: %s", what, describe(err))
}

// StatusFailure explains an HTTP status other than the expected one. The header may be nil.
func StatusFailure(what string, code int, header http.Header) *failure.Error {
	status := fmt.Sprintf("%d %s", code, cmp.Or(http.StatusText(code), "(unknown status)"))
	temporary := code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
		code >= http.StatusInternalServerError
	var err *failure.Error
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = failure.FixInSecret(failure.Denied, failure.PartCredentials,
			what+" answered "+status, "name a Secret with credentials that it accepts in secretRef")
	case temporary:
		err = failure.Newf(failure.Unreachable, failure.PartURL, "%s is unreachable: it answered %s", what, status)
		err.RetryAfter = retryAfter(header.Get("Retry-After"))
	default:
		err = failure.Newf(failure.NotFound, failure.PartURL, "%s answered %s", what, status)
	}
	err.Status = code
	return err
}

// retryAfter reads a Retry-After header, which is a number of seconds or a date.
func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(header); err == nil {
		wait = time.Until(until)
	}
	return min(max(wait, 0), LongestRetryAfter)
}
