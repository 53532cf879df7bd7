package export

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/progress"
)

// ViewBytes is what one query of a view may cost beyond its estimate, which dry runs get wrong.
const ViewBytes = 20 << 30

// File is one file that was written.
type File struct {
	Path string `json:"path"`
	Rows int    `json:"rows"`
}

// Result is a finished export.
type Result struct {
	Dir         string `json:"dir"`
	Files       []File `json:"files"`
	BilledBytes int64  `json:"billed_bytes"`
}

// Views writes the exports into dir, which must be new or empty.
func Views(ctx context.Context, c *client.Client, scope Scope, dir string) ([]File, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // a folder that cannot be read fails at the first write
		return nil, fmt.Errorf("%s is not empty: name a new folder, so that old exports are not read with these", dir)
	}
	files, err := save(ctx, c, scope.regional(), dir)
	if err != nil {
		return nil, err
	}
	folder, err := catalog.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	tables, err := catalog.Load(folder)
	if err != nil {
		return nil, err
	}
	if len(tables.Tables) == 0 {
		return nil, fmt.Errorf("no table of %s is visible in %s: check --project, --location and --dataset", scope.Project, scope.Location)
	}
	more, err := save(ctx, c, scope.worthDetail(tables), dir)
	return append(files, more...), err
}

// worthDetail lists the datasets' own views, for the tables that could have something in them.
func (s Scope) worthDetail(tables *catalog.Catalog) []source {
	byDataset := map[string][]string{}
	for _, t := range tables.Tables {
		if t.Stored() && (t.Today.Partition.Exists() || t.Bytes == 0 || t.Bytes >= catalog.MinIndexedBytes) {
			byDataset[t.Name.Dataset] = append(byDataset[t.Name.Dataset], t.Name.Table)
		}
	}
	var sources []source
	for _, dataset := range slices.Sorted(maps.Keys(byDataset)) {
		sources = append(sources, s.ofDataset(dataset, byDataset[dataset])...)
	}
	return sources
}

func (s source) query() client.Query {
	return client.Query{
		Purpose:     "export " + s.file(""),
		SQL:         "SELECT TO_JSON_STRING(exported) FROM (\n" + s.sql + "\n) AS exported",
		UnseenBytes: ViewBytes,
	}
}

// excused reports whether an error only means doing without a view that advice can spare.
func (s source) excused(ctx context.Context, err error) bool {
	if s.view == catalog.Jobs || s.view == catalog.Tables || s.view == catalog.Columns || !errors.Is(err, client.ErrRefused) {
		return false
	}
	progress.Warn(ctx, "going on without it: %v", err)
	return true
}

func save(ctx context.Context, c *client.Client, sources []source, dir string) ([]File, error) {
	sources = slices.DeleteFunc(sources, func(s source) bool {
		_, err := c.DryRun(ctx, s.query())
		return s.excused(ctx, err)
	})
	queries := make([]client.Query, len(sources))
	for i, s := range sources {
		queries[i] = s.query()
	}
	approved, err := c.Approve(ctx, queries...)
	if err != nil {
		return nil, err
	}
	step := progress.Start(ctx, "Exporting", int64(len(sources)))
	defer step.Done()
	var files []File
	for i, s := range sources {
		file := File{Path: filepath.Join(dir, s.file(".jsonl"))}
		err := writeWhole(file.Path, func(w io.Writer) error {
			_, err := c.Run(ctx, approved[i], func(row client.Row) error {
				file.Rows++
				_, err := fmt.Fprintln(w, row[0].String)
				return err
			})
			return err
		})
		if err == nil {
			files = append(files, file)
		} else if !s.excused(ctx, err) {
			return nil, err
		}
		step.Add(1)
	}
	return files, nil
}

// writeWhole leaves a complete file that only its owner can read, or none.
func writeWhole(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	buffered := bufio.NewWriter(partial)
	if err := errors.Join(write(buffered), buffered.Flush(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
