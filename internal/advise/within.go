package advise

import (
	"cmp"
	"context"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/prune"
	"floorplan/internal/rewrite"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/table"
)

const (
	// Orders are tried on about trialCells values, and on trialKeys columns.
	trialCells, trialKeys = 1_000_000, 5
	// Each key slows the rewrite, so there are at most maxWithin and each must save keySaves.
	maxWithin, keySaves = 2, 0.02
)

// orderLeaves chooses the order within a tree's leaves by encoding a few probes in each of several,
// and then gives all the probes their bytes in that order. Where an order lets the reader skip
// within a leaf, the search's choice stays the first key.
func (a *Advice) orderLeaves(ctx context.Context, options Options, r *rehearsal, columns []int) error {
	l := &a.Plan.Layout
	if l.Tree == nil || len(r.probes) == 0 {
		return nil
	}
	if oneGroupEach := a.Sample.TableRows/a.Sizes.GroupRows < 2*int64(len(a.Units)); oneGroupEach && !options.Target.PageIndexes {
		l.Within = nil
	}
	var few []probe
	for _, i := range sample.Spread(len(r.probes), max(trialCells/len(columns)/int(r.units[r.probes[0].unit].Rows+a.Sizes.GroupRows)*2, 2), 0) {
		few = append(few, r.probes[i])
	}
	heat := a.heat(r, few)
	cost := func(keys []schema.Path) (sum float64, err error) {
		units, err := a.reorder(ctx, options, few, keys, columns)
		for i, unit := range units {
			for column, bytes := range unit.Bytes {
				sum += heat[i][column] * float64(bytes)
			}
		}
		return sum, err
	}
	least, err := cost(l.Within)
	keys := a.heaviestKeys(r, few, heat, columns)
	for grown := true; grown && err == nil && len(l.Within) < maxWithin; {
		l.Within, least, grown, err = addKey(l.Within, least, keys, cost)
	}
	if err != nil || l.Within == nil {
		return err
	}
	units, err := a.reorder(ctx, options, r.probes, l.Within, columns)
	for i, unit := range units {
		r.units[r.probes[i].unit].Bytes = unit.Bytes
	}
	return err
}

// addKey extends an order by the key that saves the most, if one saves enough.
func addKey(order []schema.Path, was float64, keys []schema.Path, cost func([]schema.Path) (float64, error)) (best []schema.Path, least float64, grown bool, err error) {
	best, least = order, was
	for _, key := range keys {
		if slices.ContainsFunc(order, func(p schema.Path) bool { return slices.Equal(p, key) }) {
			continue
		}
		longer := append(slices.Clone(order), key)
		bytes, err := cost(longer)
		if err != nil {
			return nil, 0, false, err
		}
		if bytes < min(least, was*(1-keySaves)) {
			best, least = longer, bytes
		}
	}
	return best, least, len(best) > len(order), nil
}

// heat counts, for each probe and column, the scans that read it.
func (a *Advice) heat(r *rehearsal, probes []probe) [][]float64 {
	scans := search.Thin(a.Scans, 1000, a.RowBytes)
	heat := make([][]float64, len(probes))
	for i, p := range probes {
		heat[i] = make([]float64, len(a.RowBytes))
		for _, scan := range scans {
			if prune.Reaches(scan.Filter, &r.units[p.unit]) {
				for _, column := range scan.Columns {
					heat[i][column] += scan.Weight
				}
			}
		}
	}
	return heat
}

// heaviestKeys lists the columns of which most bytes are read, since an order shrinks its own keys.
func (a *Advice) heaviestKeys(r *rehearsal, probes []probe, heat [][]float64, columns []int) (keys []schema.Path) {
	read := make([]float64, len(a.RowBytes))
	for i, p := range probes {
		for _, column := range columns {
			read[column] += heat[i][column] * float64(r.units[p.unit].Bytes[column])
		}
	}
	for _, column := range slices.SortedStableFunc(slices.Values(columns), func(x, y int) int { return cmp.Compare(read[y], read[x]) }) {
		if found, err := a.Snapshot.Schema.Key(a.path(column)); err == nil && found == column && len(keys) < trialKeys {
			keys = append(keys, a.path(column))
		}
	}
	return keys
}

// reorder encodes each probe again, sorted by some keys.
func (a *Advice) reorder(ctx context.Context, options Options, probes []probe, keys []schema.Path, columns []int) ([]table.Unit, error) {
	parts := make([]rewrite.Part, len(probes))
	for i, p := range probes {
		parts[i] = rewrite.Part{
			Files:  []table.File{p.file},
			Layout: layout.Layout{Spec: layout.Spec{Kind: layout.Sort, Columns: keys}},
			Groups: func(_, group int) bool { return group == p.group },
		}
	}
	job := a.job(options, parts, columns)
	job.Keep = func(int) bool { return true }
	result, err := rewrite.Run(ctx, job)
	return result.Units, err
}
