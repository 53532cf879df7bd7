package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) maintainCommand() *cobra.Command {
	var o floorplan.MaintainOptions
	cmd := &cobra.Command{
		Use:   "maintain TABLE --queries LOG (--to DIR | --in-place)",
		Short: "Rewrite only what has worn down and pays to restore",
		Long: `The command for a nightly job. From the files' statistics alone it finds those that writes have left
out of order, and rewrites the ones whose saving repays the rewrite within the horizon. When the
queries have changed for long enough, it switches layout. A table with no layout is given one.

With --to, when nothing pays, nothing is written and the exit code is 3.`,
		Example: `  floorplan maintain lake/orders --queries yesterday.jsonl --in-place --budget 50GB
  floorplan maintain lake/events --queries queries.sql --log-days 7 --to lake/events_0412 --dry-run`,
		Args: oneTable,
	}
	table, logs, html := addTableFlags(cmd), addLogFlags(cmd), addHTMLFlag(cmd)
	addEngineFlag(cmd, &o.Engine)
	cmd.Flags().StringVar(&o.Layout, "layout", "", "keep the table in this layout `SPEC`, and never switch")
	addNumberFlag(cmd, &o.HorizonDays, "horizon-days", "a rewrite must pay for itself in `N` days (default 30)")
	cmd.Flags().BoolVar(&o.Resume, "resume", false, "go on although another optimizer has rewritten the table")
	addPriceFlags(cmd, &o.Prices)
	addSizeFlags(cmd, &o.Sizes)
	addRewriteFlags(cmd, &o.Rewrite)
	cmd.RunE = a.run(func(ctx context.Context, args []string) (err error) {
		o.Table = table.table(args[0])
		if o.Queries, err = logs.queries(); err != nil {
			return err
		}
		maintained, err := floorplan.Maintain(ctx, o)
		if err != nil {
			return err
		}
		if err := show(a, maintained, report.Maintained); err != nil {
			return err
		}
		if err := writePage(*html, report.MaintainedPage(maintained)); err != nil || o.To == "" || maintained.To != "" {
			return err
		}
		return errLeftAlone
	})
	return cmd
}
