package maintain

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/advise"
	"floorplan/internal/apply"
	"floorplan/internal/demo"
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// lake is a folder of the demo's events, which each rewrite replaces with another.
type lake struct {
	testing.TB
	dir       string
	groupRows int64
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func newLake(t testing.TB, groupRows int64) *lake { return &lake{t, t.TempDir(), groupRows} }

func (l *lake) table() table.Table { return folder.Open(storage.Disk{}, l.dir) }

func (l *lake) snapshot() *table.Snapshot { return must(l.table().Snapshot(l.Context())) }

func (l *lake) footers() *measure.Table {
	snapshot := l.snapshot()
	return must(measure.Footers(l.Context(), snapshot.Schema, snapshot.Files))
}

// add writes a file, and gives its size.
func (l *lake) add(name string, events []demo.Event) int64 {
	if err := demo.Write(filepath.Join(l.dir, name), events, l.groupRows); err != nil {
		l.Fatal(err)
	}
	return must(os.Stat(filepath.Join(l.dir, name))).Size()
}

// log is the queries of the day that ends when the table holds some days.
func (l *lake) log(audience demo.Audience, days, count int) workload.Usage {
	var log workload.Log
	for i, sql := range audience.Queries(1, days, count) {
		log.Add(querylog.Entry{SQL: sql, Dialect: lex.DuckDB, Ran: demo.Day(days).Add(time.Duration(i) * day / time.Duration(count))})
	}
	return must(log.Usage(workload.Table{Name: "events", Schema: l.snapshot().Schema}))
}

func (l *lake) read(usage workload.Usage) float64 {
	return must(l.footers().Measure(l.Context(), usage, target.Generic())).BytesPerQuery
}

func (l *lake) rewrite() apply.Job {
	job := apply.Job{Snapshot: l.snapshot(), Store: storage.Disk{}, To: filepath.Join(l.TempDir(), "events")}
	job.Plan.Sizes.GroupRows = l.groupRows
	return job
}

func (l *lake) moveTo(dir string) {
	os.RemoveAll(l.dir)
	l.dir = dir
}

// optimized is a copy of the lake in the layout that is advised for a log.
func (l *lake) optimized(usage workload.Usage) *lake {
	job := l.rewrite()
	input := advise.Input{Snapshot: job.Snapshot, Usage: usage}
	advice := must(advise.Run(l.Context(), []advise.Input{input}, advise.Options{Target: target.Generic(), GroupRows: l.groupRows}))[0]
	job.Plan = advice.Plan
	must(apply.Run(l.Context(), must(Recorded(l.Context(), l.table(), job, advice, Terms{}))))
	return &lake{l.TB, job.To, l.groupRows}
}

func (l *lake) maintain(usage workload.Usage, changes ...func(*Job)) Result {
	job := Job{Table: l.table(), Rewrite: l.rewrite(), Usage: usage, Engine: target.Generic()}
	for _, change := range changes {
		change(&job)
	}
	result := must(Run(l.Context(), job))
	if result.To != "" && !result.DryRun {
		l.moveTo(result.To)
	}
	return result
}

// orderAlone gives one file the best order that it can have by itself.
func (l *lake) orderAlone(name string, usage workload.Usage) {
	job := l.rewrite()
	i := slices.IndexFunc(job.Snapshot.Files, func(f table.File) bool { return filepath.Base(f.Location) == name })
	n := night{Terms: Terms{Engine: target.Generic()}.orDefault(), table: must(measure.Footers(l.Context(), job.Snapshot.Schema, job.Snapshot.Files[i:i+1])), usage: usage}
	n.record.Layout.Spec.Kind, n.record.Sizes = layout.Learned, job.Plan.Sizes
	n.observe(time.Now())
	job.Plan = plan.TableFor(job.Snapshot, n.record.Layout, n.record.Sizes)
	job.Groups = []apply.Group{{Files: job.Snapshot.Files[i : i+1], Layout: must(n.fitToData(l.Context(), n.table, n.HorizonDays))}}
	must(apply.Run(l.Context(), job))
	l.moveTo(job.To)
}

// update is a copy-on-write MERGE: it writes each file that holds a chosen row again without that
// row, its row groups otherwise as they were, and gives the rows changed.
func (l *lake) update(chosen func(demo.Event) bool, stamp int) (changed []demo.Event) {
	for i, file := range l.footers().Files {
		events := must(parquet.ReadFile[demo.Event](file.Location))
		if !slices.ContainsFunc(events, chosen) {
			continue
		}
		out := must(os.Create(filepath.Join(l.dir, fmt.Sprintf("merged-%03d-%03d.parquet", stamp, i))))
		writer := parquet.NewGenericWriter[demo.Event](out, parquet.Compression(&parquet.Zstd))
		for _, unit := range file.Units {
			var kept []demo.Event
			for _, event := range events[:unit.Rows] {
				if chosen(event) {
					changed = append(changed, event)
				} else {
					kept = append(kept, event)
				}
			}
			events = events[unit.Rows:]
			must(writer.Write(kept))
			must(0, writer.Flush())
		}
		must(0, errors.Join(writer.Close(), out.Close(), os.Remove(file.Location)))
	}
	return changed
}

var (
	queriesPerDay = flag.Int("queries", 1000, "queries a day in BenchmarkNinetyDays")
	rowsPerDay    = flag.Int("day-rows", 16_000, "rows written a day")
	rowsInAGroup  = flag.Int64("group-rows", 4000, "rows in a row group")
	openBytes     = flag.Float64("open-bytes", target.Generic().OpenBytes, "the charge for opening a file, to be scaled with the rows")
	freshEvery    = flag.Int("fresh-every", 13, "nights between the full rewrites that stand for a nightly one")
)

const firstDays, simulatedDays = 30, 90

// scenario says what happens to the table on each day.
type scenario struct {
	name string
	// lateShare of each day's rows belong to the 30 days before, and updatedShare of all rows change each day.
	lateShare, updatedShare float64
	shiftDay                int
}

func (s scenario) audience(days int) demo.Audience {
	if s.shiftDay > 0 && days >= firstDays+s.shiftDay {
		return demo.Finance
	}
	return demo.Product
}

// write gives a lake the day that brings it to a number of days, and gives the new file's name and size.
func (s scenario) write(l *lake, days int) (string, int64) {
	random := rand.New(rand.NewPCG(7, uint64(days)))
	events := demo.Events(days-1, 1, *rowsPerDay)
	for i := range events {
		if random.Float64() < s.lateShare {
			events[i].Time = events[i].Time.AddDate(0, 0, -1-random.IntN(firstDays))
		}
	}
	if s.updatedShare > 0 {
		period := int64(1 / s.updatedShare)
		events = append(events, l.update(func(e demo.Event) bool { return e.Order%period == int64(days) }, days)...)
	}
	name := fmt.Sprintf("day-%03d.parquet", days)
	return name, l.add(name, events)
}

// BenchmarkNinetyDays keeps one table in four ways. Each night's work knows that day's queries, and is
// scored on the next day's. Costs are in scanned gigabytes, a rewritten byte counting as 60.
func BenchmarkNinetyDays(b *testing.B) {
	for _, s := range []scenario{{name: "appends"}, {name: "late", lateShare: 0.1}, {name: "updates", updatedShare: 0.0002}, {name: "shift", shiftDay: 45}} {
		b.Run(s.name, s.run)
	}
}

func (s scenario) run(b *testing.B) {
	start := newLake(b, *rowsInAGroup)
	start.add("first.parquet", demo.Events(0, firstDays, *rowsPerDay))
	today := start.log(demo.Product, firstDays, *queriesPerDay)
	kept, never, alone := start.optimized(today), newLake(b, *rowsInAGroup), newLake(b, *rowsInAGroup)
	must(0, errors.Join(os.CopyFS(never.dir, os.DirFS(kept.dir)), os.CopyFS(alone.dir, os.DirFS(kept.dir))))
	price, queries := Terms{}.orDefault().Prices.Ratio(), float64(*queriesPerDay)
	scaled := func(job *Job) { job.Engine.OpenBytes = *openBytes }
	var keptCost, neverCost, aloneCost, nightlyCost, written, rewritten, keptRead, freshRead, freshNights float64
	for days := firstDays + 1; days <= firstDays+simulatedDays; days++ {
		s.write(never, days)
		name, size := s.write(alone, days)
		s.write(kept, days)
		alone.orderAlone(name, today)
		result := kept.maintain(today, scaled)
		if again := kept.maintain(today, scaled, onlyFooters(b)); again.BytesRewritten > 0 {
			b.Errorf("day %d: a second run rewrote %d bytes", days, again.BytesRewritten)
		}
		tomorrow := kept.log(s.audience(days), days, *queriesPerDay)
		read := kept.read(tomorrow)
		written, rewritten = written+float64(size), rewritten+float64(result.BytesRewritten)
		keptCost += queries*read + price*float64(result.BytesRewritten)
		neverCost += queries * never.read(tomorrow)
		aloneCost += queries*alone.read(tomorrow) + price*float64(size)
		var fresh float64
		if (days-firstDays)%*freshEvery == *freshEvery/2 {
			l := never.optimized(today)
			fresh = l.read(tomorrow)
			keptRead, freshRead, freshNights = keptRead+read, freshRead+fresh, freshNights+1
			nightlyCost += queries*fresh + price*float64(result.TableBytes)
			l.moveTo("")
		}
		if testing.Verbose() {
			b.Logf("day %d: %s %d bytes, predicted %.0f, measured %.0f, next day %.0f, fresh %.0f", days, result.Action, result.BytesRewritten, result.Predicted, result.Measured, read, fresh)
		}
		today = tomorrow
	}
	for unit, figure := range map[string]float64{
		"reads/fresh": keptRead / freshRead, "rewritten/written": rewritten / written,
		"maintain-GB": keptCost / 1e9, "never-GB": neverCost / 1e9, "alone-GB": aloneCost / 1e9, "nightly-GB": nightlyCost / freshNights * simulatedDays / 1e9,
	} {
		b.ReportMetric(figure, unit)
	}
}
