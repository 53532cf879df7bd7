package floorplan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"floorplan"
	"floorplan/internal/advise"
	"floorplan/internal/demo"
	"floorplan/internal/layout"
)

const (
	benchRows      = 1_000_000
	benchGroupRows = benchRows / 500
	benchDays      = 180
	benchQueries   = 1000
)

// order has columns for every kind of log below. Rows arrive in the order of Placed.
type order struct {
	Placed  time.Time `parquet:"placed,timestamp(microsecond)"`
	Shipped time.Time `parquet:"shipped,timestamp(microsecond)"`
	Store   int32     `parquet:"store,dict"`
	Region  int32     `parquet:"region,dict"`
	SKU     int32     `parquet:"sku,dict"`
	Coupon  *int32    `parquet:"coupon,dict"`
	Refund  *float64  `parquet:"refund"`
	Lon     float64   `parquet:"lon"`
	Lat     float64   `parquet:"lat"`
	Page    string    `parquet:"page,dict"`
	Price   float64   `parquet:"price"`
}

// popular draws one of n things, some far more often than others and in no relation to their order.
func popular(random *rand.Rand, n int) int32 {
	return int32(int(float64(n)*math.Pow(random.Float64(), 2.5)) * 7919 % n)
}

func drawOrder(random *rand.Rand, row int) order {
	const day = float64(24 * time.Hour)
	o := order{Store: popular(random, 800), SKU: popular(random, 30_000), Price: math.Round(100*math.Exp(3+random.NormFloat64())) / 100}
	o.Placed = demo.Day(0).Add(time.Duration(day * benchDays * float64(row) / benchRows)).Truncate(time.Second)
	o.Shipped = o.Placed.Add(time.Duration(day * 10 * random.Float64())).Truncate(time.Second)
	o.Region = o.Store % 12
	city := rand.New(rand.NewPCG(uint64(popular(random, 60)), 0))
	o.Lon = math.Round(1e4*(-120+50*city.Float64()+0.3*random.NormFloat64())) / 1e4
	o.Lat = math.Round(1e4*(25+25*city.Float64()+0.3*random.NormFloat64())) / 1e4
	o.Page = fmt.Sprintf("https://shop.example.com/catalogue/all-departments/%06d", popular(random, 50_000))
	if random.IntN(10) == 0 {
		o.Coupon = new(popular(random, 200))
	}
	if random.IntN(50) == 0 {
		o.Refund = new(o.Price)
	}
	return o
}

// asker makes up a filter, with constants from a row like the table's.
type asker func(random *rand.Rand, like order) string

func during(random *rand.Rand, column string, lengths ...int) string {
	days := lengths[random.IntN(len(lengths))]
	end := benchDays - min(int(random.ExpFloat64()*benchDays/3), benchDays-days)
	return fmt.Sprintf("%[1]s >= '%s' AND %[1]s < '%[3]s'", column, demo.Day(end-days).Format(time.DateOnly), demo.Day(end).Format(time.DateOnly))
}

func oneOf(random *rand.Rand, filters ...string) string { return filters[random.IntN(len(filters))] }

