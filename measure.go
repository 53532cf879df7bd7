package floorplan

import (
	"context"
	"errors"

	"floorplan/internal/measure"
	"floorplan/internal/progress"
	"floorplan/internal/record"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// MeasureOptions name a table and a log.
type MeasureOptions struct {
	Table   Table
	Queries Queries
	// Engine is what the reader prunes with: generic (the default), duckdb, spark or trino.
	Engine string
	// Against, if it has a location, is another copy of the table to measure beside it. The log may name either.
	Against Table
}

// Measured is what a log reads of a table.
type Measured = measure.Measured

// Measure replays a log on the statistics of a table's real files. It reads no rows.
func Measure(ctx context.Context, o MeasureOptions) (Measured, error) {
	engine, err := engineNamed(o.Engine)
	if err != nil {
		return Measured{}, err
	}
	tables := []Table{o.Table}
	if o.Against.Location != "" {
		tables = append(tables, o.Against)
	}
	copies := make([]*table.Snapshot, len(tables))
	for i, t := range tables {
		if _, copies[i], err = t.read(ctx); err != nil {
			return Measured{}, err
		}
	}
	log, err := o.Queries.read(ctx)
	if err != nil {
		return Measured{}, err
	}
	named := copies[0]
	measured, err := measureAs(ctx, log, copies[0], named, engine)
	if len(copies) == 1 {
		return measured, err
	}
	if errors.Is(err, workload.ErrNotRead) {
		named = copies[1]
		measured, err = measureAs(ctx, log, copies[0], named, engine)
	}
	if err != nil {
		return measured, err
	}
	against, err := measureAs(ctx, log, copies[1], named, engine)
	measured.Against = &against
	return measured, err
}

// measureAs measures a table on the queries that read a copy of it.
func measureAs(ctx context.Context, log *workload.Log, snapshot, named *table.Snapshot, engine target.Target) (Measured, error) {
	usages, coverage, err := bind(ctx, log, engine, &table.Snapshot{Name: named.Name, Location: named.Location, Schema: snapshot.Schema})
	if err != nil {
		return Measured{}, err
	}
	footers, err := measure.Footers(ctx, snapshot.Schema, snapshot.Files)
	if err != nil {
		return Measured{}, err
	}
	measured := Measured{Table: snapshot.Name, Coverage: coverage}
	measured.Measurement, err = footers.Measure(ctx, usages[0], engine)
	return measured, err
}

func engineNamed(name string) (target.Target, error) {
	engine, err := target.Named(name)
	if err != nil {
		return engine, optionsError{err}
	}
	return engine, nil
}

// Inspected is a table's layout today.
type Inspected = measure.Inspected

// Inspect describes a table's files, row groups, partitions and statistics, and the layout that it keeps.
func Inspect(ctx context.Context, t Table) (Inspected, error) {
	opened, snapshot, err := t.read(ctx)
	if err != nil {
		return Inspected{}, err
	}
	footers, err := measure.Footers(ctx, snapshot.Schema, snapshot.Files)
	if err != nil {
		return Inspected{}, err
	}
	kept, err := record.Load(ctx, opened)
	if err != nil {
		progress.Warn(ctx, "%v", err)
	}
	return footers.Inspected(snapshot, kept), ctx.Err()
}
