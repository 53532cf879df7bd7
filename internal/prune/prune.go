// Package prune answers "can this unit hold a match?" for real and simulated units alike. It skips
// only on proof: whatever the statistics leave open is read.
package prune

import (
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/predicate"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// MayMatch reports whether a unit with these bounds, by schema index, can hold a row that passes.
// Nil bounds prove nothing.
func MayMatch(filter predicate.Filter, bounds []value.Bounds) bool {
	return filter.Holds(func(column int, set predicate.Set) bool {
		return bounds == nil || MayHold(&bounds[column], set)
	})
}

// MayHold reports whether a column with these bounds can hold one of set.
//
// NULL and NaN lie outside min and max. A chunk of [3, NaN, 3] has both at 3, yet matches x > 5
// and x != 3, so it is skipped only if its statistics also rule NaN out.
func MayHold(b *value.Bounds, set predicate.Set) bool {
	switch {
	case len(set) == 0:
		return false
	case !b.NoNulls && set.Contains(value.Null):
		return true
	case b.OnlyNulls:
		return false
	case !b.Known:
		return set[0].Lo.Less(value.Null)
	}
	return set.Overlaps(b.Min, b.Max) || !b.NoNaNs && set.Contains(value.NaN)
}

// InBuckets reports whether rows in these buckets can pass. Only an equality or an IN list rules one out.
func InBuckets(filter predicate.Filter, buckets table.Buckets) bool {
	return len(buckets) == 0 || filter.Holds(func(column int, set predicate.Set) bool {
		return !slices.ContainsFunc(buckets, func(b table.Bucket) bool { return b.Column == column && !hashesTo(set, b) })
	})
}

func hashesTo(set predicate.Set, b table.Bucket) bool {
	return slices.ContainsFunc(set, func(r predicate.Range) bool {
		return r.Lo != value.Null && (!r.Point() || layout.IcebergBucket(b.Type, r.Lo, b.Count) == b.Number)
	})
}

// Reaches reports whether the filter cannot skip a unit, by its bounds or by its buckets.
func Reaches(filter predicate.Filter, unit *table.Unit) bool {
	return MayMatch(filter, unit.Bounds) && InBuckets(filter, unit.Buckets)
}

// Kept appends to kept the index of each unit that the filter cannot skip.
func Kept(kept []int, filter predicate.Filter, units []table.Unit) []int {
	for i := range units {
		if Reaches(filter, &units[i]) {
			kept = append(kept, i)
		}
	}
	return kept
}
