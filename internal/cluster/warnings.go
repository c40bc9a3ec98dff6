package cluster

import "context"

type warningsKey struct{}

// WithWarnings returns a context whose requests give the API server's warnings to a function, and not to the Client's Warn.
func WithWarnings(ctx context.Context, warn func(message string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, warn)
}

type warningHandler func(message string)

func (h warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, message string) {
	if warn, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		warn(message)
	} else if h != nil {
		h(message)
	}
}
