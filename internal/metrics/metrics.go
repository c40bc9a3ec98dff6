// Package metrics declares Helmward's own metrics. Their names and labels are a promise to users.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	registered = promauto.With(metrics.Registry)

	quick = []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
	slow  = []float64{.05, .1, .25, .5, 1, 5, 10, 30, 60, 120, 300, 600, 1800}
)

// The metrics that are counted as things happen.
var (
	BuildInfo = registered.NewGaugeVec(prometheus.GaugeOpts{
		Name: "helmward_build_info", Help: "1, with the version of the binary.",
	}, []string{"version"})
	Admissions = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "helmward_admissions_total", Help: "Admission requests, by whether they were allowed, warned or refused.",
	}, []string{"webhook", "result"})
	AdmissionDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "helmward_admission_duration_seconds", Help: "Time to answer an admission request.", Buckets: quick,
	}, []string{"webhook"})
	RenderDuration = registered.NewHistogram(prometheus.HistogramOpts{
		Name: "helmward_render_duration_seconds", Help: "Time that a rendering took, the wait for a renderer included.", Buckets: quick,
	})
	Actions = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "helmward_actions_total", Help: "Helm actions that have ended, by why they were taken.",
	}, []string{"action", "reason", "result"})
	ActionDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "helmward_action_duration_seconds", Help: "Time that a Helm action took, waits included.", Buckets: slow,
	}, []string{"action"})
	RunningActions = registered.NewGauge(prometheus.GaugeOpts{
		Name: "helmward_running_actions", Help: "Helm actions under way, those that wait included.",
	})
	Fetches = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "helmward_source_fetches_total", Help: "Fetches from sources, polls that found no change included.",
	}, []string{"kind", "result"})
	FetchDuration = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "helmward_source_fetch_duration_seconds", Help: "Time that a fetch from a source took.", Buckets: quick,
	}, []string{"kind"})
	Pushes = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "helmward_pushes_total", Help: "Requests to --receiver-addr, by how they were answered.",
	}, []string{"result"})
	Notifications = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "helmward_notifications_total", Help: "Events for --events-addr, by what became of them.",
	}, []string{"result"})
)

// The metrics that are read when they are scraped.
var (
	ReleaseReady = prometheus.NewDesc("helmward_release_ready",
		"1 if a HelmRelease is Ready for its present spec, else 0. Only the leader reports it.",
		[]string{"release_namespace", "name", "reason", "stalled"}, nil)
	ReleaseHealthy = prometheus.NewDesc("helmward_release_healthy",
		"1 if the objects of a HelmRelease are healthy, else 0. Only the leader reports it.",
		[]string{"release_namespace", "name", "status", "reason"}, nil)
	ReleaseDrifted = prometheus.NewDesc("helmward_release_drifted",
		"1 for each HelmRelease that has drifted. Only the leader reports it.", []string{"release_namespace", "name"}, nil)
	ReleasePending = prometheus.NewDesc("helmward_release_pending",
		"1 for each gate that holds a change of a HelmRelease. Only the leader reports it.",
		[]string{"release_namespace", "name", "gate"}, nil)
	ReleasePendingAge = prometheus.NewDesc("helmward_release_pending_age_seconds",
		"How long that change has been held. Only the leader reports it.", []string{"release_namespace", "name", "gate"}, nil)
	Violations = prometheus.NewDesc("helmward_policy_violations",
		"Rules of a policy that a HelmRelease violates. Only the leader reports it.", []string{"release_namespace", "name", "policy", "action"}, nil)
	QueueDepth = prometheus.NewDesc("helmward_queue_depth",
		"HelmReleases that are due and wait for a worker. Only the leader reports it.", nil, nil)
	CertificateExpiry = prometheus.NewDesc("helmward_certificate_expiry_timestamp_seconds", "When the webhook's certificate expires.", nil, nil)
)

// OnScrape registers a function that reports gauges. The values of the labels follow the value.
func OnScrape(collect func(report func(metric *prometheus.Desc, value float64, labels ...string))) error {
	return metrics.Registry.Register(collector(func(out chan<- prometheus.Metric) {
		collect(func(metric *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
		})
	}))
}

// collector describes nothing, as what it reports depends on the moment.
type collector func(chan<- prometheus.Metric)

func (collector) Describe(chan<- *prometheus.Desc)       {}
func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }
