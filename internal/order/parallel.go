package order

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// blocks is how many shares a large range is cut into for the cores.
const blocks = 16

func inParallel(n int, task func(i int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				task(i)
			}
		})
	}
	workers.Wait()
}

func inBlocks(rows int, task func(block, from, to int)) {
	inParallel(blocks, func(i int) { task(i, i*rows/blocks, (i+1)*rows/blocks) })
}

// sortInParallel is the rest of sortWords for a large range. Each block scatters to places of its own.
func (s *sorter) sortInParallel(lo, hi int, d digit, next cursor) {
	words, rows, positions := s.words[lo:hi], s.rows[lo:hi], new([blocks]counters)
	inBlocks(len(rows), func(block, from, to int) { d.count(words[from:to], &positions[block]) })
	starts := make([]int, len(counters{})+1)
	for i := range len(counters{}) {
		end := starts[i]
		for block := range positions {
			positions[block][i], end = uint32(end), end+int(positions[block][i])
		}
		starts[i+1] = end
	}
	inBlocks(len(rows), func(block, from, to int) {
		d.scatter(words[from:to], rows[from:to], s.spareWords[lo:], s.spareRows[lo:], &positions[block])
	})
	inParallel(len(counters{}), func(i int) {
		s.takeBack(lo+starts[i], lo+starts[i+1])
		s.sortWords(lo+starts[i], lo+starts[i+1], next)
	})
}
