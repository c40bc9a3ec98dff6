//go:build unix

package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/test/testchart"
)

const oneLookup = `{{ $_ := lookup "v1" "Secret" "a" "b" }}`

func expectFailure(t *testing.T, failed *Error, stage Stage, part string) {
	t.Helper()
	if failed == nil {
		t.Fatal("it has rendered")
	}
	if failed.Stage != stage || !strings.Contains(failed.Message, part) {
		t.Fatalf("got stage %d: %.200s; want stage %d and %q", failed.Stage, failed.Message, stage, part)
	}
}

func TestATenantThatWaitsIsToldAndHoldsUpNoOther(t *testing.T) {
	shared := NewPool(Options{Workers: 2, Timeout: time.Minute, Memory: 512 << 20})
	greedy, cancel := context.WithCancel(fair.WithTenant(t.Context(), "greedy"))
	var slow, jobs sync.WaitGroup
	defer jobs.Wait()
	defer cancel()
	for range 4 {
		job := jobOf(t, withTemplate(oneLookup))
		job.Lookup = func(Query) (map[string]any, error) {
			<-greedy.Done()
			return nil, greedy.Err()
		}
		slow.Add(1)
		job.Slow = slow.Done
		jobs.Go(func() { _, _ = shared.Render(greedy, job) })
	}
	slow.Wait()
	other, giveUp := context.WithTimeout(fair.WithTenant(t.Context(), "other"), 30*time.Second)
	defer giveUp()
	if _, failed := shared.Render(other, jobOf(t, withTemplate(""))); failed != nil {
		t.Error(failed)
	}
}

func TestWaitingIsNotTheChartsFault(t *testing.T) {
	const timeout = 500 * time.Millisecond
	// start returns a pool with a child that is idle.
	start := func(t *testing.T) (*Pool, *child) {
		p := NewPool(Options{Workers: 1, Timeout: timeout, Memory: 512 << 20})
		if _, failed := p.Render(t.Context(), jobOf(t, withTemplate(oneLookup))); failed != nil {
			t.Fatal(failed)
		}
		return p, p.idle[0]
	}
	t.Run("a child that gets no CPU for longer than the timeout", func(t *testing.T) {
		p, c := start(t)
		job := jobOf(t, withTemplate(oneLookup))
		job.Lookup = func(Query) (map[string]any, error) {
			time.AfterFunc(3*timeout, func() { _ = c.process.Process.Signal(syscall.SIGCONT) })
			return nil, c.process.Process.Signal(syscall.SIGSTOP)
		}
		if _, failed := p.Render(t.Context(), job); failed != nil {
			t.Error(failed)
		}
	})
	t.Run("one that never gets any", func(t *testing.T) {
		p, c := start(t)
		p.wallTime = timeout
		if err := c.process.Process.Signal(syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
		_, failed := p.Render(t.Context(), jobOf(t, withTemplate("")))
		expectFailure(t, failed, Unavailable, "too little CPU time")
	})
	t.Run("a lookup that is never answered", func(t *testing.T) {
		p, _ := start(t)
		p.wallTime = 4 * timeout
		job := jobOf(t, withTemplate(oneLookup))
		job.Lookup = func(Query) (map[string]any, error) {
			<-t.Context().Done()
			return nil, t.Context().Err()
		}
		_, failed := p.Render(t.Context(), job)
		expectFailure(t, failed, Unavailable, "to answer lookup")
		if failed.RetryAfter != p.wallTime {
			t.Errorf("it is tried again after %s", failed.RetryAfter)
		}
	})
}

func TestWhatPassesBetweenParentAndChildIsBounded(t *testing.T) {
	small := NewPool(Options{Workers: 1, Timeout: time.Minute, Memory: 128 << 20})
	const loop = `{{ range until 100000 }}` + oneLookup + `{{ end }}`
	deep := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct {
		template, values string
		found            int
		want             string
	}{
		"endless lookups":       {template: loop, want: "more than 10000 times"},
		"one large answer":      {template: oneLookup, found: 16 << 20, want: "more than 16Mi"},
		"many answers":          {template: loop, found: 1 << 20, want: "more than 32Mi together"},
		"a deep object":         {template: "{apiVersion: v1, kind: Secret, a: " + deep(2000) + "}", want: "1000 deep"},
		"very deep kept values": {values: `{"a":` + deep(9998) + "}", want: "1000 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			job := jobOf(t, withTemplate(c.template))
			if err := json.Unmarshal([]byte(cmp.Or(c.values, "{}")), &job.Values); err != nil {
				t.Fatal(err)
			}
			found := map[string]any{"data": strings.Repeat("x", c.found)}
			job.Lookup = func(Query) (map[string]any, error) { return found, nil }
			_, failed := small.Render(t.Context(), job)
			expectFailure(t, failed, Limit, c.want)
		})
	}
}

func TestHelm4HasTheSameCaps(t *testing.T) {
	small := NewPool(Options{Workers: 1, Timeout: time.Second, Memory: 128 << 20})
	deepLater := "a: 1\n---\nb: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)
	for name, c := range map[string]struct {
		chart testchart.Chart
		stage Stage
		want  string
	}{
		"time":                         {withTemplate(endless), Limit, "CPU time"},
		"stack":                        {withTemplate(`{{ $_ := set .Values "a" .Values }}{{ toString .Values }}`), Limit, "recurses"},
		"defaults in a later document": {withTemplate("").With("values.yaml", deepLater), Template, "200 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			_, failed := small.Render(t.Context(), jobFor(t, v1.HelmV4, c.chart))
			expectFailure(t, failed, c.stage, c.want)
		})
	}
}

func TestADenseResultIsRefused(t *testing.T) {
	dense := reply{Result: &Result{Values: map[string]any{"a": make([]int, maxReplyNodes)}}}
	if encoded, err := dense.encodeWithin(32 << 20); !strings.Contains(string(encoded), "more than 1000000 values") {
		t.Errorf("got %.200s, %v", encoded, err)
	}
}

func TestLongErrorsAreCutBetweenWords(t *testing.T) {
	_, failed := pool.Render(t.Context(), jobOf(t, withTemplate(`{{ fail (repeat 100000 "hunter2 ") }}`)))
	expectFailure(t, failed, Template, "hunter2 ...")
	if len(failed.Message) > maxText+len("...") {
		t.Errorf("the message has %d bytes", len(failed.Message))
	}
	job := jobOf(t, withTemplate("").With("values.schema.json", `{"additionalProperties": false}`))
	for i := range 2 * maxReported {
		job.Values[fmt.Sprint("unknown", i)] = true
	}
	_, failed = pool.Render(t.Context(), job)
	expectFailure(t, failed, Schema, "schema")
	if len(failed.Findings) != maxReported {
		t.Errorf("there are %d findings", len(failed.Findings))
	}
}
