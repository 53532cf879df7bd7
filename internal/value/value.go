// Package value holds column values in a form whose plain order is SQL's order, so that
// sorting, cutting and pruning need no knowledge of types.
package value

import (
	"cmp"
	"math"
	"strings"
)

// Value is one cell, normalised: values of one Type compare by Word and then by Bytes.
// A narrow type uses Word alone and a wide type Bytes alone. The zero Value is the least of any type.
type Value struct {
	Word  uint64
	Bytes string
}

var (
	// Null is SQL's NULL. It sorts after every value of every type.
	Null = Value{Word: math.MaxUint64, Bytes: "\xff"}
	// NaN stands for every floating-point NaN. It sorts after +Inf.
	NaN = Value{Word: nanWord}
)

const (
	signBit = 1 << 63
	nanWord = 0xfff8 << 48
)

// Compare orders two values of one type.
func Compare(a, b Value) int {
	if a.Word != b.Word {
		return cmp.Compare(a.Word, b.Word)
	}
	return strings.Compare(a.Bytes, b.Bytes)
}

// Less reports whether v sorts before other.
func (v Value) Less(other Value) bool { return Compare(v, other) < 0 }

// Next is the least Value above v. It bounds ranges, and may be no value of v's type.
func (v Value) Next() Value { return Value{Word: v.Word, Bytes: v.Bytes + "\x00"} }

// IntWord normalises a signed integer, and so a date, a time, a timestamp or a narrow decimal.
func IntWord(n int64) uint64 { return uint64(n) ^ signBit }

// FloatWord normalises a float of any width. The two zeros become one, and so do all NaNs.
func FloatWord(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return nanWord
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | signBit
}

// OfInt makes a value of kind Int, or of another kind that is stored as a signed integer.
func OfInt(n int64) Value { return Value{Word: IntWord(n)} }

// OfUint makes a value of kind Uint.
func OfUint(n uint64) Value { return Value{Word: n} }

// OfFloat makes a value of kind Float.
func OfFloat(f float64) Value { return Value{Word: FloatWord(f)} }

// OfString makes a value of kind String, Binary or UUID.
func OfString(s string) Value { return Value{Bytes: s} }

// OfBool makes a value of kind Bool.
func OfBool(b bool) Value {
	if b {
		return Value{Word: 1}
	}
	return Value{}
}

// Int undoes OfInt.
func (v Value) Int() int64 { return int64(v.Word ^ signBit) }

// Float undoes OfFloat.
func (v Value) Float() float64 {
	if v.Word&signBit == 0 {
		return math.Float64frombits(^v.Word)
	}
	return math.Float64frombits(v.Word &^ signBit)
}
