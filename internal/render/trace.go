package render

import (
	"slices"
	"strings"

	"github.com/helmward/helmward/internal/charts"
)

// Helm does not say which template it is running. So a traced chart has a template before each of its own, which
// announces that one through a lookup that never leaves the child.
const (
	traceAPI      = "trace.helmward.io/v1"
	traceTemplate = `{{ $_ := lookup "` + traceAPI + `" "Template" "" .Template.Name }}`
)

// trace is what the templates of one rendering have asked of the cluster in vain.
type trace struct {
	// begun are the paths of the templates that have begun to run, in that order.
	begun []string
	// notFound has, for the path of a template, the kinds of which its lookups have found nothing or have failed.
	notFound map[string][]string
	// missedAPIs are the absent APIs that were asked for, with the most recent last.
	missedAPIs []string
}

// newTracedRendering returns a rendering that has a trace, and pretends that some APIs exist.
func newTracedRendering(job Job, assumed []string) *rendering {
	// The values have passed the schemas in the first rendering.
	job.Chart, job.SkipSchemas = job.Chart.BeforeEachTemplate(traceTemplate), true
	r := newRendering(job)
	r.cluster.assumed, r.cluster.trace = assumed, &trace{notFound: map[string][]string{}}
	return r
}

func (t *trace) begin(announcer string) {
	t.begun = append(t.begun, strings.TrimSuffix(announcer, charts.TemplateSuffix))
}

func (t *trace) noteLookupInVain(kind string) {
	// Every template is announced, so one has begun.
	running := t.begun[len(t.begun)-1]
	if !slices.Contains(t.notFound[running], kind) {
		t.notFound[running] = append(t.notFound[running], kind)
	}
}

// currentTrace is where an observedVersions reports. A list of strings can hold no pointer to its job, and a child
// runs one job at a time.
var currentTrace *trace

// observedVersions is like Helm's VersionSet, but notes each API that it is asked for and lacks.
type observedVersions []string

func (o observedVersions) Has(version string) bool {
	has := slices.Contains(o, version)
	if !has {
		others := slices.DeleteFunc(currentTrace.missedAPIs, func(missed string) bool { return missed == version })
		currentTrace.missedAPIs = append(slices.Clip(others), version)
	}
	return has
}

// observedCapabilities stands in for Helm's type. Some charts print that and match the text, so the fields are in
// Helm's order.
type observedCapabilities[Kube, Helm any] struct {
	KubeVersion Kube
	APIVersions observedVersions
	HelmVersion Helm
}

func observeCapabilities[Kube, Helm any](t *trace, kube Kube, apis []string, helm Helm) *observedCapabilities[Kube, Helm] {
	currentTrace = t
	return &observedCapabilities[Kube, Helm]{kube, apis, helm}
}
