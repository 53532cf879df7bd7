package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/progress"
	"floorplan/internal/report"
)

func (a *app) optimizeCommand() *cobra.Command {
	var o floorplan.OptimizeOptions
	cmd := &cobra.Command{
		Use:   "optimize TABLE --queries LOG (--to DIR | --in-place)",
		Short: "Advise, apply the advice, and measure the saving",
		Long: `Finds the layout under which the log reads the least, rewrites the table in it, checks every row, and
measures the new files. When the table is best left alone it says why and writes nothing; with
--to the exit code is then 3.`,
		Example: `  floorplan optimize lake/events --queries queries.sql --to lake/events_v2
  floorplan optimize s3://lake/orders --queries history.csv --in-place --html report.html`,
		Args: oneTable,
	}
	table, logs, html := addTableFlags(cmd), addCriteriaFlags(cmd, &o.Criteria), addHTMLFlag(cmd)
	addRewriteFlags(cmd, &o.Rewrite)
	cmd.RunE = a.run(func(ctx context.Context, args []string) (err error) {
		o.Table = table.table(args[0])
		if o.Queries, err = logs.queries(); err != nil {
			return err
		}
		optimized, err := floorplan.Optimize(ctx, o)
		if err != nil {
			return err
		}
		if *html != "" {
			// The table is rewritten by now, so a page that cannot be saved must not read as its failure.
			if err := writePage(*html, report.OptimizedPage(optimized.Advised, optimized.Measured)); err != nil {
				progress.Warn(ctx, "%v", err)
			}
		}
		if err := show(a, optimized, describeOptimized); err != nil || optimized.Applied != nil || o.To == "" {
			return err
		}
		return errLeftAlone
	})
	return cmd
}

func describeOptimized(t *report.Text, o floorplan.Optimized) {
	report.Advised(t, o.Advised)
	t.Gap()
	if o.Applied == nil {
		t.Line("Nothing was written.")
		return
	}
	report.Applied(t, *o.Applied)
	if o.Measured != nil {
		t.Gap()
		report.Proof(t, o.Tables[0], *o.Measured)
	}
}
