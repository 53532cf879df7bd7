package sample

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/value"
)

type visit struct {
	ID   int64   `parquet:"id"`
	URL  string  `parquet:"url"`
	Note *string `parquet:"note"`
}

const (
	id = iota
	url
	note
)

// visits is in the order of its id. It has 1,000 URLs that share a long prefix, and a note in one row of four.
func visits(t *testing.T, rows int) *measure.Table {
	t.Helper()
	all := make([]visit, rows)
	for i := range all {
		all[i] = visit{ID: int64(i), URL: fmt.Sprintf("https://example.com/a/long/shared/prefix/%03d/private", i*7%1000)}
		if i%4 == 0 {
			all[i].Note = new("seen")
		}
	}
	path := filepath.Join(t.TempDir(), "visits.parquet")
	if err := parquet.WriteFile(path, all, parquet.MaxRowsPerRowGroup(1000)); err != nil {
		t.Fatal(err)
	}
	snapshot, err := folder.Open(storage.Disk{}, path).Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	footers, err := measure.Footers(t.Context(), snapshot.Schema, snapshot.Files)
	if err != nil {
		t.Fatal(err)
	}
	return footers
}

func TestASampleOfAnOrderedTableIsFair(t *testing.T) {
	s, err := Draw(t.Context(), visits(t, 100_000), Request{Columns: []int{id, url, note}, Rows: 10_000})
	if err != nil {
		t.Fatal(err)
	}
	early := predicate.In(id, predicate.Set{{Hi: value.OfInt(12_340)}})
	noted := predicate.In(note, predicate.OneOf(value.Null).Others())
	for name, c := range map[string]struct{ got, want float64 }{
		"rows":           {float64(s.Rows), 10_000},
		"early":          {s.Selectivity(early), 0.1234},
		"early, noted":   {s.Selectivity(predicate.And(early, noted)), 0.1234 / 4},
		"early or noted": {s.Selectivity(predicate.Or(early, noted)), 0.25 + 0.1234*0.75},
		"distinct ids":   {s.Distinct(id), 100_000},
		"distinct URLs":  {s.Distinct(url), 1000},
		"NULL notes":     {s.TopShare(note), 0.75},
	} {
		if math.Abs(c.got/c.want-1) > 0.15 {
			t.Errorf("%s: got %g, want %g", name, c.got, c.want)
		}
	}
}

func TestALargeTableIsReadInPartAndWithoutGaps(t *testing.T) {
	const groups, groupRows = 1000, 100_000
	file := measure.File{Whole: table.Unit{Rows: groups * groupRows}}
	for i := range int64(groups) {
		bounds := value.Bounds{Known: true, Min: value.OfInt(i * groupRows), Max: value.OfInt((i+1)*groupRows - 1)}
		file.Units = append(file.Units, table.Unit{Rows: groupRows, Bytes: []int64{groupRows}, Bounds: []value.Bounds{bounds}})
	}
	parts := partitionsOf(&measure.Table{Files: []measure.File{file}}, nil)
	parts[0].stratify(shareToRead(parts, []int{0}), 0.001)
	if read := len(parts[0].strata); read*groupRows > maxRowsRead+groupRows {
		t.Errorf("%d row groups are read", read)
	}
	var reached int64
	for _, s := range parts[0].strata {
		ends := value.VectorOf(value.Type{Kind: value.Int}, s.read.Bounds[0].Min, s.read.Bounds[0].Max)
		if s.stretch(0, &ends); ends.At(0).Int()-reached > 100 {
			t.Fatalf("the sample jumps from %d to %d", reached, ends.At(0).Int())
		}
		reached = ends.At(1).Int()
	}
	if reached < groups*groupRows-100 {
		t.Errorf("the sample ends at %d", reached)
	}
}

func TestAHotPartitionAmongManyIsSampledAndWeighed(t *testing.T) {
	parts := make([]*partition, 1000)
	for i := range parts {
		parts[i] = &partition{rows: 100}
	}
	parts[777].heat = 1
	var weight float64
	for _, p := range choosePartitions(parts) {
		weight += p.weight
	}
	if parts[777].weight != 1 || math.Abs(weight-1000) > 70 {
		t.Errorf("the hot partition weighs %g, and all %g", parts[777].weight, weight)
	}
}

func TestACurveTellsLongTextsApartAndKeepsTheShortestCuts(t *testing.T) {
	l, err := Fit(t.Context(), visits(t, 10_000), layout.Spec{Kind: layout.ZOrder, Columns: []schema.Path{{"id"}, {"URL"}}})
	if err != nil {
		t.Fatal(err)
	}
	cuts := l.Axes[1].Cuts
	if len(cuts) != 999 || cuts[99].Bytes != "https://example.com/a/long/shared/prefix/1" {
		t.Errorf("%d cuts, the hundredth at %q", len(cuts), cuts[99].Bytes)
	}
}
