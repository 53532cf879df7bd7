package rewrite

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq/column"
)

// A worker is the right to use one core, with the buffers that go with it.
type worker struct {
	decoder  column.Decoder
	gatherer column.Gatherer
	encoder  column.Encoder
	hasher   column.Hasher
	// scratch holds rows that are read back, or that come with more of their pages than is wanted.
	scratch   column.Column
	rowHashes []uint64
}

// workers are shared by all the parts and columns under way, so that one fills another's gaps.
type workers chan *worker

func newWorkers(n int) workers {
	pool := make(workers, n)
	for range n {
		pool <- new(worker)
	}
	return pool
}

// each does n tasks, roughly in order, and stops at the first error. A task must not call it.
func (pool workers) each(ctx context.Context, n int, task func(w *worker, i int) error) error {
	var taken atomic.Int64
	work := func(ctx context.Context) error {
		w := <-pool
		defer func() { pool <- w }()
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if err := task(w, i); err != nil {
				return err
			}
		}
		return nil
	}
	if n == 1 {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(n, cap(pool)) {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}

// all is each for tasks that are short and cannot fail.
func (pool workers) all(n int, task func(i int)) {
	_ = pool.each(context.Background(), n, func(_ *worker, i int) error {
		task(i)
		return nil
	})
}

// inParallel does n tasks that mostly wait for a disk or a store.
func inParallel(ctx context.Context, n int, task func(i int) error) error {
	const waiting = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(waiting)
	for i := range n {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return task(i)
		})
	}
	return group.Wait()
}
