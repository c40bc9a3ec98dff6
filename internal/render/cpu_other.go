//go:build !unix

package render

import "time"

var started = time.Now()

// cpuTime counts all the time that has passed. Only the command line runs here.
func cpuTime() time.Duration {
	return time.Since(started)
}
