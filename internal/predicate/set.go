// Package predicate is floorplan's own form of a filter: sets of values, joined by AND and OR.
package predicate

import (
	"slices"
	"sort"

	"floorplan/internal/value"
)

// Range holds the values from Lo up to, but not including, Hi. The zero Value leaves it open
// below, and value.Null open above.
type Range struct{ Lo, Hi value.Value }

// Point reports whether the range is one value.
func (r Range) Point() bool { return r.Hi == r.Lo.Next() }

// Set is some of a column's values, NULL perhaps among them, as sorted ranges that do not touch.
type Set []Range

// SetOf unites ranges given in any order.
func SetOf(ranges ...Range) Set {
	sorted := slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return !r.Lo.Less(r.Hi) })
	slices.SortFunc(sorted, func(a, b Range) int { return value.Compare(a.Lo, b.Lo) })
	set := sorted[:0]
	for _, r := range sorted {
		if last := len(set) - 1; last < 0 || set[last].Hi.Less(r.Lo) {
			set = append(set, r)
		} else if set[last].Hi.Less(r.Hi) {
			set[last].Hi = r.Hi
		}
	}
	return set
}

// OneOf is the set of the given values. With value.Null it is IS NULL.
func OneOf(values ...value.Value) Set {
	ranges := make([]Range, len(values))
	for i, v := range values {
		ranges[i] = Range{v, v.Next()}
	}
	return SetOf(ranges...)
}

// Union holds what either set holds.
func (s Set) Union(other Set) Set { return SetOf(slices.Concat(s, other)...) }

// Intersect holds what both sets hold.
func (s Set) Intersect(other Set) Set {
	var both Set
	for len(s) > 0 && len(other) > 0 {
		if other[0].Hi.Less(s[0].Hi) {
			s, other = other, s
		}
		r := s[0]
		if r.Lo.Less(other[0].Lo) {
			r.Lo = other[0].Lo
		}
		if r.Lo.Less(r.Hi) {
			both = append(both, r)
		}
		s = s[1:]
	}
	return both
}

// Others holds the values that s lacks, and never NULL: SQL's NOT.
func (s Set) Others() Set {
	gaps := make([]Range, 0, len(s)+1)
	var from value.Value
	for _, r := range s {
		gaps = append(gaps, Range{from, r.Lo})
		from = r.Hi
	}
	return SetOf(append(gaps, Range{from, value.Null})...)
}

// Overlaps reports whether the set holds anything from least to most, both included.
func (s Set) Overlaps(least, most value.Value) bool {
	i := sort.Search(len(s), func(i int) bool { return least.Less(s[i].Hi) })
	return i < len(s) && !most.Less(s[i].Lo)
}

// Contains reports whether the set holds v, which may be value.Null.
func (s Set) Contains(v value.Value) bool { return s.Overlaps(v, v) }

// Points lists the set's values, if it is an equality or an IN list.
func (s Set) Points() ([]value.Value, bool) {
	points := make([]value.Value, len(s))
	for i, r := range s {
		if !r.Point() {
			return nil, false
		}
		points[i] = r.Lo
	}
	return points, true
}

// Shift moves a set of a narrow type by so many steps. Open ends, and NULL, stay.
func (s Set) Shift(steps int64) Set {
	move := func(v value.Value) value.Value {
		if v != (value.Value{}) && v.Less(value.Null) {
			v.Word += uint64(steps)
		}
		return v
	}
	ranges := make([]Range, len(s))
	for i, r := range s {
		ranges[i] = Range{move(r.Lo), move(r.Hi)}
	}
	return SetOf(ranges...)
}
