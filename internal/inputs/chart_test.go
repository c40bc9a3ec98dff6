package inputs_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testchart"
)

// site is a repository that wants a login, and a cluster with good and bad ways into it.
type site struct {
	repo     *chartrepo.Repository
	resolver *inputs.Resolver
}

func newSite(t *testing.T) site {
	t.Helper()
	repo := chartrepo.Start(nil)
	t.Cleanup(repo.Close)
	repo.Publish(testchart.New("web", "1.0.0").Archive())
	repo.PublishAs("junk", "1.0.0", []byte("no archive"))
	repo.Intercept(chartrepo.BasicAuth("ada", password))
	shared := func(path, secret string) *v1.ChartSource {
		return &v1.ChartSource{Spec: v1.ChartSourceSpec{
			URL: repo.URL + path, SecretRef: &v1.LocalReference{Name: secret}, Interval: &metav1.Duration{Duration: time.Hour}, PassCredentials: true,
		}}
	}
	return site{repo, newResolver(t, cluster{
		"shop/login":      secret(map[string]string{"username": "ada", "password": password}),
		"shop/wrong":      secret(map[string]string{"username": "eve", "password": password}),
		"shop/half":       secret(map[string]string{"password": password}),
		"shop/main":       shared("", "login"),
		"shop/moved":      shared("/old", "login"),
		"shop/refused":    shared("", "wrong"),
		"shop/unfinished": shared("", "absent"),
		"common/main":     shared("", "login"),
	})}
}

// locate puts the repository's address in place of REPO.
func (s site) locate(t *testing.T, spec string) (inputs.Chart, *inputs.Problem) {
	t.Helper()
	return s.resolver.Locate(t.Context(), release(t, strings.ReplaceAll(spec, "REPO", s.repo.URL)))
}

func (s site) fetch(t *testing.T, chart string, fresh source.Freshness) (source.Resolved, *inputs.Problem) {
	t.Helper()
	located, problem := s.locate(t, "chart: {"+chart+"}")
	if problem != nil {
		return source.Resolved{}, problem
	}
	return s.resolver.Fetch(t.Context(), located, fresh)
}

const direct = "repository: 'REPO', secretRef: {name: login}, "

func TestLocateAndFetch(t *testing.T) {
	for name, c := range map[string]struct {
		spec     string
		interval time.Duration
		pass     bool
	}{
		"a repository leaves the interval to the flag": {"chart: {" + direct + "name: web}", 0, false},
		"a ChartSource brings its settings":            {"chart: {sourceRef: {name: main}, name: web}", time.Hour, true},
		"the release's interval wins":                  {"interval: 2h, chart: {sourceRef: {name: main, namespace: shop}, name: web}", 2 * time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			located, problem := s.locate(t, c.spec)
			if problem != nil || located.Interval != c.interval || located.Request.PassCredentials != c.pass {
				t.Fatalf("got %+v, %+v", located, problem)
			}
			if s.repo.Requests("index.yaml") > 0 {
				t.Error("locating fetched the index")
			}
			if resolved, problem := s.resolver.Fetch(t.Context(), located, source.Freshness{}); problem != nil || resolved.Revision != "1.0.0" {
				t.Errorf("got %+v, %+v", resolved, problem)
			}
		})
	}
}

func TestChartProblemsBlameTheFieldToMend(t *testing.T) {
	const repository, secretRef, sourceRef = "spec.chart.repository", "spec.chart.secretRef.name", "spec.chart.sourceRef.name"
	s := newSite(t)
	withLogin := strings.Replace(s.repo.URL, "://", "://ada:"+password+"@", 1)
	for name, c := range map[string]struct {
		chart string
		want  fault
	}{
		"an unknown chart":      {direct + "name: wbe", fault{v1.ReasonChartNotFound, "spec.chart.name", `"wbe": the repository has no such chart`}},
		"an unmatched range":    {direct + "name: web, version: ^7", fault{v1.ReasonChartNotFound, "spec.chart.version", `"^7": no version of web matches`}},
		"a malformed range":     {direct + "name: web, version: latest", fault{v1.ReasonInvalidSpec, "spec.chart.version", "not a version"}},
		"a ref without Git":     {direct + "name: web, ref: main", fault{v1.ReasonInvalidSpec, "spec.chart.ref", "use version"}},
		"a name with Git":       {"git: 'REPO', path: ., name: web", fault{v1.ReasonInvalidSpec, "spec.chart.name", "named by its path"}},
		"a broken archive":      {direct + "name: junk", fault{v1.ReasonInvalidChart, "spec.chart.version", "not a valid chart"}},
		"no repository there":   {"name: web, repository: 'REPO/old', secretRef: {name: login}", fault{v1.ReasonSourceNotFound, repository, "not a chart repository"}},
		"a login in the URL":    {"name: web, repository: '" + withLogin + "'", fault{v1.ReasonInvalidSpec, repository, "must not hold credentials"}},
		"no credentials":        {"name: web, repository: 'REPO'", fault{v1.ReasonAccessDenied, repository, "secretRef"}},
		"refused credentials":   {"name: web, repository: 'REPO', secretRef: {name: wrong}", fault{v1.ReasonAccessDenied, secretRef, "401"}},
		"half of a login":       {"name: web, repository: 'REPO', secretRef: {name: half}", fault{v1.ReasonAccessDenied, secretRef, "Secret shop/half cannot be used"}},
		"a missing Secret":      {"name: web, repository: 'REPO', secretRef: {name: absent}", fault{v1.ReasonReferenceNotFound, secretRef, "no such Secret"}},
		"a missing ChartSource": {"sourceRef: {name: absent}", fault{v1.ReasonReferenceNotFound, sourceRef, "no such ChartSource"}},
		"a ChartSource without its Secret": {
			"sourceRef: {name: unfinished}", fault{v1.ReasonReferenceNotFound, sourceRef, "mend this ChartSource: spec.secretRef.name"},
		},
		"a ChartSource that is refused":  {"name: web, sourceRef: {name: refused}", fault{v1.ReasonAccessDenied, sourceRef, "mend this ChartSource"}},
		"a ChartSource with a wrong URL": {"name: web, sourceRef: {name: moved}", fault{v1.ReasonSourceNotFound, sourceRef, "not a chart repository"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, problem := s.fetch(t, c.chart, source.Freshness{})
			c.want.check(t, problem)
		})
	}
}

func TestAnOldIndexCannotProveThatAChartIsMissing(t *testing.T) {
	s := newSite(t)
	if _, problem := s.fetch(t, direct+"name: web", source.Freshness{}); problem != nil {
		t.Fatal(problem.Field)
	}
	s.repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
	resolved, problem := s.fetch(t, direct+"name: web, version: 2.x", source.Freshness{})
	fault{v1.ReasonSourceUnreachable, "spec.chart.version", "newest are 1.0.0; that is from an earlier answer"}.check(t, problem)
	if resolved.At.IsZero() {
		t.Error("no time is set for another try")
	}
}

func TestAFetchThatGoesOnIsProgress(t *testing.T) {
	s := newSite(t)
	s.repo.Intercept(chartrepo.Silence)
	resolved, problem := s.fetch(t, direct+"name: web", source.Freshness{Patience: time.Nanosecond})
	fault{v1.ReasonProgressing, "spec.chart.repository", "still being fetched"}.check(t, problem)
	if resolved.Fetched == nil {
		t.Fatal("there is nothing to wait on")
	}
	// The fetch writes to the cache folder, which cannot be removed until the end of the test has stopped it.
	t.Cleanup(func() { <-resolved.Fetched })
}
