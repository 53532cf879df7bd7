package cli

import (
	"context"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) undoCommand() *cobra.Command {
	var o floorplan.UndoOptions
	cmd := &cobra.Command{
		Use:   "undo TABLE",
		Short: "Swap back the files of the last rewrite of an Iceberg or Delta table",
		Long: `Puts the old files back in one commit, and keeps the rows appended since. It refuses if rows of the
new files have been deleted or updated, or if the old files have expired. Run again, it undoes the
rewrite before that.`,
		Args: oneTable,
	}
	table := addTableFlags(cmd)
	addSafeWritersFlag(cmd, &o.SafeWriters)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		o.Table = table.table(args[0])
		undone, err := floorplan.Undo(ctx, o)
		if err != nil {
			return err
		}
		return show(a, undone, report.Undone)
	})
	return cmd
}
