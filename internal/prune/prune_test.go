package prune

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"floorplan/internal/predicate"
	"floorplan/internal/seeded"
	"floorplan/internal/value"
)

// domains are the awkward values of a float column and of a text column.
var domains = [][]value.Value{
	{value.OfFloat(math.Inf(-1)), value.OfFloat(-1), value.OfFloat(0), value.OfFloat(3), value.OfFloat(5), value.OfFloat(math.Inf(1)), value.NaN, value.Null},
	{value.OfString(""), value.OfString("a"), value.OfString("a\x00"), value.OfString("ab"), value.OfString("b"), value.OfString("\xff"), value.Null},
}

// condition is a filter beside a plain evaluation of the same SQL.
type condition struct {
	filter predicate.Filter
	passes func(row []value.Value) bool
}

func drawCondition(t *rapid.T, depth int) condition {
	if depth > 0 && rapid.Bool().Draw(t, "nested") {
		a, b := drawCondition(t, depth-1), drawCondition(t, depth-1)
		if rapid.Bool().Draw(t, "and") {
			return condition{predicate.And(a.filter, b.filter), func(row []value.Value) bool { return a.passes(row) && b.passes(row) }}
		}
		return condition{predicate.Or(a.filter, b.filter), func(row []value.Value) bool { return a.passes(row) || b.passes(row) }}
	}
	column := rapid.IntRange(0, 1).Draw(t, "column")
	constant := rapid.SampledFrom(domains[column]).Draw(t, "constant")
	set, test := predicate.OneOf(constant), func(v value.Value) bool { return v == constant }
	if constant != value.Null && rapid.Bool().Draw(t, "less") {
		set, test = predicate.SetOf(predicate.Range{Hi: constant}), func(v value.Value) bool { return v.Less(constant) }
	}
	if rapid.Bool().Draw(t, "not") {
		return condition{predicate.In(column, set.Others()), func(row []value.Value) bool { return row[column] != value.Null && !test(row[column]) }}
	}
	return condition{predicate.In(column, set), func(row []value.Value) bool { return test(row[column]) }}
}

// exactBounds are what a careful writer records: NULL and NaN are kept out of min and max.
func exactBounds(rows [][]value.Value, column int) value.Bounds {
	b := value.Bounds{NoNulls: true, NoNaNs: true, OnlyNulls: true}
	for _, row := range rows {
		switch v := row[column]; {
		case v == value.Null:
			b.NoNulls = false
		case v == value.NaN:
			b.NoNaNs, b.OnlyNulls = false, false
		case !b.Known:
			b.Known, b.Min, b.Max, b.OnlyNulls = true, v, v, false
		case v.Less(b.Min):
			b.Min = v
		case b.Max.Less(v):
			b.Max = v
		}
	}
	return b
}

func TestNeverSkipsAMatchingRow(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) []value.Value {
			return []value.Value{rapid.SampledFrom(domains[0]).Draw(t, "float"), rapid.SampledFrom(domains[1]).Draw(t, "text")}
		}), 2, 4).Draw(t, "rows")
		bounds := make([]value.Bounds, len(domains))
		for column := range bounds {
			b := exactBounds(rows[:1], column).Merge(exactBounds(rows[1:], column))
			kept := rapid.IntRange(0, 15).Draw(t, "statistics kept")
			b.Known, b.NoNulls, b.NoNaNs, b.OnlyNulls = b.Known && kept&1 == 0, b.NoNulls && kept&2 == 0, b.NoNaNs && kept&4 == 0, b.OnlyNulls && kept&8 == 0
			bounds[column] = b
		}
		for range 30 {
			c := drawCondition(t, 3)
			if slices.ContainsFunc(rows, c.passes) && !MayMatch(c.filter, bounds) {
				t.Fatalf("%+v skipped %v", c.filter, rows)
			}
			if alone := []value.Bounds{value.BoundsOf(rows[0][0]), value.BoundsOf(rows[0][1])}; MayMatch(c.filter, alone) != c.passes(rows[0]) {
				t.Fatalf("%+v is not exact on the one row %v", c.filter, rows[0])
			}
		}
	})
}

func TestNaNNeedsProof(t *testing.T) {
	three := value.OfFloat(3)
	for _, set := range []predicate.Set{predicate.OneOf(three).Others(), {{Lo: value.OfFloat(5).Next(), Hi: value.Null}}} {
		bounds := value.Bounds{Known: true, Min: three, Max: three, NoNulls: true}
		if !MayHold(&bounds, set) {
			t.Errorf("%v skipped a chunk that may be [3, NaN, 3]", set)
		}
		if bounds.NoNaNs = true; MayHold(&bounds, set) {
			t.Errorf("%v read a chunk of threes", set)
		}
	}
}
