package maintain

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"floorplan/internal/apply"
	"floorplan/internal/demo"
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/record"
	"floorplan/internal/table"
)

const (
	smallGroup = 500
	smallDay   = 2000
	busyDay    = 300
)

func byTenant(random *rand.Rand, _ int) string {
	return fmt.Sprintf("SELECT * FROM events WHERE tenant = %d", random.IntN(2000))
}

func byOrder(random *rand.Rand, _ int) string {
	return fmt.Sprintf("SELECT * FROM events WHERE order_id = %d", random.Int64N(1<<40))
}

func keeping(spec string) func(*Job) {
	return func(job *Job) { job.Rewrite.Plan.Layout.Spec = must(layout.Parse(spec)) }
}

func dryRun(job *Job) { job.Rewrite.DryRun = true }

// sortedLake is ten days of events in each of some folders, sorted by tenant.
func sortedLake(t *testing.T, folders ...string) *lake {
	t.Parallel()
	l := newLake(t, smallGroup)
	for i, folder := range folders {
		l.add(fmt.Sprintf("%s/first-%d.parquet", folder, i), demo.Events(0, 10, smallDay))
	}
	if result := l.maintain(l.log(byTenant, 10, busyDay), keeping("sort(tenant)")); len(result.Groups) != len(folders) {
		t.Fatalf("the first run rewrote %+v", result.Groups)
	}
	return l
}

func TestFullFilesThatAllOverlapAreRewritten(t *testing.T) {
	t.Parallel()
	l := newLake(t, smallGroup)
	for day := range 8 {
		l.add(fmt.Sprintf("day-%d.parquet", day), demo.Events(day, 1, smallDay))
	}
	result := l.maintain(l.log(byTenant, 8, busyDay))
	if result.Action != record.Switched || result.BytesRewritten != result.TableBytes || result.Measured > result.Before/10 {
		t.Errorf("got %+v", result)
	}
}

type countingReader struct {
	table.Reader
	reads *atomic.Int64
}

func (r countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads.Add(1)
	return r.Reader.ReadAt(p, offset)
}

// onlyFooters fails a run that reads a file more often than its footer takes.
func onlyFooters(t testing.TB) func(*Job) {
	return func(job *Job) {
		files := job.Rewrite.Snapshot.Files
		counts := make([]atomic.Int64, len(files))
		for i, file := range files {
			files[i].Open = func(ctx context.Context) (table.Reader, error) {
				reader, err := file.Open(ctx)
				return countingReader{reader, &counts[i]}, err
			}
		}
		must(measure.Footers(t.Context(), job.Rewrite.Snapshot.Schema, files))
		for i, file := range files {
			footer := counts[i].Swap(0)
			t.Cleanup(func() {
				if reads := counts[i].Load(); reads != footer {
					t.Errorf("%s was read %d times, and its footer takes %d", file.Location, reads, footer)
				}
			})
		}
	}
}

func TestOnlyTheWornFileIsRewrittenAndOnlyOnce(t *testing.T) {
	l := sortedLake(t, "region=eu", "region=us")
	size := l.add("region=us/new.parquet", demo.Events(10, 2, smallDay))
	log := l.log(byTenant, 11, busyDay)
	preview, result := l.maintain(log, dryRun, onlyFooters(t)), l.maintain(log)
	if result.BytesRewritten != size || result.Groups[0].Partition != "region=us" || result.Measured >= result.Before {
		t.Errorf("after an append of %d bytes, got %+v", size, result)
	}
	if preview.BytesRewritten != size || preview.Predicted != result.Predicted {
		t.Errorf("the dry run chose %+v", preview)
	}
	for _, days := range []int{11, 12} {
		if again := l.maintain(l.log(byTenant, days, busyDay), onlyFooters(t)); again.BytesRewritten != 0 || again.To != "" {
			t.Errorf("with the log of day %d, a second run did %+v", days, again)
		}
	}
}

