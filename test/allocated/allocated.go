// Package allocated lets a test assert what some work costs in bytes, which a busy machine does not change.
package allocated

import (
	"runtime"
	"testing"
)

// By returns how many bytes the process allocates while the work runs. The test must not be a parallel one.
func By(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// AtMost fails a test if the work allocates more than so many bytes.
func AtMost(t *testing.T, most uint64, work func()) {
	t.Helper()
	if got := By(work); got > most {
		t.Errorf("%d KiB were allocated, want at most %d", got>>10, most>>10)
	}
}

// Linear fails a test if ten times the input allocates more than twenty times as much. prepare returns the work.
func Linear(t *testing.T, n int, prepare func(n int) func()) {
	t.Helper()
	if small, large := By(prepare(n)), By(prepare(10*n)); large > 20*small {
		t.Errorf("an input of %d allocates %d bytes, and ten times that input %d", n, small, large)
	}
}
