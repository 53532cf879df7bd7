// Package maintain keeps a table in its layout for the least rewriting.
//
// The policy is a function of the files' statistics, the log and the table's record. It reads no
// data, so a dry run makes the same choice as a real one, and a run with nothing to do is cheap.
package maintain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/zeebo/xxh3"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/predicate"
	"floorplan/internal/record"
	"floorplan/internal/rent"
	"floorplan/internal/search"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

const (
	// DefaultHorizonDays is how soon a rewrite must have paid for itself.
	DefaultHorizonDays = 30
	// driftMix is the share of the log that must filter in new ways before other layouts are weighed,
	// and driftGain the share of all reads that one of them must save.
	driftMix, driftGain = 0.25, 0.2
)

// Terms are what the user states.
type Terms struct {
	Engine target.Target
	Prices rent.Prices
	// HorizonDays is how soon a rewrite must have paid for itself.
	HorizonDays float64
	// LogDays, unless zero, is the span of the log.
	LogDays float64
	// KeepLayout rules out a switch, whatever the log says.
	KeepLayout bool
}

// night is everything that one run decides from.
type night struct {
	Terms
	// budget, unless zero, is the most bytes to rewrite, and where says which files may be.
	budget int64
	where  predicate.Filter
	table  *measure.Table
	usage  workload.Usage
	// record is as it will be stored, and earlier is its Watch as it was found.
	record  record.Record
	earlier record.Watch

	// logged is an average day of the log, and coming one of the horizon.
	logged, coming []workload.Scan
	logDays        float64
	assumedRate    bool
	// passedDays have gone by since the record was stored, and the log shows newDays of them.
	passedDays, newDays float64
	// read and unpruned are the bytes per query of the log, with and without skipping.
	read, unpruned float64
	// worn is the share of the order that other writers have undone since the last run.
	worn float64
}

// observe brings the record's watch up to date.
func (n *night) observe(now time.Time) {
	n.logDays, n.assumedRate = spanOf(n.usage, n.LogDays)
	n.logged = averageDay(n.table, n.usage, n.logDays)
	n.coming = coming(n.logged, n.table.Schema, n.HorizonDays, evenly)
	n.read = n.perQuery(n.table.Files, n.logged)
	rowBytes, rows := n.table.RowBytes(), float64(n.table.Size().Rows)
	for _, scan := range n.logged {
		n.unpruned += scan.Weight * search.BytesPerRow(scan, rowBytes) * rows / n.queriesPerDay()
	}
	n.earlier = n.record.Watch
	n.record.Log, n.record.LogEnd, n.record.Rows = digestLog(n.usage), n.usage.Last, n.table.Size().Rows
	n.passedDays, n.newDays = n.daysSinceLastRun(now)
	if n.worn = n.wornShare(); n.worn > 0 || n.newDays > 0 {
		// Wear counts only once it has been seen twice running, so that one backfill does not stop the upkeep.
		days, rate := max(n.newDays, 1), 0.0
		if n.earlier.Worn || n.earlier.WearPerDay*n.HorizonDays > 1 {
			rate = n.worn / days
		}
		n.record.WearPerDay += (rate - n.record.WearPerDay) * (1 - math.Pow(0.5, days))
		n.record.Worn = n.worn > 0
	}
}

func (n *night) queriesPerDay() float64 {
	if n.usage.Queries == 0 {
		return 0
	}
	return n.usage.Queries / n.logDays
}

// perQuery is what the average query reads of some files, given a day's scans.
func (n *night) perQuery(files []measure.File, scans []workload.Scan) float64 {
	some := measure.Table{Schema: n.table.Schema, Files: files}
	return some.ReadAll(scans).Per(n.queriesPerDay()).Bytes
}

// daysSinceLastRun gives the age of the record, and how much of the log is new since then. The same
// file of typical queries may be given every night, and then the clock decides.
func (n *night) daysSinceLastRun(now time.Time) (passed, logged float64) {
	passed = float64(now.Sub(n.record.Ledger.Last().At).Truncate(time.Hour)) / float64(day)
	if !n.usage.Last.IsZero() && !n.earlier.LogEnd.IsZero() {
		passed = float64(n.usage.Last.Sub(n.earlier.LogEnd)) / float64(day)
	} else if n.record.Log != n.earlier.Log {
		return max(passed, n.logDays), n.logDays
	}
	passed = max(passed, 0)
	return passed, min(passed, max(n.logDays, 1))
}

// wornShare is the share of the table that writers have replaced, in so far as the order went with it.
func (n *night) wornShare() float64 {
	present := map[record.FileID]bool{}
	for _, f := range n.table.Files {
		present[record.IDOf(f.Location, f.Size)] = true
	}
	var all, gone int64
	for id, size := range n.earlier.Witnesses {
		if all += size; !present[id] {
			gone += size
		}
	}
	if gone == 0 || n.read == 0 {
		return 0
	}
	return float64(gone) / float64(all) * max(1-n.earlier.FreshShare*n.unpruned/n.read, 0)
}

