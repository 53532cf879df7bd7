// Package order sorts rows by their keys.
//
// Each row's leading keys are packed into one word, and the words are sorted by radix, most
// significant digit first. Only rows that tie go on to have their next keys packed.
package order

import (
	"math/bits"

	"floorplan/internal/buffer"
	"floorplan/internal/value"
)

const (
	// maxDigitBits keeps a pass's counters and write positions within the first two caches.
	maxDigitBits  = 11
	insertionRows = 24
	parallelRows  = 1 << 17
)

// Sort lists the rows in the order of their keys, the first key first. NULLs come last, and rows
// that tie keep their order. The keys have one length; with no keys there are no rows.
func Sort(keys []value.Vector) []uint32 {
	if len(keys) == 0 {
		return nil
	}
	rows := Unchanged(keys[0].Len())
	// A table often arrives in the order of its last key, such as time, which stability then keeps.
	for len(keys) > 0 && ascending(&keys[len(keys)-1]) {
		keys = keys[:len(keys)-1]
	}
	if len(keys) == 0 {
		return rows
	}
	s := sorter{
		keys: prepare(keys), rows: rows, words: buffer.Large[uint64](nil, len(rows)),
		spareRows: buffer.Large[uint32](nil, len(rows)), spareWords: buffer.Large[uint64](nil, len(rows)),
	}
	s.sortFrom(0, len(rows), cursor{})
	return rows
}

// Unchanged lists rows in the order that they have.
func Unchanged(count int) []uint32 {
	rows := buffer.Large[uint32](nil, count)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// A sorter's words and rows move together. Goroutines work on disjoint ranges of them.
type sorter struct {
	keys              []key
	words, spareWords []uint64
	rows, spareRows   []uint32
}

// sortFrom sorts a range whose rows agree on everything before the cursor.
func (s *sorter) sortFrom(lo, hi int, at cursor) {
	if hi-lo < 2 || at.key == len(s.keys) {
		return
	}
	rows, words := s.rows[lo:hi], s.words[lo:hi]
	next := plan(s.keys, at, rows)
	if len(rows) < parallelRows {
		pack(s.keys, at, next, rows, words)
	} else {
		inBlocks(len(rows), func(_, from, to int) { pack(s.keys, at, next, rows[from:to], words[from:to]) })
	}
	s.sortWords(lo, hi, next)
}

func (s *sorter) sortWords(lo, hi int, next cursor) {
	if hi-lo <= insertionRows {
		insertionSort(s.words[lo:hi], s.rows[lo:hi])
		s.breakTies(lo, hi, next)
		return
	}
	least, most := Extremes(s.words[lo:hi])
	if least == most {
		s.sortFrom(lo, hi, next.after(least))
		return
	}
	spread := bits.Len64(most - least)
	width := min(spread, maxDigitBits, bits.Len(uint(hi-lo)))
	if hi-lo >= parallelRows {
		s.sortInParallel(lo, hi, digit{least, uint(spread - width)}, next)
		return
	}
	var counters counters
	ends, d := counters[:1<<width], digit{least, uint(spread - width)}
	d.count(s.words[lo:hi], &counters)
	var start uint32
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	d.scatter(s.words[lo:hi], s.rows[lo:hi], s.spareWords[lo:], s.spareRows[lo:], &counters)
	s.takeBack(lo, hi)
	if width < spread || next.key < len(s.keys) {
		s.sortBuckets(lo, ends, next)
	}
}

// A digit is the leading bits in which some words differ.
type digit struct {
	least uint64
	shift uint
}

// counters are by digit.
type counters [1 << maxDigitBits]uint32

func (d digit) of(word uint64) uint64 {
	return (word - d.least) >> (d.shift & 63) % (1 << maxDigitBits)
}

func (d digit) count(words []uint64, counts *counters) {
	for _, w := range words {
		counts[d.of(w)]++
	}
}

// scatter moves each word and row to its digit's next position.
func (d digit) scatter(words []uint64, rows []uint32, toWords []uint64, toRows []uint32, positions *counters) {
	rows = rows[:len(words)]
	for i, w := range words {
		at := positions[d.of(w)]
		toWords[at], toRows[at], positions[d.of(w)] = w, rows[i], at+1
	}
}

func (s *sorter) takeBack(lo, hi int) {
	copy(s.words[lo:hi], s.spareWords[lo:hi])
	copy(s.rows[lo:hi], s.spareRows[lo:hi])
}

// sortBuckets sorts each stretch of small buckets in one go: they are already nearly in order.
func (s *sorter) sortBuckets(lo int, ends []uint32, next cursor) {
	small, start := lo, lo
	finishSmall := func() {
		insertionSort(s.words[small:start], s.rows[small:start])
		s.breakTies(small, start, next)
	}
	for _, offset := range ends {
		end := lo + int(offset)
		if end-start > insertionRows {
			finishSmall()
			s.sortWords(start, end, next)
			small = end
		}
		start = end
	}
	finishSmall()
}

func (s *sorter) breakTies(lo, hi int, next cursor) {
	if next.key == len(s.keys) {
		return
	}
	for lo < hi {
		word, end := s.words[lo], lo+1
		for end < hi && s.words[end] == word {
			end++
		}
		s.sortFrom(lo, end, next.after(word))
		lo = end
	}
}

func insertionSort(words []uint64, rows []uint32) {
	for i := 1; i < len(words); i++ {
		w, row, j := words[i], rows[i], i
		for ; j > 0 && words[j-1] > w; j-- {
			words[j], rows[j] = words[j-1], rows[j-1]
		}
		words[j], rows[j] = w, row
	}
}

// Extremes gives the least and the greatest of some words. Inlined where its results index
// an array, it would be compiled with branches, and take three times as long.
//
//go:noinline
func Extremes[T uint32 | uint64](words []T) (least, most T) {
	least = ^T(0)
	// Four at a time, so that each comparison need not wait for the last.
	for ; len(words) >= 4; words = words[4:] {
		least = min(least, min(min(words[0], words[1]), min(words[2], words[3])))
		most = max(most, max(max(words[0], words[1]), max(words[2], words[3])))
	}
	for _, w := range words {
		least, most = min(least, w), max(most, w)
	}
	return least, most
}
