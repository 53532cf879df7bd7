package column

import "github.com/zeebo/xxh3"

// mix is SplitMix64's finaliser: one to one, and each bit changes half of the others.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Hasher hashes rows a column at a time, reusing its buffers. It serves one goroutine at a time.
type Hasher struct{ entries, slots []uint64 }

// Add adds, to each row's hash, that of its values and levels in a column. The result depends on
// which leaf this is, but not on encodings nor on the order in which the leaves are added.
func (h *Hasher) Add(rows []uint64, c *Column, leaf int) {
	salt := mix(uint64(leaf) + 1)
	hashes := h.hashEntries(c, salt)
	if c.coded() && len(c.Defs)+len(c.Reps) == 0 {
		for row, code := range c.Codes {
			rows[row] += hashes[code]
		}
		return
	}
	if c.coded() {
		h.slots = resize(h.slots, len(c.Codes))
		lookUp(h.slots, hashes, c.Codes)
		hashes = h.slots
	}
	for slot, def := range c.Defs {
		hash := hashes[slot]
		if def < c.Type.MaxDef {
			hash = salt * uint64(2*int(def)+3)
		}
		hashes[slot] = hash
	}
	if c.Type.MaxRep == 0 {
		for row, hash := range hashes {
			rows[row] += hash
		}
		return
	}
	row, position := -1, uint64(0)
	for slot, rep := range c.Reps {
		if position++; rep == 0 {
			row, position = row+1, 0
		}
		rows[row] += mix(hashes[slot] + position<<8 + uint64(rep))
	}
}

func (h *Hasher) hashEntries(c *Column, salt uint64) []uint64 {
	h.entries = resize(h.entries, len(c.Words))
	entries := h.entries
	if c.Type.Spans() {
		for i, w := range c.Words {
			entries[i] = mix(xxh3.Hash(c.bytes(w)) + salt)
		}
	} else {
		for i, w := range c.Words {
			entries[i] = mix(w + salt)
		}
	}
	return entries
}

// Digest sums whole rows' hashes, in any order. Mixing each first makes the sum change when two
// rows trade a value.
func Digest(rows ...uint64) (sum uint64) {
	for _, hash := range rows {
		sum += mix(hash)
	}
	return sum
}