// lifeDays is how much of the horizon a new order can be expected to last.
func (n *night) lifeDays() float64 {
	wear := n.record.WearPerDay
	if wear <= 0 {
		return n.HorizonDays
	}
	return -math.Expm1(-wear*n.HorizonDays) / wear
}

func (n *night) chooser() chooser {
	c := chooser{night: *n}
	c.HorizonDays = n.lifeDays()
	return c
}

// Drift weighs the table's layout against one made for the log as it is now. Figures are in scanned bytes.
type Drift struct {
	// DailyLoss is the forecast of what a new layout would save, and Lost its sum so far.
	DailyLoss float64 `json:"daily_loss_bytes"`
	Lost      float64 `json:"lost_bytes"`
	// SwitchCost prices the rewriting that the switch would add.
	SwitchCost float64 `json:"switch_cost_bytes"`
}

// due applies the rule of renting or buying: having lost as much as a switch costs, switch. That
// never costs more than twice what foresight would, and a passing change in the log switches nothing.
func (d *Drift) due() bool { return d != nil && d.Lost >= d.SwitchCost }

// weighDrift gives nil unless the log has changed and a switch would pay. upkeep is the choice without one.
// Buckets stay, since a catalog declares them and joins rely on them.
func (n *night) weighDrift(ctx context.Context, upkeep choice) (*Drift, error) {
	if spec := n.record.Layout.Spec; n.KeepLayout || spec.Kind == layout.Bucket || !spec.IsNone() && moved(n.record.Mix, mixOf(n.table.Schema, n.logged)) < driftMix {
		return nil, nil
	}
	afresh := n.chooser()
	afresh.record.Layout, afresh.record.Runs, afresh.record.FreshShare = layout.Layout{Spec: layout.Spec{Kind: layout.Learned}}, nil, 0
	switched, err := afresh.choose(ctx)
	bytes, saving := switched.totals()
	upkeepBytes, upkeepSaving := upkeep.totals()
	drift := Drift{DailyLoss: saving - upkeepSaving, SwitchCost: n.Prices.Ratio() * float64(max(bytes-upkeepBytes, 0))}
	if err != nil || drift.DailyLoss <= driftGain*n.read*n.queriesPerDay() || drift.DailyLoss*afresh.HorizonDays < drift.SwitchCost {
		return nil, err
	}
	drift.Lost = n.earlier.LostBytes + drift.DailyLoss*n.losingDays()
	return &drift, nil
}

// losingDays is how long tonight's loss has gone uncounted. A folder stores nothing on a night without
// a rewrite, which a changed log makes the rule, so a loss seen at both ends of a gap is taken to span it.
func (n *night) losingDays() float64 {
	if n.earlier.Losing {
		return n.passedDays
	}
	return n.newDays
}

// decision is what a night calls for.
type decision struct {
	choice
	drift *Drift
	// rentLoses says that something would pay, if only the writers let it last.
	rentLoses bool
	// switched says that the record has taken another layout.
	switched bool
}

// decide is the policy. If it finds a switch due, its choice is void.
func (n *night) decide(ctx context.Context) (d decision, err error) {
	c := n.chooser()
	if d.choice, err = c.choose(ctx); err != nil {
		return d, err
	}
	if d.drift, err = n.weighDrift(ctx, d.choice); err != nil || d.drift.due() {
		return d, err
	}
	if n.record.Losing = d.drift != nil; n.record.Losing {
		// Runs that are merged now would be rewritten at the switch or, if the change passes, have been cut for it.
		n.record.LostBytes, c.freshOnly = d.drift.Lost, true
		d.choice, err = c.choose(ctx)
		return d, err
	}
	n.record.LostBytes *= math.Pow(0.5, n.passedDays)
	if len(d.groups) == 0 && c.HorizonDays < n.HorizonDays/2 {
		c.HorizonDays = n.HorizonDays
		lasting, err := c.choose(ctx)
		d.rentLoses = len(lasting.groups) > 0
		return d, err
	}
	return d, nil
}

// digest stands for a set of files under this log and these terms.
func (n *night) digest(files map[record.FileID]int64) string {
	var sum uint64
	for id := range files {
		sum += uint64(id)
	}
	for _, f := range n.table.Files {
		if files[record.IDOf(f.Location, f.Size)] > 0 {
			sum += uint64(f.DeadRows) << 32
		}
	}
	terms := fmt.Sprint(sum, n.record.Log, digestFilter(n.where), n.Engine.Name, n.Prices.Ratio(), n.HorizonDays, n.LogDays, n.KeepLayout)
	return fmt.Sprintf("%016x", xxh3.HashString(terms))
}

func (t Terms) orDefault() Terms {
	t.Prices, t.HorizonDays = t.Prices.OrDefault(), cmp.Or(t.HorizonDays, DefaultHorizonDays)
	return t
}
