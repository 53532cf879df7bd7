package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/pq/column"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// A sink writes a part's row groups to files, in order, as each gets its last chunk. Files are made
// durable and checked in the background.
type sink struct {
	part    *part
	ctx     context.Context
	cancel  context.CancelCauseFunc
	closing errgroup.Group
	// waiting is the groups that are not yet written, and numbered counts those ever announced.
	waiting  []*rowGroup
	numbered int
	file     *openFile
	files    []*Written
	units    []table.Unit

	progress sync.Mutex
	// cells counts the values encoded, and reported the bytes that Job.Progress has been told of.
	cells, reported, sourceBytes int64
	digest                       atomic.Uint64
}

type rowGroup struct {
	layout.Group
	fences []value.Value
	kept   bool
	chunks []column.Encoded
	// missing counts the chunks to come. The last one closes complete.
	missing  atomic.Int64
	complete chan struct{}
}

type openFile struct {
	*Written
	out    storage.Writer
	writer *pq.Writer
}

// start gives a context that ends when a file fails in the background.
func (s *sink) start(ctx context.Context, p *part) context.Context {
	const closingAtOnce = 8
	s.part = p
	s.closing.SetLimit(closingAtOnce)
	for _, f := range p.Files {
		s.sourceBytes += f.Size
	}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	return s.ctx
}

// parcel announces the next row group.
func (s *sink) parcel(group layout.Group, rows []uint32, keys []value.Vector) *parcel {
	p := s.part
	g := &rowGroup{
		Group: group, fences: keysAt(keys[:p.placer.Fences()], rows[0]), kept: p.Keep == nil || p.Keep(s.numbered),
		chunks: make([]column.Encoded, p.shape.Written), complete: make(chan struct{}),
	}
	g.missing.Store(int64(len(g.chunks)))
	if len(g.chunks) == 0 {
		close(g.complete)
	}
	s.waiting, s.numbered = append(s.waiting, g), s.numbered+1
	return &parcel{rows: rows, leaves: len(g.chunks), put: func(w *worker, leaf int, c column.Column) error {
		if g.kept {
			bloom := p.shape.Leaves[leaf].Bloom || slices.Contains(p.Bloom, p.shape.Leaves[leaf].Column)
			g.chunks[leaf] = w.encoder.Encode(c, column.Options{Codec: p.codec, Basic: p.BasicEncodings, Bloom: bloom})
		} else {
			g.chunks[leaf].Meta.Statistics = w.encoder.Statistics(c)
		}
		if g.missing.Add(-1) == 0 {
			close(g.complete)
		}
		s.report(group.Rows)
		return nil
	}}
}

func (s *sink) report(cells int64) {
	s.progress.Lock()
	defer s.progress.Unlock()
	s.cells += cells
	done := int64(float64(s.sourceBytes) * float64(s.cells) / float64(s.part.live*int64(s.part.shape.Written)))
	s.part.Progress.Add(done - s.reported)
	s.reported = done
}

// drain writes the groups announced so far.
func (s *sink) drain(ctx context.Context) error {
	for i, g := range s.waiting {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-g.complete:
		}
		if err := s.write(g); err != nil {
			return err
		}
		g.chunks, s.waiting[i] = nil, nil
	}
	s.waiting = nil
	return nil
}

func (s *sink) write(g *rowGroup) error {
	if s.part.Keep != nil {
		s.units = append(s.units, s.unit(g))
	}
	if g.NewFile {
		s.closeFile()
	}
	if !g.kept {
		return nil
	}
	if s.file == nil {
		if err := s.open(g.fences); err != nil {
			return err
		}
	}
	if err := s.file.writer.WriteGroup(int(g.Rows), g.chunks, s.sortedBy(g)); err != nil {
		return fmt.Errorf("write %s: %w", s.file.Location, err)
	}
	return nil
}

func (s *sink) unit(g *rowGroup) table.Unit {
	columns := s.part.Schema
	unit := table.Unit{Rows: g.Rows, Bytes: make([]int64, len(columns)), Bounds: make([]value.Bounds, len(columns))}
	unit.Buckets = s.part.Files[0].KeptBuckets.Under(s.part.Layout.Spec, columns)
	for col, constant := range s.part.Files[0].Constants {
		unit.Bounds[col] = value.BoundsOf(constant)
	}
	for i, chunk := range g.chunks {
		leaf := s.part.shape.Leaves[i]
		if leaf.Owner >= 0 {
			unit.Bytes[leaf.Owner] += chunk.Meta.StoredBytes
		}
		if leaf.Column >= 0 {
			unit.Bounds[leaf.Column] = pq.Bounds(leaf.Type, chunk.Meta.Statistics, g.Rows, columns[leaf.Column].Type)
		}
	}
	return unit
}

// sortedBy lists the leaves in whose order a group's rows are, as far as they were sorted by their exact values.
func (s *sink) sortedBy(g *rowGroup) []int {
	var leaves []int
	for _, col := range s.part.placer.SortedBy() {
		leaf := s.part.shape.KeyLeaf(col)
		t := s.part.shape.Leaves[leaf].Type
		if g.Mixed || leaf >= len(g.chunks) || !t.Ordered() || t.Ranked || t.Value.Unit < s.part.Schema[col].Type.Unit {
			break
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}

// open starts a file for the rows that have some fences.
func (s *sink) open(fences []value.Value) error {
	p := s.part
	place := table.PlaceOf(p.Layout.Spec, len(s.files), fences)
	place.Like, place.Group = p.Files[0], p.index
	staged, out, err := p.Output.Create(s.ctx, place)
	if err != nil {
		return err
	}
	s.file = &openFile{&Written{Staged: staged}, out, pq.NewWriter(out, p.shape)}
	s.files = append(s.files, s.file.Written)
	return nil
}

func (s *sink) closeFile() {
	f := s.file
	if s.file = nil; f == nil {
		return
	}
	s.closing.Go(func() error {
		err := s.complete(f)
		if err != nil {
			f.out.Abort()
			s.cancel(err)
		}
		return err
	})
}

func (s *sink) complete(f *openFile) (err error) {
	like := f.Place.Like
	f.Footer, err = f.writer.Finish(table.File{Location: f.Location, Open: f.Open, Partition: like.Partition, Constants: like.Constants})
	if err == nil {
		err = f.out.Close()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.Location, err)
	}
	f.Size, f.Rows = f.File().Size, f.File().Rows
	if s.part.SkipCheck {
		return nil
	}
	digest, err := s.part.readBack(s.ctx, f.File())
	s.digest.Add(digest)
	return err
}

// finish waits for the files and compares them with the source, unless the part has failed.
func (s *sink) finish(failure error) (Result, error) {
	defer s.cancel(nil)
	if failure == nil {
		s.closeFile()
	} else if s.cancel(failure); s.file != nil {
		s.file.out.Abort()
	}
	if err := cmp.Or(failure, s.closing.Wait()); err != nil {
		return Result{}, err
	}
	s.part.Progress.Add(s.sourceBytes - s.reported)
	result := Result{Units: s.units}
	for _, f := range s.files {
		result.Files = append(result.Files, *f)
	}
	return result, s.part.compare(result.Files, s.digest.Load())
}
