package advise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/plan"
	"floorplan/internal/rules"
	"floorplan/internal/search"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

const (
	// worthwhile is the least gain that justifies rewriting a table. Less is within a sample's error.
	worthwhile = 1.15
	// mostRows is the share of the rows above which the log is mostly a scan, whatever the order.
	mostRows = 0.5
	// clearlyWorse is the growth at which a shape is pointed out.
	clearlyWorse = 1.1
)

// rank sets each candidate against today's files, on the held-out scans.
func (a *Advice) rank(ctx context.Context) error {
	today, err := a.readToday(ctx, a.Search.HeldOut)
	for _, c := range a.Search.Ranking {
		gain := Gain{1, 1, 1}
		if !c.Layout.Spec.IsNone() {
			gain = gainOver(today, c.Unseen, a.Search.HeldOut)
		}
		a.Ranking = append(a.Ranking, Ranked{Layout: c.Layout.Spec, BytesPerQuery: a.BytesBefore / gain.Times, Gain: gain})
	}
	slices.SortStableFunc(a.Ranking, func(x, y Ranked) int { return cmp.Compare(y.Gain.Times, x.Gain.Times) })
	return err
}

// gainOver is a ratio of two totals, with the interval that the delta method gives its logarithm.
func gainOver(before, after []float64, scans []workload.Scan) Gain {
	const z90 = 1.645
	was, will := search.Total(scans, before), search.Total(scans, after)
	if was == 0 || will == 0 {
		return Gain{1, 1, 1}
	}
	var variance float64
	for i, scan := range scans {
		pull := scan.Weight * (before[i]/was - after[i]/will)
		variance += pull * pull
	}
	spread := math.Exp(z90 * math.Sqrt(variance))
	return Gain{Times: was / will, Low: was / will / spread, High: was / will * spread}
}

// choose takes the user's layout, or else the search's if it is worth a rewrite.
func (a *Advice) choose(ctx context.Context, options Options) error {
	chosen, reason := a.Search.Best, rules.Reason("")
	if options.Layout != nil {
		chosen = a.Search.Find(*options.Layout)
	}
	if options.Layout == nil || chosen == nil {
		reason = a.reasonToStay()
	}
	if reason != "" || chosen == nil {
		a.LeaveAlone(cmp.Or(reason, rules.NoGain))
		return a.compare(ctx)
	}
	a.Layout, a.Units = chosen.Layout.Spec, chosen.Units
	a.Plan = plan.TableFor(a.Snapshot, chosen.Layout, a.Sizes)
	a.Plan.Folders = options.Layout != nil && a.Layout.Partition != nil
	a.markChosen()
	if err := a.rehearse(ctx, options); err != nil {
		return err
	}
	if err := a.compare(ctx); err != nil {
		return err
	}
	if options.Layout == nil && a.BytesAfter >= a.BytesBefore {
		a.LeaveAlone(rules.NoGain) // it reads fewer rows, but they compress worse
	}
	return nil
}

// reasonToStay says why no order is worth a rewrite, if none is.
func (a *Advice) reasonToStay() rules.Reason {
	switch {
	case a.Today.Rows == 0:
		return rules.OneUnit
	case !slices.ContainsFunc(a.Scans, func(s workload.Scan) bool { return !s.Filter.Always() }):
		return rules.NoFilters
	case a.BytesBefore == 0:
		return rules.AlreadyOrdered
	case a.Selectivity > mostRows:
		return rules.Unselective
	}
	best, recut := a.Search.Best, a.Search.Find(layout.Spec{})
	if len(recut.Units) <= len(a.Sample.Parts) && (best == nil || best.Score*worthwhile > recut.Score) {
		return rules.OneUnit
	}
	if best == nil {
		return rules.NoGain
	}
	gain := a.Ranking[slices.IndexFunc(a.Ranking, func(r Ranked) bool { return r.Layout.String() == best.Layout.Spec.String() })].Gain.Times
	// Smaller row groups of the same order gain something on any table. That alone is no reason to
	// rewrite one, unless today's are far too large.
	if gain >= worthwhile && (best.Score*worthwhile <= recut.Score || gain > layout.Spread) {
		return ""
	}
	var unpruned float64
	for _, scan := range a.Search.HeldOut {
		unpruned += scan.Weight * search.BytesPerRow(scan, a.RowBytes) * float64(a.Today.Rows)
	}
	if min(recut.Score, gain*best.Score)*worthwhile < unpruned {
		return rules.AlreadyOrdered
	}
	return rules.NoGain
}

// compare replays the log on today's files and on the predicted units, shape by shape.
func (a *Advice) compare(ctx context.Context) error {
	before, err := a.readToday(ctx, a.Scans)
	after := before
	if a.Changes() {
		after = search.Replay(a.Units, a.Scans, target.Generic())
		for _, index := range a.Bloom {
			index.Spare(after)
		}
	}
	a.Shapes = nil
	index, lastQuery := map[*workload.Shape]int{}, map[*workload.Shape]int{}
	for i, scan := range a.Scans {
		if _, ok := index[scan.Shape]; !ok {
			index[scan.Shape], lastQuery[scan.Shape], a.Shapes = len(a.Shapes), -1, append(a.Shapes, Shape{Text: scan.Shape.Text})
		}
		shape := &a.Shapes[index[scan.Shape]]
		shape.BytesBefore, shape.BytesAfter = shape.BytesBefore+scan.Weight*before[i], shape.BytesAfter+scan.Weight*after[i]
		if lastQuery[scan.Shape] != scan.Query {
			shape.Queries, lastQuery[scan.Shape] = shape.Queries+scan.Statements(), scan.Query
		}
	}
	slices.SortStableFunc(a.Shapes, func(x, y Shape) int { return cmp.Compare(y.BytesBefore, x.BytesBefore) })
	for i := range a.Shapes {
		shape := &a.Shapes[i]
		shape.BytesBefore, shape.BytesAfter = shape.BytesBefore/shape.Queries, shape.BytesAfter/shape.Queries
		shape.Worse = shape.BytesAfter > clearlyWorse*shape.BytesBefore
	}
	if a.BytesAfter = a.BytesBefore; a.Changes() && a.Queries > 0 {
		a.BytesAfter = search.Total(a.Scans, after) / a.Queries
	}
	return err
}
