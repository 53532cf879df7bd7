package rewrite_test

import (
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"floorplan/internal/rewrite"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

func inBothBudgets(t *testing.T, job rewrite.Job, check func(rewrite.Result)) {
	t.Helper()
	for _, job.Memory = range []int64{0, tight} {
		check(run(t, job))
	}
}

func TestOlderFileLacksColumnsOrHasThemElsewhere(t *testing.T) {
	type oldPoint struct {
		X int32 `parquet:"x"`
	}
	type before struct {
		Gone   string     `parquet:"gone"`
		ID     int32      `parquet:"ID"`
		At     *oldPoint  `parquet:"at"`
		Points []oldPoint `parquet:"points,list"`
	}
	type point struct {
		Y    *string `parquet:"y"`
		X    *int64  `parquet:"x"`
		Tags []int32 `parquet:"tags,list,optional"`
	}
	type after struct {
		ID     int64   `parquet:"id"`
		Points []point `parquet:"points,list"`
		At     *point  `parquet:"at"`
		Added  bool    `parquet:"added"`
	}
	type united struct {
		ID     int64   `parquet:"id"`
		Points []point `parquet:"points,list"`
		At     *point  `parquet:"at"`
		Added  *bool   `parquet:"added"`
		Gone   *string `parquet:"gone"`
	}
	var older []before
	var newer []after
	var want []united
	full := point{new("y"), new(int64(1 << 40)), []int32{1, 2}}
	for i := range int32(3000) {
		older = append(older, before{"g", 3 * i, &oldPoint{-i}, []oldPoint{{1}, {2}}}, before{"h", 3*i + 1, nil, nil})
		newer = append(newer, after{int64(3*i + 2), []point{full, {}}, &full, true})
		want = append(want,
			united{int64(3 * i), []point{{X: new(int64(1))}, {X: new(int64(2))}}, &point{X: new(int64(-i))}, nil, new("g")},
			united{ID: int64(3*i + 1), Gone: new("h")},
			united{int64(3*i + 2), []point{full, {}}, &full, new(true), nil})
	}
	inBothBudgets(t, jobFor(t, "sort(id)", write(t, newer), write(t, older)), func(result rewrite.Result) {
		sameRecords(t, read[united](t, result), want)
	})
}

func TestNarrowTypesAreWidenedExactly(t *testing.T) {
	type narrow struct {
		N     int32            `parquet:"n"`
		F     float32          `parquet:"f"`
		Price int32            `parquet:"price,decimal(1:5)"`
		At    int64            `parquet:"at,timestamp(millisecond)"`
		Spark deprecated.Int96 `parquet:"spark"`
	}
	type wide struct {
		N     int64    `parquet:"n"`
		F     float64  `parquet:"f"`
		Price [10]byte `parquet:"price,decimal(2:22)"`
		At    int64    `parquet:"at,timestamp(microsecond)"`
		Spark int64    `parquet:"spark,timestamp(microsecond)"`
	}
	const dayAfterEpoch = 2_440_589
	older := narrow{-7, float32(math.Copysign(0, -1)), -1, -5, deprecated.Int96{2000, 0, dayAfterEpoch}}
	minusTen := [10]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 246}
	newer := wide{N: 1 << 40, F: 0.1}
	job := jobFor(t, "sort(price)", write(t, []narrow{older}), write(t, []wide{newer}))
	sameRecords(t, read[wide](t, run(t, job)), []wide{{-7, math.Copysign(0, -1), minusTen, -5000, 86_400_000_002}, newer})

	older.Spark[0]++
	job.Parts[0].Files[0] = write(t, []narrow{older})
	if _, err := rewrite.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "nanoseconds") {
		t.Errorf("losing a nanosecond gave %v", err)
	}
}

func TestFieldIDsDecideOverNames(t *testing.T) {
	type first struct {
		A       int64  `parquet:"a,id(1)"`
		Dropped string `parquet:"c,id(2)"`
	}
	type unnumbered struct {
		B int64 `parquet:"b"`
	}
	type current struct {
		B int64   `parquet:"b,id(1)"`
		C *string `parquet:"c,id(3)"`
	}
	files := []table.File{write(t, []unnumbered{{3}}), write(t, []first{{2, "dropped"}}), write(t, []current{{1, new("kept")}})}
	job := jobFor(t, "sort(b)", files[2])
	job.Schema[0].FieldID, job.Schema[1].FieldID, job.Parts[0].Files = 1, 3, files
	result := run(t, job)
	sameRecords(t, read[current](t, result), []current{{1, new("kept")}, {2, nil}, {3, nil}})
	if e := footer(t, result.Files[0]).Metadata().Schema; len(e) != 3 || e[1].FieldID != 1 || e[2].FieldID != 3 {
		t.Errorf("schema %+v", e)
	}
}

