package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

func (a *app) estimateCommand() *cobra.Command {
	var o floorplan.EstimateOptions
	cmd := &cobra.Command{
		Use:   "estimate --rows N --unit-rows G --selectivity S",
		Short: "Decide from figures alone, for a table that does not exist yet",
		Long: `Walks the rules of thumb with the figures given: whether there is anything to skip, which order,
which granularity, and whether it pays its rent. A share is written 0.001 or 0.1%.`,
		Example: `  floorplan estimate --rows 1e10 --unit-rows 1e6 --selectivity 0.1% --columns 3
  floorplan estimate --rows 1e9 --unit-rows 1e6 --selectivity 1e-5 --queries-per-day 500 --appended-per-day 2GB`,
		Args: cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			estimation, err := floorplan.Estimate(o)
			if err != nil {
				return err
			}
			return show(a, estimation, report.Estimate)
		}),
	}
	cmd.Flags().SortFlags = false
	addNumberFlag(cmd, &o.Rows, "rows", "the table has `N` rows")
	addNumberFlag(cmd, &o.UnitRows, "unit-rows", "a file or row group, which a reader skips whole, has `G` rows")
	addNumberFlag(cmd, &o.Selectivity, "selectivity", "a query wants this `SHARE` of the rows")
	addNumberFlag(cmd, &o.MaxSelectivity, "max-selectivity", "advise no order above this `SHARE` (default 5%)")
	cmd.Flags().IntVar(&o.Columns, "columns", 0, "queries filter on `D` columns about equally (default 1)")
	cmd.Flags().Func("shares", "each filter column's part of the filtered bytes, as a `LIST` like 0.7,0.2,0.1", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			share, err := parseNumber(text)
			if err != nil {
				return err
			}
			o.Shares = append(o.Shares, share)
		}
		return nil
	})
	addNumberFlag(cmd, &o.Distinct, "distinct", "the most filtered column has `N` values")
	addNumberFlag(cmd, &o.TopShare, "top-share", "its commonest value has this `SHARE` of the rows")
	addBytesFlag(cmd, &o.RowBytes, "row-size", "stored `SIZE` of a row (default 100B)")
	addNumberFlag(cmd, &o.ScannedShare, "scanned-share", "a query's columns are this `SHARE` of a row (default 100%)")
	addNumberFlag(cmd, &o.UnitsPerFile, "units-per-file", "a file holds `N` row groups (default: the unit is a file)")
	cmd.Flags().StringVar(&o.JoinKey, "join-key", "", "the table is joined again and again on this `COLUMN`")
	addNumberFlag(cmd, &o.JoinRows, "join-rows", "the other table has `N` rows (default: as many)")
	addNumberFlag(cmd, &o.JoinSkew, "join-skew", "the commonest join key has this `SHARE` of the rows")
	addCostFlags(cmd, &o.Costs)
	return cmd
}