var benchLogs = []struct {
	kind string
	ask  asker
}{
	{"correlated", func(r *rand.Rand, like order) string {
		return oneOf(r,
			fmt.Sprintf("store = %d AND %s", like.Store, during(r, "shipped", 7, 30)),
			fmt.Sprintf("region = %d AND %s", like.Region, during(r, "placed", 1, 7)),
			"price > 300 AND "+during(r, "shipped", 30, 90))
	}},
	{"nulls", func(r *rand.Rand, like order) string {
		return oneOf(r,
			fmt.Sprintf("coupon = %d", popular(r, 200)),
			"refund IS NOT NULL AND "+during(r, "placed", 30, 90),
			fmt.Sprintf("coupon IS NULL AND store = %d AND %s", like.Store, during(r, "placed", 7, 30)))
	}},
	{"boxes", func(r *rand.Rand, like order) string {
		half := 0.02 + 0.2*r.Float64()
		box := fmt.Sprintf("lon BETWEEN %.4f AND %.4f AND lat BETWEEN %.4f AND %.4f", like.Lon-half, like.Lon+half, like.Lat-half, like.Lat+half)
		return oneOf(r, box, box+" AND "+during(r, "placed", 7, 30), "price > 300 AND "+during(r, "placed", 30, 90))
	}},
	{"lists", func(r *rand.Rand, like order) string {
		skus := []string{fmt.Sprint(like.SKU)}
		for range 1 + r.IntN(9) {
			skus = append(skus, fmt.Sprint(popular(r, 30_000)))
		}
		return oneOf(r,
			fmt.Sprintf("sku IN (%s) AND %s", strings.Join(skus, ", "), during(r, "placed", 30, 90)),
			fmt.Sprintf("region IN (%d, %d) AND %s", like.Region, r.IntN(12), during(r, "placed", 1, 7)))
	}},
	{"long keys", func(r *rand.Rand, like order) string {
		return oneOf(r,
			fmt.Sprintf("page = '%s' AND %s", like.Page, during(r, "placed", 7, 30, 90)),
			fmt.Sprintf("page LIKE '%s%%' AND region = %d", like.Page[:len(like.Page)-3], like.Region))
	}},
	{"one key", func(_ *rand.Rand, like order) string { return fmt.Sprintf("page = '%s'", like.Page) }},
}

func (ask asker) log(b *testing.B, seed uint64) floorplan.Queries {
	random := rand.New(rand.NewPCG(seed, 0))
	queries := make([]string, benchQueries)
	for i := range queries {
		queries[i] = "SELECT sum(price) FROM orders WHERE " + ask(random, drawOrder(random, 0))
	}
	path := filepath.Join(b.TempDir(), "log.sql")
	if err := demo.WriteLog(path, queries); err != nil {
		b.Fatal(err)
	}
	return floorplan.LogFiles(path)
}

// BenchmarkLayouts optimizes one table for each kind of log, and reports how many times fewer bytes
// other queries of that kind then read: than as written, and than under the best sort or curve.
func BenchmarkLayouts(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	rows := make([]order, benchRows)
	for i := range rows {
		rows[i] = drawOrder(random, i)
	}
	source := floorplan.Table{Location: filepath.Join(b.TempDir(), "orders.parquet")}
	if err := parquet.WriteFile(source.Location, rows, parquet.MaxRowsPerRowGroup(benchGroupRows), parquet.Compression(&parquet.Zstd)); err != nil {
		b.Fatal(err)
	}
	for _, kind := range benchLogs {
		b.Run(kind.kind, func(b *testing.B) {
			seen, unseen := kind.ask.log(b, 1), kind.ask.log(b, 2)
			var advice *floorplan.Advice
			var ours float64
			for b.Loop() {
				advice, ours = optimizeAndMeasure(b, source, "", seen, unseen)
			}
			rival := advice.Ranking[slices.IndexFunc(advice.Ranking, func(r advise.Ranked) bool { return r.Layout.Kind != layout.Learned })].Layout
			_, theirs := optimizeAndMeasure(b, source, rival.String(), seen, unseen)
			// Rewritten as it lies, so that the encoder is the same.
			_, written := optimizeAndMeasure(b, source, "sort(placed)", seen, unseen)
			b.ReportMetric(written/ours, "×less/written")
			b.ReportMetric(theirs/ours, "×less/rival")
			b.Logf("%s against %s", advice.Layout, rival)
		})
	}
}

func optimizeAndMeasure(b *testing.B, source floorplan.Table, spec string, seen, unseen floorplan.Queries) (*floorplan.Advice, float64) {
	to := filepath.Join(b.TempDir(), "orders")
	criteria := floorplan.Criteria{Queries: seen, Layout: spec, Sizes: floorplan.Sizes{RowGroupRows: benchGroupRows}}
	optimized, err := floorplan.Optimize(b.Context(), floorplan.OptimizeOptions{Table: source, Criteria: criteria, To: to})
	if err != nil {
		b.Fatal(err)
	}
	measured, err := floorplan.Measure(b.Context(), floorplan.MeasureOptions{Table: floorplan.Table{Location: to}, Queries: unseen})
	if err != nil {
		b.Fatal(err)
	}
	return optimized.Tables[0], measured.BytesPerQuery
}
