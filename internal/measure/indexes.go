package measure

import (
	"cmp"
	"context"
	"slices"

	"floorplan/internal/pq"
	"floorplan/internal/predicate"
	"floorplan/internal/prune"
	"floorplan/internal/schema"
	"floorplan/internal/target"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// chunk is one column of one row group.
type chunk struct{ group, column int }

// indexes reads a file as an engine does that also prunes with Bloom filters or page indexes.
// It loads each when first needed. One that cannot be read prunes nothing, and fails close.
type indexes struct {
	file   *File
	engine target.Target
	open   func() (*pq.File, error)
	opened *pq.File
	blooms map[chunk]*pq.Bloom
	pages  map[chunk][]pq.Page
	err    error
}

func newIndexes(ctx context.Context, file *File, columns schema.Schema, engine target.Target) *indexes {
	return &indexes{
		file: file, engine: engine, blooms: map[chunk]*pq.Bloom{}, pages: map[chunk][]pq.Page{},
		open: func() (*pq.File, error) { return pq.Open(ctx, file.File, columns) },
	}
}

func (x *indexes) close() error {
	if x.opened == nil {
		return x.err
	}
	return cmp.Or(x.err, x.opened.Close())
}

func load[T any](x *indexes, cache map[chunk]T, at chunk, read func(*pq.File, int, int) (T, error)) T {
	index, loaded := cache[at]
	if x.opened == nil && x.err == nil {
		x.opened, x.err = x.open()
	}
	if !loaded && x.err == nil {
		index, x.err = read(x.opened, at.group, at.column)
		cache[at] = index
	}
	return index
}

// read is what a scan reads of a row group that its min and max do not rule out.
func (x *indexes) read(group int, scan *workload.Scan) Reading {
	reading := x.file.wholeGroup(group, scan)
	if x.engine.BloomFilters && x.file.HasBloom {
		var mayMatch bool
		if mayMatch, reading.BloomBytes = x.probe(group, scan.Filter); !mayMatch {
			return Reading{BloomBytes: reading.BloomBytes}
		}
	}
	if !x.engine.PageIndexes || !x.file.HasPageIndex || scan.Filter.Always() {
		return reading
	}
	wanted := x.rowsOf(group, scan.Filter)
	if len(wanted) == 0 {
		return Reading{BloomBytes: reading.BloomBytes}
	}
	for _, column := range scan.Columns {
		for _, page := range load(x, x.pages, chunk{group, column}, (*pq.File).Pages) {
			if !wanted.Overlaps(value.OfInt(page.FirstRow), value.OfInt(page.FirstRow+page.Rows-1)) {
				reading.Bytes -= float64(page.Bytes)
			}
		}
	}
	return reading
}

// probe asks the Bloom filters about each equality and IN list, and counts the bytes of those it asks.
func (x *indexes) probe(group int, filter predicate.Filter) (mayMatch bool, bytes float64) {
	var asked []int
	mayMatch = filter.Holds(func(column int, set predicate.Set) bool {
		if !prune.MayHold(&x.file.Units[group].Bounds[column], set) {
			return false
		}
		points, isList := set.Points()
		if !isList {
			return true
		}
		bloom := load(x, x.blooms, chunk{group, column}, (*pq.File).Bloom)
		if bloom != nil && !slices.Contains(asked, column) {
			asked, bytes = append(asked, column), bytes+float64(bloom.Bytes)
		}
		return bloom == nil || slices.ContainsFunc(points, bloom.MayHold)
	})
	return mayMatch, bytes
}

// rowsOf is the set of a group's row numbers that the bounds of its pages leave open.
func (x *indexes) rowsOf(group int, filter predicate.Filter) predicate.Set {
	unit := &x.file.Units[group]
	const rowNumber = 0
	// As a filter on row numbers, the terms' sets are united and intersected by the filter itself.
	rows := filter.Map(func(column int, set predicate.Set) predicate.Filter {
		pages := load(x, x.pages, chunk{group, column}, (*pq.File).Pages)
		if pages == nil {
			pages = []pq.Page{{Rows: unit.Rows, Bounds: unit.Bounds[column]}}
		}
		var open []predicate.Range
		for _, page := range pages {
			if prune.MayHold(&page.Bounds, set) {
				open = append(open, predicate.Range{Lo: value.OfInt(page.FirstRow), Hi: value.OfInt(page.FirstRow + page.Rows - 1).Next()})
			}
		}
		return predicate.In(rowNumber, predicate.SetOf(open...))
	})
	return rows.Set
}
