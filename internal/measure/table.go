// Package measure finds what queries read of a real table, from its files' own statistics.
package measure

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq"
	"floorplan/internal/progress"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// parallelReads is set for object stores, where a footer is all waiting and no work.
const parallelReads = 32

// Table is the statistics of some of a table's files.
type Table struct {
	Schema schema.Schema
	Files  []File
}

// File is a file with what its footer says.
type File struct {
	table.File
	// Units are its row groups, and Whole is all of them as one. Both count deleted rows.
	Units []table.Unit
	Whole table.Unit
	// HasBloom and HasPageIndex say that some chunk has one.
	HasBloom, HasPageIndex bool
}

// Footers reads the statistics of some files of a table.
func Footers(ctx context.Context, columns schema.Schema, files []table.File) (*Table, error) {
	step := progress.Start(ctx, "Reading footers", int64(len(files)))
	defer step.Done()
	t := &Table{Schema: columns, Files: make([]File, len(files))}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(parallelReads)
	for i, source := range files {
		workers.Go(func() error {
			defer step.Add(1)
			if err := ctx.Err(); err != nil {
				return err
			}
			file, err := pq.Open(ctx, source, columns)
			if err != nil {
				return err
			}
			t.Files[i] = NewFile(source, columns, file.Units())
			t.Files[i].findIndexes(file)
			return file.Close()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return t, nil
}

func (f *File) findIndexes(file *pq.File) {
	for group, unit := range f.Units {
		for column := range unit.Bytes {
			f.HasBloom = f.HasBloom || file.HasBloom(group, column)
			f.HasPageIndex = f.HasPageIndex || file.HasPageIndex(group, column)
		}
	}
}

// NewFile describes a file by its row groups.
func NewFile(source table.File, columns schema.Schema, units []table.Unit) File {
	for i := range units {
		units[i].Buckets = source.Buckets
	}
	if len(units) == 1 {
		return File{File: source, Units: units, Whole: units[0]}
	}
	whole := noRows(len(columns))
	for i := range units {
		absorb(&whole, &units[i])
	}
	return File{File: source, Units: units, Whole: whole}
}

// Together describes some of the table's files as one unit.
func (t *Table) Together(files []File) table.Unit {
	whole := noRows(len(t.Schema))
	for i := range files {
		absorb(&whole, &files[i].Whole)
	}
	return whole
}

// RowBytes is what a row of each column stores, on average.
func (t *Table) RowBytes() []float64 {
	whole := t.Together(t.Files)
	rowBytes := make([]float64, len(whole.Bytes))
	for column, bytes := range whole.Bytes {
		rowBytes[column] = float64(bytes) / float64(max(whole.Rows, 1))
	}
	return rowBytes
}

func noRows(columns int) table.Unit {
	return table.Unit{Bytes: make([]int64, columns), Bounds: slices.Repeat([]value.Bounds{value.BoundsOf(value.Null)}, columns)}
}

func absorb(whole, part *table.Unit) {
	if part.Rows == 0 {
		return
	}
	for column := range whole.Bytes {
		whole.Bytes[column] += part.Bytes[column]
		if whole.Rows == 0 {
			whole.Bounds[column] = part.Bounds[column]
		} else {
			whole.Bounds[column] = whole.Bounds[column].Merge(part.Bounds[column])
		}
	}
	if whole.Rows == 0 {
		whole.Buckets = part.Buckets
	} else if !slices.Equal(whole.Buckets, part.Buckets) {
		whole.Buckets = nil
	}
	whole.Rows += part.Rows
}

// ByLocation indexes the files.
func (t *Table) ByLocation() map[string]*File {
	files := make(map[string]*File, len(t.Files))
	for i := range t.Files {
		files[t.Files[i].Location] = &t.Files[i]
	}
	return files
}

// Units lists every row group, in storage order.
func (t *Table) Units() []table.Unit {
	var units []table.Unit
	for i := range t.Files {
		units = append(units, t.Files[i].Units...)
	}
	return units
}

// Size is how large a table is.
type Size struct {
	Files  int `json:"files"`
	Groups int `json:"row_groups"`
	// Rows counts deleted rows too, for as long as the files hold them.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// Size adds the files up.
func (t *Table) Size() Size {
	size := Size{Files: len(t.Files)}
	for i := range t.Files {
		file := &t.Files[i]
		size.Groups += len(file.Units)
		size.Rows += file.Whole.Rows
		size.Bytes += file.Size
	}
	return size
}
