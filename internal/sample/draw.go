package sample

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/pq"
	"floorplan/internal/progress"
	"floorplan/internal/value"
)

const (
	// DefaultRows leaves about a thousand rows for each of 512 units, enough to see rare values.
	DefaultRows = 500_000
	// maxCells bounds the sample's memory when many columns are filtered on.
	maxCells = 16_000_000
	// keptBytes of a text are enough to order it.
	keptBytes = 256
)

// Request says what to draw.
type Request struct {
	// Columns must be orderable.
	Columns []int
	// Rows, when not zero, replaces DefaultRows.
	Rows int
	// Heat, if set, is how much the queries read of a file. Of many partitions, hot ones are preferred.
	Heat func(*measure.File) float64
}

// Draw takes a stratified sample of a table's live rows. The same table gives the same sample.
func Draw(ctx context.Context, t *measure.Table, request Request) (*Sample, error) {
	all := partitionsOf(t, request.Heat)
	chosen := choosePartitions(all)
	var tableRows int64
	for _, p := range chosen {
		tableRows += p.rows
	}
	wanted := request.Rows
	if wanted == 0 {
		wanted = min(DefaultRows, maxCells/max(len(request.Columns), 1))
	}
	share := shareToRead(chosen, request.Columns)
	var strata []stratum
	for _, p := range chosen {
		p.stratify(share, min(float64(wanted)/float64(tableRows), 1))
		strata = append(strata, p.strata...)
	}
	pieces, err := readStrata(ctx, t, strata, request.Columns)
	if err != nil {
		return nil, err
	}

	vectors := map[int]value.Vector{}
	for i, column := range request.Columns {
		vectors[column] = concat(t.Schema[column].Type, pieces, i)
	}
	var parts []Part
	for _, p := range chosen {
		part := Part{Weight: p.weight, Buckets: p.buckets}
		for _, piece := range pieces[:len(p.strata)] {
			part.Rows += piece.rows
		}
		if pieces = pieces[len(p.strata):]; part.Rows > 0 {
			parts = append(parts, part)
		}
	}
	s := New(t.Schema, tableRows, vectors, parts...)
	s.Complete = share == 1 && len(chosen) == len(all)
	for _, read := range strata {
		s.Read = append(s.Read, read.Group)
	}
	return s, nil
}

// Fit makes a spec into a layout. Only a curve needs to read the table, for its quantiles.
func Fit(ctx context.Context, t *measure.Table, spec layout.Spec) (layout.Layout, error) {
	const rows = 64 << layout.AxisBits
	if spec.Fitted() == nil {
		return layout.Layout{Spec: spec}, nil
	}
	request := Request{Rows: rows}
	for _, path := range spec.Fitted() {
		column, err := t.Schema.Key(path)
		if err != nil {
			return layout.Layout{}, fmt.Errorf("layout %s: %w", spec, err)
		}
		request.Columns = append(request.Columns, column)
	}
	s, err := Draw(ctx, t, request)
	if err != nil {
		return layout.Layout{}, err
	}
	return s.Freeze(spec)
}

// piece is the rows kept of one stratum, by position in Request.Columns.
type piece struct {
	rows    int
	vectors []value.Vector
}

// readStrata opens each file once, and reads its row groups side by side.
func readStrata(ctx context.Context, t *measure.Table, strata []stratum, columns []int) ([]piece, error) {
	step := progress.Start(ctx, "Sampling", int64(len(strata)))
	defer step.Done()
	pieces := make([]piece, len(strata))
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(4 * runtime.GOMAXPROCS(0)) // files on a store mostly wait
	reader := strataReader{t: t, columns: columns, step: step, decoding: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
	for start := 0; start < len(strata); {
		from, to := start, start+1
		for to < len(strata) && strata[to].File == strata[from].File {
			to++
		}
		files.Go(func() error { return reader.readFile(ctx, strata[from:to], pieces[from:to]) })
		start = to
	}
	return pieces, files.Wait()
}

type strataReader struct {
	t       *measure.Table
	columns []int
	step    progress.Step
	// decoding bounds the chunks in memory at once.
	decoding chan struct{}
}

func (r strataReader) readFile(ctx context.Context, strata []stratum, pieces []piece) error {
	source := r.t.Files[strata[0].File].File
	file, err := pq.Open(ctx, source, r.t.Schema)
	if err != nil {
		return err
	}
	defer file.Close()
	isDeleted := func(uint64) bool { return false }
	if source.Deleted != nil {
		deleted, err := source.Deleted(ctx)
		if err != nil {
			return err
		}
		isDeleted = deleted.Contains
	}
	groups, ctx := errgroup.WithContext(ctx)
	for i, s := range strata {
		group := s.Group.Group
		rows := slices.DeleteFunc(Spread(file.GroupRows(group), s.quota, uint64(s.File)<<32|uint64(group)), func(row uint32) bool {
			return isDeleted(uint64(file.FirstRow(group)) + uint64(row))
		})
		r.decoding <- struct{}{}
		groups.Go(func() error {
			defer func() { <-r.decoding; r.step.Add(1) }()
			pieces[i] = piece{rows: len(rows), vectors: make([]value.Vector, len(r.columns))}
			for j, column := range r.columns {
				if len(rows) == 0 || ctx.Err() != nil {
					break
				}
				whole, err := file.Vector(group, column)
				if err != nil {
					return err
				}
				pieces[i].vectors[j] = pick(&whole, rows)
				s.stretch(column, &pieces[i].vectors[j])
			}
			return ctx.Err()
		})
	}
	return groups.Wait()
}

// pick copies some rows into a vector without codes.
func pick(v *value.Vector, rows []uint32) value.Vector {
	picked := value.Vector{Type: v.Type}
	if v.Type.Wide() {
		picked.Offsets = make([]int, 1, len(rows)+1)
		for _, row := range rows {
			text := v.EntryBytes(v.EntryOf(int(row)))
			picked.Data = append(picked.Data, text[:min(len(text), keptBytes)]...)
			picked.Offsets = append(picked.Offsets, len(picked.Data))
		}
	} else {
		picked.Words = make([]uint64, len(rows))
		for i, row := range rows {
			picked.Words[i] = v.Words[v.EntryOf(int(row))]
		}
	}
	picked.Nulls = make([]bool, len(rows))
	for i, row := range rows {
		picked.Nulls[i] = v.IsNull(int(row))
	}
	return picked
}

func concat(t value.Type, pieces []piece, column int) value.Vector {
	all := value.Vector{Type: t, Offsets: []int{0}}
	for _, piece := range pieces {
		v := &piece.vectors[column]
		for row := 1; row < len(v.Offsets); row++ {
			all.Offsets = append(all.Offsets, len(all.Data)+v.Offsets[row])
		}
		all.Words, all.Data, all.Nulls = append(all.Words, v.Words...), append(all.Data, v.Data...), append(all.Nulls, v.Nulls...)
	}
	if !slices.Contains(all.Nulls, true) {
		all.Nulls = nil
	}
	return all
}
