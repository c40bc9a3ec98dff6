//go:build !linux || race

package render

// limitMemory does nothing: no other kernel limits what Go maps. Only the command line runs there, under the cap on time.
// The race detector maps several times what a program uses, which a limit would count against the chart.
func limitMemory(_, _ int64) error { return nil }
