package iceberg

import (
	"fmt"
	"iter"
	"math"
	"math/big"
	"net/url"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// partitionName is equal for two files just when they have one spec and one tuple.
func (s *state) partitionName(file ice.DataFile) string {
	var parts []string
	if id := int(file.SpecID()); id != s.Metadata().DefaultPartitionSpec() {
		parts = append(parts, fmt.Sprint("_spec=", id))
	}
	return strings.Join(append(parts, s.tupleNames(s.specs[file.SpecID()], file.Partition())...), "/")
}

// tupleNames writes each field of a partition as name=value.
func (s *state) tupleNames(spec ice.PartitionSpec, tuple map[int]any) []string {
	var parts []string
	for _, field := range spec.Fields() {
		held := tuple[field.FieldID]
		text := fmt.Sprint(held)
		if source, found := s.types[field.SourceID()]; found {
			text = field.Transform.ToHumanStrType(field.Transform.ResultType(source), held)
		}
		switch text = url.PathEscape(text); {
		case held == nil:
			text = "null"
		case text == "null":
			text = "%6Eull"
		}
		parts = append(parts, url.PathEscape(field.Name)+"="+text)
	}
	return parts
}

// partitionValue is one field of a file's partition.
type partitionValue struct {
	transform ice.Transform
	held      any
}

// partitionsOn yields a file's partition values, each with the index of the column that it was made from.
func (s *state) partitionsOn(file ice.DataFile, columns schema.Schema) iter.Seq2[int, partitionValue] {
	return func(yield func(int, partitionValue) bool) {
		tuple := file.Partition()
		for _, field := range fieldsOf(s.specs[file.SpecID()]) {
			held, recorded := tuple[field.FieldID]
			if i := indexOf(columns, field.SourceID()); i >= 0 && recorded && !yield(i, partitionValue{field.Transform, held}) {
				return
			}
		}
	}
}

// provenBy is what a partition value proves about the column that it was made from.
func provenBy(transform ice.Transform, t value.Type, held any) value.Bounds {
	switch transform.(type) {
	case ice.VoidTransform, ice.UnknownTransform:
		return value.Bounds{}
	}
	if held == nil {
		return value.BoundsOf(value.Null)
	}
	low, high, known := preimage(transform, t, held)
	if !known || low == value.NaN {
		return value.Bounds{NoNulls: true}
	}
	return value.Bounds{Known: true, Min: low, Max: high, NoNulls: true, NoNaNs: true}
}

// preimage bounds the values that a transform maps to one result.
func preimage(transform ice.Transform, t value.Type, held any) (low, high value.Value, known bool) {
	switch transform := transform.(type) {
	case ice.IdentityTransform:
		low, known = valueOf(t, held)
		return low, low, known
	case ice.TruncateTransform:
		if low, known = valueOf(t, held); known {
			high, known = truncatedThrough(t, low, transform.Width)
		}
		return low, high, known
	case ice.YearTransform, ice.MonthTransform, ice.DayTransform, ice.HourTransform:
		ordinal, known := valueOf(value.Type{Kind: value.Int}, held)
		first := int(ordinal.Int())
		if first <= 0 {
			first-- // Iceberg before 0.11 rounded times before 1970 up
		}
		low, lowFits := t.OfTime(periodStart(transform, first))
		high, highFits := t.OfTime(periodStart(transform, int(ordinal.Int())+1).Add(-time.Nanosecond))
		return low, high, known && lowFits && highFits
	}
	return low, high, false
}

func periodStart(transform ice.Transform, ordinal int) time.Time {
	epoch := time.Unix(0, 0).UTC()
	switch transform.(type) {
	case ice.YearTransform:
		return epoch.AddDate(ordinal, 0, 0)
	case ice.MonthTransform:
		return epoch.AddDate(0, ordinal, 0)
	case ice.DayTransform:
		return epoch.AddDate(0, 0, ordinal)
	}
	return time.Date(1970, time.January, 1, ordinal, 0, 0, 0, time.UTC)
}

// truncatedThrough bounds from above the values that truncate to start.
func truncatedThrough(t value.Type, start value.Value, width int) (value.Value, bool) {
	switch t.Kind {
	case value.Int:
		// The least integers truncate to a number that has wrapped around to the greatest.
		greatest := int64(math.MaxInt64) >> (64 - t.Bits)
		return value.OfInt(start.Int() + int64(width) - 1), start.Int() <= greatest-int64(width)
	case value.Decimal:
		return t.OfUnscaled(new(big.Int).Add(t.Unscaled(start), big.NewInt(int64(width)-1)))
	case value.String:
		return value.OfString(start.Bytes + "\xff"), true // a byte that UTF-8 never has
	default:
		return value.Value{}, false
	}
}

// intersect joins two proofs about the same rows.
func intersect(a, b value.Bounds) value.Bounds {
	if !a.Known {
		a, b = b, a
	}
	if b.Known && a.Min.Less(b.Min) {
		a.Min = b.Min
	}
	if b.Known && b.Max.Less(a.Max) {
		a.Max = b.Max
	}
	a.NoNulls, a.NoNaNs, a.OnlyNulls = a.NoNulls || b.NoNulls, a.NoNaNs || b.NoNaNs, a.OnlyNulls || b.OnlyNulls
	return a
}
