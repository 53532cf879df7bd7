// Package column decodes, reorders and encodes the values of one Parquet leaf, without building rows.
package column

import (
	"slices"

	"floorplan/internal/value"
)

// Column is a run of one leaf's rows. A row is one slot or, within a list or a map, one or more.
// A slot is a value or a NULL at some depth.
//
// Every value is one word, so that moving values needs no knowledge of types. A number's word
// loses no bit and compares as the number does. Any other value's word is a span of Data.
type Column struct {
	Type Type
	// Words has an entry for each slot or, when there are Codes, is their dictionary.
	Words []uint64
	Data  []byte
	// Codes are by slot. A slot that is NULL has a valid code or word all the same.
	Codes []uint32
	// Defs is empty when no slot is NULL, and Reps when the leaf is not repeated.
	Defs, Reps []uint8
}

// A span is an offset above a length.
const (
	lengthBits    = 30
	maxValueBytes = 1<<lengthBits - 1
	// MaxDataBytes is how much one Column's Data can hold.
	MaxDataBytes = 1 << (64 - lengthBits)
)

func span(offset, length int) uint64 { return uint64(offset)<<lengthBits | uint64(length) }

func spanLength(word uint64) int { return int(word & maxValueBytes) }

func (c *Column) bytes(word uint64) []byte {
	offset := word >> lengthBits
	return c.Data[offset : offset+word&maxValueBytes]
}

func (c *Column) appendBytes(b []byte) {
	c.Words = append(c.Words, span(len(c.Data), len(b)))
	c.Data = append(c.Data, b...)
}

// Reset empties the column and keeps its memory.
func (c *Column) Reset(t Type) {
	*c = Column{Type: t, Words: c.Words[:0], Data: c.Data[:0], Codes: c.Codes[:0], Defs: c.Defs[:0], Reps: c.Reps[:0]}
}

func (c *Column) coded() bool { return len(c.Codes) > 0 }

// Slots counts the values and the NULLs.
func (c *Column) Slots() int {
	if c.coded() {
		return len(c.Codes)
	}
	return len(c.Words)
}

// Rows counts the rows.
func (c *Column) Rows() int {
	if c.Type.MaxRep > 0 {
		return count(c.Reps, 0)
	}
	return c.Slots()
}

// Fill makes the column a number of rows that all hold one value, or are NULL at the root.
func (c *Column) Fill(t Type, v value.Value, rows int) error {
	if err := c.SetVector(t, value.VectorOf(t.Value, v)); err != nil {
		return err
	}
	c.Codes = repeat(c.Codes[:0], 0, rows)
	if v == value.Null {
		c.Defs = repeat(c.Defs[:0], 0, rows)
	}
	if t.MaxRep > 0 {
		c.Reps = repeat(c.Reps[:0], 0, rows)
	}
	return nil
}

// Relevel moves the column under other ancestors: levels[d] is the new definition level for d.
func (c *Column) Relevel(levels []uint8) {
	for i, def := range c.Defs {
		c.Defs[i] = levels[def]
	}
	c.Type.MaxDef = levels[c.Type.MaxDef]
}

// BecomeAbsentKin turns the column into a relative that its file lacks: NULL wherever their common
// ancestor exists, and otherwise cut off as high as this one is. The ancestor's repetition level is
// sharedRep, and levels is as for Relevel.
func (c *Column) BecomeAbsentKin(kin Type, sharedRep uint8, levels []uint8) error {
	var defs, reps []uint8
	for slot := range c.Slots() {
		def, rep := c.Type.MaxDef, uint8(0)
		if len(c.Defs) > 0 {
			def = c.Defs[slot]
		}
		if len(c.Reps) > 0 {
			rep = c.Reps[slot]
		}
		if rep <= sharedRep {
			defs, reps = append(defs, levels[def]), append(reps, rep)
		}
	}
	err := c.Fill(kin, value.Null, len(defs))
	copy(c.Defs, defs)
	copy(c.Reps, reps)
	return err
}

// keepSlots drops all slots but a range.
func (c *Column) keepSlots(from, to int) {
	if c.coded() {
		c.Codes = keep(c.Codes, from, to)
	} else {
		c.Words = keep(c.Words, from, to)
	}
	c.Defs, c.Reps = keep(c.Defs, from, to), keep(c.Reps, from, to)
}

// SetCompact makes the column a copy of another, without the bytes that no slot uses.
func (c *Column) SetCompact(from *Column) {
	c.Reset(from.Type)
	c.Defs, c.Reps = append(c.Defs, from.Defs...), append(c.Reps, from.Reps...)
	if from.coded() && len(from.Codes) < len(from.Words) && !c.Type.Ranked {
		c.Words = resize(c.Words, len(from.Codes))
		lookUp(c.Words, from.Words, from.Codes)
		if !c.Type.Spans() || totalLength(c.Words) <= len(from.Data) {
			c.copyData(from.Data)
			return
		}
	}
	c.Words, c.Codes = append(c.Words[:0], from.Words...), append(c.Codes, from.Codes...)
	c.copyData(from.Data)
}

// copyData fills an empty Data with the bytes of the column's words, which are spans of others.
func (c *Column) copyData(from []byte) {
	if !c.Type.Spans() {
		return
	}
	source, words := Column{Data: from}, c.Words
	c.Words, c.Data = c.Words[:0], slices.Grow(c.Data, totalLength(words))
	for _, w := range words {
		c.appendBytes(source.bytes(w))
	}
}

func keep[T any](s []T, from, to int) []T {
	if len(s) == 0 {
		return s
	}
	return s[:copy(s, s[from:to])]
}

// extend lengthens a slice by n elements of any value, and also returns just those.
func extend[T any](s []T, n int) (whole, added []T) {
	whole = slices.Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):]
}

// resize gives a slice n elements of any value.
func resize[T any](s []T, n int) []T {
	s, _ = extend(s[:0], n)
	return s
}

func repeat[T any](s []T, v T, n int) []T {
	s, added := extend(s, n)
	fill(added, v)
	return s
}

func fill[T any](s []T, v T) {
	const byHand = 32
	for i := range s[:min(len(s), byHand)] {
		s[i] = v
	}
	for done := byHand; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// lookUp sets dst[i] to table[at[i]].
func lookUp[T any](dst, table []T, at []uint32) {
	dst = dst[:len(at)]
	for i, j := range at {
		dst[i] = table[j]
	}
}
