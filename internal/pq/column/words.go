package column

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/value"
)

const signBit = 1 << 63

var le = binary.LittleEndian

func count(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// floatWord orders the bits of a float of any width: -NaN, -Inf, -0, +0, +Inf, +NaN.
func floatWord(raw uint64, width uint) uint64 {
	raw <<= 64 - width
	return (raw ^ (uint64(int64(raw)>>63) | signBit)) >> (64 - width)
}

// floatBits undoes floatWord.
func floatBits(word uint64, width uint) uint64 {
	word <<= 64 - width
	return (word ^ (uint64(int64(^word)>>63) | signBit)) >> (64 - width)
}

func (t Type) float(word uint64) float64 {
	raw := floatBits(word, uint(8*t.Length))
	switch t.Length {
	case 8:
		return math.Float64frombits(raw)
	case 4:
		return float64(math.Float32frombits(uint32(raw)))
	}
	exponent, fraction := int(raw>>10&31), float64(raw&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return math.Copysign(f, 0.5-float64(raw>>15))
}

// wordOfFloat is for 32 and 64 bits.
func (t Type) wordOfFloat(f float64) uint64 {
	if t.Length == 4 {
		return floatWord(uint64(math.Float32bits(float32(f))), 32)
	}
	return floatWord(math.Float64bits(f), 64)
}

// flip is what an integer's word differs from its two's complement by.
func (t Type) flip() uint64 {
	if t.Value.Kind == value.Uint {
		return 0
	}
	return signBit
}

// normalise turns numbers' stored bits into their words. Bits above the type's length are ignored.
func (t Type) normalise(words []uint64) {
	width := uint(8 * t.Length)
	spare, flip := (64-width)&63, t.flip()
	switch {
	case t.Value.Kind == value.Float:
		for i, w := range words {
			words[i] = floatWord(w, width)
		}
	case flip == 0:
		for i, w := range words {
			words[i] = w << spare >> spare
		}
	default:
		for i, w := range words {
			words[i] = uint64(int64(w<<spare)>>spare) ^ flip
		}
	}
}

func (t Type) bigEndian() bool {
	return t.Physical == format.FixedLenByteArray && t.Value.Kind == value.Decimal
}

// readNumbers fills words from plain-encoded numbers.
func (t Type) readNumbers(words []uint64, src []byte) {
	switch n := t.Length; {
	case t.bigEndian():
		for i := range words {
			var w uint64
			for _, b := range src[i*n : i*n+n] {
				w = w<<8 | uint64(b)
			}
			words[i] = w
		}
	case n == 8:
		for i := range words {
			words[i] = le.Uint64(src[8*i : 8*i+8])
		}
	case n == 4:
		for i := range words {
			words[i] = uint64(le.Uint32(src[4*i : 4*i+4]))
		}
	default:
		for i := range words {
			words[i] = uint64(le.Uint16(src[2*i:]))
		}
	}
	t.normalise(words)
}

// appendNumbers undoes readNumbers.
func (t Type) appendNumbers(dst []byte, words []uint64) []byte {
	n, flip := t.Length, t.flip()
	// Each value is stored as eight bytes, and the next overwrites the excess.
	dst, out := extend(dst, n*len(words)+8)
	switch {
	case t.Value.Kind == value.Float:
		for i, w := range words {
			le.PutUint64(out[i*n:], floatBits(w, uint(8*n)))
		}
	case t.bigEndian():
		for i, w := range words {
			binary.BigEndian.PutUint64(out[i*n:], (w^flip)<<(64-8*n))
		}
	default:
		for i, w := range words {
			le.PutUint64(out[i*n:], w^flip)
		}
	}
	return dst[:len(dst)-8]
}
