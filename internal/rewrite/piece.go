package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floorplan/internal/pq"
	"floorplan/internal/pq/column"
	"floorplan/internal/storage"
)

// A piece is a run of rows that can be decoded alone: all or some of a source's row group, or spilled.
type piece struct {
	rows int

	source       pq.Source
	group, first int
	// deleted, unless nil, holds positions in the source's file.
	deleted *roaring64.Bitmap

	// spilled, unless nil, has a chunk for each leaf.
	spilled []column.Stored
}

// A size is what one leaf of a piece takes.
type size struct{ stored, raw, slots int64 }

func (pc *piece) size(leaf int) size {
	if pc.spilled != nil {
		c := &pc.spilled[leaf]
		return size{c.Bytes, c.RawBytes, c.Slots}
	}
	c := pc.source.Stored(pc.group, leaf)
	if c.Rows == 0 {
		return size{slots: int64(pc.rows)}
	}
	// A footer may be damaged. A chunk that truly shrank more than this gets its room as it is read.
	const believableRatio = 1 << 12
	share := func(n int64) int64 { return int64(float64(n) * float64(pc.rows) / float64(c.Rows)) }
	raw := share(min(c.RawBytes, believableRatio*c.Bytes))
	if pc.sliced() {
		raw += raw / 8 // its values may be longer than the rest
	}
	return size{share(c.Bytes), raw, share(c.Slots)}
}

func (pc *piece) remote() bool {
	return pc.spilled == nil && storage.Remote(pc.source.Source().Location)
}

func (pc *piece) read(d *column.Decoder, into *column.Column, leaf int, t column.Type) error {
	if pc.spilled == nil {
		return pc.source.Read(d, into, pc.group, leaf, pc.first, pc.first+pc.rows)
	}
	if err := d.Decode(into, t, pc.spilled[leaf], 0, pc.rows); err != nil {
		return fmt.Errorf("read the spill file: %w", err)
	}
	return nil
}

// readCompact leaves behind the rest of a slice's first and last pages, and of its dictionary.
func (pc *piece) readCompact(w *worker, into *column.Column, leaf int, t column.Type) error {
	if !pc.sliced() {
		return pc.read(&w.decoder, into, leaf, t)
	}
	err := pc.read(&w.decoder, &w.scratch, leaf, t)
	if err == nil {
		into.SetCompact(&w.scratch)
	}
	return err
}

func (pc *piece) sliced() bool { return pc.spilled == nil && pc.rows < pc.source.GroupRows(pc.group) }

// slices cuts a source's piece into at most a number of equal ones.
func (pc *piece) slices(count int64) []*piece {
	var cut []*piece
	for first, step := 0, (pc.rows+int(count)-1)/int(count); first < pc.rows; first += step {
		some := *pc
		some.first, some.rows = first, min(step, pc.rows-first)
		cut = append(cut, &some)
	}
	return cut
}

// dead lists the piece's deleted rows, in order.
func (pc *piece) dead() []int {
	if pc.deleted == nil {
		return nil
	}
	var rows []int
	start := uint64(pc.source.FirstRow(pc.group)) + uint64(pc.first)
	positions := pc.deleted.Iterator()
	for positions.AdvanceIfNeeded(start); positions.HasNext() && positions.PeekNext() < start+uint64(pc.rows); {
		rows = append(rows, int(positions.Next()-start))
	}
	return rows
}

// piecesOf lists the row groups to read from one file, having checked it against the table's metadata.
func (p *part) piecesOf(ctx context.Context, file int, source pq.Source) ([]*piece, error) {
	listed := source.Source()
	if listed.Rows >= 0 && listed.Rows != source.Rows() {
		return nil, fmt.Errorf("%s holds %d rows, but the table's metadata says %d: repair the table first", listed.Location, source.Rows(), listed.Rows)
	}
	var deleted *roaring64.Bitmap
	if listed.Deleted != nil {
		var err error
		if deleted, err = listed.Deleted(ctx); err != nil {
			return nil, fmt.Errorf("read the deleted rows of %s: %w", listed.Location, err)
		}
	}
	var pieces []*piece
	for group := range source.Groups() {
		if rows := source.GroupRows(group); rows > 0 && (p.Groups == nil || p.Groups(file, group)) {
			pieces = append(pieces, &piece{rows: rows, source: source, group: group, deleted: deleted})
		}
	}
	return pieces, nil
}

// slice cuts up row groups that are too large for a batch, or have a column too large for a worker.
func (p *part) slice(pieces []*piece) []*piece {
	var sliced []*piece
	for _, whole := range pieces {
		count := max(p.bytesOf(whole)/p.share(sliceShare), p.widest(whole)/p.memory.scratch)
		sliced = append(sliced, whole.slices(count+1)...)
	}
	return sliced
}

// widest is the decoded size of some pieces' largest leaf.
func (p *part) widest(pieces ...*piece) (most int64) {
	for leaf := range p.shape.Leaves {
		var bytes int64
		for _, pc := range pieces {
			bytes += pc.size(leaf).raw
		}
		most = max(most, bytes)
	}
	return most
}

// fetch gives the pieces again, with some leaves of remote files in memory. A column at a time would
// otherwise make a request for each chunk.
func fetch(ctx context.Context, pieces []*piece, leaves []int) ([]*piece, error) {
	var files []pq.Source
	members := map[*pq.File][]int{}
	for i, pc := range pieces {
		if pc.remote() && !pc.sliced() {
			if members[pc.source.File] == nil {
				files = append(files, pc.source)
			}
			members[pc.source.File] = append(members[pc.source.File], i)
		}
	}
	fetched := slices.Clone(pieces)
	return fetched, inParallel(ctx, len(files), func(f int) error {
		var groups []int
		for _, i := range members[files[f].File] {
			groups = append(groups, pieces[i].group)
		}
		view, err := files[f].Fetch(groups, leaves)
		for _, i := range members[files[f].File] {
			held := *pieces[i]
			held.source, fetched[i] = view, &held
		}
		return err
	})
}
