package column

import (
	"bytes"
	"math/bits"
	"slices"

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

const internBatch = 128

// An interner finds distinct values.
type interner struct {
	// table holds codes plus one, by hash.
	table  []uint32
	hashes []uint64
	// limit, unless zero, is how many distinct values are too many, and seen counts the values so far.
	limit, seen int
}

// compact makes d of the codes in use, which lie in [least, most]; word gives a code's word.
func (in *interner) compact(d *dictionary, least, most uint32, word func(code uint32) uint64) {
	in.table = resize(in.table, int(most-least)+1)
	table := in.table
	clear(table)
	// A short table is often full after a few codes.
	early := min(len(d.codes), 16*len(table))
	for _, code := range d.codes[:early] {
		table[code-least] = 1
	}
	if slices.Contains(table, 0) {
		for _, code := range d.codes[early:] {
			table[code-least] = 1
		}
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

// intern makes d of some of c's words, in order of appearance. Given a limit, it gives up as soon as
// the distinct values look set to exceed it.
func (in *interner) intern(d *dictionary, c *Column, words []uint64, limit int) bool {
	*in = interner{table: in.table[:0], hashes: in.hashes[:0], limit: limit}
	d.words, d.codes = d.words[:0], resize(d.codes, len(words))
	return in.extend(d, c, words, d.codes)
}

// extend adds more words to d, and fills codes with theirs.
func (in *interner) extend(d *dictionary, c *Column, words []uint64, codes []uint32) bool {
	for done := 0; done < len(words); done += internBatch {
		end := min(done+internBatch, len(words))
		in.reserve(len(d.words) + end - done)
		if c.Type.Spans() {
			in.internSpans(d, c, words[done:end], codes[done:end])
		} else {
			in.internNumbers(d, words[done:end], codes[done:end])
		}
		if in.seen += end - done; in.hopeless(len(d.words)) {
			return false
		}
	}
	return true
}

// hopeless goes by the birthday rule: k draws from n values give about k²/2n repeats at first.
func (in *interner) hopeless(distinct int) bool {
	const fairTrial = 32 // repeats
	if in.limit == 0 {
		return false
	}
	expected := in.seen * in.seen / (2 * in.limit)
	return distinct > in.limit || in.seen < in.limit && expected >= fairTrial && in.seen-distinct < expected/2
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
	// Beyond this many entries, the table and the values that it points to are not in a near cache.
	const cachedEntries = 4096
	table, mask := in.table, uint64(len(in.table)-1)
	var hashes, likely [internBatch]uint64
	for i, w := range words {
		hashes[i] = xxh3.Hash(c.bytes(w))
	}
	if len(d.words) > cachedEntries {
		for i := range words {
			likely[i] = d.words[max(table[hashes[i]&mask], 1)-1]
		}
		touch(likely[:len(words)], c.Data)
	}
	for i, w := range words {
		text, at := c.bytes(w), hashes[i]&mask
		for table[at] != 0 && !bytes.Equal(text, c.bytes(d.words[table[at]-1])) {
			at = (at + 1) & mask
		}
		if table[at] == 0 {
			in.add(d, &table[at], w, hashes[i])
		}
		codes[i] = table[at] - 1
	}
}
