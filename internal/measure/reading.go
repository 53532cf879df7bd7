package measure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/progress"
	"floorplan/internal/prune"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// Reading is what some scans cannot skip.
type Reading struct {
	// Bytes are the stored bytes of the columns that the scans use.
	Bytes  float64 `json:"bytes"`
	Rows   float64 `json:"rows"`
	Groups float64 `json:"row_groups"`
	Files  float64 `json:"files"`
	// BloomBytes are the Bloom filters that are read to decide.
	BloomBytes float64 `json:"bloom_bytes"`
}

// Add counts another reading in, some number of times.
func (r *Reading) Add(other Reading, times float64) {
	r.Bytes += other.Bytes * times
	r.Rows += other.Rows * times
	r.Groups += other.Groups * times
	r.Files += other.Files * times
	r.BloomBytes += other.BloomBytes * times
}

// Per is the reading of the average query, out of some number.
func (r Reading) Per(queries float64) Reading {
	var average Reading
	if queries > 0 {
		average.Add(r, 1/queries)
	}
	return average
}

func columnBytes(unit *table.Unit, columns []int) (bytes float64) {
	for _, column := range columns {
		bytes += float64(unit.Bytes[column])
	}
	return bytes
}

// Read is what one run of a scan reads of the file, by partition and by min and max.
func (f *File) Read(scan *workload.Scan) Reading {
	return f.read(scan, func(group int) Reading { return f.wholeGroup(group, scan) })
}

// ReadAll adds up Read for some scans, each by its weight.
func (f *File) ReadAll(scans []workload.Scan) (total Reading) {
	for i := range scans {
		total.Add(f.Read(&scans[i]), scans[i].Weight)
	}
	return total
}

func (f *File) wholeGroup(group int, scan *workload.Scan) Reading {
	unit := &f.Units[group]
	return Reading{Bytes: columnBytes(unit, scan.Columns), Rows: float64(unit.Rows), Groups: 1}
}

// read prunes as engines do: by the format's bounds, without opening the file, and then by the footer's.
func (f *File) read(scan *workload.Scan, readGroup func(group int) Reading) (reading Reading) {
	if !prune.MayMatch(scan.Filter, f.Bounds) || !prune.Reaches(scan.Filter, &f.Whole) {
		return reading
	}
	for group := range f.Units {
		if prune.MayMatch(scan.Filter, f.Units[group].Bounds) {
			reading.Add(readGroup(group), 1)
		}
	}
	reading.Files = min(reading.Groups, 1)
	return reading
}

// blockFiles neighbouring files, which as a rule are of one partition or period, are ruled out together.
const blockFiles = 16

// Read gives what one run of each scan reads of the table under an engine.
func (t *Table) Read(ctx context.Context, scans []workload.Scan, engine target.Target) ([]Reading, error) {
	step := progress.Start(ctx, "Replaying the log", int64(len(t.Files)))
	defer step.Done()
	readings := make([]Reading, len(scans))
	var mu sync.Mutex
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(parallelReads)
	for block := range slices.Chunk(t.Files, blockFiles) {
		workers.Go(func() error {
			defer step.Add(int64(len(block)))
			hits, found, err := t.readBlock(ctx, block, scans, engine)
			mu.Lock()
			defer mu.Unlock()
			for i, reading := range found {
				readings[hits[i]].Add(reading, 1)
			}
			return err
		})
	}
	return readings, workers.Wait()
}

// ReadAll adds up what some scans read by partition and by min and max, each by its weight.
func (t *Table) ReadAll(scans []workload.Scan) (total Reading) {
	readings, _ := t.Read(context.Background(), scans, target.Generic()) // that engine opens no file, so nothing fails
	for i, reading := range readings {
		total.Add(reading, scans[i].Weight)
	}
	return total
}

