package sample

import (
	"slices"

	"floorplan/internal/predicate"
	"floorplan/internal/value"
)

// Distinct estimates the number of values that a drawn column has in the table, by Haas and
// Stokes's Duj1, which gives the row count when nothing repeats and the sample's own when all does.
func (s *Sample) Distinct(column int) float64 {
	c := s.Columns[column]
	rows, once := float64(c.Before[c.Values()]), 0.0
	for rank := range c.Values() {
		if c.Count(rank) == 1 {
			once++
		}
	}
	if rows == 0 {
		return 0
	}
	return rows * float64(c.Values()) / (rows - once + once/max(s.Scale(), 1))
}

// TopShare is the part of the rows that hold a drawn column's commonest value. NULL counts as one.
func (s *Sample) TopShare(column int) float64 {
	c, most := s.Columns[column], 0
	for rank := range c.Values() + 1 {
		most = max(most, c.Count(rank))
	}
	return float64(most) / float64(max(s.Rows, 1))
}

// Drawn keeps what a filter says of the sample's columns.
func (s *Sample) Drawn(filter predicate.Filter) predicate.Filter {
	return filter.Only(func(column int) bool { return s.Columns[column] != nil })
}

// Selectivity estimates the share of rows that pass a filter. Where too few sampled rows pass
// to count, it takes the columns to be independent.
func (s *Sample) Selectivity(filter predicate.Filter) float64 {
	const enough = 8
	if filter = s.Drawn(filter); s.Rows == 0 {
		return 0
	}
	guess := s.independent(filter)
	if filter.Op == predicate.OpIn || filter.Always() {
		return guess
	}
	few := s.few()
	passed := float64(len(few.passing(filter, few.allRows())))
	if passed < enough && float64(few.Rows) < float64(s.TableRows) {
		return min(guess, enough/float64(few.Rows))
	}
	return passed / float64(few.Rows)
}

func (s *Sample) independent(filter predicate.Filter) float64 {
	if filter.Op == predicate.OpIn {
		c, rows := s.Columns[filter.Column], 0.0
		for _, r := range filter.Set {
			// What the sample lacks may still be one of the table's rows.
			rows += max(float64(c.Before[c.Rank(r.Hi)]-c.Before[c.Rank(r.Lo)]), 1/s.Scale())
		}
		return min(rows/float64(s.Rows), 1)
	}
	all, none := 1.0, 1.0
	for _, arg := range filter.Args {
		share := s.independent(arg)
		all, none = all*share, none*(1-share)
	}
	if filter.Op == predicate.OpOr {
		return 1 - none
	}
	return all
}

// Reach gives the bounds of a drawn column over the sampled rows that pass a filter.
func (s *Sample) Reach(filter predicate.Filter, column int) value.Bounds {
	passes := make([]uint32, s.Rows)
	for _, row := range s.passing(s.Drawn(filter), s.allRows()) {
		passes[row] = 1
	}
	return s.Columns[column].Bounds(passes, 2)[1]
}

func (s *Sample) allRows() []uint32 {
	rows := make([]uint32, s.Rows)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// passing keeps the rows that pass a filter, a term at a time, and uses up its argument.
func (s *Sample) passing(filter predicate.Filter, rows []uint32) []uint32 {
	switch filter.Op {
	case predicate.OpIn:
		c := s.Columns[filter.Column]
		var edges []uint32 // a rank passes if an odd number of them are at or below it
		for _, r := range filter.Set {
			edges = append(edges, uint32(c.Rank(r.Lo)), uint32(c.Rank(r.Hi)))
		}
		return slices.DeleteFunc(rows, func(row uint32) bool {
			atMost, _ := slices.BinarySearch(edges, c.Ranks[row]+1)
			return atMost%2 == 0
		})
	case predicate.OpOr:
		var either []uint32
		for _, arg := range filter.Args {
			either = append(either, s.passing(arg, slices.Clone(rows))...)
		}
		slices.Sort(either)
		return slices.Compact(either)
	default:
		for _, arg := range filter.Args {
			rows = s.passing(arg, rows)
		}
		return rows
	}
}
