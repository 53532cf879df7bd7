package rent

import (
	"math"
	"testing"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/table"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

var terabyteTable = Upkeep{TableBytes: 1e12, UnitBytes: 1e8}

func TestRent(t *testing.T) {
	few := Writes{ScatteredBytes: 1e4, ChangeBytes: 1e3}
	near(t, "a few changes, by the formula", terabyteTable.Rent(few), 1e4*1e8/1e3, 0.001)
	near(t, "a flood, at the ceiling", terabyteTable.Rent(few.Scale(1e9)), 1e12, 0)
	near(t, "changes larger than a unit", terabyteTable.Rent(Writes{ScatteredBytes: 1e9, ChangeBytes: 1e9}), 1e9, 0.001)
	near(t, "appends of a 256th of the table", terabyteTable.Rent(Writes{AppendedBytes: 1e12 / 256}), 5*1e12/256, 1e-9)

	hourly, free := terabyteTable, terabyteTable
	hourly.RunsPerDay, free.Free = 24, true
	near(t, "a flood, mended hourly", hourly.Rent(few.Scale(1e9)), 24e12, 0)
	near(t, "a warehouse's own reclustering", free.Rent(few), 0, 0)
	few.RewrittenBytes = 1e9
	near(t, "copy on write", terabyteTable.Rent(few), 0, 0)
}

func TestTheAnswerFlipsAtTheReportedRate(t *testing.T) {
	for _, writes := range []Writes{{ScatteredBytes: 1e5, ChangeBytes: 1e3}, {AppendedBytes: 1e8}, {ScatteredBytes: 1e5, ChangeBytes: 1e3, AppendedBytes: 1e9}} {
		terms := Terms{Upkeep: terabyteTable, SavedBytesPerQuery: 1e10, QueriesPerDay: 500, Writes: writes}
		factor := terms.Account().Month.FlipBytesPerDay / writes.Bytes()
		for margin, wins := range map[float64]bool{0.99: false, 1.01: true} {
			terms.Writes = writes.Scale(factor * margin)
			if a := terms.Account(); a.RentWins() != wins || (a.Month.PaybackDays == 0) != wins {
				t.Errorf("%+v at %g of the flip: %+v", writes, margin, a.Month)
			}
		}
	}
}

func TestPayback(t *testing.T) {
	a := Terms{Upkeep: terabyteTable, SavedBytesPerQuery: 1e11, QueriesPerDay: 100}.Account()
	near(t, "queries", a.PaybackQueries, 600, 1e-9)
	near(t, "days", a.Month.PaybackDays, 6, 1e-9)
	near(t, "dollars a month", a.Month.SavedDollars, 1500, 1e-9)
}

var start = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func filled(e Evidence) Terms {
	e.RowBytes, e.Usage.Queries = 100, 20
	e.Reach = func(workload.Write) (rows, places float64) { return 1000, 4 }
	return e.Fill(Terms{Upkeep: terabyteTable, SavedBytesPerQuery: 1e6})
}

func TestWritesFromTheLog(t *testing.T) {
	usage := workload.Usage{Writes: []workload.Write{
		{Kind: workload.Insert, Weight: 10, Rows: 50},
		{Kind: workload.Update, Weight: 10, Filter: predicate.In(0, predicate.OneOf(value.OfInt(1)))},
		{Kind: workload.Merge, Weight: 10},
	}}
	if a := filled(Evidence{Usage: usage}).Account(); a.Month != nil || a.RentWins() || a.RentOverSaving <= 1 {
		t.Errorf("a log without times must give a ratio, and no verdict: %+v", a)
	}
	usage.First, usage.Last = start, start.Add(time.Minute)
	if a := filled(Evidence{Usage: usage}).Account(); a.Month != nil {
		t.Errorf("a minute of log gave a month: %+v", a.Month)
	}
	stated := filled(Evidence{Usage: usage, LogDays: 10})
	usage.Last = start.Add(10 * day)
	for _, terms := range []Terms{stated, filled(Evidence{Usage: usage})} {
		near(t, "queries a day", terms.QueriesPerDay, 2, 0)
		near(t, "appended", terms.Writes.AppendedBytes, 5000, 1e-9)
		near(t, "scattered", terms.Writes.ScatteredBytes, 1001*100, 1e-9)
		near(t, "change size", terms.Writes.ChangeBytes, 1001*100/5, 1e-9)
		if terms.Source != FromLog || terms.Assumed == "" || !terms.Account().RentWins() {
			t.Errorf("%+v", terms)
		}
	}
}

func TestWritesFromHistory(t *testing.T) {
	history := []table.Event{{Time: start, Operation: "WRITE", BytesAdded: 1e12}}
	for n := 1; n <= 10; n++ {
		at := start.AddDate(0, 0, n)
		history = append(history,
			table.Event{Time: at, Operation: "append", BytesAdded: 1e9},
			table.Event{Time: at, Operation: "MERGE", FilesRemoved: 5, BytesRemoved: 5e8, BytesAdded: 5e8},
			table.Event{Time: at, Operation: "OPTIMIZE", Rewrite: true, BytesRemoved: 1e11, BytesAdded: 1e11})
	}
	want := Writes{AppendedBytes: 1e9, ScatteredBytes: 5e8, ChangeBytes: 1e8, RewrittenBytes: 5e8}
	if terms := filled(Evidence{History: history}); terms.Source != FromHistory || terms.Writes != want {
		t.Errorf("%+v", terms)
	}
}

func TestFileTimesCountOnlyAsAHabit(t *testing.T) {
	files := func(count int, every time.Duration) (made []table.File) {
		for i := range count {
			made = append(made, table.File{Size: 1e6, Modified: start.Add(time.Duration(i) * every)})
		}
		return made
	}
	for name, e := range map[string]Evidence{
		"a fresh copy":              {Files: files(500, time.Second)},
		"a copy that ran all night": {Files: files(500, 3*time.Minute)},
		"writes that stopped":       {Files: files(20, day), Usage: workload.Usage{First: start, Last: start.AddDate(1, 0, 0)}},
	} {
		if terms := filled(e); terms.Source != NoSource {
			t.Errorf("%s passed for a write rate: %+v", name, terms.Writes)
		}
	}
	backfill := table.File{Size: 1e11, Modified: start.AddDate(0, 0, 7)}
	terms := filled(Evidence{Files: append(files(20, day), backfill)})
	if terms.Source != FromFileTimes || terms.Writes != (Writes{AppendedBytes: 1e6}) {
		t.Errorf("%+v", terms)
	}
}
