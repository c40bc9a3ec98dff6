//go:build !race

package render

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// limitMemory makes the kernel refuse the process more than so many bytes, of which it has used some.
func limitMemory(most, used int64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var allPages, dataPages, skipped int64
	if _, err := fmt.Sscan(string(statm), &allPages, &skipped, &skipped, &skipped, &skipped, &dataPages); err != nil {
		return err
	}
	limit := func(resource int, pages int64) error {
		bytes := uint64(pages*int64(os.Getpagesize()) - used + most) //nolint:gosec // The pages include what is used.
		return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: bytes, Max: bytes})
	}
	// The limit on data is the exact one, but the kernel lets one mapping of any size past it where Go has reserved
	// the addresses first. The limit on addresses stops that.
	return errors.Join(limit(syscall.RLIMIT_DATA, dataPages), limit(syscall.RLIMIT_AS, allPages))
}
