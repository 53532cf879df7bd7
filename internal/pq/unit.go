package pq

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Units describes each row group by the table's columns.
func (f *File) Units() []table.Unit {
	units := make([]table.Unit, f.Groups())
	for g := range units {
		group := &f.footer.Groups[g]
		unit := table.Unit{Rows: group.Rows, Bytes: make([]int64, len(f.columns)), Bounds: make([]value.Bounds, len(f.columns))}
		for leaf, col := range f.owner {
			if col >= 0 {
				unit.Bytes[col] += group.Chunks[leaf].Chunk.StoredBytes
			}
		}
		for col := range f.columns {
			unit.Bounds[col] = f.bounds(g, col)
		}
		units[g] = unit
	}
	return units
}

// Nulls counts a column's NULLs in a row group, if the statistics say.
func (f *File) Nulls(group, col int) (int64, bool) {
	if v, ok := f.constant(col); ok && v == value.Null {
		return int64(f.GroupRows(group)), true
	} else if ok {
		return 0, true
	}
	return f.statistics(group, col).Nulls.Get()
}

// NaNs counts a column's NaNs in a row group, if the statistics say.
func (f *File) NaNs(group, col int) (int64, bool) {
	if f.leafOf[col] < 0 {
		return 0, true
	}
	return f.statistics(group, col).NaNs.Get()
}

func (f *File) statistics(group, col int) *meta.Statistics {
	return &f.footer.Groups[group].Chunks[f.leafOf[col]].Chunk.Statistics
}

func (f *File) bounds(group, col int) value.Bounds {
	if !f.columns[col].Orderable() {
		return value.Bounds{}
	}
	if v, ok := f.constant(col); ok {
		return value.BoundsOf(v)
	}
	leaf, stats := f.leafOf[col], *f.statistics(group, col)
	if !f.knownOrder(leaf) {
		stats.Min, stats.Max = nil, nil
	}
	return Bounds(f.leaves[leaf].kind, stats, int64(f.GroupRows(group)), f.columns[col].Type)
}

func (f *File) knownOrder(leaf int) bool {
	return leaf >= len(f.footer.Orders) || f.footer.Orders[leaf] != meta.ColumnOrder{}
}

// Bounds is what the statistics of some rows prove about their values, as another type.
func Bounds(t column.Type, stats meta.Statistics, rows int64, as value.Type) value.Bounds {
	if t.MaxRep > 0 {
		return value.Bounds{}
	}
	nulls, counted := stats.Nulls.Get()
	if counted && nulls == rows && stats.Min == nil && stats.LegacyMin == nil {
		return value.BoundsOf(value.Null)
	}
	b := value.Bounds{
		NoNulls: t.MaxDef == 0 || counted && nulls == 0,
		NoNaNs:  t.Value.Kind != value.Float || stats.NaNs.Valid && stats.NaNs.V == 0,
	}
	if stats.Min == nil && (signedOrder(t) || bytes.Equal(stats.LegacyMin, stats.LegacyMax)) {
		stats.Min, stats.Max = stats.LegacyMin, stats.LegacyMax
	}
	least, hasLeast := t.Bound(stats.Min)
	most, hasMost := t.Bound(stats.Max)
	if cast := column.CasterFor(t.Value, as); hasLeast && hasMost && !most.Less(least) && cast != nil {
		// Values are rounded down as they are read, so both of their bounds are too.
		least, _ = cast(least)
		most, _ = cast(most)
		if least != value.Null && most != value.Null {
			b.Known, b.Min, b.Max = true, least, most
		}
	}
	return b
}

// signedOrder reports whether the legacy bounds were found in the type's own order.
func signedOrder(t column.Type) bool {
	return t.Value.Kind != value.Uint && t.Physical != format.ByteArray && t.Physical != format.FixedLenByteArray
}
