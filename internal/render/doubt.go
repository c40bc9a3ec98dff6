package render

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/render/dataflow"
	"github.com/helmward/helmward/internal/values"
)

const (
	needsAPI = "the chart may need an API that is not installed yet"
	noTime   = "the chart takes too long to render for Helmward to tell whether this rests on a lookup or an absent API"

	// maxAssumptions is how often more APIs are assumed, for a chart that asks for one only once it has another.
	maxAssumptions = 4
	// maxNamed is how many kinds or APIs a doubt names.
	maxNamed = 5
)

var mentionsAPIs = regexp.MustCompile(`APIVersions`)

// doubt says why the failure of a rendering may not happen when the release is deployed, or "". No answer depends on
// the wording of a failure, which a chart may fill with random text.
func (r *rendering) doubt(failed *Error, left allowance) string {
	hasRun := r.values != nil
	if !hasRun || !r.cluster.lookupMissed && !r.job.Chart.Mentions(mentionsAPIs) {
		return ""
	}
	if !left.coversAnother() {
		return noTime
	}
	traced := newTracedRendering(r.job, nil)
	if _, again := traced.render(); again != nil {
		failed = again
	}
	cause := traced.cause(failed)
	if kinds := traced.lookupsBehind(failed, cause); len(kinds) > 0 {
		return "the chart uses lookup, which finds no " + named(kinds) + " here"
	}
	if !cause.UsesAPIs {
		return ""
	}
	doubt := r.doubtWithAPIs(traced.cluster.trace.missedAPIs, left)
	if doubt == "" && cause.SearchesAPIs {
		return needsAPI
	}
	return doubt
}

// doubtWithAPIs renders as if missed APIs were installed. It returns "" if that does not help.
func (r *rendering) doubtWithAPIs(missed []string, left allowance) string {
	// First all are assumed, and then those too that the chart asks for only once it has the others.
	var assumed []string
	for round, more := 0, missed; len(more) > 0; round++ {
		assumed = append(assumed, more...)
		if round == maxAssumptions {
			return needsAPI + ": " + named(assumed)
		}
		var doubt string
		if doubt, more = r.assume(assumed, left); doubt != "" {
			return doubt
		}
	}
	// A chart may need one API and refuse another. The one that it asked for last is then the likeliest to help.
	wasOnlyOne := len(assumed) == 1
	assumed = nil
	for more := missed; !wasOnlyOne && len(more) > 0 && len(assumed) < maxAssumptions; {
		assumed = append(assumed, more[len(more)-1])
		var doubt string
		if doubt, more = r.assume(assumed, left); doubt != "" {
			return doubt
		}
	}
	return ""
}

// assume renders with some more APIs. If that surely fails too, it returns no doubt, but the APIs that may yet help.
func (r *rendering) assume(apis []string, left allowance) (doubt string, missed []string) {
	if !left.coversAnother() {
		return noTime, nil
	}
	traced := newTracedRendering(r.job, apis)
	if _, failed := traced.render(); failed != nil {
		cause := traced.cause(failed)
		if len(traced.lookupsBehind(failed, cause)) == 0 {
			if cause.UsesAPIs {
				missed = traced.cluster.trace.missedAPIs
			}
			return "", missed
		}
	}
	return needsAPI + ": " + named(apis), nil
}

// lookupsBehind returns the kinds of the lookups in vain that the failure of a traced rendering may rest on.
func (r *rendering) lookupsBehind(failed *Error, cause dataflow.Cause) (kinds []string) {
	// Most charts that use lookup do so for a password, which must not excuse every patch that does not fit.
	if failed.Stage != Template {
		return nil
	}
	for _, template := range cause.LookingUp {
		kinds = append(kinds, r.cluster.trace.notFound[template]...)
	}
	return kinds
}

// cause returns what the failure of a traced rendering may rest on.
func (r *rendering) cause(failed *Error) dataflow.Cause {
	begun := r.cluster.trace.begun
	if len(begun) == 0 {
		return dataflow.Cause{} // A template could not be parsed.
	}
	if hasStopped := r.files == nil; hasStopped {
		return r.flow().Cause(begun, positionIn(failed.Message, begun[len(begun)-1]))
	}
	// All templates have run, and what one of them made cannot be read.
	for i, template := range begun {
		if strings.HasPrefix(strings.TrimPrefix(failed.Message, "YAML parse error on "), template+": ") {
			return r.flow().Cause(begun[:i+1], dataflow.Position{})
		}
	}
	return dataflow.Cause{LookingUp: begun, UsesAPIs: true}
}

func (r *rendering) flow() *dataflow.Chart {
	templates, texts := map[string]string{}, values.Scalars(r.values)
	for each := range charts.All(r.resolved) {
		for _, template := range each.Templates {
			if !strings.HasSuffix(template.Name, charts.TemplateSuffix) {
				templates[path.Join(each.ChartFullPath(), template.Name)] = string(template.Data)
			}
		}
		for _, file := range each.Files {
			texts = append(texts, string(file.Data))
		}
	}
	return dataflow.Parse(templates, texts)
}

// failurePosition matches each way in which Helm 3 and Helm 4 begin the message of a template that has failed.
var failurePosition = regexp.MustCompile(`^(?:execution error at \(|template: )?(.+?):(\d+):(\d+)`)

// positionIn returns the zero position unless a failure names one in the template.
func positionIn(message, template string) dataflow.Position {
	match := failurePosition.FindStringSubmatch(message)
	if match == nil || match[1] != template {
		return dataflow.Position{}
	}
	line, _ := strconv.Atoi(match[2])
	column, _ := strconv.Atoi(match[3])
	return dataflow.Position{Line: line, Column: column}
}

func named(names []string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	return strings.Join(sorted[:min(len(sorted), maxNamed)], ", ")
}
