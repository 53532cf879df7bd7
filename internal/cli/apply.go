package cli

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) applyCommand() *cobra.Command {
	var o floorplan.ApplyOptions
	cmd := &cobra.Command{
		Use:   "apply TABLE (--plan FILE | --layout SPEC) (--to DIR | --in-place)",
		Short: "Rewrite a table in a layout",
		Long: `Writes the table's rows in a new order, reads them back and compares them with the source, and only
then publishes them. Stopped at any moment, it leaves the table with exactly its rows.

SPEC is none, sort(a, b), zorder(a, b), hilbert(a, b) or bucket(64, k), after an optional
partition(day(ts)). Plain Parquet goes to a new folder; Iceberg and Delta can be rewritten in place.`,
		Example: `  floorplan apply lake/events --plan plan.json --to lake/events_v2
  floorplan apply lake/orders --layout 'zorder(customer, day)' --in-place --where "region = 'eu'"`,
		Args: oneTable,
	}
	table := addTableFlags(cmd)
	cmd.Flags().StringVar(&o.Plan, "plan", "", "a plan `FILE` saved by advise")
	cmd.Flags().StringVar(&o.Layout, "layout", "", "a layout `SPEC`, such as 'sort(a, b)'")
	addSizeFlags(cmd, &o.Sizes)
	addRewriteFlags(cmd, &o.Rewrite)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		o.Table = table.table(args[0])
		applied, err := floorplan.Apply(ctx, o)
		if err != nil {
			return err
		}
		return show(a, applied, report.Applied)
	})
	return cmd
}

// addRewriteFlags adds the flags of every command that rewrites.
func addRewriteFlags(cmd *cobra.Command, r *floorplan.Rewrite) {
	flags := cmd.Flags()
	flags.StringVar(&r.To, "to", "", "write the result to this new `DIR`")
	flags.BoolVar(&r.InPlace, "in-place", false, "commit the result to the Iceberg or Delta table")
	flags.StringVar(&r.Where, "where", "", "rewrite only the partitions that match this SQL `FILTER`")
	addBytesFlag(cmd, &r.BudgetBytes, "budget", "rewrite at most this `SIZE`; the next run goes on from there")
	addBytesFlag(cmd, &r.MemoryBytes, "memory", "use at most this `SIZE` of memory (default: a share of the machine's)")
	addBytesFlag(cmd, &r.CommitBytes, "commit-size", "in place, commit after whole partitions of about this `SIZE` (default 1GiB)")
	addChoice(cmd, "compression", "the new files' codec (default zstd)", floorplan.Compressions, func(name string) { r.Compression = name })
	flags.BoolVar(&r.SkipCheck, "skip-check", false, "publish without reading the new files back")
	flags.BoolVar(&r.DryRun, "dry-run", false, "show what would be rewritten, and write nothing")
	flags.BoolVar(&r.Repartition, "repartition", false, "let the layout change an Iceberg table's partition spec")
	flags.StringVar(&r.Spark, "spark", "", "rewrite on the cluster of a Spark Connect server, at this `sc://HOST:PORT`")
	addChoice(cmd, "emit", "print the rewrite as a job to submit yourself", []string{floorplan.SparkSQL}, func(name string) { r.Emit = name })
	addSafeWritersFlag(cmd, &r.SafeWriters)
	cmd.PreRun = func(*cobra.Command, []string) {
		if limit := r.Memory(); limit > 0 {
			// The collector does not count the program's own code.
			const codeBytes = 64 << 20
			debug.SetMemoryLimit(max(limit-codeBytes, limit/2))
		}
	}
}

func addSafeWritersFlag(cmd *cobra.Command, safe *bool) {
	cmd.Flags().BoolVar(safe, "safe-writers", false, "state that every other writer of a Delta table on S3 uses conditional puts or is paused")
}
