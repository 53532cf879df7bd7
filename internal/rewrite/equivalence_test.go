package rewrite_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"floorplan/internal/layout"
	"floorplan/internal/rewrite"
	"floorplan/internal/table"
)

type address struct {
	City *string `parquet:"city,dict"`
	Zip  int32   `parquet:"zip"`
}

type item struct {
	Code  *int64   `parquet:"code"`
	Notes []string `parquet:"notes,list"`
}

type record struct {
	ID      int64            `parquet:"id,delta"`
	At      int64            `parquet:"at,timestamp(microsecond)"`
	Small   *int32           `parquet:"small,dict"`
	Wild    int32            `parquet:"wild,delta"`
	Huge    uint64           `parquet:"huge"`
	Count   uint32           `parquet:"count"`
	Ratio   *float64         `parquet:"ratio"`
	Weight  float32          `parquet:"weight,split"`
	Flag    *bool            `parquet:"flag"`
	Name    string           `parquet:"name,dict"`
	URL     string           `parquet:"url,delta"`
	Text    *string          `parquet:"text,plain"`
	Token   [16]byte         `parquet:"token,uuid"`
	Price   [5]byte          `parquet:"price,decimal(2:11)"`
	Debt    [12]byte         `parquet:"debt,decimal(2:28)"`
	Legacy  deprecated.Int96 `parquet:"legacy"`
	Address *address         `parquet:"address"`
	Items   []item           `parquet:"items,list"`
	Labels  map[string]int32 `parquet:"labels"`
}

func maybe[T any](r *rand.Rand, nulls float64, v T) *T {
	if r.Float64() < nulls {
		return nil
	}
	return &v
}

func randomRecords(r *rand.Rand, n int) []record {
	nulls, variety := []float64{0, 0.02, 0.5, 1}[r.IntN(4)], []int{1, 5, 300, 1 << 30}[r.IntN(4)]
	word := func() string { return strings.Repeat("é", r.IntN(2)) + fmt.Sprintf("%x", r.IntN(variety))[1:] }
	records := make([]record, n)
	for i := range records {
		rec := record{
			ID: int64(i), At: int64(i)*60e6 + r.Int64N(3)*86400e6, Small: maybe(r, nulls, int32(r.IntN(variety)-2)),
			Wild: int32(r.Uint32()), Huge: r.Uint64(), Count: math.MaxUint32 - uint32(r.IntN(variety))<<uint(r.IntN(2)*31),
			Ratio: maybe(r, nulls, float64(r.IntN(variety)-2)/4), Weight: float32(r.NormFloat64()), Flag: maybe(r, nulls, r.IntN(2) == 0),
			Name: word(), URL: "https://example.com/a/long/shared/prefix/" + word(), Text: maybe(r, nulls, strings.Repeat(word(), r.IntN(20))),
			Legacy:  deprecated.Int96{r.Uint32(), 0, 2_460_000 + r.Uint32N(9)},
			Address: maybe(r, nulls/2, address{maybe(r, nulls, word()), int32(r.IntN(variety))}),
		}
		rec.Token[r.IntN(16)], rec.Price[0], rec.Price[4] = byte(r.IntN(variety)), -byte(r.IntN(2)), byte(r.IntN(variety))
		rec.Debt[0], rec.Debt[1+r.IntN(11)] = -byte(r.IntN(2)), byte(r.IntN(variety))
		for range r.IntN(3) {
			rec.Items = append(rec.Items, item{maybe(r, nulls, int64(r.IntN(variety))), slices.Repeat([]string{word()}, r.IntN(3))})
			rec.Labels = map[string]int32{word(): int32(i)}
		}
		records[i] = rec
	}
	return records
}

func nullsLast[T cmp.Ordered](a, b *T) int {
	switch {
	case a != nil && b != nil:
		return cmp.Compare(*a, *b)
	case a == b:
		return 0
	case a == nil:
		return 1
	}
	return -1
}

func city(r record) *string {
	if r.Address == nil {
		return nil
	}
	return r.Address.City
}

var orders = []struct {
	spec    string
	compare func(a, b record) int
}{
	{"none", func(_, _ record) int { return 0 }},
	{"sort(small, url)", func(a, b record) int { return cmp.Or(nullsLast(a.Small, b.Small), cmp.Compare(a.URL, b.URL)) }},
	{"sort(address.city, ratio)", func(a, b record) int { return cmp.Or(nullsLast(city(a), city(b)), nullsLast(a.Ratio, b.Ratio)) }},
	{"sort(count, at)", func(a, b record) int { return cmp.Or(cmp.Compare(a.Count, b.Count), cmp.Compare(a.At, b.At)) }},
	{"partition(day(at)) sort(text)", func(a, b record) int {
		return cmp.Or(cmp.Compare(a.At/86400e6, b.At/86400e6), nullsLast(a.Text, b.Text))
	}},
}

