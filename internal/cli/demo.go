package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Make up a table and a log, and optimize the table",
		Long: `Makes a million events and 500 queries on them, and runs optimize. It needs no account and no network.
The files are removed afterwards, unless --dir says where to keep them.`,
		Example: `  floorplan demo
  floorplan demo --dir try && floorplan inspect try/optimized
  floorplan demo --bigquery`,
		Args: cobra.NoArgs,
	}
	kept := cmd.Flags().String("dir", "", "keep the files in this new `DIR`")
	bigquery := cmd.Flags().Bool("bigquery", false, "audit a made-up BigQuery export instead")
	cmd.RunE = a.run(func(ctx context.Context, _ []string) (err error) {
		dir := *kept
		if dir == "" {
			if dir, err = os.MkdirTemp("", "floorplan-demo-"); err != nil {
				return err
			}
			defer os.RemoveAll(dir)
		}
		if *bigquery {
			audit, err := floorplan.BigQueryDemo(ctx, dir)
			if err != nil {
				return err
			}
			return show(a, audit, report.BigQueryAdvice)
		}
		optimized, err := floorplan.Demo(ctx, dir)
		if err != nil {
			return err
		}
		return show(a, optimized, func(t *report.Text, o floorplan.Optimized) {
			describeOptimized(t, o)
			t.Gap()
			if *kept == "" {
				t.Note("The demo's files were temporary. `floorplan demo --dir DIR` keeps them.")
				return
			}
			t.Note("Next: floorplan measure %s --against %s --queries %s",
				filepath.Join(dir, "optimized"), filepath.Join(dir, "events"), filepath.Join(dir, "queries.sql"))
		})
	})
	return cmd
}
