// Package apply carries out a plan: it chooses the parts of a table to rewrite, has each rewritten
// and checked in staging, and commits them.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/predicate"
	"floorplan/internal/progress"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// Job is one rewrite of a table.
type Job struct {
	Snapshot *table.Snapshot
	// Footers, unless nil, are the whole snapshot's, which then need not be read again.
	Footers  *measure.Table
	footerAt map[string]*measure.File
	// Plan may leave its sizes at zero, and a curve without its quantiles: they are then worked out.
	Plan plan.Table
	// FileBytes, when not zero, is the size that files aim at if the plan does not give their rows.
	FileBytes int64

	// Groups, unless nil, are exactly what to rewrite. Otherwise that is the files which can hold
	// a row that passes Where, up to BudgetBytes of them if it is not zero.
	Groups      []Group
	Where       predicate.Filter
	BudgetBytes int64

	// To is the location of a new folder. Empty means in place.
	To string
	// Repartition allows a change to an Iceberg table's partition spec.
	Repartition bool
	table.CommitOptions
	// CommitBytes is how much is rewritten in place between commits. Zero means DefaultCommitBytes.
	CommitBytes int64
	// Record, if set, gives the table's record to save with a change that is about to be committed.
	// Committed, if set, is then told that it was.
	Record    func(context.Context, table.Change) ([]byte, error)
	Committed func()
	// Finished, if set, knows the files that the same job has laid out under their old names.
	Finished func(table.File) bool

	// Rewriter moves the rows. Nil means this process.
	Rewriter Rewriter
	// Emit writes nothing, and gives the job as Result.SparkSQL.
	Emit bool
	// Store holds the table, and To.
	Store storage.Store
	Settings
	DryRun bool
}

// Group is files whose rows are laid out together, within each of their partitions.
type Group struct {
	Files   []table.File
	Layout  layout.Layout
	asItWas bool
}

// Result is what a job did or, in a dry run, would do.
type Result struct {
	Table  string       `json:"table"`
	Format table.Format `json:"format"`
	Layout layout.Spec  `json:"layout"`
	Sizes  layout.Sizes `json:"sizes"`
	To     string       `json:"to,omitempty"`
	DryRun bool         `json:"dry_run"`
	// Checked says that the new files are read back and compared with the old.
	Checked bool `json:"checked"`
	Parts   int  `json:"parts"`
	Commits int  `json:"commits"`
	// Rows counts deleted rows too in a dry run.
	Rows         int64 `json:"rows"`
	FilesRead    int   `json:"files_read"`
	BytesRead    int64 `json:"bytes_read"`
	FilesWritten int   `json:"files_written"`
	BytesWritten int64 `json:"bytes_written"`
	// FilesKept are not rewritten: they stay in place, or are copied to the destination.
	FilesKept int     `json:"files_kept"`
	BytesKept int64   `json:"bytes_kept"`
	Seconds   float64 `json:"seconds"`
	// SparkSQL is the whole job, for someone else to submit. It holds values from the table.
	SparkSQL string `json:"spark_sql,omitempty"`
	// Register is the SQL that tells Spark's catalog of a new folder's buckets.
	Register string `json:"register_sql,omitempty"`
}

// Script is the job that was asked for instead of a rewrite, if one was.
func (r Result) Script() string { return r.SparkSQL }

// Run does a job. With an error, the result still counts what was committed before it.
func Run(ctx context.Context, job Job) (Result, error) {
	start := time.Now()
	result, err := job.run(ctx)
	result.Seconds = time.Since(start).Seconds()
	if errors.Is(err, syscall.ENOSPC) {
		err = fmt.Errorf("%w: free some space, or rewrite less at a time with --budget", err)
	}
	if err != nil && result.Commits > 0 {
		err = fmt.Errorf("%w (%d of %d files were rewritten and committed; the same command goes on from there)",
			err, result.FilesRead, len(job.Snapshot.Files))
	}
	return result, err
}

func (j Job) run(ctx context.Context) (result Result, err error) {
	replacement, err := j.Snapshot.Begin(ctx, j.intent())
	if err != nil {
		return result, err
	}
	defer func() {
		if failure := replacement.Close(ctx); failure != nil {
			progress.Warn(ctx, "some staged files could not be removed: %v", failure)
		}
	}()
	work, err := j.Work(ctx)
	if err != nil {
		return result, err
	}
	rewrite, err := cmp.Or[Rewriter](j.Rewriter, local{}).Prepare(ctx, work)
	if err != nil {
		return result, err
	}
	if !j.Emit {
		if err := j.checkRoom(ctx, work); err != nil {
			return result, err
		}
	}
	r := runner{job: j, replacement: replacement, rewrite: rewrite, result: j.untouched(work)}
	if r.result.DryRun {
		r.result.count(work.Parts)
		for _, part := range work.Parts {
			r.result.Rows += part.Rows
		}
		if j.Emit {
			r.result.SparkSQL, err = j.script(ctx, work, r.result)
		}
		return r.result, err
	}
	if err = r.run(ctx, work); err == nil {
		r.result.Register, err = j.registerResult(ctx, r.result)
	}
	return r.result, err
}

func (j Job) intent() table.Intent {
	return table.Intent{
		CommitOptions: j.CommitOptions, To: j.To, Layout: j.Plan.Layout.Spec, Stamp: j.Stamp(),
		Repartition: j.Repartition || j.addsFolders(),
	}
}

// addsFolders reports whether the user's own partition goes to a plain folder.
func (j Job) addsFolders() bool {
	return j.Plan.Folders && j.Plan.Layout.Spec.Partition != nil && j.To != "" && j.Snapshot.Format != table.Delta
}

// untouched is the result before any part is done.
func (j Job) untouched(work *Work) Result {
	return Result{
		Table: j.Snapshot.Name, Format: j.Snapshot.Format, Layout: j.Plan.Layout.Spec, Sizes: work.Sizes, To: j.To,
		DryRun: j.DryRun || j.Emit, Checked: !j.SkipCheck, FilesKept: len(j.Snapshot.Files), BytesKept: bytesOf(j.Snapshot.Files),
	}
}

func (r *Result) count(parts []Part) {
	for _, part := range parts {
		if part.asItWas {
			continue
		}
		files, bytes := len(part.Files), bytesOf(part.Files)
		r.Parts++
		r.FilesRead, r.BytesRead = r.FilesRead+files, r.BytesRead+bytes
		r.FilesKept, r.BytesKept = r.FilesKept-files, r.BytesKept-bytes
	}
}

func bytesOf(files []table.File) (bytes int64) {
	for _, file := range files {
		bytes += file.Size
	}
	return bytes
}
