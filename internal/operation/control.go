package operation

import (
	"errors"
	"slices"
	"sync"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

var (
	// ErrHandedOver is the result of an action that was left for another process to finish.
	ErrHandedOver = errors.New("left for the next reconciler")
	// ErrInterrupted is matched by the error of an action whose wait was interrupted.
	ErrInterrupted = errors.New("interrupted")
)

// Interruption is the reason for which a wait was ended. It matches ErrInterrupted.
type Interruption string

func (i Interruption) Error() string { return string(i) }

// Is makes every Interruption match ErrInterrupted.
func (Interruption) Is(target error) bool { return target == ErrInterrupted }

// WaitOptions say how an action waits.
type WaitOptions struct {
	// Timeout bounds each wait: that for a hook, and that for the workloads.
	Timeout time.Duration
	// Workloads is false if only hooks are waited for.
	Workloads bool
	// Jobs makes the wait for the workloads include the Jobs of the manifest.
	Jobs bool
	// Rules say when the objects of their kinds are ready.
	Rules []v1.HealthCheck
}

// Equal tells whether two sets of options ask for the same.
func (o WaitOptions) Equal(other WaitOptions) bool {
	return o.Timeout == other.Timeout && o.Workloads == other.Workloads && o.Jobs == other.Jobs && slices.Equal(o.Rules, other.Rules)
}

// WaitState is what a WaitControl has been told.
type WaitState struct {
	WaitOptions
	// WaitingFor is what the action last waited for.
	WaitingFor string
	// Interruption, unless empty, ends this wait and every later one.
	Interruption Interruption
	// HandOverWorkloads asks the action to leave a wait for workloads to the next process, and HandOverAll any wait.
	HandOverWorkloads, HandOverAll bool
}

// WaitControl lets the owner of an action see what it waits for, change how long, and end the wait. It never cuts off
// a write, whose outcome would then be unknown. It is safe for concurrent use.
type WaitControl struct {
	onWait  func()
	changed chan struct{}

	mu    sync.Mutex
	state WaitState
}

// NewWaitControl returns a WaitControl. It calls onWait whenever the action waits for something new.
func NewWaitControl(options WaitOptions, onWait func()) *WaitControl {
	return &WaitControl{state: WaitState{WaitOptions: options}, onWait: onWait, changed: make(chan struct{}, 1)}
}

// State returns what holds now.
func (c *WaitControl) State() WaitState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Changed receives when the action should look at the State again.
func (c *WaitControl) Changed() <-chan struct{} {
	return c.changed
}

// Adjust changes the options, also for the wait that is under way.
func (c *WaitControl) Adjust(options WaitOptions) {
	c.change(func(state *WaitState) { state.WaitOptions = options })
}

// Interrupt makes this wait and every later one fail. The first reason given is the one reported.
func (c *WaitControl) Interrupt(why string) {
	c.change(func(state *WaitState) {
		if state.Interruption == "" {
			state.Interruption = Interruption(why)
		}
	})
}

// HandOver ends the action, with nothing recorded, once it waits for workloads. With all it does so at any wait.
func (c *WaitControl) HandOver(all bool) {
	c.change(func(state *WaitState) { state.HandOverWorkloads, state.HandOverAll = true, state.HandOverAll || all })
}

// WaitFor is how the action says what it waits for now.
func (c *WaitControl) WaitFor(what string) {
	c.mu.Lock()
	isNew := c.state.WaitingFor != what
	c.state.WaitingFor = what
	c.mu.Unlock()
	if isNew {
		c.onWait()
	}
}

func (c *WaitControl) change(edit func(*WaitState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.state)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}
