package measure

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

type row struct {
	Sorted    int64 `parquet:"sorted,plain"`
	Scattered int64 `parquet:"scattered,plain"`
}

const (
	sorted, scattered = 0, 1
	groupRows, groups = 4000, 4
)

var (
	integer = value.Type{Kind: value.Int, Bits: 64}
	columns = schema.Schema{{Path: schema.Path{"sorted"}, Type: integer}, {Path: schema.Path{"scattered"}, Type: integer}}
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// fileOf has several pages in each row group, and a Bloom filter on the scattered column.
func fileOf(t testing.TB, firstRow, rows int64) table.File {
	var data bytes.Buffer
	var content []row
	for i := firstRow; i < firstRow+rows; i++ {
		content = append(content, row{i, i%groupRows*1000 + i/groupRows})
	}
	err := parquet.Write(&data, content, parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(4096),
		parquet.BloomFilters(parquet.SplitBlockFilter(20, "scattered")))
	if err != nil {
		t.Fatal(err)
	}
	open := func(context.Context) (table.Reader, error) { return memoryFile{bytes.NewReader(data.Bytes())}, nil }
	return table.File{Location: fmt.Sprint(firstRow), Size: int64(data.Len()), Rows: -1, Open: open}
}

func tableOf(t testing.TB, files ...table.File) *Table {
	footers, err := Footers(t.Context(), columns, files)
	if err != nil {
		t.Fatal(err)
	}
	return footers
}

func equals(column int, n int64) predicate.Filter {
	return predicate.In(column, predicate.OneOf(value.OfInt(n)))
}

func TestEachEngineSkipsWithWhatItUses(t *testing.T) {
	footers := tableOf(t, fileOf(t, 0, groups*groupRows))
	group := float64(footers.Files[0].Units[0].Bytes[sorted])
	for _, c := range []struct {
		engine      string
		filter      predicate.Filter
		least, most float64 // in row groups' worth of bytes
	}{
		{"generic", predicate.Filter{}, groups, groups},
		{"generic", equals(sorted, 5000), 1, 1},
		{"generic", equals(sorted, -1), 0, 0},
		{"generic", equals(scattered, 2_000_001), groups, groups},
		{"duckdb", equals(scattered, 2_000_001), 1, 1},
		{"duckdb", equals(scattered, 2_000_999), 0, 0},
		{"duckdb", predicate.Or(equals(scattered, 2_000_999), equals(sorted, 5)), 1, 1},
		{"duckdb", equals(sorted, 5000), 1, 1},
		{"spark", equals(sorted, 5000), 0.05, 0.2},
		{"spark", predicate.Or(equals(sorted, 4100), equals(scattered, 3_000_001)), 0.2, 0.4},
		{"spark", predicate.And(equals(sorted, 4100), equals(scattered, 3_000_001)), 0, 0},
	} {
		engine, _ := target.Named(c.engine)
		read, err := footers.Read(t.Context(), []workload.Scan{{Filter: c.filter, Columns: []int{sorted}}}, engine)
		if got := read[0].Bytes / group; err != nil || got < c.least-0.01 || got > c.most+0.01 {
			t.Errorf("%s reads %.2f groups for %v, want %v to %v (error %v)", c.engine, got, c.filter, c.least, c.most, err)
		}
	}
}

func TestTheFormatsBoundsComeFirst(t *testing.T) {
	file := fileOf(t, 0, groupRows)
	file.Bounds = []value.Bounds{value.BoundsOf(value.OfInt(7)), {}}
	if read := tableOf(t, file).Files[0].Read(&workload.Scan{Filter: equals(sorted, 8), Columns: []int{sorted}}); read != (Reading{}) {
		t.Errorf("read %+v of a file that the table's metadata rules out", read)
	}
}

func TestASelfJoinIsOneQuery(t *testing.T) {
	footers := tableOf(t, fileOf(t, 0, groupRows), fileOf(t, groupRows, groupRows))
	scan := workload.Scan{Shape: &workload.Shape{Text: "join"}, Filter: equals(sorted, 1), Columns: []int{sorted}, Weight: 3}
	m, err := footers.Measure(t.Context(), workload.Usage{Scans: []workload.Scan{scan, scan}, Queries: 3}, target.Generic())
	want := 2 * float64(footers.Files[0].Whole.Bytes[sorted])
	if err != nil || math.Abs(m.BytesPerQuery-want) > 1 || m.Shapes[0].Queries != 3 || m.Shapes[0].BytesPerQuery != want {
		t.Errorf("got %+v and error %v, want %v bytes for each of 3 queries", m, err, want)
	}
}

func TestOverlapDepth(t *testing.T) {
	footers := tableOf(t, fileOf(t, 0, groups*groupRows))
	footers.Files[0].Units[0].Bounds[sorted].Max = value.OfInt(groupRows) // touches its neighbour
	if c := footers.Inspect().Columns; c[sorted].Depth != 1 || c[scattered].Depth != groups {
		t.Errorf("got %+v, want depths of 1 and %d", c, groups)
	}
	footers.Files[0].Units[3].Bounds[sorted] = value.Bounds{}
	if c := footers.Inspect().Columns[sorted]; math.Abs(c.Depth-2) > 1e-9 || c.Unbounded != 1 {
		t.Errorf("got %+v, want the group without statistics to count everywhere", c)
	}
}
