package column

import (
	"errors"
	"slices"

	"floorplan/internal/buffer"
	"floorplan/internal/value"
)

// Assembly joins pieces, decoded side by side, into one column whose rows can be taken in any order.
// Each piece starts as a window on the assembly's own buffers, so that joining seldom copies.
type Assembly struct {
	// Column is whole after Join, but for narrow codes. If it has a dictionary, the entries differ
	// and are in order.
	Column
	pieces []Column
	// dataStarts is where each piece's bytes lie in Data.
	dataStarts []int
	// rowStarts, for a repeated leaf, is each row's first slot, and then the end.
	rowStarts []uint32
	// codes8 or codes16 take the place of Codes when the dictionary is small enough. Random reads
	// of them miss the cache less often.
	codes8  []uint8
	codes16 []uint16
}

// Extent is a piece's number of rows, and a guess at the bytes that its values take.
type Extent struct{ Rows, Bytes int }

// Each calls a function for every number below n, perhaps in parallel.
type Each func(n int, f func(i int))

// Begin makes room for pieces.
func (a *Assembly) Begin(t Type, extents []Extent) {
	a.Reset(t)
	a.codes8, a.codes16 = a.codes8[:0], a.codes16[:0]
	rows := 0
	a.dataStarts = append(a.dataStarts[:0], 0)
	for i, e := range extents {
		rows += e.Rows
		a.dataStarts = append(a.dataStarts, a.dataStarts[i])
		if t.Spans() {
			a.dataStarts[i+1] += e.Bytes + padding
		}
	}
	a.Data, a.pieces = buffer.Large(a.Data, a.dataStarts[len(extents)]), make([]Column, len(extents))
	if t.MaxRep == 0 {
		a.Words, a.Codes, a.Defs = buffer.Large(a.Words, rows), buffer.Large(a.Codes, rows), buffer.Large(a.Defs, rows)
	}
	row := 0
	for i, e := range extents {
		p := &a.pieces[i]
		p.Data = window(a.Data, a.dataStarts[i], a.dataStarts[i+1]-a.dataStarts[i])
		if t.MaxRep == 0 {
			p.Words, p.Codes, p.Defs = window(a.Words, row, e.Rows), window(a.Codes, row, e.Rows), window(a.Defs, row, e.Rows)
		}
		row += e.Rows
	}
}

func window[T any](s []T, start, size int) []T { return s[start : start : start+size] }

// Piece is for the caller to fill with the rows that it announced.
func (a *Assembly) Piece(i int) *Column { return &a.pieces[i] }

// Join makes the column of the pieces, which it uses up.
func (a *Assembly) Join(each Each) error {
	starts, nulls := make([]int, len(a.pieces)+1), false
	for i := range a.pieces {
		p := &a.pieces[i]
		starts[i+1], nulls = starts[i]+p.Slots(), nulls || len(p.Defs) > 0
	}
	slots := starts[len(a.pieces)]
	if a.adoptData(); len(a.Data) >= MaxDataBytes || slots >= 1<<32 {
		return errors.New("too many of its values were to be held at once: lower --memory")
	}
	if a.Type.Spans() {
		each(len(a.pieces), a.rebase)
	}
	if !a.joinCodes(starts, each) {
		a.joinWords(starts, each)
	}
	a.Defs = a.Defs[:0]
	if nulls {
		a.Defs = buffer.Large(a.Defs, slots)
		for i, p := range a.pieces {
			if defs := a.Defs[starts[i]:starts[i+1]]; copy(defs, p.Defs) == 0 {
				fill(defs, a.Type.MaxDef)
			}
		}
	}
	if a.Type.MaxRep > 0 {
		a.joinReps(slots)
	}
	a.pieces = nil
	return nil
}

// Vector is Column.Vector for a joined assembly.
func (a *Assembly) Vector() value.Vector {
	v := a.Column.Vector()
	if len(a.codes8) > 0 {
		v.Codes = widened(a.codes8)
	} else if len(a.codes16) > 0 {
		v.Codes = widened(a.codes16)
	}
	return v
}

// Trim lets go of the memory that only another Begin would use.
func (a *Assembly) Trim() {
	if !a.coded() {
		a.Codes = nil
	}
	if a.hasDictionary() {
		data := a.Data
		a.Words, a.Data = slices.Clone(a.Words), nil
		a.copyData(data)
	}
}

func (a *Assembly) hasDictionary() bool { return len(a.Codes)+len(a.codes8)+len(a.codes16) > 0 }

// adoptData appends the bytes of the pieces that outgrew their windows.
func (a *Assembly) adoptData() {
	var outgrown []int
	extra := 0
	for i, p := range a.pieces {
		if a.Type.Spans() && len(p.Data) > 0 && &p.Data[0] != &a.Data[a.dataStarts[i]] {
			outgrown, extra = append(outgrown, i), extra+len(p.Data)
		}
	}
	a.Data = slices.Grow(a.Data, extra)
	for _, i := range outgrown {
		a.dataStarts[i] = len(a.Data)
		a.Data = append(a.Data, a.pieces[i].Data...)
	}
}

// rebase makes a piece's spans refer to the assembly's Data.
func (a *Assembly) rebase(i int) {
	shift, words := span(a.dataStarts[i], 0), a.pieces[i].Words
	for j := range words {
		words[j] += shift
	}
}

func (a *Assembly) joinWords(starts []int, each Each) {
	a.Words, a.Codes = buffer.Large(a.Words, starts[len(a.pieces)]), a.Codes[:0]
	each(len(a.pieces), func(i int) {
		if p, words := &a.pieces[i], a.Words[starts[i]:starts[i+1]]; p.coded() {
			lookUp(words, slices.Clone(p.Words), p.Codes)
		} else {
			copy(words, p.Words)
		}
	})
}

func (a *Assembly) joinReps(slots int) {
	a.Reps = buffer.Large(a.Reps, slots)[:0]
	for _, p := range a.pieces {
		a.Reps = append(a.Reps, p.Reps...)
	}
	a.rowStarts = buffer.Large(a.rowStarts, a.Rows()+1)
	row := 0
	for slot, rep := range a.Reps {
		a.rowStarts[row] = uint32(slot)
		if rep == 0 {
			row++
		}
	}
	a.rowStarts[row] = uint32(slots)
}
