package column

import (
	"errors"
	"slices"
)

// Assembly joins pieces, decoded side by side, into one column whose rows can be taken in any order.
// Each piece starts as a window on the assembly's own buffers, so that joining seldom copies.
type Assembly struct {
	// Column is whole after Join. If it has a dictionary, the entries differ and are in order.
	Column
	pieces []Column
	// dataStarts is where each piece's bytes lie in Data.
	dataStarts []int
	// rowStarts, for a repeated leaf, is each row's first slot, and then the end.
	rowStarts []uint32
	interner  interner
}

// Extent is a piece's number of rows, and a guess at the bytes that its values take.
type Extent struct{ Rows, Bytes int }

// Each calls a function for every number below n, perhaps in parallel.
type Each func(n int, f func(i int))

// Begin makes room for pieces.
func (a *Assembly) Begin(t Type, extents []Extent) {
	a.Reset(t)
	rows := 0
	a.dataStarts = append(a.dataStarts[:0], 0)
	for i, e := range extents {
		rows += e.Rows
		a.dataStarts = append(a.dataStarts, a.dataStarts[i])
		if t.Spans() {
			a.dataStarts[i+1] += e.Bytes + padding
		}
	}
	a.Data, a.pieces = large(a.Data, a.dataStarts[len(extents)]), make([]Column, len(extents))
	if t.MaxRep == 0 {
		a.Words, a.Codes, a.Defs = large(a.Words, rows), large(a.Codes, rows), large(a.Defs, rows)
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

// large is resize for buffers of a whole table's length.
func large[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s[:n]
	}
	s = make([]T, n)
	preferHugePages(s)
	return s
}

// Piece is for the caller to fill with the rows that it announced.
func (a *Assembly) Piece(i int) *Column { return &a.pieces[i] }

// sharedDictionaryRatio is how many slots an entry must serve for dictionaries to be worth merging.
const sharedDictionaryRatio = 4

// Join makes the column of the pieces, which it uses up.
func (a *Assembly) Join(each Each) error {
	starts, entries, nulls := make([]int, len(a.pieces)+1), 0, false
	for i := range a.pieces {
		p := &a.pieces[i]
		starts[i+1], entries, nulls = starts[i]+p.Slots(), entries+len(p.Words), nulls || len(p.Defs) > 0
	}
	slots := starts[len(a.pieces)]
	if a.adoptData(); len(a.Data) >= MaxDataBytes || slots >= 1<<32 {
		return errors.New("too many of its values were to be held at once: lower --memory")
	}
	if entries*sharedDictionaryRatio <= slots || a.Type.Ranked {
		a.joinCodes(starts, each)
	} else {
		a.joinWords(starts, each)
	}
	a.Defs = a.Defs[:0]
	if nulls {
		a.Defs = large(a.Defs, slots)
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
	if shift, words := span(a.dataStarts[i], 0), a.pieces[i].Words; a.Type.Spans() {
		for j := range words {
			words[j] += shift
		}
	}
}

func (a *Assembly) joinWords(starts []int, each Each) {
	a.Words, a.Codes = large(a.Words, starts[len(a.pieces)]), a.Codes[:0]
	each(len(a.pieces), func(i int) {
		a.rebase(i)
		if p, words := &a.pieces[i], a.Words[starts[i]:starts[i+1]]; p.coded() {
			lookUp(words, slices.Clone(p.Words), p.Codes)
		} else {
			copy(words, p.Words)
		}
	})
}

func (a *Assembly) joinCodes(starts []int, each Each) {
	var entries []uint64
	firstEntry := make([]int, len(a.pieces)+1)
	for i := range a.pieces {
		a.rebase(i)
		entries = append(entries, a.pieces[i].Words...)
		firstEntry[i+1] = len(entries)
	}
	var d dictionary
	a.interner.intern(&d, &a.Column, entries, false)
	if !a.Type.Ranked {
		d.sort(&a.Column)
	}
	a.Words, a.Codes = append(a.Words[:0], d.words...), large(a.Codes, starts[len(a.pieces)])
	each(len(a.pieces), func(i int) {
		codes, renumbered := a.Codes[starts[i]:starts[i+1]], d.codes[firstEntry[i]:firstEntry[i+1]]
		if p := &a.pieces[i]; p.coded() {
			lookUp(codes, renumbered, p.Codes)
		} else {
			copy(codes, renumbered)
		}
	})
}

func (a *Assembly) joinReps(slots int) {
	a.Reps = large(a.Reps, slots)[:0]
	for _, p := range a.pieces {
		a.Reps = append(a.Reps, p.Reps...)
	}
	a.rowStarts = large(a.rowStarts, a.Rows()+1)
	row := 0
	for slot, rep := range a.Reps {
		a.rowStarts[row] = uint32(slot)
		if rep == 0 {
			row++
		}
	}
	a.rowStarts[row] = uint32(slots)
}
