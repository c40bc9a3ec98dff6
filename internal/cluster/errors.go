package cluster

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrMissed is the transient failure of an object whose last changes the API server can no longer tell.
var ErrMissed = errors.New("it was deleted while the API server could not be watched")

// IsTransient tells a failure of the API server, or of the way to it, from its refusal of a request.
func IsTransient(err error) bool {
	if err == nil || errors.Is(err, ErrFenced) {
		return false
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || apierrors.IsConflict(err)
	}
	var network net.Error
	// An answer that breaks off over HTTP/2 has errors of many types, some unexported. Only client-go's text is common.
	brokeOff := strings.Contains(err.Error(), "error when reading response body")
	return errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF) || brokeOff || errors.Is(err, ErrMissed)
}

// LacksRights is true if the API server's authorizers forbade a request, rather than an admission plugin.
func LacksRights(err error) bool {
	return forbiddenWith(err, "is forbidden: User") && !CannotImpersonate(err)
}

// CannotImpersonate is true if it was Helmward itself that lacked the right to act as the Client's user.
func CannotImpersonate(err error) bool {
	return forbiddenWith(err, "cannot impersonate")
}

// ExceedsQuota is true if a ResourceQuota forbade a request.
func ExceedsQuota(err error) bool {
	return forbiddenWith(err, "exceeded quota")
}

// forbiddenWith looks at the API server's message, which is all that tells its reasons for a 403 apart.
func forbiddenWith(err error, text string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsForbidden(status) && strings.Contains(status.ErrStatus.Message, text)
}
