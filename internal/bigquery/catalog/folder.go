package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
)

// View is an INFORMATION_SCHEMA view, and the name of the files that hold it.
type View string

// The views.
const (
	Jobs          View = "jobs"
	Columns       View = "columns"
	Tables        View = "tables"
	TableStorage  View = "table_storage"
	Partitions    View = "partitions"
	TableOptions  View = "table_options"
	SearchIndexes View = "search_indexes"
)

// SampleFolder, within a folder of exports, holds Parquet files named after the tables that they sample.
const SampleFolder = "samples"

// bqDefaultRows is where `bq query` stops unless it is told otherwise.
const bqDefaultRows = 100

// exportName matches jobs.csv, JOBS_BY_PROJECT.json, jobs-marketing.jsonl.gz and the like.
var exportName = regexp.MustCompile(`^(?:information_schema[._])?(jobs|columns|tables|table_storage|partitions|table_options|search_indexes)(?:[^a-z].*)?\.(?:json|jsonl|ndjson|csv|tsv)(?:\.gz)?$`)

// Folder is a set of exports.
type Folder struct {
	files map[View][]string
	// Cut lists the files read so far that end just where bq stops by default.
	Cut []string
}

// OpenFolder finds the exports in dir. It needs those of jobs and columns.
func OpenFolder(dir string) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: name a folder of exports, which `floorplan bigquery export` makes", err)
	}
	f := &Folder{files: map[View][]string{}}
	for _, entry := range entries {
		if match := exportName.FindStringSubmatch(strings.ToLower(entry.Name())); match != nil {
			f.files[View(match[1])] = append(f.files[View(match[1])], filepath.Join(dir, entry.Name()))
		}
	}
	for _, view := range []View{Jobs, Columns} {
		if f.files[view] == nil {
			return nil, fmt.Errorf("%s has no %s.json, .jsonl or .csv: `floorplan bigquery export --print-sql` shows how to make it", dir, view)
		}
	}
	return f, nil
}

// eachFile reads the files of a view. read gives the number of rows.
func (f *Folder) eachFile(view View, read func(path string) (int, error)) error {
	for _, path := range f.files[view] {
		rows, err := read(path)
		if err != nil && !errors.Is(err, querylog.ErrEmpty) {
			return err
		}
		if rows == bqDefaultRows {
			f.Cut = append(f.Cut, filepath.Base(path))
		}
	}
	return nil
}

// each visits the rows of a view that describes tables.
func (f *Folder) each(view View, visit func(*querylog.Record) error) error {
	return f.eachFile(view, func(path string) (rows int, err error) {
		for record, err := range querylog.ReadFile(path, nameKeys...) {
			if err != nil {
				return rows, err
			}
			rows++
			if err := visit(record); err != nil {
				return rows, fmt.Errorf("%s: record %d: %w", path, rows, err)
			}
			if err := record.Err(); err != nil {
				return rows, err
			}
		}
		return rows, nil
	})
}

// EachJob visits the rows of the jobs view.
func (f *Folder) EachJob(visit func(querylog.Entry) error) error {
	return f.eachFile(Jobs, func(path string) (rows int, err error) {
		err = querylog.Read(querylog.Source{Path: path, Dialect: lex.BigQuery}, func(entry querylog.Entry) error {
			if rows++; entry.Record == nil {
				return querylog.ErrNoColumn
			}
			return visit(entry)
		})
		if errors.Is(err, querylog.ErrNoColumn) {
			err = fmt.Errorf("%s has no query column: export it from JOBS_BY_PROJECT, since JOBS_BY_ORGANIZATION has no SQL", path)
		}
		return rows, err
	})
}
