//go:build !linux

package render

// limitMemory does nothing: no other kernel limits what Go maps. Only the command line runs there, under the cap on time.
func limitMemory(_, _ int64) error { return nil }
