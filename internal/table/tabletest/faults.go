package tabletest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// failEach fails the first operation of a rewrite, then the second, and so on. Each does so twice:
// instead of taking effect, and after it, as when a store's answer is lost.
func failEach(t *testing.T, format Format) {
	for _, late := range []bool{false, true} {
		t.Run(fmt.Sprint("late=", late), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, format, "eu")
			for nth := int64(1); w.failOnce(&faulty{Store: w.store, nth: nth, late: late}); nth++ {
				if nth > 10_000 {
					t.Fatal("the rewrite never finished")
				}
			}
		})
	}
}

// failOnce reports whether the rewrite got as far as the fault.
func (w *world) failOnce(store *faulty) bool {
	before := w.stored()
	// The layout changes each time, so that there is always something to rewrite.
	job := w.aim(JobFor(w, w.snapshotOf(w.writer.Open(store)), "sort(value)"))
	job.Plan.Sizes.FileRows = 100 + store.nth
	job = only(w, job, "shift", "x")
	job.Record = func(context.Context, table.Change) ([]byte, error) { return []byte("{}"), nil }
	store.armed.Store(true)
	_, err := w.try(job)
	store.armed.Store(false)
	w.checkRows()
	if err == nil {
		return store.calls.Load() >= store.nth
	}
	if !errors.Is(err, errInjected) {
		w.Fatalf("operation %d: the cause is hidden in %v", store.nth, err)
	}
	if !w.InPlace {
		if copied, err := w.OpenCopy(w.store, job.To).Snapshot(w.Context()); err == nil {
			w.checkRowsOf(copied)
		} else if after := w.stored(); !storage.Remote(job.To) && !slices.Equal(before, after) {
			w.Fatalf("operation %d left %v", store.nth, after)
		}
	}
	return true
}

var errInjected = errors.New("injected fault")

// faulty is a store whose nth operation fails, counting while it is armed.
type faulty struct {
	storage.Store
	nth   int64
	armed atomic.Bool
	// late lets the operation take effect before it fails.
	late  bool
	calls atomic.Int64
}

func (f *faulty) do(operation func() error) error {
	if !f.armed.Load() || f.calls.Add(1) != f.nth {
		return operation()
	}
	if f.late {
		_ = operation()
	}
	return errInjected
}

func get[T any](f *faulty, operation func() (T, error)) (result T, err error) {
	err = f.do(func() (err error) {
		result, err = operation()
		return err
	})
	return result, err
}

func (f *faulty) List(ctx context.Context, folder string) ([]storage.Object, error) {
	return get(f, func() ([]storage.Object, error) { return f.Store.List(ctx, folder) })
}

func (f *faulty) Stat(ctx context.Context, location string) (storage.Object, error) {
	return get(f, func() (storage.Object, error) { return f.Store.Stat(ctx, location) })
}

func (f *faulty) Open(ctx context.Context, location string) (storage.Reader, error) {
	reader, err := get(f, func() (storage.Reader, error) { return f.Store.Open(ctx, location) })
	return faultyReader{reader, f}, err
}

func (f *faulty) Create(ctx context.Context, location string) (storage.Writer, error) {
	writer, err := get(f, func() (storage.Writer, error) { return f.Store.Create(ctx, location) })
	if err != nil && writer != nil {
		writer.Abort()
	}
	return faultyWriter{writer, f}, err
}

func (f *faulty) Put(ctx context.Context, location string, data []byte) error {
	return f.do(func() error { return f.Store.Put(ctx, location, data) })
}

func (f *faulty) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return f.do(func() error { return f.Store.PutIfAbsent(ctx, location, data) })
}

func (f *faulty) Copy(ctx context.Context, from, to string) error {
	return f.do(func() error { return f.Store.Copy(ctx, from, to) })
}

func (f *faulty) Rename(ctx context.Context, from, to string) error {
	return f.do(func() error { return f.Store.Rename(ctx, from, to) })
}

func (f *faulty) Remove(ctx context.Context, location string) error {
	return f.do(func() error { return f.Store.Remove(ctx, location) })
}

type faultyReader struct {
	storage.Reader
	faults *faulty
}

func (r faultyReader) ReadAt(into []byte, offset int64) (int, error) {
	n, err := get(r.faults, func() (int, error) { return r.Reader.ReadAt(into, offset) })
	if errors.Is(err, errInjected) {
		n = 0
	}
	return n, err
}

type faultyWriter struct {
	storage.Writer
	faults *faulty
}

func (w faultyWriter) Write(data []byte) (int, error) {
	return get(w.faults, func() (int, error) { return w.Writer.Write(data) })
}

func (w faultyWriter) Close() error {
	defer w.Abort()
	return w.faults.do(w.Writer.Close)
}
