package maintain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/progress"
	"floorplan/internal/prune"
	"floorplan/internal/record"
	"floorplan/internal/workload"
)

const (
	// tierShare is the most of a merge's rows that one earlier run may make up. A row is thus rewritten only
	// into a run about three times the size of its last, and so a few times in its life.
	tierShare = 0.35
	// minGain is the least share of a group's reads that a forecast must save to be believed.
	minGain = 0.15
	// bulkGain is the share of its reads that must be saved to merge another writer's file that is over tierShare of a group.
	bulkGain = 0.5
	// wornDead is the share of deleted rows at which a file no longer counts as part of its run.
	wornDead = 0.25
)

// file is a file with what the policy knows of it.
type file struct {
	*measure.File
	// run numbers the rewrite that made the file. It is 0 for other writers' files.
	run int
	// daily is what queries spend on the file in a day.
	daily float64
}

func (f *file) heat() float64 { return f.daily / float64(f.Size) }

// Group is some files of one partition that could be rewritten together.
type Group struct {
	Partition string `json:"partition,omitempty"`
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
	// Runs counts the earlier rewrites that the group merges.
	Runs int `json:"runs_merged"`
	// SavedBytes is the forecast over the horizon, and Return is that over the rewrite's price: above 1 pays.
	SavedBytes float64 `json:"saved_bytes"`
	Return     float64 `json:"return"`

	files []*file
	table *measure.Table
	// forecast is the files that the sketched layout would make.
	sketched    layout.Layout
	forecast    []measure.File
	dailySaving float64
	// net is the saving less the price, and less what is doubted.
	net float64
}

func (g Group) pays() bool { return g.net > 0 }

func rowsOf(files []*file) (rows int64) {
	for _, f := range files {
		rows += f.Whole.Rows
	}
	return rows
}

func bytesOf(files []*file) (bytes int64) {
	for _, f := range files {
		bytes += f.Size
	}
	return bytes
}

// chooser picks what to rewrite under one layout. It reads nothing but statistics.
type chooser struct {
	night
	// freshOnly leaves floorplan's own runs unmerged.
	freshOnly bool
	sketcher  sketcher
}

// choice is the groups that pay, best first.
type choice struct {
	groups []Group
	// deferred says that the budget kept something out.
	deferred bool
}

func (c choice) totals() (bytes int64, dailySaving float64) {
	for _, g := range c.groups {
		bytes, dailySaving = bytes+g.Bytes, dailySaving+g.dailySaving
	}
	return bytes, dailySaving
}

