package table

import (
	"context"
	"errors"
	"io/fs"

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
