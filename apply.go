package floorplan

import (
	"cmp"
	"context"

	"floorplan/internal/apply"
	"floorplan/internal/layout"
	"floorplan/internal/maintain"
	"floorplan/internal/plan"
	"floorplan/internal/rewrite"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// Errors of a rewrite that call for different next steps.
var (
	// ErrConflict says that another writer got there first. Running again is safe.
	ErrConflict = table.ErrConflict
	// ErrUnsupported says that the table uses a feature, named in the message, that floorplan does not honour.
	ErrUnsupported = table.ErrUnsupported
	// ErrUnknownOutcome says that a commit may or may not have happened. The table holds its rows either way.
	ErrUnknownOutcome = table.ErrUnknownOutcome
)

// Compressions lists the names that Rewrite.Compression takes. The first is the default.
var Compressions = rewrite.Compressions

// Rewrite says where a rewrite goes and how it is done. One of To and InPlace is required.
type Rewrite struct {
	// To is a new or empty folder. InPlace commits to an Iceberg or Delta table instead.
	To      string
	InPlace bool
	// Where is an SQL condition: only the partitions, or else the files, that can match it are rewritten.
	Where string
	// BudgetBytes, when not zero, is the most to rewrite. The next run goes on from there.
	BudgetBytes int64
	// MemoryBytes bounds the process. The default is a share of what the machine has.
	MemoryBytes int64
	// CommitBytes is how much is rewritten in place between commits: 1 GiB by default, or one partition.
	CommitBytes int64
	// Compression names the codec. The default is zstd.
	Compression string
	// SkipCheck publishes the new files without reading them back.
	SkipCheck bool
	// DryRun makes every choice and writes nothing.
	DryRun bool
	// SafeWriters states that every other writer of a Delta table on S3 uses conditional puts or is paused.
	SafeWriters bool
	// Repartition allows the layout's partition to change an Iceberg table's partition spec.
	Repartition bool
	// Spark is the address of a Spark Connect server, sc://HOST:PORT, whose cluster is to move the rows.
	Spark string
	// Emit, set to SparkSQL, writes nothing and gives the cluster's job as the result's SparkSQL.
	Emit string
}

// ApplyOptions name a table and its new layout: one of Plan and Layout.
type ApplyOptions struct {
	Table Table
	// Plan is the path of a plan that Advise saved.
	Plan string
	// Layout is a layout such as "partition(day(ts)) sort(a, b)".
	Layout string
	Sizes  Sizes
	Rewrite
}

// Applied is what a rewrite did or, in a dry run, would do.
type Applied = apply.Result

// Apply rewrites a table in a new layout. The new files are checked against the old before they
// are published, and however it ends the table holds exactly its rows.
func Apply(ctx context.Context, o ApplyOptions) (Applied, error) {
	if err := o.check(); err != nil {
		return Applied{}, err
	}
	planFor, err := o.planner()
	if err != nil {
		return Applied{}, err
	}
	opened, snapshot, err := o.Table.read(ctx)
	if err != nil {
		return Applied{}, err
	}
	planned, err := planFor(snapshot)
	if err != nil {
		return Applied{}, err
	}
	job, err := o.job(snapshot, planned, o.Sizes)
	if err != nil {
		return Applied{}, err
	}
	if job, err = maintain.Recorded(ctx, opened, job, nil, maintain.Terms{}); err != nil {
		return Applied{}, err
	}
	return apply.Run(ctx, job)
}

// planner reads the plan or the layout first, so that a mistake in it is found before a large table is listed.
func (o ApplyOptions) planner() (func(*table.Snapshot) (plan.Table, error), error) {
	if (o.Plan == "") == (o.Layout == "") {
		return nil, wrongOptions("give either --plan FILE or --layout SPEC")
	}
	if o.Plan != "" {
		saved, err := plan.Load(o.Plan)
		return saved.For, err
	}
	spec, err := layout.Parse(o.Layout)
	if err != nil {
		return nil, optionsError{err}
	}
	if spec.Kind == layout.Learned {
		return nil, wrongOptions("a learned layout needs a plan: make one with `floorplan advise --plan FILE`")
	}
	return func(snapshot *table.Snapshot) (plan.Table, error) {
		planned := plan.TableFor(snapshot, layout.Layout{Spec: spec}, layout.Sizes{})
		planned.Folders = spec.Partition != nil
		return planned, nil
	}, nil
}

// Memory is the bytes that the rewrite plans to stay within. It leaves the garbage collector alone:
// for a firm bound, give this to debug.SetMemoryLimit.
func (r Rewrite) Memory() int64 { return apply.Settings{MemoryBytes: r.MemoryBytes}.Memory() }

func (r Rewrite) check() error {
	switch {
	case (r.To != "") == r.InPlace:
		return wrongOptions("give either --to DIR or --in-place")
	case min(r.BudgetBytes, r.MemoryBytes, r.CommitBytes) < 0:
		return wrongOptions("a size cannot be negative")
	}
	return r.checkSpark()
}

// job describes the rewrite of a snapshot. Sizes that are not zero replace the plan's.
func (r Rewrite) job(snapshot *table.Snapshot, planned plan.Table, sizes Sizes) (job apply.Job, err error) {
	if min(sizes.RowGroupRows, sizes.FileBytes) < 0 {
		return job, wrongOptions("a size cannot be negative")
	}
	planned.Sizes.GroupRows = cmp.Or(sizes.RowGroupRows, planned.Sizes.GroupRows)
	if sizes.FileBytes != 0 || planned.Sizes.FileRows < planned.Sizes.GroupRows {
		planned.Sizes.FileRows = 0
	}
	job = apply.Job{
		Snapshot: snapshot, Plan: planned, FileBytes: sizes.FileBytes, BudgetBytes: r.BudgetBytes, CommitBytes: r.CommitBytes,
		Repartition: r.Repartition, SafeWriters: r.SafeWriters, DryRun: r.DryRun,
		MemoryBytes: r.MemoryBytes, Compression: r.Compression, SkipCheck: r.SkipCheck,
	}
	r.handToSpark(&job)
	if r.Where != "" {
		if job.Where, err = workload.Filter(r.Where, snapshot.Schema); err != nil {
			return job, wrongOptions("--where: %w", err)
		}
	}
	if r.To != "" {
		job.To, err = storage.Locate(r.To)
	}
	return job, err
}
