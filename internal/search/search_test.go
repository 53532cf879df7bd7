package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/target"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// The table is service requests: a time, a tenant, and a status that is rarely an error.
const (
	ts = iota
	tenant
	status
)

const (
	rowsPerDay = 1000
	groupRows  = 500
	tenants    = 300
)

var (
	long     = value.Type{Kind: value.Int, Bits: 64}
	millis   = value.Type{Kind: value.Timestamp, Unit: time.Millisecond}
	requests = schema.Schema{{Path: schema.Path{"ts"}, Type: millis}, {Path: schema.Path{"tenant"}, Type: long}, {Path: schema.Path{"status"}, Type: long}}
	rowBytes = []float64{1, 1, 1}
	shapes   = [3]workload.Shape{}
)

func rowsOf(days int, parts ...sample.Part) *sample.Sample {
	random := rand.New(rand.NewPCG(1, 1))
	times, ids, codes := value.Vector{Type: millis}, value.Vector{Type: long}, value.Vector{Type: long}
	for row := range int64(days * rowsPerDay) {
		times.Append(value.OfInt(row * millis.PerDay() / rowsPerDay))
		ids.Append(value.OfInt(random.Int64N(tenants)))
		codes.Append(value.OfInt(200 + 300*(random.Int64N(50)/49)))
	}
	return sample.New(requests, int64(times.Len()), map[int]value.Vector{ts: times, tenant: ids, status: codes}, parts...)
}

func week(end int) predicate.Filter {
	return predicate.In(ts, predicate.Set{{Lo: value.OfInt(int64(end-7) * millis.PerDay()), Hi: value.OfInt(int64(end) * millis.PerDay())}})
}

func is(column int, n int64) predicate.Filter {
	return predicate.In(column, predicate.OneOf(value.OfInt(n)))
}

type asker func(random *rand.Rand, i int) workload.Scan

func logOf(seed uint64, n int, ask asker) (scans []workload.Scan) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		scan := ask(random, i)
		scan.Query, scan.Weight, scan.Columns = i, 1, []int{ts, tenant, status}
		scans = append(scans, scan)
	}
	return scans
}

func mixed(random *rand.Rand, _ int) workload.Scan {
	if random.IntN(2) == 0 {
		return workload.Scan{Shape: &shapes[0], Filter: predicate.And(is(status, 500), week(7+random.IntN(54)))}
	}
	return workload.Scan{Shape: &shapes[1], Filter: predicate.And(is(tenant, random.Int64N(tenants)), week(7+random.IntN(54)))}
}

