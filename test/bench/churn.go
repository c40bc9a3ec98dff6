package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testchart"
)

const (
	// churnReleases are alive at a time. Each round replaces one by a new name.
	churnReleases = 12
	churnSamples  = 20
	// ballast makes each version of the chart large enough to fill the caches early, those of the renderers too.
	ballast = 256 << 10
)

// churn keeps releases coming, changing and going, over every kind of source.
type churn struct {
	*helmward
	registry *ociregistry.Registry
	git      *gitserver.Server
	caches   string
}

// sample is what both processes hold.
type sample struct {
	goroutines, files, cacheKiB, memoryMiB float64
}

func runChurn(ctx context.Context, cluster *testbed.Cluster, w workload, length time.Duration) error {
	h, err := start(cluster, w)
	defer h.close()
	work := filepath.Join(h.Dir, "git")
	if err := errors.Join(err, os.Mkdir(work, 0o700)); err != nil {
		return err
	}
	c := &churn{helmward: h, registry: ociregistry.Start(nil), git: gitserver.Start(work, nil), caches: filepath.Join(h.Dir, "caches")}
	defer c.registry.Close()
	defer c.git.Close()
	flags := func(name string) []string {
		return []string{"--cache-dir=" + filepath.Join(c.caches, name), "--cache-disk-size=8Mi", "--cache-memory-size=8Mi"}
	}
	if err := errors.Join(h.webhook.Restart(flags("webhook")...), h.restart(flags("reconciler")...), c.prepare(ctx)); err != nil {
		return err
	}
	var samples []sample
	began, round := time.Now(), 0
	for len(samples) < churnSamples {
		for ; time.Since(began) < length/churnSamples*time.Duration(len(samples)+1); round++ {
			if err := errors.Join(c.round(ctx, round), pause(ctx, time.Second)); err != nil {
				return err
			}
		}
		now, err := c.sample(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("  %6s, %4d rounds: %3.0f goroutines, %3.0f open files, %5.0f KiB cached, %3.0f MiB\n",
			time.Since(began).Round(time.Second), round, now.goroutines, now.files, now.cacheKiB, now.memoryMiB)
		samples = append(samples, now)
	}
	actions, err := sum("helmward_actions_total", c.reconciler)
	fmt.Printf("  %.0f Helm actions\n", actions)
	return errors.Join(err, growth(samples))
}

func (c *churn) named(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.key(0).Namespace, Name: name}
}

func (c *churn) prepare(ctx context.Context) error {
	c.publish(0)
	return errors.Join(
		c.Create(ctx, c.settings(0)),
		c.apply(ctx, object("ChartSource", c.named("registry"), map[string]any{"url": c.registry.URL, "plainHTTP": true})),
	)
}

func (c *churn) settings(round int) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.key(0).Namespace, Name: "settings"},
		Data:       map[string]string{"values.yaml": fmt.Sprint("round: ", round)},
	}
}

// publish adds a version to all three sources, and withdraws an old one.
func (c *churn) publish(round int) {
	const kept = 5
	var filler strings.Builder
	for filler.Len() < ballast {
		filler.WriteString(rand.Text())
	}
	// Helm's records leave out subcharts, so this does not fill etcd.
	heavy := testchart.Chart{"Chart.yaml": "apiVersion: v2\nname: ballast\nversion: 1.0.0\n", "filler": filler.String()}
	chart := testchart.New("app", fmt.Sprint("1.0.", round)).Including("charts/ballast", heavy)
	c.repository.Publish(chart.Archive())
	c.registry.Push(chart.Archive())
	c.git.Commit(chart)
	if old := round - kept; old >= 0 {
		c.repository.Withdraw("app", fmt.Sprint("1.0.", old))
		c.registry.Withdraw("app", fmt.Sprint("1.0.", old))
	}
}

func (c *churn) round(ctx context.Context, round int) error {
	const every = 4
	var err error
	switch round % every {
	case 0:
		c.publish(round/every + 1)
	case 2:
		err = c.Update(ctx, c.settings(round))
	}
	charts := []map[string]any{
		{"repository": c.repository.URL, "name": "app"},
		{"sourceRef": map[string]any{"name": "registry"}, "name": "app"},
		{"git": c.git.URL, "path": "."},
	}
	key := func(round int) client.ObjectKey { return c.named(fmt.Sprint("churn-", round)) }
	return errors.Join(err,
		c.apply(ctx, object("HelmRelease", key(round), map[string]any{
			"chart": charts[round%len(charts)], "interval": "2s", "maxHistory": int64(2),
			"valuesFrom": []any{map[string]any{"configMapKeyRef": map[string]any{"name": "settings"}}},
		})),
		client.IgnoreNotFound(c.Delete(ctx, object("HelmRelease", key(round-churnReleases), nil))),
	)
}

// sample is taken once the releases have settled.
func (c *churn) sample(ctx context.Context) (s sample, err error) {
	if err := c.settle(ctx); err != nil {
		return s, err
	}
	var goroutinesErr, filesErr error
	s.goroutines, goroutinesErr = sum("go_goroutines", c.webhook.Program, c.reconciler)
	s.files, filesErr = sum("process_open_fds", c.webhook.Program, c.reconciler)
	s.memoryMiB = float64(usageOf(c.pids()...).memory) / mebibyte
	return s, errors.Join(goroutinesErr, filesErr, filepath.WalkDir(c.caches, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// A file may be dropped meanwhile.
		if info, gone := entry.Info(); gone == nil && !entry.IsDir() {
			s.cacheKiB += float64(info.Size()) / 1024
		}
		return nil
	}))
}

// growth compares the least of the last quarter with the most of the second, by which the caches are full. A sample
// may catch work under way, but a leak lifts them all.
func growth(samples []sample) (err error) {
	const quarter, slack = churnSamples / 4, 1.1
	for name, of := range map[string]func(sample) float64{
		"goroutines":       func(s sample) float64 { return s.goroutines },
		"open files":       func(s sample) float64 { return s.files },
		"the cache folder": func(s sample) float64 { return s.cacheKiB },
		"memory":           func(s sample) float64 { return s.memoryMiB },
	} {
		var series []float64
		for _, s := range samples {
			series = append(series, of(s))
		}
		if early, late := slices.Max(series[quarter:2*quarter]), slices.Min(series[3*quarter:]); late > early*slack {
			err = errors.Join(err, fmt.Errorf("%s grew from %.0f to %.0f", name, early, late))
		}
	}
	return err
}
