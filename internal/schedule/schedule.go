// Package schedule works with times at which something is due, of which zero stands for never.
package schedule

import "time"

// Earliest is zero only if all the times are.
func Earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Latest is zero only if all the times are.
func Latest(times ...time.Time) (last time.Time) {
	for _, at := range times {
		if at.After(last) {
			last = at
		}
	}
	return last
}
