// Package floorplan reads a query log and a table, finds the physical layout under which those
// queries read the least, applies it, proves the saving, and keeps it.
//
// Each verb is one function that takes an options struct, whose zero values are the defaults, and
// returns a result that encodes to the JSON that the command of the same name prints.
package floorplan

import (
	"context"
	"errors"
	"fmt"
	"io"

	"floorplan/internal/progress"
	"floorplan/internal/querylog"
)

// Table says where a table is.
type Table struct {
	// Location is a Parquet file, folder or glob or a Delta folder, on disk or on s3://, gs:// or
	// azblob://. With a Catalog it is an Iceberg namespace.table.
	Location string
	// Catalog is sqlite:///FILE, postgresql://HOST/DATABASE, glue, or the URL of a REST catalog.
	Catalog string
	// Name is what the log calls the table. It defaults to the last part of Location.
	Name string
}

// Log is one query log.
type Log struct {
	// Path is a file or a folder. With a Reader it only names the log in messages.
	Path   string
	Reader io.Reader
	// Dialect is duckdb (the default), postgres, bigquery, spark, trino or snowflake.
	// A history export implies its own.
	Dialect string
	// Columns name a history's columns, where they are not the usual ones.
	Columns LogColumns
}

// LogColumns name the columns of a history that hold the SQL, its time and the bytes it scanned.
type LogColumns = querylog.Columns

// Queries is the workload that a table serves.
type Queries struct {
	Logs []Log
	// Days is the span of logs that have no times.
	Days float64
}

// LogFiles is the workload in some files or folders, in the default dialect or in their own.
func LogFiles(paths ...string) Queries {
	var queries Queries
	for _, path := range paths {
		queries.Logs = append(queries.Logs, Log{Path: path})
	}
	return queries
}

// Sizes fixes how large the rewritten units are. floorplan chooses those left at zero.
type Sizes struct {
	// RowGroupRows holds a rewrite to as many row groups as that many rows in each implies.
	RowGroupRows int64
	// FileBytes is the size that a file aims at.
	FileBytes int64
}

// ErrOptions matches an error in the options themselves, whatever the table and the log hold.
var ErrOptions = errors.New("wrong options")

type optionsError struct{ error }

func (optionsError) Is(target error) bool { return target == ErrOptions }

func wrongOptions(format string, args ...any) error {
	return optionsError{fmt.Errorf(format, args...)}
}

// Observer is told of progress and warnings, from several goroutines at once.
type Observer = progress.Observer

// Step is one stage of a job, as an Observer follows it.
type Step = progress.Step

// WithObserver makes the verbs that are called with the returned context report to an observer.
func WithObserver(ctx context.Context, observer Observer) context.Context {
	return progress.With(ctx, observer)
}
