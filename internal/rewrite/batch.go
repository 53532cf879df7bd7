package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/order"
	"floorplan/internal/pq/column"
	"floorplan/internal/value"
)

// A batch is pieces that are in memory together, a column at a time. Its rows are numbered through
// all the pieces, deleted rows too.
type batch struct {
	*part
	pieces []*piece
	rows   int
	large  bool
	// spilledRows is the most in one spilled piece, of which a worker holds a column.
	spilledRows int
	// hashes, by piece, are those of rows that the check has yet to count.
	hashes []rowHashes
	// keyColumns are by keyLeaves, and keys are the placer's.
	keyColumns []*column.Assembly
	keys       []value.Vector
}

type rowHashes struct {
	sync.Mutex
	rows []uint64
}

// A parcel is some of a batch's rows that become one row group, or one spilled piece.
type parcel struct {
	rows []uint32
	// leaves is how many of the shape's leaves it takes.
	leaves int
	// put receives each leaf's values.
	put func(w *worker, leaf int, c column.Column) error
}

func (p *part) newBatch(ctx context.Context, pieces []*piece, leaves []int) (*batch, error) {
	b := &batch{part: p, large: p.bytesOf(pieces...) > largeBytes/16, hashes: make([]rowHashes, len(pieces))}
	for _, pc := range pieces {
		b.rows += pc.rows
	}
	const spilledRows, spilledBytes = 128 << 10, 4 << 20
	b.spilledRows = int(min(int64(b.rows)*spilledBytes/(p.widest(pieces...)+1)+1, spilledRows))
	b.collect()
	var err error
	b.pieces, err = fetch(ctx, pieces, leaves)
	return b, err
}

// move sorts pieces, has divide make parcels of the live rows, and delivers every column to them.
func (p *part) move(ctx context.Context, pieces []*piece, divide func(b *batch, sorted []uint32) ([]*parcel, error)) error {
	leaves := p.leavesByCost(pieces)
	b, err := p.newBatch(ctx, pieces, leaves)
	if err != nil {
		return err
	}
	for i, pc := range pieces {
		if !p.SkipCheck && pc.spilled == nil {
			b.hashes[i].rows = make([]uint64, pc.rows)
		}
	}
	if err := b.loadKeys(ctx); err != nil {
		return err
	}
	b.collect()
	parcels, err := divide(b, b.sortLive(b.keys))
	if err != nil {
		return err
	}
	b.keys = nil
	b.collect()
	if err := b.deliverAll(ctx, leaves, parcels); err != nil {
		return err
	}
	b.addDigest()
	return nil
}

// deliverAll takes the leaves through a few lanes, the keys first, while the sink writes what is complete.
func (b *batch) deliverAll(ctx context.Context, leaves []int, parcels []*parcel) error {
	leaves = slices.Concat(b.keyLeaves, slices.DeleteFunc(leaves, func(leaf int) bool { return slices.Contains(b.keyLeaves, leaf) }))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.sink.drain(ctx) })
	var taken atomic.Int64
	for range b.lanes() {
		group.Go(func() (err error) {
			// A lane keeps its assembly, and so its buffers, from one leaf to the next.
			a := new(column.Assembly)
			for i := int(taken.Add(1)) - 1; i < len(leaves) && err == nil; i = int(taken.Add(1)) - 1 {
				if i < len(b.keyColumns) {
					a, b.keyColumns[i] = b.keyColumns[i], nil
				} else if err = b.decode(ctx, a, leaves[i]); err == nil {
					err = b.join(a, leaves[i])
				}
				if err == nil {
					err = b.deliver(ctx, a, leaves[i], parcels)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// collect frees dead buffers for a large batch's next ones. A collection takes a millisecond or
// two, and memory new to the process up to a second a gigabyte.
func (b *batch) collect() {
	if b.large {
		runtime.GC()
	}
}

// leavesByCost puts the costliest leaf last: row groups are written while it is being encoded.
func (p *part) leavesByCost(pieces []*piece) []int {
	leaves, costs := make([]int, len(p.shape.Leaves)), make([]int64, len(p.shape.Leaves))
	for leaf := range leaves {
		leaves[leaf] = leaf
		for _, pc := range pieces {
			costs[leaf] += pc.size(leaf).raw
		}
	}
	slices.SortStableFunc(leaves, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	return leaves
}

func (b *batch) begin(a *column.Assembly, t column.Type, bytes func(*piece) int64) {
	extents := make([]column.Extent, len(b.pieces))
	for i, pc := range b.pieces {
		extents[i] = column.Extent{Rows: pc.rows, Bytes: int(bytes(pc))}
	}
	a.Begin(t, extents)
}

// decode fills an assembly's pieces. They are hashed as they come, before anything has moved.
func (b *batch) decode(ctx context.Context, a *column.Assembly, leaf int) error {
	t := b.shape.Leaves[leaf].Type
	b.begin(a, t, func(pc *piece) int64 { return pc.size(leaf).raw })
	return b.workers.each(ctx, len(b.pieces), func(w *worker, i int) error {
		if err := b.pieces[i].readCompact(w, a.Piece(i), leaf, t); err != nil {
			return err
		}
		if h := &b.hashes[i]; h.rows != nil && leaf < b.shape.Written {
			h.Lock()
			defer h.Unlock()
			w.hasher.Add(h.rows, a.Piece(i), leaf)
		}
		return nil
	})
}

func (b *batch) join(a *column.Assembly, leaf int) error {
	return b.leafError(leaf, a.Join(b.workers.all))
}

func (b *batch) leafError(leaf int, err error) error {
	if err != nil {
		return fmt.Errorf("column %q of %s: %w", b.shape.Leaves[leaf].Path, b.Files[0].Location, err)
	}
	return nil
}

func (b *batch) deliver(ctx context.Context, a *column.Assembly, leaf int, parcels []*parcel) error {
	return b.workers.each(ctx, len(parcels), func(w *worker, i int) error {
		if leaf >= parcels[i].leaves {
			return nil
		}
		return parcels[i].put(w, leaf, w.gatherer.Gather(a, parcels[i].rows))
	})
}

// sortLive orders the rows that are not deleted by some of the keys.
func (b *batch) sortLive(keys []value.Vector) []uint32 {
	sorted := order.Sort(keys)
	if len(keys) == 0 {
		sorted = order.Unchanged(b.rows)
	}
	var dead []bool
	first := 0
	for _, pc := range b.pieces {
		for _, row := range pc.dead() {
			if dead == nil {
				dead = make([]bool, b.rows)
			}
			dead[first+row] = true
		}
		first += pc.rows
	}
	if dead == nil {
		return sorted
	}
	return slices.DeleteFunc(sorted, func(row uint32) bool { return dead[row] })
}

func (b *batch) addDigest() {
	for i, pc := range b.pieces {
		if hashes := b.hashes[i].rows; hashes != nil {
			b.digest += column.Digest(hashes...)
			for _, row := range pc.dead() {
				b.digest -= column.Digest(hashes[row])
			}
		}
	}
}
