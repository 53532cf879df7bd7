package order

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"floorplan/internal/value"
)

// A key is a vector made ready for packing: a flag for NULL, or numbers, or text.
type key struct {
	nulls []bool
	// words, less least, fit in width bits. They are by code when there are codes.
	words []uint64
	codes []uint32
	least uint64
	width int
	text  *value.Vector
}

// A word of text holds seven bytes, then how many bytes were left, or textGoesOn if more than seven.
const (
	textBytes  = 7
	textGoesOn = 8
)

// A cursor points to the part of the keys that is yet to be compared.
type cursor struct {
	key int
	// offset, when not zero, is how many bytes of a text key have been compared.
	offset int
}

// after is where to go on among rows whose word was this one.
func (c cursor) after(word uint64) cursor {
	if c.offset > 0 && word&0xff != textGoesOn {
		return cursor{key: c.key + 1}
	}
	return c
}

func prepare(vectors []value.Vector) []key {
	var keys []key
	for i := range vectors {
		v := &vectors[i]
		k := key{words: v.Words, codes: v.Codes}
		if slices.Contains(v.Nulls, true) {
			k.nulls = v.Nulls
			keys = append(keys, key{nulls: v.Nulls, width: 1})
		}
		switch {
		case v.Codes != nil && v.Entries() <= len(v.Codes):
			k.words = ranks(v)
		case v.Type.Wide():
			k.text = v
		}
		if k.text == nil {
			least, most := Extremes(k.words)
			k.least, k.width = least, bits.Len64(most-least)
		}
		if k.text != nil || k.width > 0 {
			keys = append(keys, k)
		}
	}
	return keys
}

// ranks numbers a dictionary's entries in order, equal entries alike.
func ranks(v *value.Vector) []uint64 {
	entries := value.Vector{Type: v.Type, Words: v.Words, Data: v.Data, Offsets: v.Offsets}
	sorted := Sort([]value.Vector{entries})
	ranked := make([]uint64, len(sorted))
	var rank uint64
	for i := 1; i < len(sorted); i++ {
		if precedes(v, int(sorted[i-1]), int(sorted[i])) {
			rank++
		}
		ranked[sorted[i]] = rank
	}
	return ranked
}

func precedes(v *value.Vector, entry, other int) bool {
	if v.Type.Wide() {
		return bytes.Compare(v.EntryBytes(entry), v.EntryBytes(other)) < 0
	}
	return v.Words[entry] < v.Words[other]
}

func ascending(v *value.Vector) bool {
	if v.Nulls == nil && v.Codes == nil && !v.Type.Wide() {
		return slices.IsSorted(v.Words)
	}
	for row := v.Len() - 1; row > 0; row-- {
		if !v.IsNull(row) && (v.IsNull(row-1) || precedes(v, v.EntryOf(row), v.EntryOf(row-1))) {
			return false
		}
	}
	return true
}

// plan finds how much of the rows' keys fits in a word, and gives the cursor after it.
func plan(keys []key, at cursor, rows []uint32) cursor {
	if k := &keys[at.key]; k.text != nil {
		return cursor{key: at.key, offset: at.offset + k.sharedBytes(at.offset, rows) + textBytes}
	}
	for free := 64; at.key < len(keys) && keys[at.key].text == nil && keys[at.key].width <= free; at.key++ {
		free -= keys[at.key].width
	}
	return at
}

// pack fills words with the rows' keys from one cursor to the next.
func pack(keys []key, at, next cursor, rows []uint32, words []uint64) {
	clear(words)
	if k := &keys[at.key]; k.text != nil && !k.allNull(rows) {
		for i, row := range rows {
			words[i] = textWord(k.textOf(row)[next.offset-textBytes:])
		}
	}
	for i := at.key; i < next.key; i++ {
		keys[i].packNumbers(rows, words)
	}
}

func (k *key) packNumbers(rows []uint32, words []uint64) {
	// A shift by 64 happens only to words that are still zero.
	shift, least := uint(k.width)&63, k.least
	switch {
	case k.words == nil:
		for i, row := range rows {
			words[i] <<= 1
			if k.nulls[row] {
				words[i] |= 1
			}
		}
		return
	case k.codes != nil:
		for i, row := range rows {
			words[i] = words[i]<<shift | (k.words[k.codes[row]] - least)
		}
	default:
		for i, row := range rows {
			words[i] = words[i]<<shift | (k.words[row] - least)
		}
	}
	if k.nulls != nil {
		for i, row := range rows {
			if k.nulls[row] {
				words[i] &^= 1<<k.width - 1
			}
		}
	}
}

// allNull looks at one row, because the flag before a text key has parted NULLs from the rest.
func (k *key) allNull(rows []uint32) bool { return k.nulls != nil && k.nulls[rows[0]] }

func (k *key) textOf(row uint32) []byte { return k.text.EntryBytes(k.text.EntryOf(int(row))) }

// sharedBytes is the length of the rows' common prefix, from an offset on.
func (k *key) sharedBytes(offset int, rows []uint32) int {
	if k.allNull(rows) {
		return 0
	}
	prefix := k.textOf(rows[0])[offset:]
	for i := 1; i < len(rows) && len(prefix) > 0; i++ {
		prefix = prefix[:CommonPrefix(prefix, k.textOf(rows[i])[offset:])]
	}
	return len(prefix)
}

func textWord(text []byte) uint64 {
	length := min(len(text), textGoesOn)
	if cap(text) < 8 {
		text = append(make([]byte, 0, 8), text...)
	}
	kept := ^(^uint64(0) >> (8 * min(length, textBytes)))
	return binary.BigEndian.Uint64(text[:8])&kept | uint64(length)
}

// CommonPrefix is how many leading bytes two texts share.
func CommonPrefix(a, b []byte) int {
	n, shared := min(len(a), len(b)), 0
	for ; shared+8 <= n; shared += 8 {
		if differ := binary.LittleEndian.Uint64(a[shared:]) ^ binary.LittleEndian.Uint64(b[shared:]); differ != 0 {
			return shared + bits.TrailingZeros64(differ)/8
		}
	}
	for shared < n && a[shared] == b[shared] {
		shared++
	}
	return shared
}