// scatter writes records as several files of any kind, and gives those that it does not mark as deleted.
func scatter(t *testing.T, r *rand.Rand, records []record) (files []table.File, live []record) {
	codecs := []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Zstd, &parquet.Lz4Raw}
	for some := range slices.Chunk(records, 1+len(records)/(1+r.IntN(3))) {
		file := write(t, some, parquet.Compression(codecs[r.IntN(len(codecs))]), parquet.DataPageVersion(1+r.IntN(2)),
			parquet.PageBufferSize(256<<r.IntN(8)), parquet.MaxRowsPerRowGroup(200<<r.IntN(6)), parquet.DictionaryMaxBytes(64<<r.IntN(12)))
		deleted, share := roaring64.New(), []float64{0, 0, 0.1, 0.9}[r.IntN(4)]
		for i, rec := range some {
			if r.Float64() < share {
				deleted.AddInt(i)
			} else {
				live = append(live, rec)
			}
		}
		file.Rows, file.Deleted = int64(len(some)), func(context.Context) (*roaring64.Bitmap, error) { return deleted, nil }
		files = append(files, file)
	}
	return files, live
}

// sameRecords goes by JSON, less the difference between a nil collection and an empty one.
func sameRecords[T any](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	empty := strings.NewReplacer(":[]", ":null", ":{}", ":null")
	for i := range got {
		g, w := string(must(json.Marshal(got[i]))(t)), string(must(json.Marshal(want[i]))(t))
		if g != w && empty.Replace(g) != empty.Replace(w) {
			t.Fatalf("row %d:\n got %s\nwant %s", i, g, w)
		}
	}
}

func groupRows(result rewrite.Result) (files [][]int) {
	for _, f := range result.Files {
		var rows []int
		for group := range f.Footer.Groups() {
			rows = append(rows, f.Footer.GroupRows(group))
		}
		files = append(files, rows)
	}
	return files
}

func TestRowsSurviveAnyLayoutCodecAndBudget(t *testing.T) {
	for seed := range 30 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			files, want := scatter(t, r, randomRecords(r, 1+r.IntN([]int{20, 4000, 4000}[seed%3])))
			order := orders[seed%len(orders)]
			slices.SortStableFunc(want, order.compare)
			job := jobFor(t, order.spec, files...)
			job.Sizes = layout.Sizes{GroupRows: 20 + r.Int64N(80), FileRows: 500 + r.Int64N(3000)}
			job.Compression, job.BasicEncodings = rewrite.Compressions[r.IntN(2)*r.IntN(len(rewrite.Compressions))], r.IntN(4) == 0
			job.Bloom = r.Perm(len(job.Schema))[:8]
			roomy := run(t, job)
			sameRecords(t, read[record](t, roomy), want)
			checkBounds(t, roomy, job.Schema)

			job.Memory = tight
			spilled := run(t, job)
			sameRecords(t, read[record](t, spilled), want)
			if a, b := groupRows(roomy), groupRows(spilled); !slices.EqualFunc(a, b, slices.Equal) {
				t.Errorf("row groups are %v in memory and %v when spilling", a, b)
			}
		})
	}
}

func TestChunksOfManyPages(t *testing.T) {
	for seed := range uint64(2) {
		r := rand.New(rand.NewPCG(seed, 3))
		want := randomRecords(r, 35_000)
		job := jobFor(t, orders[1].spec, write(t, want))
		slices.SortStableFunc(want, orders[1].compare)
		result := run(t, job)
		sameRecords(t, read[record](t, result), want)
		checkBounds(t, result, job.Schema)
		if pages := must(reopen(t, result.Files[0], nil).Pages(0, 0))(t); len(pages) < 2 {
			t.Errorf("%d pages", len(pages))
		}
	}
}

func TestBucketsAreTheSameWhenSpilling(t *testing.T) {
	job := jobFor(t, "partition(day(at)) bucket(4, name)", write(t, randomRecords(rand.New(rand.NewPCG(5, 5)), 3000)))
	job.Sizes.GroupRows = 50
	roomy := run(t, job)
	job.Memory = tight
	spilled := run(t, job)
	sameRecords(t, read[record](t, spilled), read[record](t, roomy))
	places := func(result rewrite.Result) (all []string) {
		for _, f := range result.Files {
			all = append(all, fmt.Sprint(f.Place.Sequence, f.Place.Period, f.Place.Bucket, f.Rows))
		}
		return all
	}
	if a, b := places(roomy), places(spilled); !slices.Equal(a, b) || len(a) < 8 {
		t.Errorf("files are %v in memory and %v when spilling", a, b)
	}
}

func TestRehearsalDescribesEveryGroupAndWritesSome(t *testing.T) {
	job := jobFor(t, "sort(small, id)", write(t, randomRecords(rand.New(rand.NewPCG(7, 7)), 3000), parquet.MaxRowsPerRowGroup(1000)))
	job.Sizes.GroupRows, job.Parts[0].Groups = 200, func(_, group int) bool { return group != 1 }
	whole := unitsOf(run(t, job))
	name := must(job.Schema.Key([]string{"name"}))(t)
	job.Columns, job.Keep = []int{name}, func(group int) bool { return group%5 == 1 }
	result := run(t, job)
	if len(result.Units) != 10 || len(unitsOf(result)) != 2 || len(result.Files[0].Footer.Schema()) != 3 {
		t.Fatalf("%d groups described, %v written, of %v", len(result.Units), groupRows(result), result.Files[0].Footer.Schema())
	}
	for group, unit := range result.Units {
		wantBytes := whole[group].Bytes[name]
		if !job.Keep(group) {
			wantBytes = 0
		}
		if unit.Bounds[name] != whole[group].Bounds[name] || unit.Bounds[0] != whole[group].Bounds[0] || unit.Bytes[name] != wantBytes {
			t.Errorf("group %d is %+v, want %+v", group, unit, whole[group])
		}
	}
}
