package maintain

import (
	"math/rand/v2"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// A sketch has sketchRowsPerUnit rows for each row group to be, within these limits.
const sketchRowsPerUnit, minSketchRows, maxSketchRows = 100, 2000, 50_000

// sketcher makes up rows that fit a table's statistics. Laying those out forecasts what a rewrite
// would gain, for any layout and without reading a byte of data.
//
// A row is drawn evenly within its row group's bounds. "Evenly" is by rank among a column's
// landmarks, the values that some footer or filter mentions, which are dense where the data is.
type sketcher struct {
	schema    schema.Schema
	landmarks map[int][]value.Value
}

func newSketcher(t *measure.Table, columns []int, scans []workload.Scan) sketcher {
	s := sketcher{schema: t.Schema, landmarks: map[int][]value.Value{}}
	for _, column := range columns {
		s.landmarks[column] = nil
	}
	for _, scan := range scans {
		for column, set := range scan.Filter.Terms() {
			for _, r := range set {
				s.landmarks[column] = append(s.landmarks[column], r.Lo)
				if r.Hi != value.Null && !r.Point() {
					s.landmarks[column] = append(s.landmarks[column], r.Hi)
				}
			}
		}
	}
	units := t.Units()
	for column, marks := range s.landmarks {
		for _, unit := range units {
			if bounds := &unit.Bounds[column]; bounds.Known {
				marks = append(marks, bounds.Min, bounds.Max)
			}
		}
		slices.SortFunc(marks, value.Compare)
		s.landmarks[column] = slices.Compact(marks)
	}
	return s
}

// sketch stands in for a sample of some files, less a number of deleted rows.
func (s sketcher) sketch(files []measure.File, rows int, deadRows int64) *sample.Sample {
	var stored int64
	for _, f := range files {
		stored += f.Whole.Rows
	}
	rows = int(min(int64(rows), stored))
	vectors := map[int]value.Vector{}
	for column := range s.landmarks {
		random := rand.New(rand.NewPCG(1, uint64(column)))
		vector := value.Vector{Type: s.schema[column].Type}
		var passed int64
		for _, f := range files {
			for i := range f.Units {
				for passed += f.Units[i].Rows; int64(vector.Len())*stored < passed*int64(rows); {
					vector.Append(s.draw(random, column, &f.Units[i].Bounds[column]))
				}
			}
		}
		vectors[column] = vector
	}
	return sample.New(s.schema, stored-deadRows, vectors)
}

func (s sketcher) draw(random *rand.Rand, column int, bounds *value.Bounds) value.Value {
	t, marks := s.schema[column].Type, s.landmarks[column]
	if bounds.Known {
		marks = marks[measure.Below(marks, bounds.Min):measure.Below(marks, bounds.Max.Next())]
	}
	switch {
	case bounds.OnlyNulls || len(marks) == 0:
		return value.Null
	case t.Wide() || len(marks) == 1:
		return marks[random.IntN(len(marks))]
	case t.Calendar(): // rows arrive evenly in time
		return between(random, marks[0], marks[len(marks)-1])
	}
	gap := random.IntN(len(marks) - 1)
	return between(random, marks[gap], marks[gap+1])
}

func between(random *rand.Rand, least, most value.Value) value.Value {
	return value.Value{Word: least.Word + random.Uint64N(max(most.Word-least.Word, most.Word-least.Word+1))}
}

// forecast gives the files that a rewrite of some would make, as far as statistics show them.
func (c *chooser) forecast(group *measure.Table, scans []workload.Scan) (layout.Layout, []measure.File, error) {
	var deadRows int64
	for _, f := range group.Files {
		deadRows += f.DeadRows
	}
	rows, sizes := group.Size().Rows, c.record.Sizes
	if rows <= deadRows {
		return layout.Layout{Spec: layout.Spec{Kind: layout.None}}, nil, nil
	}
	sketchRows := min(max(sketchRowsPerUnit*rows/sizes.GroupRows, minSketchRows), maxSketchRows)
	problem := search.Problem{
		Sample: c.sketcher.sketch(group.Files, int(sketchRows), deadRows),
		Scans:  scans, RowBytes: group.RowBytes(), Target: c.Engine, Sizes: sizes, Quick: true,
	}
	problem.Sample.Parts[0].Buckets = group.Files[0].KeptBuckets
	fitted, err := fit(c.record.Layout, problem)
	if err != nil {
		return fitted, nil, err
	}
	units, err := search.Simulate(problem.Sample, fitted, sizes.GroupRows, problem.RowBytes)
	var made []measure.File
	for chunk := range slices.Chunk(units, max(1, int(int64(len(units))*min(sizes.FileRows, rows)/rows))) {
		made = append(made, measure.NewFile(table.File{Buckets: chunk[0].Buckets}, group.Schema, chunk))
	}
	return fitted, made, err
}

// fit gives a recorded layout the cuts or the quantiles that suit one group of files.
func fit(recorded layout.Layout, problem search.Problem) (layout.Layout, error) {
	if recorded.Spec.Kind == layout.Learned {
		grown := search.Grow(problem, recorded.Spec.Partition)
		if grown.Tree != nil {
			grown.Tree.Growth = nil // no later row will be placed by this tree
		}
		return grown, nil
	}
	fitted, err := problem.Sample.Freeze(recorded.Spec)
	fitted.Hash = recorded.Hash
	return fitted, err
}

// keyColumns lists the columns that a layout names.
func keyColumns(spec layout.Spec, columns schema.Schema) ([]int, error) {
	var keys []int
	for _, path := range spec.Named() {
		key, err := columns.Key(path)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}
