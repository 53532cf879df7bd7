// Package order sorts rows by their keys.
//
// Each row's leading keys are packed into one word, and the words are sorted by radix, most
// significant digit first. Only rows that tie go on to have their next keys packed.
package order

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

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
		keys: prepare(keys), rows: rows, words: make([]uint64, len(rows)),
		spareRows: make([]uint32, len(rows)), spareWords: make([]uint64, len(rows)),
	}
	s.sortFrom(0, len(rows), cursor{})
	return rows
}

// Unchanged lists rows in the order that they have.
func Unchanged(count int) []uint32 {
	rows := make([]uint32, count)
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
	if hi-lo > 1 && at.key < len(s.keys) {
		s.sortWords(lo, hi, pack(s.keys, at, s.rows[lo:hi], s.words[lo:hi]))
	}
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
	var counters [1 << maxDigitBits]uint32
	spread := bits.Len64(most - least)
	digitBits := min(spread, maxDigitBits, bits.Len(uint(hi-lo)))
	ends := counters[:1<<digitBits]
	s.distribute(lo, hi, least, uint(spread-digitBits), ends)
	switch {
	case digitBits == spread && next.key == len(s.keys):
	case hi-lo >= parallelRows:
		s.sortBucketsInParallel(lo, append([]uint32(nil), ends...), next)
	default:
		s.sortBuckets(lo, ends, next)
	}
}

// distribute orders a range by one digit, and leaves in ends where each digit's rows end.
func (s *sorter) distribute(lo, hi int, least uint64, shift uint, ends []uint32) {
	words, rows := s.words[lo:hi], s.rows[lo:hi]
	spareWords, spareRows := s.spareWords[lo:hi], s.spareRows[lo:hi]
	shift &= 63
	for _, w := range words {
		ends[(w-least)>>shift]++
	}
	var start uint32
	for digit, count := range ends {
		ends[digit] = start
		start += count
	}
	for i, w := range words {
		to := &ends[(w-least)>>shift]
		spareWords[*to], spareRows[*to] = w, rows[i]
		*to++
	}
	copy(words, spareWords)
	copy(rows, spareRows)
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

func (s *sorter) sortBucketsInParallel(lo int, ends []uint32, next cursor) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(ends); i = int(taken.Add(1)) - 1 {
				start := lo
				if i > 0 {
					start += int(ends[i-1])
				}
				s.sortWords(start, lo+int(ends[i]), next)
			}
		})
	}
	workers.Wait()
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

// Extremes gives the least and the greatest of some words.
func Extremes[T uint32 | uint64](words []T) (least, most T) {
	least = ^T(0)
	for _, w := range words {
		least, most = min(least, w), max(most, w)
	}
	return least, most
}
