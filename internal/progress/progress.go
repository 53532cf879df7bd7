// Package progress carries word of a long job to whoever watches it, by way of the context.
package progress

import (
	"context"
	"fmt"
)

// Observer is told of progress and warnings, from several goroutines at once.
type Observer interface {
	// Start begins a step of total units of work, or of an unknown amount when total is zero.
	Start(label string, total int64) Step
	Warn(message string)
}

// Step is one stage of a job.
type Step interface {
	Add(units int64)
	// Done ends the step, finished or not.
	Done()
}

type observerKey struct{}

// With makes work under the returned context report to an observer.
func With(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// Start begins a step, labelled like "Reading footers".
func Start(ctx context.Context, label string, total int64) Step {
	if observer, ok := ctx.Value(observerKey{}).(Observer); ok {
		return observer.Start(label, total)
	}
	return Unwatched{}
}

// Warn tells of something that does not stop the job.
func Warn(ctx context.Context, format string, args ...any) {
	if observer, ok := ctx.Value(observerKey{}).(Observer); ok {
		observer.Warn(fmt.Sprintf(format, args...))
	}
}

// Unwatched is a step that nobody follows.
type Unwatched struct{}

// Add does nothing.
func (Unwatched) Add(int64) {}

// Done does nothing.
func (Unwatched) Done() {}
