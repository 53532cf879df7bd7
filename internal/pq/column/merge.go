package column

import (
	"math"
	"runtime"
	"sync/atomic"

	"floorplan/internal/buffer"
)

// sharedRatio is how many slots an entry must serve for one dictionary to be worth making.
const sharedRatio = 8

// joinCodes gives all the pieces one dictionary, unless it would be too large.
//
// Each core interns the entries of a share of the pieces, and then their dictionaries are merged.
// Text is worth interning even if the source did not: codes sort and move several times as fast.
func (a *Assembly) joinCodes(starts []int, each Each) bool {
	slots, entries := starts[len(a.pieces)], 0
	for i := range a.pieces {
		entries += len(a.pieces[i].Words)
	}
	mayGiveUp := entries*sharedRatio > slots && !a.Type.Ranked
	if mayGiveUp && !a.Type.Spans() {
		return false
	}
	a.Codes = buffer.Large(a.Codes, slots)
	shares := make([]dictionary, min(len(a.pieces), runtime.GOMAXPROCS(0)))
	if a.Type.Ranked {
		shares = shares[:1]
	}
	shareOf := func(piece int) int { return piece * len(shares) / len(a.pieces) }
	local := make([][]uint32, len(a.pieces)) // each entry's code in its share
	var gaveUp atomic.Bool
	each(len(shares), func(share int) {
		in := interner{}
		if mayGiveUp {
			in.limit = slots / sharedRatio
		}
		for i, p := range a.pieces {
			if shareOf(i) != share || gaveUp.Load() {
				continue
			}
			if local[i] = a.Codes[starts[i]:starts[i+1]]; p.coded() {
				local[i] = make([]uint32, len(p.Words))
			}
			if !in.extend(&shares[share], &a.Column, p.Words, local[i]) {
				gaveUp.Store(true)
			}
		}
	})
	if gaveUp.Load() {
		return false
	}
	merged := a.mergeDictionaries(shares)
	renumber := func(i int) (table, codes []uint32) {
		if table = shares[shareOf(i)].codes; !a.pieces[i].coded() {
			return table, local[i]
		}
		lookUp(local[i], table, local[i])
		return local[i], a.pieces[i].Codes
	}
	switch wide := a.Codes; {
	case len(merged) <= math.MaxUint8+1:
		a.Codes, a.codes8 = wide[:0], renumberAll(a.codes8, starts, each, renumber)
	case len(merged) <= math.MaxUint16+1:
		a.Codes, a.codes16 = wide[:0], renumberAll(a.codes16, starts, each, renumber)
	default:
		a.Codes = renumberAll(wide, starts, each, renumber)
	}
	a.Words = append(a.Words[:0], merged...)
	return true
}

// mergeDictionaries gives the distinct words of all, and leaves in each one's codes where its words went.
func (a *Assembly) mergeDictionaries(shares []dictionary) []uint64 {
	var words []uint64
	for _, share := range shares {
		words = append(words, share.words...)
	}
	var merged dictionary
	new(interner).intern(&merged, &a.Column, words, 0)
	if !a.Type.Ranked {
		merged.sort(&a.Column)
	}
	for i := range shares {
		n := len(shares[i].words)
		shares[i].codes, merged.codes = merged.codes[:n], merged.codes[n:]
	}
	return merged.words
}

type code interface{ uint8 | uint16 | uint32 }

func renumberAll[T code](all []T, starts []int, each Each, renumber func(piece int) (table, codes []uint32)) []T {
	all = buffer.Large(all, starts[len(starts)-1])
	each(len(starts)-1, func(i int) {
		table, codes := renumber(i)
		lookUpCodes(all[starts[i]:], table, codes)
	})
	return all
}

// lookUpCodes is lookUp between codes of two widths.
func lookUpCodes[To, From code](dst []To, table []From, at []uint32) {
	dst = dst[:len(at)]
	for i, j := range at {
		dst[i] = To(table[j])
	}
}

func widened[T code](codes []T) []uint32 {
	wide := buffer.Large[uint32](nil, len(codes))
	for i, code := range codes {
		wide[i] = uint32(code)
	}
	return wide
}
