package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) measureCommand() *cobra.Command {
	var o floorplan.MeasureOptions
	cmd := &cobra.Command{
		Use:   "measure TABLE --queries LOG [--against TABLE]",
		Short: "Measure what a log reads, from the real files' statistics",
		Long: `Gives the bytes per query: the stored size of the columns that a query uses, in the row groups that
it cannot skip. Only footers and indexes are read.`,
		Example: `  floorplan measure lake/events --queries queries.sql --engine duckdb
  floorplan measure lake/events_v2 --against lake/events --queries queries.sql`,
		Args: oneTable,
	}
	table, logs := addTableFlags(cmd), addLogFlags(cmd)
	addEngineFlag(cmd, &o.Engine)
	cmd.Flags().StringVar(&o.Against.Location, "against", "", "also measure this copy of the `TABLE`, and compare")
	cmd.RunE = a.run(func(ctx context.Context, args []string) (err error) {
		o.Table = table.table(args[0])
		if !strings.ContainsAny(o.Against.Location, `/\`) { // a path is no table of the catalog's
			o.Against.Catalog = o.Table.Catalog
		}
		if o.Queries, err = logs.queries(); err != nil {
			return err
		}
		measured, err := floorplan.Measure(ctx, o)
		if err != nil {
			return err
		}
		return show(a, measured, report.Measured)
	})
	return cmd
}
