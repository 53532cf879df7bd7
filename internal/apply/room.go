package apply

import (
	"cmp"
	"context"
	"fmt"

	"floorplan/internal/phrase"
	"floorplan/internal/progress"
	"floorplan/internal/storage"
)

// A new order and codec seldom halve a table's size, or add a quarter to it.
const leastGrowth, mostGrowth = 0.5, 1.25

// checkRoom says beforehand what the work will cost on a store, and refuses what a disk cannot hold.
func (j Job) checkRoom(ctx context.Context, work *Work) error {
	sizes := j.untouched(work)
	sizes.count(work.Parts)
	needed, where, until := sizes.BytesRead, cmp.Or(j.To, j.Snapshot.Location), "the table expires its old files"
	if j.To != "" {
		needed, until = needed+sizes.BytesKept, "you delete the old table"
	}
	if needed == 0 {
		return nil
	}
	if storage.Remote(where) || storage.Remote(j.Snapshot.Location) {
		passes := int64(2)
		if j.SkipCheck {
			passes = 1
		}
		progress.Warn(ctx, "this reads about %s and writes about %s, which is extra storage until %s",
			phrase.Bytes(passes*sizes.BytesRead), phrase.Bytes(needed), until)
	}
	switch free, known := storage.FreeBytes(where); {
	case known && float64(free) < leastGrowth*float64(needed):
		return fmt.Errorf("the rewrite needs about %s, and the disk of %s has %s free: free some space, or choose another disk",
			phrase.Bytes(needed), where, phrase.Bytes(free))
	case known && float64(free) < mostGrowth*float64(needed):
		progress.Warn(ctx, "the rewrite needs about %s, and the disk has only %s free", phrase.Bytes(needed), phrase.Bytes(free))
	}
	return nil
}
