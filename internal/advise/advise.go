// Package advise decides how a table should be laid out, and predicts what that saves.
package advise

import (
	"context"
	"fmt"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/rent"
	"floorplan/internal/rules"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// replayedScans is enough for the figures of a long log to be within a percent or two.
const replayedScans = 6000

// Input is a table and what the log does to it.
type Input struct {
	Snapshot *table.Snapshot
	Usage    workload.Usage
	// History is the writes that the table remembers.
	History []table.Event
}

// Options are the same for all the tables.
type Options struct {
	Target target.Target
	// GroupRows and FileBytes are chosen when zero.
	GroupRows, FileBytes int64
	// Layout, if set, is priced and planned whatever the search finds.
	Layout *layout.Spec
	// Compression names the codec that the rewrite will use, or is empty for the default.
	Compression string
	// MemoryBytes bounds a rehearsal of the rewrite, as it does the rewrite. Zero is the default.
	MemoryBytes int64
	// Costs and LogDays are as the user states them.
	Costs   rent.Stated
	LogDays float64
	// BroadcastBytes is the size under which a joined table needs no shuffle, or zero for Spark's default.
	BroadcastBytes float64
}

// Run advises each table. It changes nothing, and the same input gives the same advice.
func Run(ctx context.Context, inputs []Input, options Options) ([]*Advice, error) {
	if options.FileBytes > 0 {
		options.Target.FileBytes = options.FileBytes
	}
	all := make([]*Advice, len(inputs))
	for i, input := range inputs {
		footers, err := measure.Footers(ctx, input.Snapshot.Schema, input.Snapshot.Files)
		if err != nil {
			return nil, err
		}
		all[i] = &Advice{Name: input.Snapshot.Name, Queries: input.Usage.Queries, Today: footers.Size()}
		all[i].Work = Work{Input: input, Footers: footers, Scans: slices.Clone(input.Usage.Scans), RowBytes: footers.RowBytes()}
	}
	if err := carryFilters(ctx, all, options.Target); err != nil {
		return nil, err
	}
	pairJoins(all)
	// Each stage ends for all the tables before the next, since a join binds two of them.
	for _, stage := range []func(*Advice, context.Context, Options) error{(*Advice).adviseTable, (*Advice).bucket, (*Advice).complete} {
		for _, a := range all {
			if err := stage(a, ctx, options); err != nil {
				return nil, fmt.Errorf("%s: %w", a.Name, err)
			}
		}
	}
	return all, nil
}

func (a *Advice) adviseTable(ctx context.Context, options Options) (err error) {
	if err = a.draw(ctx, options); err != nil {
		return err
	}
	if a.BytesBefore, err = a.measureToday(ctx, options.Target); err != nil {
		return err
	}
	a.Scans = search.Thin(a.Scans, replayedScans, a.RowBytes)
	a.Selectivity = a.selectivity()
	problem := search.Problem{Sample: a.Sample, Scans: a.Scans, RowBytes: a.RowBytes, Target: options.Target, Sizes: layout.Sizes{GroupRows: options.GroupRows}}
	a.Figures.Columns = a.filterColumns()
	if problem.Priced = a.ruleLayouts(); options.Layout != nil {
		problem.Priced = append(problem.Priced, *options.Layout)
	}
	if a.Search, err = search.Run(ctx, problem); err != nil {
		return err
	}
	a.Sizes, a.HeldOutScans = a.Search.Sizes, len(a.Search.HeldOut)
	if err = a.rank(ctx); err != nil {
		return err
	}
	if err = a.choose(ctx, options); err != nil {
		return err
	}
	a.weighRent(options)
	return a.adviseNative(ctx, problem)
}

// complete adds what follows from the layout: indexes, findings and the explanation.
func (a *Advice) complete(ctx context.Context, options Options) error {
	if err := a.index(ctx, options.Target); err != nil {
		return err
	}
	a.explain(options)
	a.predictEffort(options)
	return a.find(ctx, options)
}

// draw samples the columns that the log filters or joins on, or that the user's layout names.
func (a *Advice) draw(ctx context.Context, options Options) (err error) {
	var columns []int
	for _, scan := range a.Scans {
		columns = append(columns, scan.Filter.Columns()...)
		for _, parameter := range scan.Unbound {
			columns = append(columns, parameter.Column)
		}
		if len(scan.Unbound) > 0 {
			a.Assumed += scan.Weight
		}
	}
	if options.Layout != nil {
		for _, path := range options.Layout.Named() {
			column, err := a.Snapshot.Schema.Key(path)
			if err != nil {
				return fmt.Errorf("layout %s: %w", options.Layout, err)
			}
			columns = append(columns, column)
		}
	}
	if a.join != nil {
		columns = append(columns, a.join.side(a).column)
	}
	slices.Sort(columns)
	columns = slices.DeleteFunc(slices.Compact(columns), func(column int) bool { return !a.Snapshot.Schema[column].Orderable() })
	// Every file is tried with each of these scans, so a table of many files gets fewer.
	few := search.Thin(a.Scans, min(max(4_000_000/max(a.Today.Groups, 1), 16), 200), a.RowBytes)
	heat := func(file *measure.File) (bytes float64) {
		for i := range few {
			bytes += few[i].Weight * file.Read(&few[i]).Bytes
		}
		return bytes
	}
	if a.Sample, err = sample.Draw(ctx, a.Footers, sample.Request{Columns: columns, Heat: heat}); err != nil {
		return err
	}
	a.SampledRows, a.Scans = a.Sample.Rows, search.Assume(a.Scans, a.Sample)
	return nil
}

func (a *Advice) measureToday(ctx context.Context, engine target.Target) (float64, error) {
	today, err := a.Footers.Measure(ctx, workload.Usage{Scans: a.Scans, Queries: a.Queries}, engine)
	return today.BytesPerQuery, err
}

// readToday gives the bytes that one run of each scan reads of today's files. Like a replay on
// simulated units, it uses no index.
func (a *Advice) readToday(ctx context.Context, scans []workload.Scan) ([]float64, error) {
	readings, err := a.Footers.Read(ctx, scans, target.Generic())
	bytes := make([]float64, len(readings))
	for i, reading := range readings {
		bytes[i] = reading.Bytes
	}
	return bytes, err
}

func (a *Advice) selectivity() float64 {
	var wanted, scanned float64
	for _, scan := range search.Thin(a.Scans, 1000, a.RowBytes) {
		bytes := scan.Weight * max(search.BytesPerRow(scan, a.RowBytes), 1e-9) // a partition column stores nothing
		wanted, scanned = wanted+bytes*a.Sample.Selectivity(scan.Filter), scanned+bytes
	}
	if scanned == 0 {
		return 1
	}
	return wanted / scanned
}

// LeaveAlone makes the advice none, for a reason.
func (a *Advice) LeaveAlone(reason rules.Reason) {
	a.Reason, a.Layout, a.Gain = reason, layout.Spec{Kind: layout.None}, Gain{1, 1, 1}
	a.BytesAfter, a.TableBytesAfter, a.Units = a.BytesBefore, float64(a.Today.Bytes), a.Footers.Units()
	a.Plan, a.Native = plan.TableFor(a.Snapshot, layout.Layout{Spec: a.Layout}, a.Sizes), nil
	for i := range a.Shapes {
		a.Shapes[i].BytesAfter, a.Shapes[i].Worse = a.Shapes[i].BytesBefore, false
	}
	a.markChosen()
}

func (a *Advice) markChosen() {
	for i := range a.Ranking {
		if a.Ranking[i].Chosen = a.Ranking[i].Layout.String() == a.Layout.String(); a.Ranking[i].Chosen {
			a.Gain = a.Ranking[i].Gain
		}
	}
}

func (a *Advice) path(column int) schema.Path { return a.Snapshot.Schema[column].Path }
