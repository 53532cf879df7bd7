package advise

import (
	"context"
	"slices"
	"strings"

	"floorplan/internal/predicate"
	"floorplan/internal/progress"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// dimensionRows holds a calendar whole. Of a larger dimension, a sample gives nearly the same key range.
const dimensionRows = 100_000

// carryFilters gives each scan of a larger table the range of join keys that the filter on a
// smaller one lets through, as an engine does once it has read the smaller.
func carryFilters(ctx context.Context, tables []*Advice, engine target.Target) error {
	for _, dimension := range tables {
		var links []link
		for _, fact := range tables {
			if fact.Today.Rows > dimension.Today.Rows {
				links = append(links, linksBetween(fact, dimension)...)
			}
		}
		if len(links) > 0 && !engine.JoinRanges {
			progress.Warn(ctx, "the %s engine does not carry filters on %s into the tables that it is joined to; duckdb and trino do (--engine)", engine.Name, dimension.Name)
		} else if len(links) > 0 {
			if err := dimension.carry(ctx, links); err != nil {
				return err
			}
		}
	}
	for _, a := range tables {
		for i, scan := range a.Scans {
			if len(scan.Filter.Columns()) > len(a.Usage.Scans[i].Filter.Columns()) {
				a.Carried += scan.Weight
			}
		}
	}
	return nil
}

// link is a join from one scan of a fact table to a filtered scan of a dimension.
type link struct {
	scan        *workload.Scan
	column, key int
	filter      predicate.Filter
}

func linksBetween(fact, dimension *Advice) (links []link) {
	byQuery := map[int][]workload.Scan{}
	for _, scan := range dimension.Usage.Scans {
		byQuery[scan.Query] = append(byQuery[scan.Query], scan)
	}
	for i := range fact.Scans {
		for _, join := range fact.Scans[i].Joins {
			key, err := dimension.Snapshot.Schema.Key(schema.Path{join.Key})
			if err != nil || !join.Reduces || !dimension.isNamed(join.Table) || !fact.Snapshot.Schema[join.Column].Type.Like(dimension.Snapshot.Schema[key].Type) {
				continue
			}
			// A statement may join the two tables several times on these keys, and then any of them counts.
			var partners []predicate.Filter
			for _, scan := range byQuery[fact.Scans[i].Query] {
				if slices.ContainsFunc(scan.Joins, func(back workload.Join) bool {
					return back.Column == key && fact.isNamed(back.Table) && strings.EqualFold(back.Key, fact.path(join.Column).String())
				}) {
					partners = append(partners, scan.Filter)
				}
			}
			if filter := predicate.Or(partners...); len(partners) > 0 && !filter.Always() {
				links = append(links, link{&fact.Scans[i], join.Column, key, filter})
			}
		}
	}
	return links
}

// isNamed reports whether a name from the log, which may be qualified, is this table's.
func (a *Advice) isNamed(logged string) bool {
	logged, own := "."+strings.ToLower(logged), "."+strings.ToLower(a.Name)
	return strings.HasSuffix(logged, own) || strings.HasSuffix(own, logged)
}

func (a *Advice) carry(ctx context.Context, links []link) error {
	var columns []int
	for _, l := range links {
		columns = append(append(columns, l.key), l.filter.Columns()...)
	}
	slices.Sort(columns)
	rows, err := sample.Draw(ctx, a.Footers, sample.Request{Columns: slices.Compact(columns), Rows: dimensionRows})
	if err != nil {
		return err
	}
	for _, l := range links {
		if keys := rows.Reach(l.filter, l.key); keys.Known {
			l.scan.Filter = predicate.And(l.scan.Filter, predicate.In(l.column, predicate.Set{{Lo: keys.Min, Hi: keys.Max.Next()}}))
		}
	}
	return nil
}
