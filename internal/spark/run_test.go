package spark

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/storage"
)

type point struct {
	X int32   `parquet:"x"`
	Y *string `parquet:"y"`
}

type parcel struct {
	ID     int64            `parquet:"id"`
	Name   string           `parquet:"name"`
	At     int64            `parquet:"at,timestamp(microsecond:local)"`
	Price  int64            `parquet:"price,decimal(2:18)"`
	Spot   *point           `parquet:"spot"`
	Route  []point          `parquet:"route,list"`
	Grid   [][]int32        `parquet:"grid,list"`
	Labels map[string]int64 `parquet:"labels"`
}

func parcels(from, to int64) (rows []parcel) {
	for id := from; id < to; id++ {
		row := parcel{ID: id, Name: strings.Repeat("é", int(id%3)), At: id, Price: -id, Route: []point{{X: int32(id)}}, Grid: [][]int32{{1}, {2, 3}}, Labels: map[string]int64{"k": id}}
		if id%2 == 0 {
			row.Spot = &point{Y: &row.Name}
		}
		rows = append(rows, row)
	}
	return rows
}

func TestSparkKeepsLiveRowsAndCutsWhereTheLayoutSays(t *testing.T) {
	session, dir := openSession(t), filepath.Join(t.TempDir(), "it's {odd}, 100% [é]")
	first := writeFile(t, filepath.Join(dir, "b/data+1.parquet"), parcels(0, 500))
	second := writeFile(t, filepath.Join(dir, "a/data+1.parquet"), parcels(500, 1003))
	writeFile(t, filepath.Join(dir, "a/stranger.parquet"), parcels(0, 9))
	second.Deleted = func(context.Context) (*roaring64.Bitmap, error) { return roaring64.BitmapOf(0, 1, 502), nil }
	job := jobFor(t, "sort(name)", first, second)
	job.Sizes, job.Bloom = layout.Sizes{GroupRows: 100, FileRows: 200}, []int{0}

	var got []parcel
	for _, file := range must(must(Compile(t.Context(), job))(t).Run(t.Context(), session, storage.Disk{}, filepath.Join(dir, "out")))(t) {
		if got = append(got, must(parquet.ReadFile[parcel](file.Location))(t)...); file.Rows != 200 {
			t.Errorf("a file has %d rows", file.Rows)
		}
	}
	want := slices.Concat(parcels(0, 500), parcels(502, 1002))
	slices.SortStableFunc(want, func(a, b parcel) int { return strings.Compare(a.Name, b.Name) })
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows, from %+v; want %d, from %+v", len(got), got[0], len(want), want[0])
	}
}

// tampering changes the statement that writes the rows.
type tampering struct {
	Session
	old, changed string
}

func (s tampering) Exec(ctx context.Context, statement string) error {
	if strings.HasPrefix(statement, "INSERT OVERWRITE") {
		statement = strings.Replace(statement, s.old, s.changed, 1)
	}
	return s.Session.Exec(ctx, statement)
}

func TestSparkNoticesAChangedRow(t *testing.T) {
	session, dir := openSession(t), t.TempDir()
	job := jobFor(t, "none", writeFile(t, filepath.Join(dir, "a.parquet"), awkwardRows(rand.New(rand.NewPCG(1, 1)), 100)))
	program := must(Compile(t.Context(), job))(t)
	must(program.Run(t.Context(), session, storage.Disk{}, filepath.Join(dir, "out")))(t)
	_, err := program.Run(t.Context(), tampering{session, "c1 AS", "c1 + 1 AS"}, storage.Disk{}, filepath.Join(dir, "out"))
	if err == nil || !strings.Contains(err.Error(), "the rows written differ") {
		t.Errorf("got %v", err)
	}
}
