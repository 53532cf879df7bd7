// Package rewrite writes a table's rows again in the order of a layout, and checks the result.
//
// It never builds rows. The key columns give a permutation; then each column in turn is decoded,
// gathered into the new row groups and encoded. A part that does not fit in memory is first spread
// over key ranges in a spill file, by the same means, and each range is then finished alone.
package rewrite

import (
	"cmp"
	"context"
	"sync"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/pq/codec"
	"floorplan/internal/progress"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// Compressions lists the names that Job.Compression takes. The first is the default.
var Compressions = codec.Names

// Job says what to rewrite, and how.
type Job struct {
	Schema schema.Schema
	Parts  []Part
	Sizes  layout.Sizes
	Output Output

	Compression string
	// BasicEncodings allows only the plain and dictionary encodings, for readers that lack the rest.
	BasicEncodings bool
	// Bloom lists the columns that get Bloom filters, beside those that had them.
	Bloom []int
	// SkipCheck omits reading the new files back. Rows are counted all the same.
	SkipCheck bool

	// Memory is how many bytes the process may use; zero means 4 GiB. The rewrite plans to stay
	// within it, and it is for the caller to tell the garbage collector, by debug.SetMemoryLimit.
	Memory int64
	// SpillDir is a folder on a local disk. Empty means the system's temporary one.
	SpillDir string
	// Progress, unless nil, is told of work done, in bytes of the parts' files.
	Progress progress.Step

	// Columns, unless nil, are the only ones written, with the layout's keys.
	Columns []int
	// Keep, unless nil, picks the only row groups that are written, by their number within the part.
	// The result then has Units, and is not checked.
	Keep func(group int) bool
}

// Part is files whose rows may share a file, and the layout to give them.
type Part struct {
	Files  []table.File
	Layout layout.Layout
	// Sizes, unless zero, replace the job's.
	Sizes layout.Sizes
	// Groups, unless nil, picks the only row groups that are read. The file is an index of Files.
	Groups func(file, group int) bool
}

// Output makes files, from several goroutines at once. A Place's Group is the index of the part.
type Output interface {
	Create(ctx context.Context, place table.Place) (table.Staged, storage.Writer, error)
}

// Result is what a job wrote.
type Result struct {
	// Files are in order of part, and then in the layout's.
	Files []Written
	// Units, given Job.Keep, describes every row group, in order. One that was not kept has no Bytes.
	Units []table.Unit
}

// Written is a file that is durable and, unless the job said otherwise, checked.
type Written struct {
	table.Staged
	// Footer gives the file's statistics by the job's schema. It cannot be read from.
	Footer *pq.File
}

// File describes the file as the input of another job.
func (w Written) File() table.File { return w.Footer.Source() }

// A run is a job under way.
type run struct {
	Job
	codec    format.CompressionCodec
	workers  workers
	memory   *memory
	warnOnce sync.Once
}

// partsAtOnce hides the waits of small parts for their disk or store. Memory limits large ones.
const partsAtOnce = 16

// Run does a job. After an error, the files that it created are the caller's to remove.
func Run(ctx context.Context, job Job) (Result, error) {
	compression, err := codec.Named(job.Compression)
	if err != nil {
		return Result{}, err
	}
	if job.Progress == nil {
		job.Progress = progress.Unwatched{}
	}
	job.SkipCheck = job.SkipCheck || job.Keep != nil
	r := &run{Job: job, codec: compression, memory: newMemory(cmp.Or(job.Memory, defaultMemory))}
	r.workers = newWorkers(r.memory.workers)
	results := make([]Result, len(job.Parts))
	parts, partCtx := errgroup.WithContext(ctx)
	parts.SetLimit(max(partsAtOnce, 2*r.memory.workers))
	for i := 0; i < len(job.Parts) && partCtx.Err() == nil; i++ {
		parts.Go(func() (err error) {
			results[i], err = r.rewritePart(partCtx, i)
			return err
		})
	}
	if err := cmp.Or(parts.Wait(), ctx.Err()); err != nil {
		return Result{}, err
	}
	var all Result
	for _, result := range results {
		all.Files, all.Units = append(all.Files, result.Files...), append(all.Units, result.Units...)
	}
	return all, nil
}
