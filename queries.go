package floorplan

import (
	"context"

	"floorplan/internal/phrase"
	"floorplan/internal/progress"
	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// Coverage says how much of a log was understood.
type Coverage = workload.Coverage

// read parses the logs.
func (q Queries) read(ctx context.Context) (*workload.Log, error) {
	if len(q.Logs) == 0 {
		return nil, wrongOptions("name a query log")
	}
	sources := make([]querylog.Source, len(q.Logs))
	for i, log := range q.Logs {
		dialect, err := lex.ParseDialect(log.Dialect)
		if err != nil {
			return nil, optionsError{err}
		}
		sources[i] = querylog.Source{Path: log.Path, Reader: log.Reader, Dialect: dialect, Columns: log.Columns}
	}
	return workload.Read(ctx, sources...)
}

// usages reads the logs and says what they do to each table.
func (q Queries) usages(ctx context.Context, engine target.Target, snapshots ...*table.Snapshot) ([]workload.Usage, Coverage, error) {
	log, err := q.read(ctx)
	if err != nil {
		return nil, Coverage{}, err
	}
	return bind(ctx, log, engine, snapshots...)
}

// bind says what a log does to each table.
func bind(ctx context.Context, log *workload.Log, engine target.Target, snapshots ...*table.Snapshot) (_ []workload.Usage, _ Coverage, err error) {
	tables := make([]workload.Table, len(snapshots))
	for i, s := range snapshots {
		tables[i] = workload.Table{Name: s.Name, Location: s.Location, Schema: s.Schema, InfersRanges: engine.InfersRanges}
	}
	binding := log.Bind(tables...)
	usages := make([]workload.Usage, len(tables))
	for i, t := range tables {
		if usages[i], err = binding.Usage(i); err != nil {
			return nil, Coverage{}, err
		}
		if unknown := usages[i].Unknown; len(unknown) > 0 {
			progress.Warn(ctx, "some queries on %s name columns that it lacks, such as %s: conditions on them were left out",
				t.Name, phrase.List(unknown[:min(len(unknown), 3)]))
		}
	}
	return usages, binding.Coverage(), nil
}
