package table

import (
	"context"
	"errors"
	"io/fs"

	"floorplan/internal/progress"
	"floorplan/internal/storage"
)

// RecordPath is where a table that is a folder keeps Change.Record.
const RecordPath = OwnFolder + "/record.json"

// ReadRecord implements Table.Record for a table that is a folder.
func ReadRecord(ctx context.Context, store storage.Store, root string) ([]byte, error) {
	record, err := storage.ReadAll(ctx, store, storage.Join(root, RecordPath))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return record, err
}

// SaveRecord keeps the Record, if any, of a change that has been committed in place.
func SaveRecord(ctx context.Context, store storage.Store, root string, change Change) error {
	if change.Record == nil {
		return nil
	}
	err := store.Put(context.WithoutCancel(ctx), storage.Join(root, RecordPath), change.Record)
	if err != nil && len(change.Removed) > 0 {
		progress.Warn(ctx, "the rewrite is committed, but its record is not saved: %v", err)
		return nil
	}
	return err
}
