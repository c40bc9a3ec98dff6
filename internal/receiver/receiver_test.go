package receiver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// cluster has a ChartSource of each name but "absent". The Secret of each has its name, and its token is in tokens.
type cluster struct {
	client.Client
	tokens map[string]string
	writes atomic.Int64
	broken bool
}

func (c *cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if key.Name == "absent" {
		return errors.New("not found")
	}
	switch into := into.(type) {
	case *v1.ChartSource:
		if key.Name != "deaf" {
			into.Spec.WebhookSecretRef = &v1.LocalReference{Name: key.Name}
		}
	case *corev1.Secret:
		into.Data = map[string][]byte{TokenKey: []byte(c.tokens[key.Name])}
	}
	return nil
}

func (c *cluster) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	if c.broken {
		return errors.New("forbidden")
	}
	c.writes.Add(1)
	return nil
}

func post(handler http.Handler, source string, body io.Reader, namesAndValues ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodPost, "/hooks/shop/"+source, body), httptest.NewRecorder()
	for i := 0; i < len(namesAndValues); i += 2 {
		request.Header.Set(namesAndValues[i], namesAndValues[i+1])
	}
	handler.ServeHTTP(answer, request)
	return answer
}

func sum(key, message string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	_, _ = io.WriteString(mac, message)
	return mac.Sum(nil)
}

func TestWhoIsBelieved(t *testing.T) {
	// The token, the body and the first signature are the example in GitHub's manual.
	const token, body = "It's a Secret to Everybody", "Hello, World!"
	const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	objects := &cluster{tokens: map[string]string{
		"charts": token + "\r\n", "signing": "whsec_" + base64.StdEncoding.EncodeToString([]byte("key")),
	}}
	handler := New(objects, objects).Handler()
	signed := func(id string) []string {
		encoded := base64.StdEncoding.EncodeToString(sum("key", "7.1700000000."+body))
		return []string{"Webhook-Id", id, "Webhook-Timestamp", "1700000000", "Webhook-Signature", "v1,b3RoZXI= v1," + encoded}
	}
	withNoKey := []string{"X-Signature", fmt.Sprintf("sha256=%x", sum("", body))}
	stranger := post(handler, "charts", strings.NewReader(body))
	for name, c := range map[string]struct {
		source, body string
		headers      []string
		believed     bool
	}{
		"GitHub":                  {"charts", body, []string{"X-Hub-Signature-256", signature}, true},
		"an HMAC":                 {"charts", body, []string{"X-Signature", signature}, true},
		"GitLab's secret token":   {"charts", body, []string{"X-Gitlab-Token", token}, true},
		"GitLab's signing token":  {"signing", body, signed("7"), true},
		"Harbor":                  {"charts", body, []string{"Authorization", token}, true},
		"another body":            {"charts", body + " ", []string{"X-Hub-Signature-256", signature}, false},
		"another message":         {"signing", body, signed("8"), false},
		"a part of the token":     {"charts", body, []string{"Authorization", token[:5]}, false},
		"another source's token":  {"signing", body, []string{"Authorization", token}, false},
		"no such source":          {"absent", body, withNoKey, false},
		"a source with no Secret": {"deaf", body, withNoKey, false},
		"an empty token":          {"empty", body, withNoKey, false},
	} {
		answer := post(handler, c.source, strings.NewReader(c.body), c.headers...)
		if c.believed && answer.Code != http.StatusOK {
			t.Errorf("%s: got %d", name, answer.Code)
		}
		isAsForAStranger := fmt.Sprint(answer.Code, answer.Header(), answer.Body) == fmt.Sprint(http.StatusUnauthorized, stranger.Header(), stranger.Body)
		if !c.believed && !isAsForAStranger {
			t.Errorf("%s: got %d %s", name, answer.Code, answer.Body)
		}
	}
}

func TestPushesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := &cluster{tokens: map[string]string{"charts": "token"}}
		handler := New(objects, objects).Handler()
		push := func(body io.Reader) int { return post(handler, "charts", body, "Authorization", "token").Code }
		large := strings.Repeat("x", maxBodySize+1)
		for _, body := range []io.Reader{strings.NewReader(large), io.MultiReader(strings.NewReader(large))} {
			if got := push(body); got != http.StatusRequestEntityTooLarge {
				t.Errorf("a large body: got %d", got)
			}
		}
		answers := map[int]int{}
		for range 2 * requestBurst {
			answers[push(nil)]++
		}
		if answers[http.StatusOK] != requestBurst-2 || answers[http.StatusTooManyRequests] != requestBurst+2 || objects.writes.Load() != 1 {
			t.Errorf("a flood: got %v and %d writes", answers, objects.writes.Load())
		}
		time.Sleep(10 * writePause)
		if got := objects.writes.Load(); got != 2 {
			t.Errorf("got %d writes, want one more for all the pushes after the first", got)
		}
		objects.broken = true
		for range 2 {
			if got := push(nil); got != http.StatusServiceUnavailable {
				t.Errorf("a push that could not be passed on: got %d", got)
			}
		}
		time.Sleep(10 * writePause)
	})
}
