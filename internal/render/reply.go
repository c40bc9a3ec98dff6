package render

import (
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helmward/helmward/internal/values"
)

// The parent decodes, masks and keeps what a child sends, with no cap of its own.
const (
	maxReplyNodes, maxReplyDepth = 1_000_000, 1000
	// maxText bounds a message, and maxReported how many findings, warnings or broken hooks are sent.
	maxText, maxReported = 64 << 10, 100
)

// encodeWithin encodes the end of a job. If that takes more than so many bytes, it encodes an error in its place.
func (r reply) encodeWithin(most int64) ([]byte, error) {
	r.shorten()
	encoded, err := json.Marshal(r)
	refusal := reply{Oversized: r.Oversized}
	length, shape := int64(len(encoded)), values.ShapeOf(encoded)
	if result := r.Result; result != nil && result.CRDSummary != nil && result.CRDs == nil {
		length += result.CRDSummary.Bytes
		shape.Nodes += result.CRDSummary.Nodes
	}
	switch {
	case err != nil:
		refusal.Error = &Error{Stage: Template, Message: clip("what was rendered cannot be stored: " + err.Error())}
	case length > most:
		refusal.Error = overLimit("what was rendered takes more than %s, a sixteenth of --render-memory",
			resource.NewQuantity(most, resource.BinarySI))
	case shape.Nodes > maxReplyNodes:
		refusal.Error = overLimit("what was rendered has more than %d values; split the release into several", maxReplyNodes)
	case shape.Depth > maxReplyDepth:
		refusal.Error = tooDeep()
	default:
		return encoded, nil
	}
	return json.Marshal(refusal)
}

// isTooDeep is for the error of a request. That is always valid JSON, so it can be refused only for its depth.
func isTooDeep(err error) bool {
	_, is := errors.AsType[*json.SyntaxError](err)
	return is
}

func tooDeep() *Error {
	return overLimit("the chart's values or what it renders are nested more than %d deep; flatten them", maxReplyDepth)
}

// shorten cuts what is only there for people to read.
func (r reply) shorten() {
	if result := r.Result; result != nil {
		result.BrokenHooks, result.Warnings = clipAll(result.BrokenHooks), clipAll(result.Warnings)
	}
	failed := r.Error
	if failed == nil {
		return
	}
	failed.Message, failed.Doubt = clip(failed.Message), clip(failed.Doubt)
	failed.Findings = failed.Findings[:min(len(failed.Findings), maxReported)]
	for i := range failed.Findings {
		finding := &failed.Findings[i]
		finding.Path, finding.Message = clip(finding.Path), clip(finding.Message)
		if text, isText := finding.Value.(string); isText && len(text) > maxText {
			finding.Value = nil
		}
	}
}

func clipAll(texts []string) (clipped []string) {
	for _, text := range texts[:min(len(texts), maxReported)] {
		clipped = append(clipped, clip(text))
	}
	return clipped
}

// clip cuts between words, because half of a password would no longer be masked.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return text[:strings.LastIndexAny(text[:maxText], " \n")+1] + "..."
}
