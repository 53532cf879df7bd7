package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"floorplan/internal/querylog"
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
		if !f.Has(view) {
			return nil, fmt.Errorf("%s has no %s.json, .jsonl or .csv: `floorplan bigquery export --print-sql` shows how to make it", dir, view)
		}
	}
	return f, nil
}

// Has reports whether a view was exported.
func (f *Folder) Has(view View) bool { return f.files[view] != nil }

// Each visits the rows of a view, in all its files. They must have one of the key columns.
func (f *Folder) Each(view View, keys []string, visit func(*querylog.Record) error) error {
	for _, path := range f.files[view] {
		rows := 0
		for record, err := range querylog.ReadFile(path, keys...) {
			if err != nil {
				return err
			}
			rows++
			if err := visit(record); err != nil {
				return fmt.Errorf("%s: record %d: %w", path, rows, err)
			}
			if err := record.Err(); err != nil {
				return err
			}
		}
		if rows == bqDefaultRows {
			f.Cut = append(f.Cut, filepath.Base(path))
		}
	}
	return nil
}
