package helm

import (
	"sync"
	"time"
)

// Patience is how an action waits.
type Patience struct {
	// Timeout bounds each wait: that for a hook, and that for the workloads.
	Timeout time.Duration
	// Workloads is false if only hooks are waited for.
	Workloads bool
	Jobs      bool
}

// Pace lets the owner of an action see what it waits for, change how long, and end the wait.
type Pace struct {
	onWait  func()
	changed chan struct{}

	mu          sync.Mutex
	patience    Patience
	waitingFor  string
	interrupted string
	// leaving ends a wait that another process can take up, and left ends any.
	leaving, left bool
}

// NewPace returns a Pace. onWait is called whenever the action waits for something new.
func NewPace(patience Patience, onWait func()) *Pace {
	return &Pace{patience: patience, onWait: onWait, changed: make(chan struct{}, 1)}
}

// WaitingFor says what the action last waited for.
func (p *Pace) WaitingFor() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waitingFor
}

// Adjust applies to the wait that is under way too.
func (p *Pace) Adjust(patience Patience) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.patience != patience {
		p.patience = patience
		p.wake()
	}
}

// Interrupt ends this wait and every later one. Writes are never cut off.
func (p *Pace) Interrupt(why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interrupted == "" {
		p.interrupted = why
		p.wake()
	}
}

// HandOver ends the action, with nothing recorded, at the first wait that another process can take up. With atOnce it
// does so at any wait.
func (p *Pace) HandOver(atOnce bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leaving, p.left = true, p.left || atOnce
	p.wake()
}

func (p *Pace) handsOver(resumable bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.left || p.leaving && resumable
}

func (p *Pace) wake() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// State returns the patience, and why the action was interrupted, if it was.
func (p *Pace) State() (patience Patience, interrupted string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.patience, p.interrupted
}

// WaitFor says what the action waits for now.
func (p *Pace) WaitFor(what string) {
	p.mu.Lock()
	isNew := p.waitingFor != what
	p.waitingFor = what
	p.mu.Unlock()
	if isNew {
		p.onWait()
	}
}

func (p *Pace) pause(length time.Duration) {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-p.changed:
	}
}
