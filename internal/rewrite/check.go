package rewrite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"floorplan/internal/pq"
	"floorplan/internal/pq/column"
	"floorplan/internal/table"
)

// ErrMismatch says that what was written is not the rows that were read.
var ErrMismatch = errors.New("the new files do not hold the source's rows")

// readBack reopens a new file, decodes all of it as any source is decoded, and gives its rows' digest.
func (p *part) readBack(ctx context.Context, written table.File) (digest uint64, err error) {
	file, err := pq.Open(ctx, written, p.Schema)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	source, same := p.shape.Reread(file)
	if !same || file.Rows() != written.Rows {
		return 0, fmt.Errorf("%w: %s has another schema or number of rows than was written", ErrMismatch, written.Location)
	}
	var pieces []*piece
	for group := range file.Groups() {
		pieces = append(pieces, &piece{rows: file.GroupRows(group), source: source, group: group})
	}
	var sum atomic.Uint64
	for len(pieces) > 0 && err == nil {
		var some []*piece
		some, pieces = p.nextToCheck(pieces)
		if some, err = fetch(ctx, some, p.writtenLeaves()); err == nil {
			err = p.workers.each(ctx, len(some), func(w *worker, i int) error {
				digest, err := p.digestOf(w, some[i])
				sum.Add(digest)
				return err
			})
		}
	}
	return sum.Load(), err
}

// nextToCheck takes as many row groups as are worth fetching together.
func (p *part) nextToCheck(pieces []*piece) (some, rest []*piece) {
	n, bytes := 0, int64(0)
	for ; n < len(pieces) && (bytes < p.memory.budget/64 || !pieces[n].remote()); n++ {
		for leaf := range p.shape.Written {
			bytes += pieces[n].size(leaf).stored
		}
	}
	return pieces[:n], pieces[n:]
}

func (p *part) writtenLeaves() []int {
	leaves := make([]int, p.shape.Written)
	for i := range leaves {
		leaves[i] = i
	}
	return leaves
}

func (p *part) digestOf(w *worker, pc *piece) (uint64, error) {
	w.rowHashes = slices.Grow(w.rowHashes[:0], pc.rows)[:pc.rows]
	clear(w.rowHashes)
	for leaf := range p.shape.Written {
		for _, some := range pc.slices(pc.size(leaf).raw/p.memory.scratch + 1) {
			if err := some.read(&w.decoder, &w.scratch, leaf, p.shape.Leaves[leaf].Type); err != nil {
				return 0, err
			}
			w.hasher.Add(w.rowHashes[some.first:], &w.scratch, leaf)
		}
	}
	return column.Digest(w.rowHashes...), nil
}

// compare holds a part's new files to the number of rows in its sources, and to their digest.
func (p *part) compare(files []Written, digest uint64) error {
	var rows int64
	for _, f := range files {
		rows += f.Rows
	}
	switch {
	case p.Keep != nil:
	case rows != p.live:
		return fmt.Errorf("%w: they have %d rows for its %d, in the rewrite of %s", ErrMismatch, rows, p.live, p.Files[0].Location)
	case digest != p.digest:
		return fmt.Errorf("%w: values differ when read back, in the rewrite of %s; check the disk, and run it again", ErrMismatch, p.Files[0].Location)
	}
	return nil
}
