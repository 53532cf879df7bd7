package layout

import (
	"math/bits"
	"sort"

	"floorplan/internal/value"
)

// binner counts the cuts at or below a value. Cuts ascend; the last may be value.Null.
type binner struct {
	words []uint64
	texts []string
	all   uint16
}

const maxCuts = 1<<16 - 1

func newBinner(cuts []value.Value) binner {
	b := binner{all: uint16(len(cuts))}
	for _, cut := range cuts {
		if cut != value.Null {
			b.words, b.texts = append(b.words, cut.Word), append(b.texts, cut.Bytes)
		}
	}
	return b
}

// bins gives each row's count.
func (b binner) bins(v *value.Vector) []uint16 {
	bins := make([]uint16, v.Entries())
	if v.Type.Wide() {
		for i := range bins {
			text := v.EntryBytes(i)
			bins[i] = uint16(sort.Search(len(b.texts), func(j int) bool { return b.texts[j] > string(text) }))
		}
	} else if len(b.words) > 0 {
		for i, word := range v.Words {
			bins[i] = countAtMost(b.words, word)
		}
	}
	if v.Codes != nil {
		byEntry := bins
		bins = make([]uint16, len(v.Codes))
		for row, code := range v.Codes {
			bins[row] = byEntry[code]
		}
	}
	for row, null := range v.Nulls {
		if null {
			bins[row] = b.all
		}
	}
	return bins
}

// countAtMost is a binary search without branches, which unordered data would mispredict.
func countAtMost(sorted []uint64, word uint64) uint16 {
	base := 0
	for n := len(sorted); n > 1; n -= n / 2 {
		_, below := bits.Sub64(word, sorted[base+n/2], 0)
		base += n / 2 & int(below-1)
	}
	_, below := bits.Sub64(word, sorted[base], 0)
	return uint16(base + 1 - int(below))
}
