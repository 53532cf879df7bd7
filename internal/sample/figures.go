package sample

import (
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
	ranked := filter.Map(func(column int, set predicate.Set) predicate.Filter {
		return predicate.In(column, few.Columns[column].rankSet(set))
	})
	var passed float64
	for row := range few.Rows {
		if ranked.Matches(func(column int) value.Value { return value.OfUint(uint64(few.Columns[column].Ranks[row])) }) {
			passed++
		}
	}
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
