package main

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmward/helmward/test/testbed"
)

// way is how a write fails.
type way string

const (
	unharmed way = ""
	// refused never reaches the API server.
	refused way = "refused"
	// lost is carried out, and answered with an error.
	lost way = "lost"
	// torn is carried out, and its answer breaks off halfway.
	torn way = "torn"
	// held is carried out and never answered, so that the reconciler can be killed just there.
	held way = "killed"
)

// write is a request of the reconciler's that changes something in a namespace, or is a dry run of that.
type write struct {
	method, namespace, path string
	dryRun                  bool
}

func (w write) String() string { return w.method + " " + w.path }

// rule decides the fate of a write, and may want to know when that has come about.
type rule func(write) (how way, done func())

// proxy stands between the reconciler and the API server.
type proxy struct {
	kubeconfig string
	server     *httptest.Server
	upstream   *httputil.ReverseProxy
	journal    *journal
	rule       atomic.Pointer[rule]
}

func startProxy(cluster *testbed.Cluster, j *journal) (*proxy, error) {
	// As in a real cluster, the reconciler's rights come from RBAC, which a restarted API server has yet to read.
	// They are bound when the webhook is set up.
	path, userErr := cluster.User(testbed.ReconcilerUser)
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err := errors.Join(userErr, err); err != nil {
		return nil, err
	}
	target, urlErr := url.Parse(config.Host)
	transport, err := rest.TransportFor(config)
	if err := errors.Join(urlErr, err); err != nil {
		return nil, err
	}
	p := &proxy{kubeconfig: filepath.Join(cluster.Dir, "proxy.kubeconfig"), journal: j, upstream: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		// An API server that is down gives no answer.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}}
	p.server = httptest.NewUnstartedServer(p)
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, p.upstream.ErrorLog
	p.server.StartTLS()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return p, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: p.server.URL, CertificateAuthorityData: authority}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, p.kubeconfig)
}

func (p *proxy) close() {
	_ = p.server.Config.Close() // This ends the requests that Close would wait for.
	p.server.Close()
}

// follow replaces the rule. With nil, every write is unharmed.
func (p *proxy) follow(r rule) {
	p.rule.Store(&r)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, path, namespaced := strings.Cut(request.URL.Path, "/namespaces/")
	this := write{method: request.Method, dryRun: request.URL.Query().Has("dryRun")}
	this.namespace, this.path, _ = strings.Cut(path, "/")
	how, done := unharmed, func() {}
	if r := p.rule.Load(); r != nil && *r != nil && namespaced && request.Method != http.MethodGet {
		how, done = (*r)(this)
	}
	if how == unharmed {
		p.upstream.ServeHTTP(w, request)
		return
	}
	defer p.journal.disturb(this.namespace, fmt.Sprintf("%s: %s", how, this))()
	answer := httptest.NewRecorder()
	if how != refused {
		p.upstream.ServeHTTP(answer, request.WithContext(context.WithoutCancel(request.Context())))
	}
	done()
	switch how {
	case refused:
		http.Error(w, "refused by the chaos run", http.StatusServiceUnavailable)
	case lost:
		http.Error(w, "lost by the chaos run", http.StatusGatewayTimeout)
	case torn:
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	default:
		<-request.Context().Done()
	}
}
