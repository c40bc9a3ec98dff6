// Package issuer gets the short-lived logins of sources: from AWS, Google Cloud and Azure for their registries, and from
// GitHub for an App. Its errors never quote an answer, which may echo a token, but only the codes in it.
package issuer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const maxAnswerSize = 1 << 20

// exchange is a request to a token service.
type exchange struct {
	method, url string
	header      http.Header
	body        []byte
	// advice says what to check if the service refuses.
	advice string
	// sign, unless nil, completes the request.
	sign func(*http.Request) error
}

func postForm(endpoint string, form url.Values, advice string) exchange {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	return exchange{method: http.MethodPost, url: endpoint, header: header, body: []byte(form.Encode()), advice: advice}
}

// send decodes the answer, which must be JSON and have what was asked for.
func send[T interface{ isComplete() bool }](ctx context.Context, client *http.Client, e exchange) (answer T, _ *failure.Error) {
	request, err := http.NewRequestWithContext(ctx, e.method, e.url, bytes.NewReader(e.body))
	if err != nil {
		return answer, denied("the address of the token service is not valid; %s", e.advice)
	}
	request.Header = e.header
	host := request.URL.Host
	if e.sign != nil && e.sign(request) != nil {
		return answer, denied("the request to %s cannot be signed; %s", host, e.advice)
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, transport.NetworkFailure(host, err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	switch {
	case err != nil:
		return answer, transport.NetworkFailure(host, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return answer, refusal(host, response.StatusCode, response.Header, errorCode(content), e.advice)
	case json.Unmarshal(content, &answer) != nil || !answer.isComplete():
		return answer, failure.Newf(failure.Unreachable, failure.PartCredentials, "%s answered with no token", host)
	}
	return answer, nil
}

// plainCode matches a code such as invalid_grant or AccessDenied, and nothing as long as a token.
var plainCode = regexp.MustCompile(`^[A-Za-z_]{1,40}$`)

// refusal explains an answer that is no token. The header may be nil.
func refusal(host string, status int, header http.Header, code, advice string) *failure.Error {
	// GitHub answers 403 to a caller that is too fast.
	if status == http.StatusForbidden && (header.Get("Retry-After") != "" || header.Get("X-Ratelimit-Remaining") == "0") {
		status = http.StatusTooManyRequests
	}
	err := transport.StatusFailure(host, status, header)
	// AWS answers 400 to a caller that is too fast.
	if err.Kind == failure.Unreachable || strings.HasPrefix(code, "Throttling") {
		err.Kind, err.Part = failure.Unreachable, failure.PartCredentials
		return err
	}
	answered := fmt.Sprint(status, " ", http.StatusText(status))
	if plainCode.MatchString(code) {
		answered += ", " + code
	}
	return denied("%s gives no token (%s); %s", host, answered, advice)
}

// errorCode finds the code in an error of OAuth, of Google's APIs or of AWS.
func errorCode(content []byte) string {
	var flat struct {
		Error string `json:"error"`
		Type  string `json:"__type"`
	}
	var nested struct {
		Error struct{ Status string }
	}
	// Only one of these fits.
	_, _ = json.Unmarshal(content, &flat), json.Unmarshal(content, &nested)
	return flat.Error + flat.Type + nested.Error.Status
}

func denied(format string, args ...any) *failure.Error {
	return failure.Newf(failure.Denied, failure.PartCredentials, format, args...)
}

// accessToken is the answer of an OAuth token service.
type accessToken struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int    `json:"expires_in"`
}

func (a accessToken) isComplete() bool { return a.AccessToken != "" }
