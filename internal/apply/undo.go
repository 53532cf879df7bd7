package apply

import (
	"context"

	"floorplan/internal/table"
)

// Undone is the old files that an undo put back, and the rewritten ones that it took out.
type Undone struct {
	FilesRestored int   `json:"files_restored"`
	BytesRestored int64 `json:"bytes_restored"`
	FilesRemoved  int   `json:"files_removed"`
	BytesRemoved  int64 `json:"bytes_removed"`
}

// Undo reverses the last job that was done in place.
func Undo(ctx context.Context, t table.Table, options table.CommitOptions) (Undone, error) {
	event, err := t.Undo(ctx, options)
	return Undone{event.FilesAdded, event.BytesAdded, event.FilesRemoved, event.BytesRemoved}, err
}