// readBlock lists the scans that reach some files, and what each of those reads.
func (t *Table) readBlock(ctx context.Context, block []File, scans []workload.Scan, engine target.Target) ([]int, []Reading, error) {
	whole := t.Together(block)
	var hits []int
	for i := range scans {
		if prune.Reaches(scans[i].Filter, &whole) {
			hits = append(hits, i)
		}
	}
	readings := make([]Reading, len(hits))
	for i := range block {
		file := &block[i]
		indexes := newIndexes(ctx, file, t.Schema, engine)
		for hit, number := range hits {
			scan := &scans[number]
			readings[hit].Add(file.read(scan, func(group int) Reading { return indexes.read(group, scan) }), 1)
		}
		if err := cmp.Or(indexes.close(), ctx.Err()); err != nil {
			return nil, nil, err
		}
	}
	return hits, readings, nil
}

// Measurement is what a log reads of a table, from the real files' statistics.
type Measurement struct {
	Engine string `json:"engine"`
	// Queries counts the statements that read the table.
	Queries float64 `json:"table_queries"`
	// BytesPerQuery is the stored bytes of the referenced columns in the units that cannot be skipped.
	BytesPerQuery float64 `json:"bytes_per_query"`
	// UnprunedBytesPerQuery is what the same queries would read if they skipped nothing.
	UnprunedBytesPerQuery float64 `json:"unpruned_bytes_per_query"`
	GroupsPerQuery        float64 `json:"row_groups_per_query"`
	FilesPerQuery         float64 `json:"files_per_query"`
	// BloomBytesPerQuery are read besides, by an engine that uses Bloom filters.
	BloomBytesPerQuery float64 `json:"bloom_bytes_per_query,omitempty"`
	Size
	// Shapes come costliest first.
	Shapes []Shape `json:"shapes"`
}

// Shape is the part of a Measurement that is due to queries which differ only in their constants.
type Shape struct {
	Text                  string  `json:"text"`
	Queries               float64 `json:"queries"`
	BytesPerQuery         float64 `json:"bytes_per_query"`
	UnprunedBytesPerQuery float64 `json:"unpruned_bytes_per_query"`
}

// Measure replays a log on the table's statistics.
func (t *Table) Measure(ctx context.Context, usage workload.Usage, engine target.Target) (Measurement, error) {
	readings, err := t.Read(ctx, usage.Scans, engine)
	if err != nil {
		return Measurement{}, err
	}
	whole := t.Together(t.Files)
	var read, unpruned Reading
	shapes := map[*workload.Shape]Shape{}
	for i, scan := range usage.Scans {
		all := Reading{Bytes: columnBytes(&whole, scan.Columns)}
		read.Add(readings[i], scan.Weight)
		unpruned.Add(all, scan.Weight)
		if scan.Shape == nil {
			continue
		}
		shape := shapes[scan.Shape]
		if i == 0 || usage.Scans[i-1].Query != scan.Query || usage.Scans[i-1].Shape != scan.Shape {
			shape.Queries += scan.Statements()
		}
		shape.Text = scan.Shape.Text
		shape.BytesPerQuery += scan.Weight * readings[i].Bytes
		shape.UnprunedBytesPerQuery += scan.Weight * all.Bytes
		shapes[scan.Shape] = shape
	}
	average := read.Per(usage.Queries)
	return Measurement{
		Engine: engine.Name, Queries: usage.Queries, Size: t.Size(), Shapes: rank(slices.Collect(maps.Values(shapes))),
		BytesPerQuery: average.Bytes, GroupsPerQuery: average.Groups, FilesPerQuery: average.Files,
		BloomBytesPerQuery: average.BloomBytes, UnprunedBytesPerQuery: unpruned.Per(usage.Queries).Bytes,
	}, nil
}

// rank orders shapes that still hold totals, and turns those into averages.
func rank(shapes []Shape) []Shape {
	slices.SortFunc(shapes, func(a, b Shape) int {
		return cmp.Or(cmp.Compare(b.BytesPerQuery, a.BytesPerQuery), cmp.Compare(a.Text, b.Text))
	})
	for i := range shapes {
		shapes[i].BytesPerQuery /= shapes[i].Queries
		shapes[i].UnprunedBytesPerQuery /= shapes[i].Queries
	}
	return shapes
}
