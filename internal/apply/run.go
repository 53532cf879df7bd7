package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floorplan/internal/table"
)

const (
	// DefaultCommitBytes keeps what a crash or a conflict costs to seconds of work, and commits few.
	DefaultCommitBytes = 1 << 30
	// conflictsInARow is where a job takes it that the whole table has changed, and stops.
	conflictsInARow = 3
)

type runner struct {
	job         Job
	replacement table.Replacement
	rewrite     RewriteFunc
	result      Result
}

// run goes on after a conflict, so that one busy partition does not hold up all that come after it.
func (r *runner) run(ctx context.Context, work *Work) error {
	var conflict error
	streak := 0
	for _, batch := range r.batches(work.Parts) {
		switch err := r.commit(ctx, batch); {
		case err == nil:
			streak = 0
		case errors.Is(err, table.ErrConflict) && streak+1 < conflictsInARow:
			conflict, streak = cmp.Or(conflict, err), streak+1
		default:
			return err
		}
	}
	return conflict
}

// batches divides the parts among commits. A new folder appears whole, so it has one, and so has a record alone.
func (r *runner) batches(parts []Part) [][]Part {
	if r.job.To != "" || len(parts) == 0 && r.job.Record != nil {
		return [][]Part{parts}
	}
	var batches [][]Part
	var room int64
	for _, part := range parts {
		if room -= bytesOf(part.Files); room < 0 || batches == nil {
			batches, room = append(batches, nil), cmp.Or(r.job.CommitBytes, DefaultCommitBytes)-bytesOf(part.Files)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], part)
	}
	return batches
}

func (r *runner) commit(ctx context.Context, batch []Part) (err error) {
	var change table.Change
	if change.Added, err = r.stage(ctx, batch); err != nil {
		return err
	}
	for _, part := range batch {
		change.Removed = append(change.Removed, part.Files...)
	}
	if r.job.Record != nil {
		if change.Record, err = r.job.Record(ctx, change); err != nil {
			return err
		}
	}
	if err := r.replacement.Commit(ctx, change); err != nil {
		return err
	}
	if r.job.Committed != nil {
		r.job.Committed()
	}
	r.result.count(batch)
	if len(batch) > 0 || r.job.To != "" {
		r.result.Commits++
	}
	for _, file := range change.Added {
		r.result.FilesWritten++
		r.result.BytesWritten, r.result.Rows = r.result.BytesWritten+file.Size, r.result.Rows+file.Rows
	}
	return nil
}

// stage rewrites some parts. Even when the rows are not read back, their number must be the table's own.
func (r *runner) stage(ctx context.Context, batch []Part) ([]table.Staged, error) {
	var parts []Part
	unwritten := map[int]int64{}
	for _, part := range batch {
		live, err := part.loadDeletes(ctx)
		if err != nil {
			return nil, err
		}
		if live > 0 {
			parts, unwritten[part.number] = append(parts, part), live
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	staged, err := r.rewrite(ctx, parts, r.replacement)
	if err != nil {
		return nil, err
	}
	for _, file := range staged {
		unwritten[file.Place.Group] -= file.Rows
	}
	for _, part := range batch {
		if missing := unwritten[part.number]; missing != 0 {
			return nil, fmt.Errorf("the rewrite of %s is %d rows off the table's own count, so it was not committed", part.Files[0].Location, missing)
		}
	}
	return staged, nil
}

// loadDeletes counts the live rows, and keeps the deletes for the rewriter, which would load them again.
func (p *Part) loadDeletes(ctx context.Context) (live int64, err error) {
	live, p.Files = p.Rows, slices.Clone(p.Files)
	for i, file := range p.Files {
		if file.Deleted == nil {
			continue
		}
		deleted, err := file.Deleted(ctx)
		if err != nil {
			return 0, err
		}
		live -= int64(deleted.GetCardinality())
		p.Files[i].Deleted = func(context.Context) (*roaring64.Bitmap, error) { return deleted, nil }
	}
	return live, nil
}
