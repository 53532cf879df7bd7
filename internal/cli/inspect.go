package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect TABLE",
		Short: "Show a table's layout today",
		Long: `Shows the files, row groups and partitions, and for each column how far the row groups overlap and
whether statistics are missing. A table that floorplan keeps also shows its layout and its ledger.`,
		Example: `  floorplan inspect lake/events
  floorplan inspect sales.orders --catalog sqlite:///catalog.db --html orders.html`,
		Args: oneTable,
	}
	table, html := addTableFlags(cmd), addHTMLFlag(cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		inspected, err := floorplan.Inspect(ctx, table.table(args[0]))
		if err != nil {
			return err
		}
		if err := show(a, inspected, report.Inspected); err != nil {
			return err
		}
		return writePage(*html, report.InspectedPage(inspected))
	})
	return cmd
}
