package column

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"floorplan/internal/order"
	"floorplan/internal/value"
)

// A dictionary is distinct words, and for each of some values the index of its word.
type dictionary struct {
	words []uint64
	codes []uint32
}

// sort puts the words in the order of their values in c.
func (d *dictionary) sort(c *Column) {
	entries := value.Vector{Type: value.Type{Kind: value.Uint}, Words: d.words}
	if c.Type.Spans() {
		entries = (&Column{Type: c.Type, Words: d.words, Data: c.Data}).entries()
	}
	sorted := order.Sort([]value.Vector{entries})
	ranks, words := make([]uint32, len(sorted)), make([]uint64, len(sorted))
	for rank, entry := range sorted {
		ranks[entry], words[rank] = uint32(rank), d.words[entry]
	}
	copy(d.words, words)
	lookUp(d.codes, ranks, d.codes)
}

// An interner finds distinct values.
type interner struct {
	// table holds codes plus one, by hash.
	table  []uint32
	hashes []uint64
}

// compact makes d of the codes in use, which lie in [least, most]; word gives a code's word.
func (in *interner) compact(d *dictionary, least, most uint32, word func(code uint32) uint64) {
	in.table = resize(in.table, int(most-least)+1)
	table := in.table
	clear(table)
	for _, code := range d.codes {
		table[code-least] = 1
	}
	d.words = d.words[:0]
	for i, used := range table {
		if used != 0 {
			table[i] = uint32(len(d.words))
			d.words = append(d.words, word(least+uint32(i)))
		}
	}
	if len(d.words) <= int(most) {
		for i, code := range d.codes {
			d.codes[i] = table[code-least]
		}
	}
}

// intern makes d of some of c's words, in order of appearance. If it may give up, it does so as
// soon as most values look set to be distinct.
func (in *interner) intern(d *dictionary, c *Column, words []uint64, mayGiveUp bool) bool {
	d.words, d.codes, in.hashes = d.words[:0], resize(d.codes, len(words)), in.hashes[:0]
	in.table = in.table[:0]
	step := max(len(words)/32, 512)
	for done := 0; done < len(words); {
		next := min(done+step, len(words))
		in.reserve(len(d.words) + next - done)
		if c.Type.Spans() {
			in.internSpans(d, c, words[done:next], d.codes[done:next])
		} else {
			in.internNumbers(d, words[done:next], d.codes[done:next])
		}
		// Drawing k of n values that are as many as the rows gives about k²/2n repeats.
		if done = next; mayGiveUp && 2*len(words)*(done-len(d.words)) < done*done*2/3 {
			return false
		}
	}
	return true
}

// reserve keeps the table at most a third full.
func (in *interner) reserve(entries int) {
	if 3*entries <= len(in.table) {
		return
	}
	in.table = resize(in.table, 1<<bits.Len(uint(4*entries)))
	clear(in.table)
	mask := uint64(len(in.table) - 1)
	for code, hash := range in.hashes {
		for in.table[hash&mask] != 0 {
			hash++
		}
		in.table[hash&mask] = uint32(code + 1)
	}
}

func (in *interner) add(d *dictionary, slot *uint32, word, hash uint64) {
	d.words, in.hashes = append(d.words, word), append(in.hashes, hash)
	*slot = uint32(len(d.words))
}

func (in *interner) internNumbers(d *dictionary, words []uint64, codes []uint32) {
	table, mask := in.table, uint64(len(in.table)-1)
	for i, w := range words {
		hash := mix(w)
		at := hash & mask
		for table[at] != 0 && d.words[table[at]-1] != w {
			at = (at + 1) & mask
		}
		if table[at] == 0 {
			in.add(d, &table[at], w, hash)
		}
		codes[i] = table[at] - 1
	}
}

func (in *interner) internSpans(d *dictionary, c *Column, words []uint64, codes []uint32) {
	table, mask := in.table, uint64(len(in.table)-1)
	for i, w := range words {
		text := c.bytes(w)
		if i > 1 && codes[i-1] == codes[i-2] && bytes.Equal(text, c.bytes(words[i-1])) {
			codes[i] = codes[i-1]
			continue
		}
		hash := xxh3.Hash(text)
		at := hash & mask
		for table[at] != 0 && (in.hashes[table[at]-1] != hash || !bytes.Equal(text, c.bytes(d.words[table[at]-1]))) {
			at = (at + 1) & mask
		}
		if table[at] == 0 {
			in.add(d, &table[at], w, hash)
		}
		codes[i] = table[at] - 1
	}
}
