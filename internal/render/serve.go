package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/lru"
)

const (
	// childVariable makes the program a child, and holds its caps.
	childVariable = "HELMWARD_RENDERER"
	// keptCharts bounds the charts that a child need not be sent again.
	keptCharts = 32 << 20
	// replaceAbove is the memory above which a child is replaced.
	replaceAbove = 128 << 20
	// freeMemoryAfter is how long a child is idle before it gives the memory of its last jobs back.
	freeMemoryAfter = 500 * time.Millisecond
	// share is the part of a child's memory that its stack may take, and its result too.
	share = 16
)

// A child says by these exit codes why it has given up. Go's runtime ends a process with 2.
const (
	exitCPUTime = 10 + iota
	exitAbandoned
	exitTooDeep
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
	s := &server{pipe: newPipe(os.Stdout, os.Stdin), memory: memory, charts: lru.New[string, *charts.Chart](keptCharts, nil)}
	err := limitMemory(memory, used())
	for err == nil {
		err = s.serve(timeout)
	}
	if isTooDeep(err) {
		os.Exit(exitTooDeep)
	}
	os.Exit(0)
}

// limitTime ends the process once it has used so much more CPU time, unless stop is called first.
func limitTime(timeout time.Duration) (stop func()) {
	deadline, stopped := cpuTime()+timeout, make(chan struct{})
	// If the parent has died or hangs, nobody else ends the job.
	parent := os.Getppid()
	abandoned := time.After(2 * Options{Timeout: timeout}.wallTime())
	go func() {
		// One thread runs the job, so its CPU time cannot run out before as much has passed on the clock.
		for left := timeout; left > 0; left = deadline - cpuTime() {
			select {
			case <-time.After(min(max(left, 10*time.Millisecond), time.Second)):
				if os.Getppid() != parent {
					os.Exit(exitAbandoned)
				}
			case <-abandoned:
				os.Exit(exitAbandoned)
			case <-stopped:
				return
			}
		}
		os.Exit(exitCPUTime)
	}()
	// The channel has no buffer, so a job that has been stopped can no longer end the process under the next one.
	return func() { stopped <- struct{}{} }
}

// used is the memory that Go has taken from the system.
func used() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No machine has that much.
}

// server is a process that renders, as it sees itself.
type server struct {
	pipe         pipe
	memory       int64
	charts       *lru.Cache[string, *charts.Chart]
	capabilities *chartutil.Capabilities
}

func (s *server) serve(timeout time.Duration) error {
	freeMemory := time.AfterFunc(freeMemoryAfter, debug.FreeOSMemory)
	next, err := receive[request](s.pipe)
	freeMemory.Stop()
	if err != nil {
		return err
	}
	deadline := cpuTime() + timeout
	stop := sync.OnceFunc(limitTime(timeout))
	defer stop()
	job := *next.Job
	s.capabilities = cmp.Or(next.Capabilities, s.capabilities)
	job.Capabilities, job.cachedCRDs = s.capabilities, next.CachedCRDs
	if job.Chart, err = s.chart(next.Digest, next.Weight); err != nil {
		return err
	}
	if next.HasLookup {
		job.Lookup = s.lookup
	}
	var end reply
	if next.Stored != nil {
		wanted := adoption.Wanted{Chart: job.Chart, Values: job.Values, Steps: job.Steps, HelmVersion: job.HelmVersion}
		end.Comparison = new(adoption.Compare(*next.Stored, wanted))
	} else {
		end.Result, end.Error = run(job, deadline)
	}
	end.Oversized = used() > replaceAbove
	encoded, err := end.encodeWithin(s.memory / share)
	// Once the parent has the reply, it may send the next job.
	stop()
	if err == nil {
		err = s.pipe.out.Encode(encoded)
	}
	return err
}

func (s *server) chart(digest string, weight int64) (*charts.Chart, error) {
	if kept, ok := s.charts.Get(digest); ok {
		return kept, nil
	}
	if err := send(s.pipe, reply{NeedsChart: true}); err != nil {
		return nil, err
	}
	sent, err := charts.Decode(s.pipe.in)
	if err == nil {
		s.charts.Put(digest, sent, weight)
	}
	return sent, err
}

func (s *server) lookup(query Query) (found map[string]any, err error) {
	if err := send(s.pipe, reply{Query: &query}); err != nil {
		return nil, err
	}
	answer, err := receive[request](s.pipe)
	if answer.Failure != "" {
		err = errors.New(answer.Failure)
	}
	if err == nil {
		// Whole numbers stay integers, as they are from Helm's own lookup.
		err = utiljson.Unmarshal(answer.Found, &found)
	}
	return found, err
}
