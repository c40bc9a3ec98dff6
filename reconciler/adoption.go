package reconciler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/render"
)

const (
	// compareWait is how long a comparison may hold a worker. After that it goes on, and wakes the release.
	compareWait = 5 * time.Second
	// overLimitPause is how long a comparison that went past a cap is not repeated for the same inputs.
	overLimitPause = 10 * time.Minute
)

// comparison is that of a stored revision with what the spec asks for. It runs in a renderer.
type comparison struct {
	*operation.Operation
	key string
	// These are set before the operation ends.
	result  *adoption.Comparison
	retryAt time.Time
}

// observeComparison adds to the facts how the last revision differs from what is wanted.
func (p *pass) observeComparison(ctx context.Context, revision *record.Revision, wanted map[string]any) {
	f, last := &p.facts, p.facts.History.Current().Last()
	if f.Values.SpecHash == "" || f.Owned() && last.SpecHash == f.Values.SpecHash {
		return // No message will name a change of the values.
	}
	stored := adoption.Revision{Chart: revision.Chart, Config: revision.Config, Manifest: revision.Manifest}
	job := render.Job{Chart: f.Source.Chart, Values: wanted, HelmVersion: f.GetHelmVersion()}
	if !f.Owned() {
		job.Steps = postrender.Of(f.DeepCopy())
		stored.Hooks = postrender.HooksOf(revision.Hooks)
	}
	key := fmt.Sprint(last.UID, " ", last.ResourceVersion, " ", job.Chart.Digest, " ", f.Values.SpecHash)
	compared, err := p.compare(ctx, key, stored, job)
	if err != nil {
		f.Last.Uncompared = err
		return
	}
	f.Last.SameChart, f.Last.Changed, f.Last.Unrendered = compared.SameChart, compared.Changed, compared.Unrendered
}

// unadopted is what was read of someone else's last revision. A gate may hold its adoption for days, and without this it
// would be read again at each poll.
type unadopted struct {
	key  string
	last decide.LastRevision
}

// unadoptedKey covers all that the comparison rests on. It is empty if there is nothing to adopt.
func (p *pass) unadoptedKey() string {
	f, last := p.facts, p.facts.History.Current().Last()
	if last == nil || f.Owned() || f.Source.Chart == nil || f.Values.SpecHash == "" {
		return ""
	}
	return fmt.Sprint(last.UID, " ", last.ResourceVersion, " ", f.Source.Chart.Digest, " ", f.Values.SpecHash)
}

func (p *pass) rememberUnadopted() {
	if key := p.unadoptedKey(); key != "" && p.facts.Last.Uncompared == nil {
		p.state.query.unadopted = &unadopted{key: key, last: *p.facts.Last}
	}
}

func (p *pass) recallUnadopted() {
	if known := p.state.query.unadopted; known != nil && known.key == p.unadoptedKey() {
		p.facts.Last = new(known.last)
	}
}

// compare remembers its result, a failure too, for as long as the key stays the same.
func (p *pass) compare(
	ctx context.Context, key string, stored adoption.Revision, job render.Job,
) (*adoption.Comparison, error) {
	work, pool := &comparison{key: key}, p.pool
	if p.previewing {
		err := work.run(ctx, pool, stored, job)
		return work.result, err
	}
	query, release := p.state.query, p.key()
	if query.comparison.isDue(key) {
		wake := func() { p.queue.wake(release) }
		work.Operation = p.runner.Run(operation.WaitOptions{}, wake, func(control *operation.WaitControl) error {
			defer time.AfterFunc(compareWait, func() { control.WaitFor("a renderer") }).Stop()
			return work.run(ctx, pool, stored, job)
		})
		if work.Operation == nil {
			return nil, errors.New("the process is ending")
		}
		query.comparison = work
	}
	if work = query.comparison; !work.Ended() || work.key != key {
		return nil, errors.New("waiting for a renderer")
	}
	return work.result, work.Err()
}

// isDue is true if a new comparison must start. One that is running is waited for, even if it is for other inputs.
func (c *comparison) isDue(key string) bool {
	return c == nil || c.Ended() && (c.key != key || c.Err() != nil && time.Now().After(c.retryAt))
}

func (c *comparison) run(ctx context.Context, pool *render.Pool, stored adoption.Revision, job render.Job) error {
	var failed *render.Error
	if c.result, failed = pool.Compare(ctx, stored, job); failed == nil {
		return nil
	}
	c.retryAt = time.Now().Add(failed.RetryAfter)
	if failed.Stage == render.Limit {
		c.retryAt = time.Now().Add(overLimitPause)
	}
	return failed
}