func (c chooser) choose(ctx context.Context) (choice, error) {
	keys, err := keyColumns(c.record.Layout.Spec, c.table.Schema)
	if err != nil {
		return choice{}, fmt.Errorf("the table's layout %s no longer fits it (%w): `floorplan optimize` chooses another", c.record.Layout.Spec, err)
	}
	c.sketcher = newSketcher(c.table, filterColumns(c.coming, keys...), c.coming)
	partitions := c.partitions()
	step := progress.Start(ctx, "Weighing files", int64(len(partitions)))
	defer step.Done()
	found := make([]choice, len(partitions))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, files := range partitions {
		workers.Go(func() (err error) {
			defer step.Add(1)
			if err = ctx.Err(); err == nil {
				found[i], err = c.candidates(files)
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return choice{}, err
	}
	return c.withinBudget(found), nil
}

func (c *chooser) partitions() [][]*file {
	runOf := c.record.RunOf()
	partitions := map[string][]*file{}
	for i := range c.table.Files {
		f := &file{File: &c.table.Files[i]}
		if float64(f.DeadRows) < wornDead*float64(f.Whole.Rows) {
			f.run = runOf[record.IDOf(f.Location, f.Size)]
		}
		if f.Whole.Rows > 0 && prune.MayMatch(c.where, f.Whole.Bounds) {
			partitions[f.Partition] = append(partitions[f.Partition], f)
		}
	}
	return slices.Collect(maps.Values(partitions))
}

// candidates lists the groups of one partition that would pay. Each holds the files of the one
// before, so at most one can be taken.
func (c *chooser) candidates(files []*file) (choice, error) {
	scans := reaching(c.tableOf(files), c.coming)
	fresh, runs := c.warm(files, scans)
	var found choice
	var base Group
	weigh := func(sets [][]*file) error {
		for _, set := range sets {
			g, err := c.weigh(set, scans)
			if err != nil {
				return err
			}
			if g.pays() {
				found.groups = append(found.groups, g)
			}
			if base.files == nil || g.net > base.net {
				base = g
			}
		}
		return nil
	}
	affordable := c.affordable(fresh)
	found.deferred = len(affordable) < len(fresh)
	if err := weigh(byHeat(affordable)); err != nil || c.freshOnly {
		return found, err
	}
	err := weigh(byTier(base.files, runs))
	return found, err
}

// warm sorts out other writers' files, hottest first, and our runs, newest first. It leaves out the
// cold: files on which queries spend less over the horizon than rewriting them would cost.
func (c *chooser) warm(files []*file, scans []workload.Scan) (fresh []*file, runs [][]*file) {
	byRun := map[int][]*file{}
	for _, f := range files {
		if f.daily = c.spent(f.File, scans); f.heat()*c.HorizonDays > c.Prices.Ratio() {
			byRun[f.run] = append(byRun[f.run], f)
		}
	}
	fresh = byRun[0]
	delete(byRun, 0)
	slices.SortStableFunc(fresh, func(a, b *file) int { return cmp.Compare(b.heat(), a.heat()) })
	for _, run := range slices.Backward(slices.Sorted(maps.Keys(byRun))) {
		runs = append(runs, byRun[run])
	}
	return fresh, runs
}

func (c *chooser) affordable(files []*file) []*file {
	var kept []*file
	var bytes int64
	for _, f := range files {
		if c.budget == 0 || bytes+f.Size <= c.budget {
			kept, bytes = append(kept, f), bytes+f.Size
		}
	}
	return kept
}

// byHeat proposes the hottest files, and then more each time the heat has halved. A worn file is
// read more for its size than one in order, so this parts them, whoever wrote them. It also stops
// before a file that dwarfs those before it.
func byHeat(files []*file) (sets [][]*file) {
	band, bytes := 0, int64(0)
	for end := 1; end <= len(files); end++ {
		bytes += files[end-1].Size
		if end == len(files) || files[end].heat() < files[band].heat()/2 || files[end].Size > 2*bytes {
			sets, band = append(sets, files[:end]), end
		}
	}
	return sets
}

// byTier proposes some files with ever more of the newest runs, where no run dwarfs the rest.
func byTier(files []*file, runs [][]*file) (sets [][]*file) {
	files = slices.Clip(files)
	total, largest, proposed := rowsOf(files), int64(0), int64(0)
	for _, run := range runs {
		files, total, largest = append(files, run...), total+rowsOf(run), max(largest, rowsOf(run))
		switch {
		case float64(largest) > tierShare*float64(total):
		case total < 2*proposed: // too like the last to be worth a forecast of its own
			sets[len(sets)-1] = files
		default:
			sets, proposed = append(sets, files), total
		}
	}
	return sets
}

func (c *chooser) weigh(files []*file, scans []workload.Scan) (Group, error) {
	g := Group{Partition: files[0].Partition, Files: len(files), Bytes: bytesOf(files), files: files, table: c.tableOf(files)}
	scans = reaching(g.table, scans)
	var err error
	if g.sketched, g.forecast, err = c.forecast(g.table, scans); err != nil {
		return g, err
	}
	var before, after float64
	runs := map[int]bool{0: true}
	for _, f := range files {
		before, runs[f.run] = before+f.daily, true
	}
	for i := range g.forecast {
		after += c.spent(&g.forecast[i], scans)
	}
	if before-after >= minGain*before {
		g.dailySaving = before - after
	}
	cost := c.Prices.Ratio() * float64(g.Bytes)
	g.Runs, g.SavedBytes = len(runs)-1, g.dailySaving*c.HorizonDays
	g.Return, g.net = g.SavedBytes/cost, g.SavedBytes-c.doubt(files)*c.HorizonDays-cost
	return g, nil
}

// doubt is the part of a day's saving that is held back for other writers' files, which no tier keeps
// from being rewritten night after night. Once a table has been put in order, a file that is the bulk of a
// group is as a rule a run that an update has copied, and is not swept up with a few small, worn ones.
func (c *chooser) doubt(files []*file) (daily float64) {
	bulk := tierShare * float64(rowsOf(files))
	for _, f := range files {
		switch {
		case f.run != 0:
		case c.record.FreshShare > 0 && len(files) > 1 && float64(f.Whole.Rows) > bulk:
			daily += bulkGain * f.daily
		default:
			daily += minGain * f.daily
		}
	}
	return daily
}

// spent is what scans read of a file, with a charge for opening it, which is what makes small files dear.
func (c *chooser) spent(f *measure.File, scans []workload.Scan) float64 {
	read := f.ReadAll(scans)
	return read.Bytes + c.Engine.OpenBytes*read.Files
}

// reaching lists the scans that cannot skip some files as a whole.
func reaching(t *measure.Table, scans []workload.Scan) []workload.Scan {
	bounds := t.Together(t.Files).Bounds
	var reaching []workload.Scan
	for _, scan := range scans {
		if prune.MayMatch(scan.Filter, bounds) {
			reaching = append(reaching, scan)
		}
	}
	return reaching
}

func (c *chooser) tableOf(files []*file) *measure.Table {
	plain := make([]measure.File, len(files))
	for i, f := range files {
		plain[i] = *f.File
	}
	return &measure.Table{Schema: c.table.Schema, Files: plain}
}

// withinBudget takes groups in order of their return. A partition's larger group takes the place of
// its smaller if it gains more in all.
func (c *chooser) withinBudget(partitions []choice) choice {
	var all, chosen choice
	for _, p := range partitions {
		all.groups, chosen.deferred = append(all.groups, p.groups...), chosen.deferred || p.deferred
	}
	slices.SortStableFunc(all.groups, byReturn)
	taken, spent := map[string]Group{}, int64(0)
	for _, g := range all.groups {
		held := taken[g.Partition]
		switch more := g.Bytes - held.Bytes; {
		case g.net <= held.net:
		case c.budget > 0 && spent+more > c.budget:
			chosen.deferred = true
		default:
			taken[g.Partition], spent = g, spent+more
		}
	}
	chosen.groups = slices.SortedFunc(maps.Values(taken), byReturn)
	return chosen
}

func byReturn(a, b Group) int {
	return cmp.Or(cmp.Compare(b.Return, a.Return), cmp.Compare(a.Partition, b.Partition))
}
