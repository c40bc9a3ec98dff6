package render

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory makes the kernel refuse the process more than it has now and so much besides.
func limitMemory(more int64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var skipped, dataPages int64
	if _, err := fmt.Sscan(string(statm), &skipped, &skipped, &skipped, &skipped, &skipped, &dataPages); err != nil {
		return err
	}
	limit := uint64(dataPages*int64(os.Getpagesize()) + more) //nolint:gosec // The data includes what was taken off.
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
}