func TestAnotherWritersOrderedFilesAreLeftAlone(t *testing.T) {
	l := sortedLake(t, ".")
	file := l.snapshot().Files[0].Location
	must(0, os.Rename(file, l.dir+"/renamed.parquet"))
	if result := l.maintain(l.log(byTenant, 11, 3000)); result.BytesRewritten != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestTheBudgetGoesToTheHottestAndColdDataIsLeft(t *testing.T) {
	l := sortedLake(t, "region=cold", "region=hot", "region=warm")
	var size int64
	for _, region := range []string{"cold", "hot", "warm"} {
		size = l.add("region="+region+"/"+region+".parquet", demo.Events(10, 2, smallDay))
	}
	log := l.log(func(random *rand.Rand, days int) string {
		return byTenant(random, days) + []string{" AND region = 'hot'", " AND region IN ('hot', 'warm')"}[random.IntN(2)]
	}, 11, busyDay)
	var order []string
	for range 3 {
		result := l.maintain(log, keeping("sort(tenant)"), func(job *Job) { job.Rewrite.BudgetBytes, job.KeepLayout = size*3/2, true })
		for _, g := range result.Groups {
			order = append(order, fmt.Sprint(g.Partition, " ", result.Deferred))
		}
	}
	if got, want := strings.Join(order, ", "), "region=hot true, region=warm false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALearnedLayoutGrowsInTiers(t *testing.T) {
	t.Parallel()
	l := newLake(t, smallGroup)
	l.add("first.parquet", demo.Events(0, 20, smallDay))
	l = l.optimized(l.log(demo.Product, 20, busyDay))
	var written, rewritten int64
	var result Result
	for day := 20; day < 29; day++ {
		written += l.add(fmt.Sprintf("day-%d.parquet", day), demo.Events(day, 1, smallDay))
		result = l.maintain(l.log(demo.Product, day+1, busyDay))
		rewritten += result.BytesRewritten
	}
	if size := l.footers().Inspect(); result.Layout.Kind != layout.Learned || rewritten > 3*written || size.Files > 4 || size.GroupRows.Max > layout.Spread*smallGroup {
		t.Errorf("layout %s: rewrote %d bytes for %d written, and left %+v", result.Layout, rewritten, written, size)
	}
	if last := result.Ledger.Last(); len(result.Ledger.Entries) != 10 || last.TotalSaved < last.TotalCost {
		t.Errorf("the ledger is %+v", result.Ledger)
	}
}

func TestARunThatUpdatesHaveCopiedIsNotRewrittenWithEachAppend(t *testing.T) {
	t.Parallel()
	l := newLake(t, smallGroup)
	l.add("first.parquet", demo.Events(0, 40, smallDay))
	l = l.optimized(l.log(demo.Product, 40, busyDay))
	for day := 40; day < 43; day++ {
		changed := l.update(func(e demo.Event) bool { return e.Order%5000 == int64(day) }, day)
		l.add(fmt.Sprintf("day-%d.parquet", day), append(demo.Events(day, 1, smallDay), changed...))
		if result := l.maintain(l.log(demo.Product, day+1, busyDay)); result.BytesRewritten > result.TableBytes/2 {
			t.Errorf("day %d: rewrote %d bytes of %d", day, result.BytesRewritten, result.TableBytes)
		}
	}
}

func TestALayoutSwitchesOnlyOnceTheLossHasPaidForIt(t *testing.T) {
	l := sortedLake(t, ".")
	var actions []string
	// Twenty full scans a day lose a third of the 60 that a switch costs.
	for day, audience := range []demo.Audience{byOrder, byTenant, byTenant, byOrder, byOrder, byOrder, byOrder, byOrder} {
		l.add(fmt.Sprintf("day-%d.parquet", day), demo.Events(10+day, 1, smallDay))
		result := l.maintain(l.log(audience, 11+day, 20))
		actions = append(actions, result.Layout.String())
	}
	if first := slices.Index(actions, "sort(order_id)"); first < 5 || slices.Contains(actions[first:], "sort(tenant)") {
		t.Errorf("the layouts were %q", actions)
	}
}

// scramble replaces all of a lake's files with unordered ones.
func (l *lake) scramble(day int) {
	for _, file := range l.snapshot().Files {
		must(0, os.Remove(file.Location))
	}
	l.add(fmt.Sprintf("overwritten-%d.parquet", day), demo.Events(0, 10, smallDay))
}

func TestUpkeepStopsWhenWritesUndoItBeforeItPays(t *testing.T) {
	l := sortedLake(t, ".")
	var actions []record.Action
	for day := 11; day < 15; day++ {
		l.scramble(day)
		actions = append(actions, l.maintain(l.log(byTenant, day, 20)).Action)
	}
	if want := []record.Action{record.Restored, record.Stopped, record.Stopped, record.Stopped}; !slices.Equal(actions, want) {
		t.Errorf("got %v, want %v", actions, want)
	}
}

type withHistory struct {
	table.Table
	events []table.Event
}

func (t withHistory) History(context.Context) ([]table.Event, error) { return t.events, nil }

func TestAnotherOptimizerIsNamed(t *testing.T) {
	l := sortedLake(t, ".")
	l.scramble(11)
	compacting := func(bytes int64) table.Table {
		return withHistory{l.table(), []table.Event{{Rewrite: true, Ours: true}, {Operation: "OPTIMIZE", Writer: "nightly-compactor", Rewrite: true, BytesRemoved: bytes}}}
	}
	rival := compacting(l.footers().Size().Bytes)
	job := Job{Table: rival, Rewrite: l.rewrite(), Usage: l.log(byTenant, 11, busyDay)}
	if result := l.maintain(job.Usage, dryRun, func(job *Job) { job.Table = compacting(1000) }); result.Action != record.Restored {
		t.Errorf("beside a compaction of small files, got %+v", result)
	}
	if _, err := Run(t.Context(), job); !errors.Is(err, ErrRival) || !strings.Contains(err.Error(), "OPTIMIZE by nightly-compactor") {
		t.Errorf("got %v", err)
	}
	if result := l.maintain(job.Usage, func(job *Job) { job.Table, job.Resume = rival, true }); result.Action != record.Restored {
		t.Errorf("resumed, got %+v", result)
	}
}

func TestOneBackfillDoesNotShortenTheHorizon(t *testing.T) {
	l := sortedLake(t, ".")
	l.scramble(11)
	for day := 11; day < 14; day++ {
		l.add(fmt.Sprintf("day-%d.parquet", day), demo.Events(day-1, 1, smallDay))
		if result := l.maintain(l.log(byTenant, day, busyDay)); result.HorizonDays != DefaultHorizonDays {
			t.Errorf("day %d: the horizon is %.1f days", day, result.HorizonDays)
		}
	}
}

// apply lays the lake out as `floorplan apply` does.
func (l *lake) apply(spec string, budget int64) apply.Result {
	job := l.rewrite()
	job.Plan.Layout.Spec, job.BudgetBytes = must(layout.Parse(spec)), budget
	result := must(apply.Run(l.Context(), must(Recorded(l.Context(), l.table(), job, nil, Terms{}))))
	l.moveTo(job.To)
	return result
}

func TestTheUsersOwnLayoutIsKept(t *testing.T) {
	for spec, audiences := range map[string][]demo.Audience{"sort(tenant)": {byOrder, byOrder}, "bucket(4, tenant)": {byTenant, byOrder, byOrder}} {
		l := newLake(t, smallGroup)
		l.add("first.parquet", demo.Events(0, 10, smallDay))
		l.apply(spec, 0)
		for day, audience := range audiences {
			l.add(fmt.Sprintf("day-%d.parquet", day), demo.Events(10+day, 1, smallDay))
			if result := l.maintain(l.log(audience, 11+day, busyDay)); result.Layout.String() != spec || result.Drift != nil {
				t.Errorf("%s: on day %d, got %+v", spec, day, result)
			}
		}
	}
}

func TestABudgetGoesOnWhereNamesAreKept(t *testing.T) {
	l := newLake(t, smallGroup)
	var size int64
	for day := range 3 {
		size = l.add(fmt.Sprintf("day=%d/data_0.parquet", day), demo.Events(day, 1, smallDay))
	}
	var rewritten []int
	for range 4 {
		rewritten = append(rewritten, l.apply("sort(tenant)", size*5/4).FilesRead)
	}
	if !slices.Equal(rewritten, []int{1, 1, 1, 0}) {
		t.Errorf("four runs rewrote %v files", rewritten)
	}
}

func TestADryRunMeetsTheRealRunsRefusal(t *testing.T) {
	l := newLake(t, smallGroup)
	l.add("region=eu/data_0.parquet", demo.Events(0, 10, smallDay))
	job := Job{Table: l.table(), Rewrite: l.rewrite(), Usage: l.log(byTenant, 10, busyDay)}
	dryRun(&job)
	keeping("bucket(4, tenant)")(&job)
	if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "would split") {
		t.Errorf("got %v", err)
	}
}

// A run that stops after its first commit must leave the next one something to do.
func TestOnlyTheLastCommitSettlesATable(t *testing.T) {
	l := sortedLake(t, "region=eu", "region=us")
	job := Job{Table: l.table(), Rewrite: l.rewrite(), Usage: l.log(byTenant, 11, busyDay)}
	files := job.Rewrite.Snapshot.Files
	j := journal{night: must(job.survey(t.Context())), snapshot: job.Rewrite.Snapshot, settles: true, chosen: len(files)}
	settled := func(file int) bool {
		return must(record.Decode(must(j.note(t.Context(), table.Change{Removed: files[file : file+1]})))).Settled != ""
	}
	if settled(0) || settled(1) {
		t.Error("settled by one commit of two")
	}
	if j.committed(); !settled(0) {
		t.Error("not settled by both commits")
	}
}
