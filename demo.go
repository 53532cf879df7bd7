package floorplan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"floorplan/internal/demo"
	"floorplan/internal/progress"
)

// Demo makes up a table, dir/events, and a log, dir/queries.sql, and optimizes the table into
// dir/optimized. The folder must be new or empty.
func Demo(ctx context.Context, dir string) (Optimized, error) {
	const days, rowsPerDay, groupRows, queries = 100, 10_000, 8192, 500
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return Optimized{}, fmt.Errorf("%s is not empty: give the demo a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Optimized{}, err
	}
	table, log := filepath.Join(dir, "events"), filepath.Join(dir, "queries.sql")
	step := progress.Start(ctx, "Making up a table", 0)
	err := errors.Join(
		demo.Write(filepath.Join(table, "january-to-april.parquet"), demo.Events(0, days, rowsPerDay), groupRows),
		demo.WriteLog(log, demo.Audience(demo.Product).Queries(1, days, queries)))
	if step.Done(); err != nil {
		return Optimized{}, err
	}
	return Optimize(ctx, OptimizeOptions{
		Table:   Table{Location: table},
		Queries: LogFiles(log), Sizes: Sizes{RowGroupRows: groupRows},
		To: filepath.Join(dir, "optimized"),
	})
}