func run(t *testing.T, s *sample.Sample, scans []workload.Scan) *Result {
	t.Helper()
	result, err := Run(t.Context(), Problem{Sample: s, Scans: scans, RowBytes: rowBytes, Target: target.Generic(), Sizes: layout.Sizes{GroupRows: groupRows}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func read(t *testing.T, s *sample.Sample, l layout.Layout, scans []workload.Scan) float64 {
	t.Helper()
	units, err := Simulate(s, l, groupRows, rowBytes)
	if err != nil {
		t.Fatal(err)
	}
	return Total(scans, Replay(units, scans, target.Generic()))
}

func bestPlain(result *Result) layout.Layout {
	for _, c := range result.Ranking {
		if c.Layout.Tree == nil {
			return c.Layout
		}
	}
	return layout.Layout{}
}

func TestLogsOfAnyLengthGiveALayoutThatServesUnseenQueries(t *testing.T) {
	s, unseen := rowsOf(60), logOf(2, 500, mixed)
	plain := read(t, s, bestPlain(run(t, s, logOf(1, 1000, mixed))), unseen)
	for queries, gain := range map[int]float64{20: 1.2, 1000: 1.5, 100_000: 1.5} {
		best := run(t, s, logOf(1, queries, mixed)).Best
		if got := plain / read(t, s, best.Layout, unseen); got < gain || len(best.Units) != s.Rows/groupRows {
			t.Errorf("%d queries: %s, in %d units, reads %.2f times less than the best plain layout; want %.1f", queries, best.Layout.Spec, len(best.Units), got, gain)
		}
	}
}

// No single cut on the tenant spares a list of several, so a builder that looks one cut ahead makes none.
func TestATreeServesINLists(t *testing.T) {
	lists := func(random *rand.Rand, _ int) workload.Scan {
		end := 7 + random.IntN(54)
		if random.IntN(4) == 0 {
			return workload.Scan{Shape: &shapes[0], Filter: week(end)}
		}
		ids := make([]value.Value, 8)
		for i := range ids {
			ids[i] = value.OfInt(random.Int64N(tenants))
		}
		return workload.Scan{Shape: &shapes[1], Filter: predicate.In(tenant, predicate.OneOf(ids...))}
	}
	s, unseen := rowsOf(60), logOf(2, 500, lists)
	result := run(t, s, logOf(1, 1000, lists))
	tree := result.Find(layout.Spec{Kind: layout.Learned}).Layout
	if got := read(t, s, tree, unseen) / read(t, s, bestPlain(result), unseen); got > 1.05 {
		t.Errorf("the tree reads %.2f times what the best plain layout does", got)
	}
}

func TestASortWinsWhereItIsEnough(t *testing.T) {
	result := run(t, rowsOf(60), logOf(1, 400, func(random *rand.Rand, _ int) workload.Scan {
		from := random.Int64N(tenants)
		return workload.Scan{Filter: predicate.In(tenant, predicate.Set{{Lo: value.OfInt(from), Hi: value.OfInt(from + 30)}})}
	}))
	if got := result.Best.Layout.Spec.String(); got != "sort(tenant)" {
		t.Errorf("got %s", got)
	}
}

func TestALuckyTreeDoesNotBeatASortOnAShortLog(t *testing.T) {
	for seed := range uint64(60) {
		result := run(t, rowsOf(20), logOf(seed, 20, func(random *rand.Rand, _ int) workload.Scan {
			at := value.OfInt(random.Int64N(20 * millis.PerDay()))
			return workload.Scan{Filter: predicate.In(ts, predicate.OneOf(at))}
		}))
		if got := result.Best.Layout.Spec.String(); got != "sort(ts)" {
			t.Errorf("seed %d: got %s", seed, got)
		}
	}
}

func TestTheSameProblemGivesTheSameLayout(t *testing.T) {
	if first, again := run(t, rowsOf(60), logOf(1, 400, mixed)), run(t, rowsOf(60), logOf(1, 400, mixed)); !reflect.DeepEqual(first.Best.Layout, again.Best.Layout) {
		t.Error("two runs differ")
	}
}

func TestATreeIsRepeatedWithinPartitions(t *testing.T) {
	month := sample.Part{Rows: 30 * rowsPerDay, Weight: 1}
	s, unseen := rowsOf(60, month, month), logOf(2, 500, mixed)
	result := run(t, s, logOf(1, 1000, mixed))
	if got := read(t, s, bestPlain(result), unseen) / read(t, s, result.Best.Layout, unseen); got < 1.2 {
		t.Errorf("%s reads %.2f times less than the best plain layout", result.Best.Layout.Spec, got)
	}
}

// lastWeek asks, on each of 30 days from the first, about the seven before.
func lastWeek(first int) asker {
	return func(random *rand.Rand, i int) workload.Scan {
		today := first + i/20
		scan := workload.Scan{Shape: &shapes[0], Filter: predicate.And(is(status, 500), week(today)), Ran: time.Unix(0, 0).AddDate(0, 0, today).Add(time.Hour)}
		if random.IntN(2) == 0 {
			scan.Shape, scan.Filter = &shapes[1], predicate.And(is(tenant, random.Int64N(tenants)), week(today))
		}
		return scan
	}
}

func TestNextMonthsRowsAndQueriesAreServedToo(t *testing.T) {
	old := run(t, rowsOf(60), logOf(1, 600, lastWeek(31))).Best.Layout
	grown, coming := rowsOf(90), logOf(2, 600, lastWeek(61))
	got, plain := read(t, grown, old, coming), read(t, grown, bestPlain(run(t, grown, coming)), coming)
	old.Tree.Growth = nil
	if swollen := read(t, grown, old, coming); got*1.5 > plain || got*1.2 > swollen {
		t.Errorf("last month's tree reads %.0f; without eras, %.0f; a plain layout tuned to this month, %.0f", got, swollen, plain)
	}
}

func TestOnlyFiltersThatFollowTheClockAreMoved(t *testing.T) {
	scans := logOf(1, 600, func(random *rand.Rand, i int) workload.Scan {
		scan := lastWeek(31)(random, i)
		if i%2 == 0 {
			scan.Shape, scan.Filter = &shapes[2], week(10)
		}
		return scan
	})
	for i, scan := range Project(scans, requests, func(*rand.Rand) (time.Duration, bool) { return 0, true }) {
		want := week(60)
		if i%2 == 0 {
			want = week(10)
		}
		if got := scan.Filter.Only(func(column int) bool { return column == ts }); !reflect.DeepEqual(got, want) {
			t.Fatalf("scan %d asks for %v, want %v", i, got, want)
		}
	}
}

func TestThinningKeepsEachShapesWeight(t *testing.T) {
	scans := logOf(1, 30_000, func(_ *rand.Rand, i int) workload.Scan { return workload.Scan{Shape: &shapes[i%3]} })
	weights := map[*workload.Shape]float64{}
	for _, scan := range Thin(scans, 300, rowBytes) {
		weights[scan.Shape] += scan.Weight
	}
	for i := range shapes {
		if math.Abs(weights[&shapes[i]]-10_000) > 101 {
			t.Errorf("shape %d weighs %.0f", i, weights[&shapes[i]])
		}
	}
}

func TestUnboundParametersAreDrawnFromTheColumn(t *testing.T) {
	result := run(t, rowsOf(60), logOf(1, 1, func(*rand.Rand, int) workload.Scan {
		return workload.Scan{Unbound: []workload.Parameter{{Column: tenant, Equal: 1}}}
	}))
	if none := result.Find(layout.Spec{}); result.Best.Score*20 > none.Score {
		t.Errorf("%s reads %.0f, against %.0f", result.Best.Layout.Spec, result.Best.Score, none.Score)
	}
}
