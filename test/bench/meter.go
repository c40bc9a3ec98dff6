package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/helmward/helmward/test/testbed"
)

const mebibyte = 1 << 20

// usage is that of some processes together with their children.
type usage struct {
	cpu time.Duration
	// memory is anonymous and resident: what counts toward an out-of-memory kill.
	memory uint64
}

func usageOf(pids ...int) (total usage) {
	const tick = 10 * time.Millisecond
	// A process may end between two reads, and then counts as nothing.
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, _ := process.Stat(); slices.Contains(pids, stat.PID) || slices.Contains(pids, stat.PPID) {
			status, _ := process.NewStatus()
			total.cpu += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
			total.memory += status.RssAnon
		}
	}
	return total
}

// meter watches a subject.
type meter struct {
	releases int
	pids     func() []int
	requests func() (float64, error)
}

// phase does some work, and prints what it has cost.
func (m meter) phase(name string, work func() error) error {
	before, err := m.requests()
	if err != nil {
		return err
	}
	first, began, done := usageOf(m.pids()...), time.Now(), make(chan error, 1)
	go func() { done <- work() }()
	last, peak := first, first.memory
	for working := true; working; {
		select {
		case err = <-done:
			working = false
		case <-time.After(250 * time.Millisecond):
		}
		last = usageOf(m.pids()...)
		peak = max(peak, last.memory)
	}
	wall, n := time.Since(began), float64(m.releases)
	after, afterErr := m.requests()
	if err := errors.Join(err, afterErr); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("  %-9s a release: %6.1f ms CPU, %5.2f requests; in all: %5.1f s, peak %d MiB\n",
		name, milliseconds(last.cpu-first.cpu)/n, (after-before)/n, wall.Seconds(), peak/mebibyte)
	return nil
}

func milliseconds(d time.Duration) float64 {
	return d.Seconds() * 1000
}

// sum adds up all series of a metric in some programs. Of a histogram it takes the count.
func sum(name string, programs ...*testbed.Program) (total float64, err error) {
	for _, program := range programs {
		response, err := http.Get(program.Metrics + "/metrics")
		if err != nil {
			return 0, err
		}
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return 0, err
		}
		if families[name] == nil {
			return 0, fmt.Errorf("there is no metric %s", name)
		}
		for _, series := range families[name].GetMetric() {
			total += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return total, nil
}

// spread words some timings.
func spread(timings []time.Duration) string {
	slices.Sort(timings)
	at := func(percent int) float64 { return milliseconds(timings[(len(timings)*percent+99)/100-1]) }
	return fmt.Sprintf("p50 %.0f ms, p99 %.0f ms, most %.0f ms, of %d", at(50), at(99), at(100), len(timings))
}
