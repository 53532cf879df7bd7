package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"floorplan/internal/table"
)

const (
	// DefaultCommitBytes keeps what a crash or a conflict costs to seconds of work, and commits few.
	DefaultCommitBytes = 1 << 30
	// conflictsInARow is where a job takes it that the whole table has changed, and stops.
	conflictsInARow = 3
	// smallPartBytes is too little to keep every core busy.
	smallPartBytes = 4 << 20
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

// batches divides the parts among commits. A new folder appears whole, so it has one.
func (r *runner) batches(parts []Part) [][]Part {
	if r.job.To != "" {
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
	if change.Added, err = r.stageAll(ctx, batch); err != nil {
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
	r.result.count(batch)
	r.result.Commits++
	for _, file := range change.Added {
		r.result.FilesWritten++
		r.result.BytesWritten, r.result.Rows = r.result.BytesWritten+file.Size, r.result.Rows+file.Rows
	}
	return nil
}

// stageAll rewrites a large part alone, and small ones several at once.
func (r *runner) stageAll(ctx context.Context, parts []Part) ([]table.Staged, error) {
	staged := make([][]table.Staged, len(parts))
	lanes := int64(r.job.lanes())
	free := semaphore.NewWeighted(lanes)
	workers, working := errgroup.WithContext(ctx)
	for i, part := range parts {
		taken := lanes
		if part.small() {
			taken = 1
		}
		if free.Acquire(working, taken) != nil {
			break
		}
		workers.Go(func() (err error) {
			defer free.Release(taken)
			staged[i], err = r.stage(working, part)
			return err
		})
	}
	err := workers.Wait()
	return slices.Concat(staged...), cmp.Or(err, ctx.Err())
}

// lanes is how many small parts are rewritten at once. Each spends much of its time waiting for a sync.
func (s Settings) lanes() int { return 2 * runtime.GOMAXPROCS(0) }

func (p Part) small() bool { return bytesOf(p.Files) <= smallPartBytes }

// stage rewrites a part. Even when the rows are not read back, their number must be the table's own.
func (r *runner) stage(ctx context.Context, part Part) ([]table.Staged, error) {
	live := part.Rows
	part.Files = slices.Clone(part.Files)
	for i, file := range part.Files {
		if file.Deleted == nil {
			continue
		}
		deleted, err := file.Deleted(ctx)
		if err != nil {
			return nil, err
		}
		live -= int64(deleted.GetCardinality())
		part.Files[i].Deleted = func(context.Context) (*roaring64.Bitmap, error) { return deleted, nil }
	}
	if live == 0 {
		return nil, nil
	}
	staged, err := r.rewrite(ctx, part, r.replacement)
	if err != nil {
		return nil, err
	}
	var written int64
	for _, file := range staged {
		written += file.Rows
	}
	if written != live {
		return nil, fmt.Errorf("the rewrite of %s gave %d rows where the table has %d, so it was not committed", part.Files[0].Location, written, live)
	}
	return staged, nil
}
