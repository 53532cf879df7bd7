package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) adviseCommand() *cobra.Command {
	var o floorplan.AdviseOptions
	cmd := &cobra.Command{
		Use:   "advise TABLE... --queries LOG",
		Short: "Rank layouts for a log, and explain the choice",
		Long: `Replays the log on a sample of each table under many layouts, and says which reads the least, why,
and whether it pays for its upkeep. It changes no table. Name joined tables together, to have
filters carried between them and bucketing weighed.`,
		Example: `  floorplan advise lake/events --queries queries.sql --plan plan.json --html report.html
  floorplan advise lake/orders lake/lines --queries history.csv --engine spark`,
		Args: someTables,
	}
	tables, logs, html := addTableFlags(cmd), addCriteriaFlags(cmd, &o.Criteria), addHTMLFlag(cmd)
	addChoice(cmd, "compression", "the codec to predict sizes for (default zstd)", floorplan.Compressions, func(name string) { o.Compression = name })
	addBytesFlag(cmd, &o.BroadcastBytes, "broadcast-size", "the engine joins a table of up to this `SIZE` with no shuffle (default 10MiB)")
	addBytesFlag(cmd, &o.MemoryBytes, "memory", "predict the rewrite for this `SIZE` of memory (default: a share of the machine's)")
	cmd.RunE = a.run(func(ctx context.Context, args []string) (err error) {
		if o.Tables, err = tables.tables(args); err != nil {
			return err
		}
		if o.Queries, err = logs.queries(); err != nil {
			return err
		}
		advised, err := floorplan.Advise(ctx, o)
		if err != nil {
			return err
		}
		if err := show(a, advised, report.Advised); err != nil || *html == "" {
			return err
		}
		return writePage(*html, report.AdvicePage(advised))
	})
	return cmd
}

// addCriteriaFlags adds what advise and optimize share.
func addCriteriaFlags(cmd *cobra.Command, c *floorplan.Criteria) *logFlags {
	addEngineFlag(cmd, &c.Engine)
	cmd.Flags().StringVar(&c.Layout, "layout", "", "price and plan this layout `SPEC`, whatever the search finds")
	cmd.Flags().StringVar(&c.Plan, "plan", "", "save the plan to this `FILE`, for apply")
	addSizeFlags(cmd, &c.Sizes)
	addCostFlags(cmd, &c.Costs)
	return addLogFlags(cmd)
}
