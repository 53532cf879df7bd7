package rewrite

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/progress"
	"floorplan/internal/value"
)

// A part is a Part under way.
type part struct {
	*run
	Part
	index  int
	placer *layout.Placer
	shape  *pq.Shape
	// keyLeaves hold the placer's columns. The first derivedKeys of its keys are computed from
	// them, and the rest are those columns themselves.
	keyLeaves   []int
	keyTypes    []value.Type
	derivedKeys int

	// live is how many rows the sources hold, and digest the hash of those read so far.
	live   int64
	digest uint64

	// groups are those yet to be written, once known.
	groups []layout.Group
	// carried rows come next in the layout, but were too few to finish a group.
	carried []*piece
	spill   spill
	sink    sink
}

func (r *run) rewritePart(ctx context.Context, index int) (result Result, err error) {
	p := &part{run: r, Part: r.Parts[index], index: index, spill: spill{dir: r.SpillDir}}
	if len(p.Files) == 0 {
		return Result{}, nil
	}
	if p.placer, err = p.Layout.Bind(r.Schema); err != nil {
		return Result{}, err
	}
	files := make([]*pq.File, len(p.Files))
	defer func() {
		for _, f := range files {
			if f != nil {
				err = errors.Join(err, f.Close())
			}
		}
		err = errors.Join(err, p.spill.close())
	}()
	pieces, err := p.open(ctx, files)
	if err != nil {
		return Result{}, err
	}
	need := p.bytesOf(pieces...)
	release, err := r.memory.reserve(ctx, need)
	if err != nil {
		return Result{}, err
	}
	defer release()
	ctx = p.sink.start(ctx, p)
	switch {
	case len(pieces) == 0:
		err = p.sink.open(nil) // an empty file still tells a folder's schema
	case p.live == 0:
	case need <= r.memory.budget:
		err = p.write(ctx, pieces)
	default:
		err = p.writeLarge(ctx, pieces)
	}
	return p.sink.finish(err)
}

// open fills files, and lists their rows.
func (p *part) open(ctx context.Context, files []*pq.File) ([]*piece, error) {
	err := inParallel(ctx, len(files), func(i int) (err error) {
		files[i], err = pq.Open(ctx, p.Files[i], p.Schema)
		return err
	})
	if err != nil {
		return nil, err
	}
	var sources []pq.Source
	if p.shape, sources, err = pq.NewShape(files, p.Columns, p.placer.Columns()); err != nil {
		return nil, err
	}
	p.bindKeys()
	byFile := make([][]*piece, len(files))
	err = inParallel(ctx, len(files), func(i int) (err error) {
		byFile[i], err = p.piecesOf(ctx, i, sources[i])
		return err
	})
	pieces := slices.Concat(byFile...)
	for _, pc := range pieces {
		p.live += int64(pc.rows - len(pc.dead()))
	}
	return pieces, err
}

func (p *part) bindKeys() {
	var none []value.Vector
	for _, col := range p.placer.Columns() {
		p.keyLeaves = append(p.keyLeaves, p.shape.KeyLeaf(col))
		none = append(none, value.Vector{Type: p.Schema[col].Type})
	}
	for _, key := range p.placer.Place(none) {
		p.keyTypes = append(p.keyTypes, key.Type)
	}
	p.derivedKeys = len(p.keyTypes) - len(p.placer.SortedBy())
}

// write puts pieces that fit in memory into the next row groups. No row yet to come sorts before theirs.
func (p *part) write(ctx context.Context, pieces []*piece) error {
	pieces, p.carried = slices.Concat(p.carried, pieces), nil
	var parcels []*parcel
	return p.move(ctx, pieces, func(b *batch, sorted []uint32) ([]*parcel, error) {
		if p.groups == nil {
			p.groups = p.placer.Cut(p.placer.Cells(b.keys, sorted), p.sizes())
		}
		for len(sorted) > 0 {
			group := p.groups[0]
			if p.groups = p.groups[1:]; group.Rows > int64(len(sorted)) {
				rest := layout.Group{Rows: group.Rows - int64(len(sorted)), Mixed: group.Mixed}
				if float64(p.bytesOf(pieces...))*float64(len(sorted))/float64(b.rows) <= float64(p.memory.budget)*carriedShare {
					p.groups = slices.Insert(p.groups, 0, group)
					carried, err := p.spill.parcels(b, sorted, &p.carried)
					return append(parcels, carried...), err
				}
				p.warnOnce.Do(func() {
					progress.Warn(ctx, "row groups of %d rows do not fit in memory, so some are smaller: raise --memory to keep their size", group.Rows)
				})
				p.groups, group.Rows = slices.Insert(p.groups, 0, rest), int64(len(sorted))
			}
			parcels = append(parcels, p.sink.parcel(group, sorted[:group.Rows], b.keys))
			sorted = sorted[group.Rows:]
		}
		return parcels, nil
	})
}

func (p *part) sizes() layout.Sizes { return cmp.Or(p.Sizes, p.Job.Sizes) }
