package column

import (
	"errors"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/meta"
	"floorplan/internal/value"
)

// Type is a leaf's type, as stored and as SQL sees it.
type Type struct {
	Physical format.Type
	// Length is the size of one value in bytes, and 0 for booleans and byte arrays.
	Length int
	Value  value.Type
	// Void marks the type of a column whose writer saw only NULLs.
	Void bool
	// Categorical marks a column that Arrow reads as a dictionary, which it can do from few encodings.
	// Ranked adds that the dictionary's own order has a meaning, as in low, medium, high.
	Categorical, Ranked bool
	// MaxDef and MaxRep are the leaf's greatest definition and repetition levels.
	MaxDef, MaxRep uint8
}

const (
	int96Bytes       = 12
	maxDecimalDigits = 76
)

// TypeOf reads a leaf's type, but for its levels.
func TypeOf(e meta.Element) (Type, error) {
	t := Type{Physical: e.Type.V}
	switch t.Physical {
	case format.Boolean, format.ByteArray:
	case format.Int32, format.Float:
		t.Length = 4
	case format.Int64, format.Double:
		t.Length = 8
	case format.Int96:
		t.Length = int96Bytes
	case format.FixedLenByteArray:
		if t.Length = int(e.Length.V); t.Length <= 0 || t.Length > maxValueBytes {
			return t, errors.New("a fixed-length column has no valid length")
		}
	default:
		return t, errors.New("a column has an unknown physical type")
	}
	logical := e.Logical.Value()
	if e.Logical == (meta.Logical{}) {
		if !e.Converted.Valid {
			t.Value = t.unannotated()
			return t, nil
		}
		logical = modernise(e)
	}
	_, t.Void = logical.(*format.NullType)
	var fits bool
	if t.Value, fits = t.annotated(logical); !fits {
		t.Value = value.Type{Kind: value.Opaque}
	}
	return t, nil
}

// TypeFor gives a way to hold values, or NULL, that no file stores.
func TypeFor(v value.Type) Type {
	switch {
	case v.Wide():
		return Type{Physical: format.ByteArray, Value: v, MaxDef: 1}
	case v.Kind == value.Float:
		return Type{Physical: format.Double, Length: 8, Value: v, MaxDef: 1}
	default:
		return Type{Physical: format.Int64, Length: 8, Value: v, MaxDef: 1}
	}
}

func (t Type) unannotated() value.Type {
	switch t.Physical {
	case format.Boolean:
		return value.Type{Kind: value.Bool}
	case format.Int32, format.Int64:
		return value.Type{Kind: value.Int, Bits: 8 * t.Length}
	case format.Float, format.Double:
		return value.Type{Kind: value.Float, Bits: 8 * t.Length}
	case format.Int96:
		// As Spark and DuckDB read it: nanoseconds would not reach the year 9999.
		return value.Type{Kind: value.Timestamp, Unit: time.Microsecond}
	default:
		return value.Type{Kind: value.Binary}
	}
}

// annotated also reports whether the annotation is known, and suits the physical type.
func (t Type) annotated(logical format.LogicalTypeValue) (value.Type, bool) {
	fixed := t.Physical == format.FixedLenByteArray
	array := fixed || t.Physical == format.ByteArray
	switch l := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return value.Type{Kind: value.String}, array
	case *format.BsonType:
		return value.Type{Kind: value.Binary}, array
	case *format.UUIDType:
		return value.Type{Kind: value.UUID}, fixed && t.Length == 16
	case *format.Float16Type:
		return value.Type{Kind: value.Float, Bits: 16}, fixed && t.Length == 2
	case *format.DateType:
		return value.Type{Kind: value.Date}, t.integer()
	case *format.IntType:
		if l.IsSigned {
			return value.Type{Kind: value.Int, Bits: int(l.BitWidth)}, t.integer()
		}
		return value.Type{Kind: value.Uint, Bits: int(l.BitWidth)}, t.integer()
	case *format.DecimalType:
		valid := 0 <= l.Scale && l.Scale <= l.Precision && l.Precision <= maxDecimalDigits
		return value.Type{Kind: value.Decimal, Precision: int(l.Precision), Scale: int(l.Scale)}, valid && (array || t.integer())
	case *format.TimeType:
		if l.Unit.Value != nil {
			return value.Type{Kind: value.Time, Unit: l.Unit.Value.Duration()}, t.integer()
		}
	case *format.TimestampType:
		if l.Unit.Value != nil {
			return value.Type{Kind: value.Timestamp, Unit: l.Unit.Value.Duration(), Zoned: l.IsAdjustedToUTC}, t.integer()
		}
	}
	return value.Type{}, false
}

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}
)

var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8:            &format.StringType{},
	deprecated.Enum:            &format.EnumType{},
	deprecated.Json:            &format.JsonType{},
	deprecated.Bson:            &format.BsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{IsAdjustedToUTC: true, Unit: millis},
	deprecated.TimeMicros:      &format.TimeType{IsAdjustedToUTC: true, Unit: micros},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: millis},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: micros},
	deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Int32:           &format.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Int64:           &format.IntType{BitWidth: 64, IsSigned: true},
	deprecated.Uint8:           &format.IntType{BitWidth: 8},
	deprecated.Uint16:          &format.IntType{BitWidth: 16},
	deprecated.Uint32:          &format.IntType{BitWidth: 32},
	deprecated.Uint64:          &format.IntType{BitWidth: 64},
}

func modernise(e meta.Element) format.LogicalTypeValue {
	if e.Converted.V == deprecated.Decimal {
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return convertedTypes[e.Converted.V]
}

func (t Type) integer() bool { return t.Physical == format.Int32 || t.Physical == format.Int64 }

// Spans reports whether a word locates a value in Column.Data, rather than being the value.
func (t Type) Spans() bool {
	if t.Physical == format.FixedLenByteArray {
		return t.Value.Kind != value.Float && (t.Value.Kind != value.Decimal || t.Length > 8)
	}
	return t.Physical == format.ByteArray || t.Physical == format.Int96
}

// Ordered reports whether Parquet defines bounds for the type.
func (t Type) Ordered() bool { return t.Value.Kind != value.Opaque && t.Physical != format.Int96 }

// SameValues reports whether two types store their values alike.
func (t Type) SameValues(other Type) bool {
	return t.Physical == other.Physical && t.Length == other.Length && t.Value == other.Value
}
