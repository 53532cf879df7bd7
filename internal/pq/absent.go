package pq

import (
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// addAbsent gives a union the table's outermost columns that none of its files stores: one added
// since, or an Iceberg partition that came from Hive. A copy of the files would otherwise lose them.
func addAbsent(union *node, file *File) error {
	if slices.ContainsFunc(union.children, func(n *node) bool { return n.FieldID.V <= 0 }) {
		return nil // readers that find some ids in a file ignore the fields that have none
	}
	stored := mapLeaves(union.leaves(), file.columns).leafOf
	for i, c := range file.columns {
		// A binary column may be of a fixed length that its type does not tell.
		_, constant := file.source.Constants[i]
		if stored[i] >= 0 || c.FieldID == 0 || c.Partition || len(c.Path) > 1 || !c.Orderable() || c.Type.Kind == value.Binary && !constant {
			continue
		}
		field := &node{Element: elementFor(c.Type), parent: union}
		field.Name = storedPath(c)[0]
		field.Repetition.Set(format.Optional)
		field.FieldID.Set(int32(c.FieldID))
		var err error
		if field.kind, err = column.TypeOf(field.Element); err != nil {
			return err
		}
		union.children = append(union.children, field)
	}
	return nil
}

// promote gives a union's numbers the wider types that the table has given them since its files
// were written. In a copy, partitions of different ages would otherwise disagree.
func promote(union *node, columns schema.Schema) (err error) {
	leaves := union.leaves()
	for col, at := range mapLeaves(leaves, columns).leafOf {
		if at < 0 || columns[col].FieldID == 0 {
			continue
		}
		leaf, now := leaves[at], columns[col].Type
		was := leaf.kind.Value
		wider := now.Bits > was.Bits && (now.Kind == value.Int || now.Kind == value.Float) || now.Precision > was.Precision
		if was.Kind != now.Kind || !wider {
			continue
		}
		field := &node{Element: elementFor(now), parent: leaf.parent}
		field.Repetition = leaf.Repetition
		if field.kind, err = column.TypeOf(field.Element); err == nil {
			err = leaf.widen(field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// elementFor stores a type as Iceberg and Delta prescribe.
func elementFor(t value.Type) (e meta.Element) {
	const int32Digits, uuidBytes = 9, 16
	unit := format.TimeUnit{Value: &format.MicroSeconds{}}
	if t.Unit == time.Nanosecond {
		unit.Value = &format.NanoSeconds{}
	}
	physical := format.Int64
	switch t.Kind {
	case value.Bool:
		physical = format.Boolean
	case value.Int:
		if t.Bits <= 32 {
			physical, e.Logical = format.Int32, meta.LogicalOf(&format.IntType{BitWidth: int8(t.Bits), IsSigned: true})
		}
	case value.Float:
		if physical = format.Double; t.Bits == 32 {
			physical = format.Float
		}
	case value.Decimal:
		e.Logical = meta.LogicalOf(&format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)})
		e.Precision.Set(int32(t.Precision))
		e.Scale.Set(int32(t.Scale))
		if t.Wide() {
			physical = format.FixedLenByteArray
			e.Length.Set(int32(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8)))
		} else if t.Precision <= int32Digits {
			physical = format.Int32
		}
	case value.Date:
		physical, e.Logical = format.Int32, meta.LogicalOf(&format.DateType{})
	case value.Time:
		e.Logical = meta.LogicalOf(&format.TimeType{Unit: unit})
	case value.Timestamp:
		e.Logical = meta.LogicalOf(&format.TimestampType{IsAdjustedToUTC: t.Zoned, Unit: unit})
	case value.UUID:
		physical, e.Logical = format.FixedLenByteArray, meta.LogicalOf(&format.UUIDType{})
		e.Length.Set(uuidBytes)
	case value.String:
		physical, e.Logical = format.ByteArray, meta.LogicalOf(&format.StringType{})
		e.Converted.Set(deprecated.UTF8)
	default:
		physical = format.ByteArray
	}
	e.Type.Set(physical)
	return e
}
