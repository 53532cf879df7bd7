package iceberg

import (
	"encoding/binary"
	"math"
	"reflect"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"floorplan/internal/value"
)

// valueOf converts a value as iceberg-go holds it, and reports whether the type can hold it.
func valueOf(t value.Type, held any) (value.Value, bool) {
	switch held := held.(type) {
	case nil:
		return value.Null, true
	case bool:
		return value.OfBool(held), t.Kind == value.Bool
	case string:
		return value.OfString(held), t.Wide()
	case []byte:
		return value.OfString(string(held)), t.Wide()
	case uuid.UUID:
		return value.OfString(string(held[:])), t.Wide()
	case ice.Decimal:
		return t.OfUnscaled(held.Val.BigInt())
	case ice.DecimalLiteral:
		return t.OfUnscaled(held.Val.BigInt())
	}
	// Dates, times and timestamps are all named integer types.
	switch number := reflect.ValueOf(held); {
	case number.CanInt():
		return value.OfInt(number.Int()), !t.Wide()
	case number.CanFloat():
		return value.OfFloat(number.Float()), t.Kind == value.Float
	}
	return value.Value{}, false
}

// decode reads a bound. One that was written before its column was widened keeps its old width.
func decode(field ice.Type, raw []byte) (value.Value, bool) {
	t := typeOf(field)
	switch {
	case raw == nil || t.Kind == value.Opaque:
		return value.Value{}, false
	case t.Kind == value.String || t.Kind == value.Binary:
		return value.OfString(string(raw)), true
	case t.Kind == value.Int && len(raw) == 4:
		field = ice.PrimitiveTypes.Int32
	case t.Kind == value.Float && len(raw) == 4:
		field = ice.PrimitiveTypes.Float32
	case t.Kind == value.Timestamp && len(raw) == 4:
		return value.Value{}, false
	}
	literal, err := ice.LiteralFromBytes(field, raw)
	if err != nil {
		return value.Value{}, false
	}
	v, ok := valueOf(t, literal.Any())
	return v, ok && v != value.NaN
}

// encode writes a value that is not NULL in Iceberg's binary form.
func encode(t value.Type, v value.Value) []byte {
	little := binary.LittleEndian
	switch {
	case t.Kind == value.Decimal:
		return value.TwosComplement(t.Unscaled(v))
	case t.Wide():
		return []byte(v.Bytes)
	case t.Kind == value.Bool:
		return []byte{byte(v.Word)}
	case t.Kind == value.Float && t.Bits == 32:
		return little.AppendUint32(nil, math.Float32bits(float32(v.Float())))
	case t.Kind == value.Float:
		return little.AppendUint64(nil, math.Float64bits(v.Float()))
	case t.Kind == value.Date || t.Bits == 32:
		return little.AppendUint32(nil, uint32(v.Int()))
	}
	return little.AppendUint64(nil, uint64(v.Int()))
}

// encodeLower is encode for a lower bound. Iceberg orders -0 before +0, where a Value has one zero.
func encodeLower(t value.Type, v value.Value) []byte {
	raw := encode(t, v)
	if t.Kind == value.Float && v.Float() == 0 {
		raw[len(raw)-1] |= 0x80
	}
	return raw
}
