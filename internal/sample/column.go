package sample

import (
	"slices"
	"sort"
	"unicode/utf8"

	"floorplan/internal/order"
	"floorplan/internal/value"
)

// Column is one sampled column as ranks: 0 for its least value, and Values for NULL.
type Column struct {
	// Ranks are by row.
	Ranks []uint32
	// Before[r] counts the rows of a rank below r, for r up to Values+1.
	Before []uint32
	// entries has the value of each rank, and a last entry that stands for NULL.
	entries value.Vector
}

func rank(v *value.Vector) *Column {
	c := &Column{Ranks: make([]uint32, v.Len()), entries: value.Vector{Type: v.Type}}
	sorted := order.Sort([]value.Vector{*v})
	values := len(sorted)
	for i, row := range sorted {
		if v.IsNull(int(row)) {
			values = min(values, i)
			c.Ranks[row] = uint32(len(c.Before))
			continue
		}
		if i == 0 || !v.SameRows(int(sorted[i-1]), int(row)) {
			c.entries.AppendEntry(v, v.EntryOf(int(row)))
			c.Before = append(c.Before, uint32(i))
		}
		c.Ranks[row] = uint32(len(c.Before) - 1)
	}
	c.entries.Append(value.Value{})
	c.Before = append(c.Before, uint32(values), uint32(len(sorted)))
	return c
}

// take keeps some rows, and only the ranks that they have.
func (c *Column) take(rows []uint32) *Column {
	counts := make([]uint32, c.Values()+1)
	for _, row := range rows {
		counts[c.Ranks[row]]++
	}
	kept := &Column{Ranks: make([]uint32, len(rows)), Before: []uint32{0}, entries: value.Vector{Type: c.entries.Type}}
	renumbered := counts
	for old, count := range counts {
		if count > 0 || old == c.Values() {
			kept.entries.AppendEntry(&c.entries, old)
			renumbered[old] = uint32(len(kept.Before) - 1)
			kept.Before = append(kept.Before, kept.Before[len(kept.Before)-1]+count)
		}
	}
	for i, row := range rows {
		kept.Ranks[i] = renumbered[c.Ranks[row]]
	}
	return kept
}

// Type is the column's type.
func (c *Column) Type() value.Type { return c.entries.Type }

// Values counts the distinct values in the sample, NULL aside.
func (c *Column) Values() int { return len(c.Before) - 2 }

// Count is the number of rows that have a rank.
func (c *Column) Count(rank int) int { return int(c.Before[rank+1] - c.Before[rank]) }

// Value is the value of a rank.
func (c *Column) Value(rank int) value.Value {
	if rank >= c.Values() {
		return value.Null
	}
	return c.entries.Entry(rank)
}

// Rank is the first rank whose value is not below v.
func (c *Column) Rank(v value.Value) int {
	return sort.Search(c.Values()+1, func(rank int) bool { return !c.Value(rank).Less(v) })
}

// Quantile is the rank of the row that has so many rows before it in order.
func (c *Column) Quantile(before int) int {
	return sort.Search(c.Values(), func(rank int) bool { return int(c.Before[rank+1]) > before })
}

// Vector gives the rows as values.
func (c *Column) Vector() value.Vector {
	v := c.entries
	v.Codes = c.Ranks
	if null := c.Values(); c.Count(null) > 0 {
		v.Nulls = make([]bool, len(c.Ranks))
		for row, rank := range c.Ranks {
			v.Nulls[row] = int(rank) == null
		}
	}
	return v
}

// Separator is a value above rank-1 and not above rank. Of text it keeps the shortest such prefix,
// since plans are saved and cuts may be personal data.
func (c *Column) Separator(rank int) value.Value {
	upper := c.Value(rank)
	if kind := c.Type().Kind; upper == value.Null || rank == 0 || kind != value.String && kind != value.Binary {
		return upper
	}
	lower, length := c.Value(rank-1).Bytes, 1
	for upper.Bytes[:length] <= lower {
		length++
	}
	for length < len(upper.Bytes) && !utf8.RuneStart(upper.Bytes[length]) {
		length++
	}
	return value.OfString(upper.Bytes[:length])
}

// Bounds gives the statistics that some units would have, given each row's unit.
func (c *Column) Bounds(unitOf []uint32, units int) []value.Bounds {
	type ranks struct {
		least, most uint32
		nulls       bool
	}
	null := uint32(c.Values())
	seen := slices.Repeat([]ranks{{least: null}}, units)
	for row, rank := range c.Ranks {
		if unit := &seen[unitOf[row]]; rank == null {
			unit.nulls = true
		} else {
			unit.least, unit.most = min(unit.least, rank), max(unit.most, rank)
		}
	}
	all := slices.Repeat([]value.Bounds{value.BoundsOf(value.Null)}, units)
	for i, unit := range seen {
		if unit.least != null {
			most := c.Value(int(unit.most))
			// The rewriter gives a chunk with a NaN no bounds.
			plain := c.Type().Kind != value.Float || most != value.NaN
			all[i] = value.Bounds{Known: plain, Min: c.Value(int(unit.least)), Max: most, NoNulls: !unit.nulls, NoNaNs: plain}
		}
	}
	return all
}
