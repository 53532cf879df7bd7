package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/value"
)

const (
	julianEpochDay = 2_440_588
	microsPerDay   = 86_400_000_000
)

// Vector gives the slots as SQL values. It shares memory with the column wherever it can.
func (c *Column) Vector() value.Vector {
	v := c.entries()
	if c.coded() {
		v.Codes = c.Codes
	}
	if len(c.Defs) > 0 {
		v.Nulls = make([]bool, len(c.Defs))
		for i, def := range c.Defs {
			v.Nulls[i] = def < c.Type.MaxDef
		}
	}
	return v
}

func (c *Column) entries() value.Vector {
	t := c.Type
	v := value.Vector{Type: t.Value}
	switch {
	case t.Value.Wide():
		c.wideEntries(&v)
	case t.Value.Kind == value.Float:
		v.Words = mapWords(c.Words, func(w uint64) uint64 { return value.FloatWord(t.float(w)) })
	case t.Physical == format.Int96:
		v.Words = mapWords(c.Words, func(w uint64) uint64 { return value.IntWord(int96Micros(c.bytes(w))) })
	case t.Spans():
		v.Words = mapWords(c.Words, func(w uint64) uint64 {
			var digits [8]byte
			signExtend(digits[:], c.bytes(w))
			return binary.BigEndian.Uint64(digits[:]) ^ signBit
		})
	default:
		v.Words = c.Words
	}
	return v
}

func (c *Column) wideEntries(v *value.Vector) {
	t, size := c.Type, 0
	if t.Spans() {
		size = totalLength(c.Words)
	}
	v.Data, v.Offsets = make([]byte, 0, size), make([]int, len(c.Words)+1)
	var number [8]byte
	for i, w := range c.Words {
		stored := number[:]
		if t.Spans() {
			stored = c.bytes(w)
		} else {
			binary.BigEndian.PutUint64(stored, w^signBit)
		}
		if t.Value.Kind == value.Decimal {
			var digits []byte
			v.Data, digits = extend(v.Data, t.Value.DecimalBytes())
			signExtend(digits, stored)
			digits[0] ^= 0x80
		} else {
			v.Data = append(v.Data, stored...)
		}
		v.Offsets[i+1] = len(v.Data)
	}
}

func mapWords(words []uint64, f func(uint64) uint64) []uint64 {
	mapped := make([]uint64, len(words))
	for i, w := range words {
		mapped[i] = f(w)
	}
	return mapped
}

// signExtend fills dst with a big-endian integer of another length.
func signExtend(dst, src []byte) {
	padding := max(len(dst)-len(src), 0)
	var sign byte
	if len(src) > 0 {
		sign = byte(int8(src[0]) >> 7)
	}
	fill(dst[:padding], sign)
	copy(dst[padding:], src[max(len(src)-len(dst), 0):])
}

func int96Micros(b []byte) int64 {
	if len(b) != int96Bytes {
		return 0
	}
	return (int64(int32(le.Uint32(b[8:])))-julianEpochDay)*microsPerDay + value.FloorDiv(int64(le.Uint64(b)), 1000)
}

// SetVector makes the column a copy of a vector of the type's values.
func (c *Column) SetVector(t Type, v value.Vector) error {
	c.Reset(t)
	c.Codes = append(c.Codes, v.Codes...)
	if slices.Contains(v.Nulls, true) {
		c.Defs = repeat(c.Defs, t.MaxDef, len(v.Nulls))
		for row, null := range v.Nulls {
			if null {
				c.Defs[row] = 0
			}
		}
		if !slices.Contains(v.Nulls, false) {
			c.Words = repeat(c.Words, 0, v.Entries())
			return nil
		}
	}
	return c.appendEntries(&v)
}

func (c *Column) appendEntries(v *value.Vector) error {
	t := c.Type
	if !t.Spans() && !t.Value.Wide() && t.Value.Kind != value.Float {
		c.Words = append(c.Words, v.Words...)
		return nil
	}
	for i := range v.Entries() {
		switch {
		case t.Value.Kind == value.Opaque || t.Value.Kind == value.Float && t.Length == 2:
			return fmt.Errorf("values cannot be converted to %s", t.Value)
		case t.Value.Kind == value.Float:
			c.Words = append(c.Words, t.wordOfFloat(v.Entry(i).Float()))
		case t.Physical == format.Int96:
			at := v.Entry(i).Int()
			day := value.FloorDiv(at, microsPerDay)
			c.appendBytes(le.AppendUint32(le.AppendUint64(nil, uint64(at-day*microsPerDay)*1000), uint32(day+julianEpochDay)))
		case t.Value.Kind == value.Decimal:
			c.appendDecimal(v.Entry(i))
		default:
			c.appendBytes(v.EntryBytes(i))
		}
	}
	return nil
}

func (c *Column) appendDecimal(v value.Value) {
	digits := []byte(v.Bytes)
	if len(digits) == 0 {
		digits = binary.BigEndian.AppendUint64(nil, v.Word)
	}
	digits[0] ^= 0x80
	switch {
	case !c.Type.Spans():
		c.Words = append(c.Words, binary.BigEndian.Uint64(digits[len(digits)-8:])^signBit)
	case c.Type.Length == 0:
		c.appendBytes(digits)
	default:
		stored := make([]byte, c.Type.Length)
		signExtend(stored, digits)
		c.appendBytes(stored)
	}
}

// Convert changes the values to a type that holds them all exactly, or fails. Its levels must be the same.
func (c *Column) Convert(to Type) error {
	from := c.Type
	switch {
	case from.SameValues(to), from.Physical == format.ByteArray && to.Physical == format.ByteArray && to.Value.Kind == value.Binary:
	case from.Value.Kind == value.Float && to.Value.Kind == value.Float && to.Length > from.Length:
		// Not by way of a vector, which has only one zero.
		for i, w := range c.Words {
			c.Words[i] = to.wordOfFloat(from.float(w))
		}
	default:
		return c.convertValues(to)
	}
	c.Type = to
	return nil
}

func (c *Column) convertValues(to Type) error {
	if c.Type.Physical == format.Int96 {
		for _, w := range c.Words {
			if b := c.bytes(w); len(b) > 0 && int64(le.Uint64(b))%1000 != 0 {
				return errors.New("its INT96 times have nanoseconds, which the other files' type would lose")
			}
		}
	}
	v := c.Vector()
	if err := Cast(&v, to.Value, true); err != nil {
		return err
	}
	c.Type, c.Words, c.Data = to, nil, nil
	return c.appendEntries(&v)
}

// Bound reads a bound as statistics hold it, and reports whether it is one.
func (t Type) Bound(stored []byte) (value.Value, bool) {
	c := Column{Type: t}
	switch {
	case stored == nil || !t.Ordered():
		return value.Value{}, false
	case t.Spans() && t.Value.Kind != value.Decimal:
		return value.OfString(string(stored)), true
	case t.Physical == format.Boolean:
		return value.OfBool(len(stored) == 1 && stored[0] != 0), len(stored) == 1
	case len(stored) == 0 || t.Length > 0 && len(stored) != t.Length:
		return value.Value{}, false
	case t.Spans():
		c.appendBytes(stored)
	default:
		c.Words = make([]uint64, 1)
		t.readNumbers(c.Words, stored)
	}
	entries := c.entries()
	v := entries.Entry(0)
	return v, t.Value.Kind != value.Float || !math.IsNaN(v.Float())
}
