package rewrite

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"floorplan/internal/pq/column"
)

const (
	defaultMemory = 4 << 30
	// processBytes is left for the program's code and for all that is not rows.
	processBytes = 72 << 20
	// workerBytes covers a worker's read window, pages, codec tables, and a row group of one column.
	workerBytes = 24 << 20
	// largeBytes is a part that has enough work for all cores.
	largeBytes = 128 << 20
	// minBatchBytes keeps a rewrite going under a limit that nothing could meet.
	minBatchBytes = 256 << 10
)

// memory divides a job's allowance among its workers and parts.
type memory struct {
	workers int
	// budget is what all batches together may take.
	budget int64
	// scratch is the most that a worker decodes of one column, when it has the choice.
	scratch int64
	free    *semaphore.Weighted
}

func newMemory(limit int64) *memory {
	m := &memory{workers: int(min(max(limit/4/workerBytes, 2), int64(runtime.GOMAXPROCS(0))))}
	// A sixth is left for garbage, and for estimates that fall short.
	m.budget = max((limit-processBytes-int64(m.workers)*workerBytes)*5/6, limit/4, minBatchBytes)
	m.scratch = max(m.budget/int64(8*m.workers), 4<<20)
	m.free = semaphore.NewWeighted(m.budget)
	return m
}

// reserve waits for room for a part. Two large parts keep the cores busy, so they claim half each.
func (m *memory) reserve(ctx context.Context, need int64) (release func(), err error) {
	if need > largeBytes {
		need = max(need, m.budget/2)
	}
	need = min(need, m.budget)
	return func() { m.free.Release(need) }, m.free.Acquire(ctx, need)
}

// A load is an estimate of what some pieces take while they are one batch.
type load struct {
	rows int64
	// decoded is by leaf. encoded is the new chunks, which wait for the last column, and fetched the remote ones.
	decoded          []int64
	encoded, fetched int64
}

const (
	// slotBytes is a word, a code and a definition level.
	slotBytes = 13
	// sortBytes is a word and a row number, twice over.
	sortBytes      = 24
	hashBytes      = 8
	rowNumberBytes = 4
)

func (p *part) addLoad(l *load, pc *piece) {
	if l.decoded == nil {
		l.decoded = make([]int64, len(p.shape.Leaves))
	}
	l.rows += int64(pc.rows)
	for i, leaf := range p.shape.Leaves {
		size := pc.size(i)
		l.decoded[i] += slotBytes * size.slots
		if leaf.Type.MaxRep > 0 {
			l.decoded[i] += slotBytes * size.slots // its pieces are decoded apart, and copied
		}
		if leaf.Type.Spans() {
			l.decoded[i] += size.raw
		}
		// A new order can undo much of a column's compression.
		l.encoded += max(min(size.stored, size.raw/2)+size.raw/4, size.stored) + size.slots/2
		if pc.remote() {
			l.fetched += size.stored
		}
	}
}

// bytes is the greater of two peaks: while the keys are sorted, and while each lane holds a column
// and the new chunks wait.
func (p *part) bytes(l load) int64 {
	if l.rows == 0 {
		return 0
	}
	sorting, moving := l.rows*(sortBytes+slotBytes*int64(p.derivedKeys)), l.encoded
	for _, leaf := range p.keyLeaves {
		if sorting += l.decoded[leaf]; p.shape.Leaves[leaf].Type.Spans() {
			sorting += l.decoded[leaf] // its vector is a copy
		}
	}
	for _, size := range slices.Sorted(slices.Values(l.decoded))[max(len(l.decoded)-p.lanes(), 0):] {
		moving += size
	}
	total := max(sorting, moving) + l.fetched + l.rows*rowNumberBytes
	if !p.SkipCheck {
		total += l.rows * hashBytes
	}
	if len(l.decoded) > 0 && slices.Max(l.decoded) > column.MaxDataBytes/2 {
		return max(total, p.memory.budget+1)
	}
	return total
}

func (p *part) bytesOf(pieces ...*piece) int64 {
	var l load
	for _, pc := range pieces {
		p.addLoad(&l, pc)
	}
	return p.bytes(l)
}

// lanes is how many columns are under way at once, so that one fills the gaps of another.
func (r *run) lanes() int { return max(2, r.memory.workers/4) }

// batches divides pieces, in order, into runs that each take at most a number of bytes, or are one piece.
func (p *part) batches(pieces []*piece, most int64) [][]*piece {
	var runs [][]*piece
	var l load
	start := 0
	for i, pc := range pieces {
		if p.addLoad(&l, pc); i > start && p.bytes(l) > most {
			runs, start, l = append(runs, pieces[start:i]), i, load{}
			p.addLoad(&l, pc)
		}
	}
	return append(runs, pieces[start:])
}