func TestImportedColumnTakesItsNewName(t *testing.T) {
	type imported struct{ Old int64 }
	type renamed struct{ New int64 }
	job := jobFor(t, "sort(New)", write(t, []renamed{{1}}))
	job.Schema[0].FieldID, job.Schema[0].Aliases = 1, []schema.Path{{"Old"}}
	job.Parts[0].Files = []table.File{write(t, []imported{{2}})}
	sameRecords(t, read[renamed](t, run(t, job)), []renamed{{2}})
}

func TestColumnUnknownToTheTableIsKept(t *testing.T) {
	type row struct{ Known, Unknown int64 }
	job := jobFor(t, "sort(Known)", write(t, []row{{2, 20}, {1, 10}}))
	job.Schema = job.Schema[:1]
	sameRecords(t, read[row](t, run(t, job)), []row{{1, 10}, {2, 20}})
}

func TestPartitionConstantOrdersRowsButIsNotWritten(t *testing.T) {
	type row struct{ N int64 }
	const rows = 20_000
	zeros, ones := make([]row, rows), make([]row, rows)
	for i := range ones {
		ones[i].N = 1
	}
	job := jobFor(t, "sort(region)", write(t, zeros), write(t, ones))
	job.Schema = append(job.Schema, schema.Column{Path: schema.Path{"region"}, Type: value.Type{Kind: value.String}, Partition: true})
	job.Parts[0].Files[0].Constants = map[int]value.Value{1: value.Null}
	job.Parts[0].Files[1].Constants = map[int]value.Value{1: value.OfString("eu")}
	inBothBudgets(t, job, func(result rewrite.Result) {
		sameRecords(t, read[row](t, result), append(ones[:rows:rows], zeros...))
		if written := result.Files[0].Footer.Schema(); len(written) != 1 {
			t.Errorf("wrote %v", written)
		}
	})
}

func TestTypesThatCannotBeUnitedAreRefused(t *testing.T) {
	type number struct{ A int64 }
	type text struct{ A string }
	job := jobFor(t, "none", write(t, []number{{1}}))
	job.Parts[0].Files = append(job.Parts[0].Files, write(t, []text{{"x"}}))
	if _, err := rewrite.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), `column "A" is int64`) {
		t.Errorf("got %v", err)
	}
}

func TestMetadataIsTrueOfTheNewFileOrGone(t *testing.T) {
	type row struct{ A, B int64 }
	type wider struct{ A, B, C int64 }
	geo := func(kind string) parquet.WriterOption {
		return parquet.KeyValueMetadata("geo", `{"columns":{"g":{"bbox":[0,0,1,1],"encoding":"WKB","geometry_types":["`+kind+`"]}}}`)
	}
	sortedByA := parquet.SortingWriterConfig(parquet.SortingColumns(parquet.Ascending("A")))
	first := write(t, []row{{1, 2}, {2, 1}}, sortedByA, geo("Point"), parquet.KeyValueMetadata("owner", "finance"),
		parquet.KeyValueMetadata("pandas", "two columns"), parquet.BloomFilters(parquet.SplitBlockFilter(10, "A")))
	second := write(t, []wider{{3, 0, 0}}, geo("Polygon"))

	result := run(t, jobFor(t, "sort(B)", first, second))
	out := footer(t, result.Files[0])
	for key, want := range map[string]string{"owner": "finance", "pandas": "", "geo": `{"columns":{"g":{"encoding":"WKB","geometry_types":[]}}}`} {
		if got, _ := out.Lookup(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if sorting := out.Metadata().RowGroups[0].SortingColumns; len(sorting) != 1 || sorting[0].ColumnIdx != 1 {
		t.Errorf("sorted by %v", sorting)
	}
	chunks := out.RowGroups()[0].ColumnChunks()
	if held := must(chunks[0].BloomFilter().Check(parquet.ValueOf(3)))(t); !held || chunks[1].BloomFilter() != nil {
		t.Error("the source's Bloom filter, and no other, should be kept")
	}
	out = footer(t, run(t, jobFor(t, "none", first)).Files[0])
	if got, _ := out.Lookup("pandas"); got != "two columns" || out.Metadata().RowGroups[0].SortingColumns != nil {
		t.Errorf("with its schema unchanged, the file has %+v", out.Metadata())
	}
}

func TestOldDatesOfSparksTwoCalendarsAreNotMixed(t *testing.T) {
	type row struct {
		Day int32 `parquet:"day,date"`
	}
	const yearOne = -719_162
	by := func(version string, day int32) table.File {
		return write(t, []row{{day}}, parquet.KeyValueMetadata("org.apache.spark.version", version))
	}
	sameRecords(t, read[row](t, run(t, jobFor(t, "none", by("3.5.0", yearOne), by("2.4.8", 1)))), []row{{yearOne}, {1}})
	if _, err := rewrite.Run(t.Context(), jobFor(t, "none", by("3.5.0", 1), by("2.4.8", yearOne))); err == nil || !strings.Contains(err.Error(), "calendar") {
		t.Errorf("got %v", err)
	}
}
