package floorplan

import (
	"context"
	"io"

	"floorplan/internal/advise"
	"floorplan/internal/layout"
	"floorplan/internal/progress"
	"floorplan/internal/report"
	"floorplan/internal/table"
	"floorplan/internal/target"
)

// Criteria say what a layout is chosen for. Only Queries is required.
type Criteria struct {
	Queries Queries
	// Engine says what the reader prunes with: generic (the default), duckdb, spark or trino.
	Engine string
	// Layout, if set, is priced and planned whatever the search finds.
	Layout string
	Sizes  Sizes
	Costs  Costs
	// Plan, if set, is the path at which the plan is saved for Apply.
	Plan string
}

// AdviseOptions name the tables to advise. Those that are joined are best advised together.
type AdviseOptions struct {
	Tables []Table
	Criteria
	// Compression names the codec that the rewrite will use. The default is zstd.
	Compression string
	// MemoryBytes is what the rewrite may use, as in Rewrite.
	MemoryBytes int64
	// BroadcastBytes is the size up to which the engine joins a table with no shuffle. The default is 10 MiB.
	BroadcastBytes int64
}

// Advised is the advice for each table, with its reasons.
type Advised = advise.Report

// Advice is one table's part of Advised.
type Advice = advise.Advice

// Advise ranks layouts for some tables by replaying a log on a sample of each. It changes no table.
func Advise(ctx context.Context, o AdviseOptions) (Advised, error) {
	return o.advise(ctx, func(*table.Snapshot) error { return nil })
}

// advise lets vet refuse each table as soon as it is listed, before the costly part.
func (o AdviseOptions) advise(ctx context.Context, vet func(*table.Snapshot) error) (Advised, error) {
	options, err := o.options()
	if err != nil {
		return Advised{}, err
	}
	inputs, snapshots := make([]advise.Input, len(o.Tables)), make([]*table.Snapshot, len(o.Tables))
	for i, t := range o.Tables {
		if inputs[i], err = t.input(ctx); err != nil {
			return Advised{}, err
		}
		snapshots[i] = inputs[i].Snapshot
		if err := vet(snapshots[i]); err != nil {
			return Advised{}, err
		}
	}
	usages, coverage, err := o.Queries.usages(ctx, options.Target, snapshots...)
	if err != nil {
		return Advised{}, err
	}
	for i, usage := range usages {
		inputs[i].Usage = usage
	}
	advised := Advised{Queries: coverage, Engine: options.Target.Name}
	if advised.Tables, err = advise.Run(ctx, inputs, options); err == nil && o.Plan != "" {
		err = advised.Plan().Save(o.Plan)
	}
	return advised, err
}

// WriteHTML writes advice as one self-contained page.
func WriteHTML(w io.Writer, advised Advised) error { return report.AdvicePage(advised).Write(w) }

func (o AdviseOptions) options() (advise.Options, error) {
	options := advise.Options{
		GroupRows: o.Sizes.RowGroupRows, FileBytes: o.Sizes.FileBytes, Compression: o.Compression,
		MemoryBytes: Rewrite{MemoryBytes: o.MemoryBytes}.Memory(),
		Costs:       o.Costs, LogDays: o.Queries.Days, BroadcastBytes: float64(o.BroadcastBytes),
	}
	switch {
	case len(o.Tables) == 0:
		return options, wrongOptions("name a table")
	case min(o.Sizes.RowGroupRows, o.Sizes.FileBytes, o.BroadcastBytes) < 0:
		return options, wrongOptions("a size cannot be negative")
	}
	err := o.Costs.Check()
	if err == nil {
		options.Target, err = target.Named(o.Engine)
	}
	if err == nil && o.Layout != "" {
		options.Layout = new(layout.Spec)
		*options.Layout, err = layout.Parse(o.Layout)
	}
	if err != nil {
		return options, optionsError{err}
	}
	return options, nil
}

// input reads a table's files and its history. The advice can do without the second.
func (t Table) input(ctx context.Context) (advise.Input, error) {
	opened, snapshot, err := t.read(ctx)
	if err != nil {
		return advise.Input{}, err
	}
	history, err := opened.History(ctx)
	if err != nil {
		progress.Warn(ctx, "the history of %s cannot be read, so it gives no write rate: %v", snapshot.Name, err)
	}
	return advise.Input{Snapshot: snapshot, History: history}, ctx.Err()
}
