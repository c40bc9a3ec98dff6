package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/lru"
)

const (
	// childVariable makes the program a child, and holds its caps.
	childVariable = "HELMWARD_RENDERER"
	// keptCharts bounds the charts that a child need not be sent again.
	keptCharts = 16 << 20
	// replaceAbove is the memory above which a child is replaced.
	replaceAbove = 128 << 20
	// share is the part of a child's memory that its stack may take, and its result too.
	share = 16
)

// ServeIfChild never returns in a process that a Pool has started.
func ServeIfChild() {
	var (
		memory  int64
		timeout time.Duration
	)
	if _, err := fmt.Sscan(os.Getenv(childVariable), &memory, &timeout); err != nil {
		return
	}
	// The parent decides when it ends, by closing its input. Helm prints values through package log.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	log.SetOutput(io.Discard)
	debug.SetMaxStack(int(memory / share))
	debug.SetMemoryLimit(memory / 4 * 3)
	s := &server{requests: json.NewDecoder(os.Stdin), memory: memory, charts: lru.New[string, *charts.Chart](keptCharts, nil)}
	err := limitMemory(memory, used())
	for err == nil {
		err = s.serve(timeout)
	}
	os.Exit(0)
}

// used is the memory that Go has taken from the system.
func used() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No machine has that much.
}

// server is a process that renders, as it sees itself.
type server struct {
	requests     *json.Decoder
	memory       int64
	charts       *lru.Cache[string, *charts.Chart]
	capabilities *chartutil.Capabilities
}

func (s *server) serve(timeout time.Duration) error {
	var next request
	if err := s.requests.Decode(&next); err != nil {
		return err
	}
	// If the parent has died, nobody else ends a job that runs too long.
	defer time.AfterFunc(2*timeout, func() { os.Exit(1) }).Stop()
	job := *next.Job
	s.capabilities = cmp.Or(next.Capabilities, s.capabilities)
	job.Capabilities = s.capabilities
	var err error
	if job.Chart, err = s.chart(next.Digest); err != nil {
		return err
	}
	if next.HasLookup {
		job.Lookup = s.lookup
	}
	var end reply
	end.Result, end.Error = run(job)
	most := s.memory / share
	end.Oversized = used() > replaceAbove
	encoded, err := json.Marshal(end)
	switch {
	case err != nil:
		end.Error = &Error{Stage: Template, Message: "what was rendered cannot be stored: " + err.Error()}
	case int64(len(encoded)) > most:
		end.Error = &Error{
			Stage: Limit,
			Message: fmt.Sprintf("what was rendered takes more than %s, a sixteenth of --render-memory",
				resource.NewQuantity(most, resource.BinarySI)),
		}
	default:
		_, err = os.Stdout.Write(encoded)
		return err
	}
	end.Result = nil
	return json.NewEncoder(os.Stdout).Encode(end)
}

func (s *server) ask(question reply) (answer request, err error) {
	if err = json.NewEncoder(os.Stdout).Encode(question); err == nil {
		err = s.requests.Decode(&answer)
	}
	if answer.Failure != "" {
		err = errors.New(answer.Failure)
	}
	return answer, err
}

func (s *server) chart(digest string) (*charts.Chart, error) {
	if kept, ok := s.charts.Get(digest); ok {
		return kept, nil
	}
	answer, err := s.ask(reply{NeedsChart: true})
	if err != nil {
		return nil, err
	}
	sent, err := charts.Decode(answer.Chart)
	if err == nil {
		s.charts.Put(digest, sent, int64(len(answer.Chart)))
	}
	return sent, err
}

func (s *server) lookup(query Query) (found map[string]any, err error) {
	answer, err := s.ask(reply{Query: &query})
	if err == nil {
		// Whole numbers stay integers, as they are from Helm's own lookup.
		err = utiljson.Unmarshal(answer.Found, &found)
	}
	return found, err
}
