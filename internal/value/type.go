package value

import (
	"fmt"
	"math/big"
	"time"
)

// Kind is a column's SQL type, without its parameters.
type Kind string

// The kinds. An Opaque column has no order: it is copied, but never a key and never pruned.
const (
	Opaque    Kind = "opaque"
	Bool      Kind = "boolean"
	Int       Kind = "int"
	Uint      Kind = "uint"
	Float     Kind = "float"
	Decimal   Kind = "decimal"   // the unscaled integer
	Date      Kind = "date"      // days since 1970-01-01
	Time      Kind = "time"      // Units since midnight
	Timestamp Kind = "timestamp" // Units since 1970-01-01 00:00
	String    Kind = "string"
	Binary    Kind = "binary"
	UUID      Kind = "uuid" // 16 raw bytes
)

// Type says how to read a Value.
type Type struct {
	Kind      Kind          `json:"kind"`
	Bits      int           `json:"bits,omitempty"`      // Int, Uint and Float
	Precision int           `json:"precision,omitempty"` // Decimal
	Scale     int           `json:"scale,omitempty"`     // Decimal
	Unit      time.Duration `json:"unit_ns,omitempty"`   // Time and Timestamp
	Zoned     bool          `json:"zoned,omitempty"`     // a Timestamp that is an instant
}

const (
	narrowDigits  = 18
	int128Digits  = 38
	secondsPerDay = 24 * 60 * 60
)

// Wide reports whether values of the type live in Bytes rather than in Word.
func (t Type) Wide() bool {
	switch t.Kind {
	case String, Binary, UUID, Opaque:
		return true
	default:
		return t.Kind == Decimal && t.Precision > narrowDigits
	}
}

// Calendar reports whether the type is a date or a timestamp.
func (t Type) Calendar() bool { return t.Kind == Date || t.Kind == Timestamp }

func (t Type) String() string {
	switch t.Kind {
	case Int, Uint, Float:
		return fmt.Sprintf("%s%d", t.Kind, t.Bits)
	case Decimal:
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	default:
		return string(t.Kind)
	}
}

// DecimalBytes is the length of a wide decimal: big-endian two's complement, its sign bit flipped.
func (t Type) DecimalBytes() int {
	if t.Precision > int128Digits {
		return 32
	}
	return 16
}

func (t Type) decimalBias() *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(8*t.DecimalBytes()-1))
}

// OfUnscaled makes a decimal from its digits, and reports whether the type's storage holds them.
func (t Type) OfUnscaled(n *big.Int) (Value, bool) {
	if !t.Wide() {
		return OfInt(n.Int64()), n.IsInt64()
	}
	biased := new(big.Int).Add(n, t.decimalBias())
	if biased.Sign() < 0 || biased.BitLen() > 8*t.DecimalBytes() {
		return Value{}, false
	}
	return Value{Bytes: string(biased.FillBytes(make([]byte, t.DecimalBytes())))}, true
}

// Unscaled undoes OfUnscaled.
func (t Type) Unscaled(v Value) *big.Int {
	if !t.Wide() {
		return big.NewInt(v.Int())
	}
	n := new(big.Int).SetBytes([]byte(v.Bytes))
	return n.Sub(n, t.decimalBias())
}

// OfTime makes the last date or timestamp at or before an instant, in UTC, and reports whether
// the type reaches that far.
func (t Type) OfTime(at time.Time) (Value, bool) {
	if t.Kind == Date {
		return OfInt(FloorDiv(at.Unix(), secondsPerDay)), true
	}
	perSecond, fraction := int64(time.Second/t.Unit), int64(at.Nanosecond())/int64(t.Unit)
	ticks := at.Unix()*perSecond + fraction
	return OfInt(ticks), FloorDiv(ticks, perSecond) == at.Unix()
}

// Time undoes OfTime. A time of day falls on 1970-01-01.
func (t Type) Time(v Value) time.Time {
	if t.Kind == Date {
		return time.Unix(v.Int()*secondsPerDay, 0).UTC()
	}
	perSecond := int64(time.Second / t.Unit)
	return time.Unix(v.Int()/perSecond, v.Int()%perSecond*int64(t.Unit)).UTC()
}

// FloorDiv divides by a positive number, rounding toward minus infinity as calendars do.
func FloorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

// PerDay is the number of values that a date or a timestamp has in a day.
func (t Type) PerDay() int64 {
	if t.Kind == Date {
		return 1
	}
	return secondsPerDay * int64(time.Second/t.Unit)
}

// TwosComplement is the shortest big-endian form of n, as Java's BigInteger gives it.
func TwosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	raw := TwosComplement(new(big.Int).Not(n))
	for i := range raw {
		raw[i] = ^raw[i]
	}
	return raw
}

// Like reports whether a Value means the same in both types.
func (t Type) Like(other Type) bool {
	return t.Kind == other.Kind && t.Scale == other.Scale && t.Unit == other.Unit && t.Wide() == other.Wide()
}
