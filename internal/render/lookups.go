package render

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// maxLookups ends a chart that looks up in an endless loop, which takes little of its own CPU time.
	maxLookups = 10_000
	// These are the parts of a child's memory that one answer may take, and all the answers of a job together.
	answerShare, allAnswersShare = 8, 4
)

// lookups answers the queries of one job, and counts what they take.
type lookups struct {
	find   func(Query) (map[string]any, error)
	memory int64

	count  int
	bytes  int64
	waited time.Duration
}

// answer returns what to send to the child. An error ends the job: it is an *Error, or that of the context.
func (l *lookups) answer(ctx context.Context, query Query) (request, error) {
	if l.count++; l.count > maxLookups {
		return request{}, overLimit("the chart calls lookup more than %d times; look for a very long loop", maxLookups)
	}
	began, answered := time.Now(), make(chan request, 1)
	// An API server that never answers must not keep the renderer's slot.
	go func() { answered <- l.ask(query) }()
	defer func() { l.waited += time.Since(began) }()
	select {
	case <-ctx.Done():
		return request{}, ctx.Err()
	case answer := <-answered:
		return answer, l.charge(int64(len(answer.Found)))
	}
}

func (l *lookups) ask(query Query) (answer request) {
	defer func() {
		// No caller can recover for this goroutine. The panic's own text is left out, as it may quote a Secret.
		if cause := recover(); cause != nil {
			answer = request{Failure: fmt.Sprintf("internal error (%T)", cause)}
		}
	}()
	found, err := l.find(query)
	if err == nil {
		answer.Found, err = json.Marshal(found)
	}
	if err != nil {
		answer.Failure = err.Error()
	}
	return answer
}

func (l *lookups) charge(size int64) error {
	const advice = "look up single objects, or those of one namespace"
	l.bytes += size
	switch one, all := l.memory/answerShare, l.memory/allAnswersShare; {
	case size > one:
		return overLimit("a lookup finds more than %s, an eighth of --render-memory; %s",
			resource.NewQuantity(one, resource.BinarySI), advice)
	case l.bytes > all:
		return overLimit("the chart's lookups find more than %s together, a quarter of --render-memory; %s",
			resource.NewQuantity(all, resource.BinarySI), advice)
	default:
		return nil
	}
}
