package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) workloadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workload --queries LOG",
		Short: "Show what a log filters and joins on, by table",
		Long: `Reads files of SQL or an engine's query history, and shows each table's filters, joins and writes,
the conditions that cannot prune, and how much of the log was understood. It needs no data.`,
		Example: `  floorplan workload --queries queries.sql
  floorplan workload --queries query_history.csv.gz --queries views.sql --dialect snowflake`,
		Args: cobra.NoArgs,
	}
	logs := addLogFlags(cmd)
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		queries, err := logs.queries()
		if err != nil {
			return err
		}
		summary, err := floorplan.Workload(ctx, queries)
		if err != nil {
			return err
		}
		return show(a, summary, report.Workload)
	})
	return cmd
}
