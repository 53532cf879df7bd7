package floorplan

import (
	"context"

	"floorplan/internal/apply"
	"floorplan/internal/table"
)

// ErrNothingToUndo says that a table's history holds no rewrite by floorplan that still stands.
var ErrNothingToUndo = table.ErrNothingToUndo

// UndoOptions name an Iceberg or Delta table.
type UndoOptions struct {
	Table Table
	// SafeWriters is as in Rewrite.
	SafeWriters bool
}

// Undone is what Undo swapped.
type Undone = apply.Undone

// Undo swaps back the files of floorplan's last rewrite, in one commit. Rows appended since then
// stay. If any were deleted or updated in the new files, it fails with ErrConflict.
func Undo(ctx context.Context, o UndoOptions) (Undone, error) {
	opened, err := o.Table.open(ctx)
	if err != nil {
		return Undone{}, err
	}
	return apply.Undo(ctx, opened, table.CommitOptions{SafeWriters: o.SafeWriters})
}
