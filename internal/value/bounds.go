package value

// Bounds is what statistics prove about one column of one unit. The zero Bounds proves nothing.
type Bounds struct {
	Min, Max Value
	// Known says that every value but NULL and NaN lies in [Min, Max]. The ends need not occur.
	Known bool
	// NoNulls, NoNaNs and OnlyNulls are false when the statistics do not say. Whoever makes
	// Bounds for a column that is not a Float sets NoNaNs.
	NoNulls   bool
	NoNaNs    bool
	OnlyNulls bool
}

// BoundsOf describes a unit in which every row holds v, such as a partition.
func BoundsOf(v Value) Bounds {
	if v == Null {
		return Bounds{OnlyNulls: true, NoNaNs: true}
	}
	return Bounds{Known: true, Min: v, Max: v, NoNulls: true, NoNaNs: true}
}

// Merge describes the rows of two units together.
func (b Bounds) Merge(other Bounds) Bounds {
	if b.OnlyNulls {
		b, other = other, b
	}
	if other.OnlyNulls {
		b.NoNulls = false
		return b
	}
	merged := Bounds{NoNulls: b.NoNulls && other.NoNulls, NoNaNs: b.NoNaNs && other.NoNaNs}
	if b.Known && other.Known {
		merged.Known, merged.Min, merged.Max = true, b.Min, b.Max
		if other.Min.Less(b.Min) {
			merged.Min = other.Min
		}
		if b.Max.Less(other.Max) {
			merged.Max = other.Max
		}
	}
	return merged
}
