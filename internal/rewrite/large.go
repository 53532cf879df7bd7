package rewrite

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"floorplan/internal/layout"
	"floorplan/internal/value"
)

// Shares of the memory budget.
const (
	// carriedShare is the most that may wait for the rest of its row group.
	carriedShare = 0.3
	// rangeShare leaves room for that, and aimedShare for a range that the sample underrated.
	rangeShare = 1 - carriedShare
	aimedShare = 0.5
	sliceShare = 0.25
	// listedShare is for the list of spilled chunks.
	listedShare = 0.1
)

const (
	listedChunkBytes = 64
	minFanOut        = 8
	samplesInRange   = 128
)

func (p *part) share(of float64) int64 { return int64(float64(p.memory.budget) * of) }

// writeLarge is write for a whole part that does not fit in memory.
func (p *part) writeLarge(ctx context.Context, pieces []*piece) error {
	pieces = p.slice(pieces)
	p.spill.chooseCodecs(len(p.shape.Leaves), pieces)
	if p.placer.CellKeys() == 0 {
		p.groups = p.placer.Cut([]layout.Cell{{Rows: p.live}}, p.sizes())
	}
	if len(p.keyTypes) > 0 {
		return p.writeRanges(ctx, pieces)
	}
	for _, some := range p.batches(pieces, p.share(rangeShare)) {
		if err := p.write(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// A mark is one row's place in the order: its keys, and its position among the rows being divided.
type mark struct {
	keys     []value.Value
	position int64
}

func (m mark) compare(other mark) int {
	return cmp.Or(slices.CompareFunc(m.keys, other.keys, value.Compare), cmp.Compare(m.position, other.position))
}

// writeRanges spreads rows over ranges of the order in a spill file, and then writes each range.
func (p *part) writeRanges(ctx context.Context, pieces []*piece) error {
	batches := p.batches(pieces, p.memory.budget)
	wanted := p.bytesOf(pieces...)/p.share(aimedShare) + 2
	// Every batch leaves a chunk of every leaf in every range. Fewer ranges are divided again later.
	affordable := p.share(listedShare) / int64(len(batches)*len(p.shape.Leaves)*listedChunkBytes)
	splits, err := p.survey(ctx, batches, int(min(wanted, max(affordable, minFanOut))))
	if err != nil {
		return err
	}
	file := spill{dir: p.SpillDir, codecs: p.spill.codecs}
	defer p.sink.closing.Go(file.close) // freeing gigabytes takes a second or two
	ranges, err := p.distribute(ctx, batches, splits, &file)
	for i := 0; i < len(ranges) && err == nil; i++ {
		switch some := ranges[i]; {
		case len(some) == 0:
		case p.bytesOf(some...) <= p.share(rangeShare) || len(some) == 1:
			err = p.write(ctx, some)
		default:
			err = p.writeRanges(ctx, some)
		}
	}
	return err
}

func (p *part) distribute(ctx context.Context, batches [][]*piece, splits []mark, file *spill) ([][]*piece, error) {
	ranges := make([][]*piece, len(splits)+1)
	var first int64
	for _, pieces := range batches {
		err := p.move(ctx, pieces, func(b *batch, sorted []uint32) (all []*parcel, err error) {
			for i := range ranges {
				end := sort.Search(len(sorted), func(at int) bool {
					return i < len(splits) && splits[i].compare(mark{keysAt(b.keys, sorted[at]), first + int64(sorted[at])}) <= 0
				})
				parcels, err := file.parcels(b, sorted[:end], &ranges[i])
				if err != nil {
					return nil, err
				}
				all, sorted = append(all, parcels...), sorted[end:]
			}
			first += int64(b.rows)
			return all, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return ranges, nil
}

// survey reads the keys, and finds the marks that split the rows into ranges of about one size.
// If the row groups depend on the keys, the first survey of a part also cuts it into those.
func (p *part) survey(ctx context.Context, batches [][]*piece, ranges int) ([]mark, error) {
	var sample []mark
	var first int64
	cells := layout.Census{}
	random := rand.New(rand.NewPCG(uint64(ranges), 0))
	for _, pieces := range batches {
		some, position := p.glance(pieces, &first)
		b, err := p.newBatch(ctx, some, p.keyLeaves)
		if err == nil {
			err = b.loadKeys(ctx)
		}
		if err != nil {
			return nil, err
		}
		fenced := b.keys[:p.placer.CellKeys()]
		live := b.sortLive(fenced)
		if p.groups == nil {
			cells.Add(p.placer, fenced, live)
		}
		// Batches are of one size in bytes, so equal samples weigh rows by size. Keys may be huge,
		// so all samples together stay a small share of one batch.
		count := min(max(min(ranges*samplesInRange, len(live)/8)/len(batches), 2), len(live))
		for i := range count {
			from, to := i*len(live)/count, (i+1)*len(live)/count
			row := live[from+random.IntN(to-from)]
			sample = append(sample, mark{keysAt(b.keys, row), position(int(row))})
		}
	}
	if p.groups == nil {
		p.groups = p.placer.Cut(cells.Cells(p.placer), p.sizes())
	}
	slices.SortFunc(sample, mark.compare)
	ranges = max(min(ranges, len(sample)), 1)
	splits := make([]mark, ranges-1)
	for i := range splits {
		splits[i] = sample[(i+1)*len(sample)/ranges]
	}
	return splits, nil
}

// glance picks the pieces of a batch to survey, and gives the position of each of their rows. It
// moves first past the batch. Some of many pieces will do for a sample, if no rows need counting.
func (p *part) glance(pieces []*piece, first *int64) (some []*piece, position func(row int) int64) {
	const manyPieces, oneIn = 32, 4
	step := 1
	if p.groups != nil && len(pieces) >= manyPieces && pieces[0].spilled == nil {
		step = oneIn
	}
	var starts []int64
	for i, pc := range pieces {
		if i%step == step/2 {
			some, starts = append(some, pc), append(starts, *first)
		}
		*first += int64(pc.rows)
	}
	return some, func(row int) int64 {
		i := 0
		for ; row >= some[i].rows; i++ {
			row -= some[i].rows
		}
		return starts[i] + int64(row)
	}
}
