package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/report"
)

// addConnectionFlags adds the flags of a command that runs billed queries.
func addConnectionFlags(cmd *cobra.Command, c *floorplan.BigQueryConnection) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.Project, "project", "", "the `PROJECT` that runs the queries and is billed")
	flags.StringVar(&c.Location, "location", "", "the data's `LOCATION`, such as US or europe-west2")
	addBytesFlag(cmd, &c.MaxBytes, "max-bytes", "bill no more than this `SIZE` in all (default 1TiB)")
	yes := flags.Bool("yes", false, "show each estimate, but do not wait for confirmation")
	flags.BoolVar(&c.AllowProtected, "allow-protected", false, "copy rows even from a table with policy tags or row policies")
	flags.StringVar(&c.Endpoint, "endpoint", "", "reach BigQuery at this `URL`")
	answers := bufio.NewScanner(os.Stdin)
	c.Confirm = func(quote floorplan.BigQueryQuote) error {
		var text report.Text
		report.BigQueryQuote(&text, quote)
		if fmt.Fprint(os.Stderr, text.String()); *yes {
			return nil
		}
		return askToRun(cmd.Context(), answers)
	}
}

// askToRun gives way to an interrupt, so that a scratch dataset is still deleted.
func askToRun(ctx context.Context, answers *bufio.Scanner) error {
	fmt.Fprint(os.Stderr, "Run them? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		answers.Scan()
		answered <- strings.ToLower(strings.TrimSpace(answers.Text()))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed, so these queries were not run: answer y, or pass --yes")
		}
		return nil
	}
}

func (a *app) bigQueryExportCommand() *cobra.Command {
	var o floorplan.BigQueryExportOptions
	var printSQL bool
	cmd := &cobra.Command{
		Use:   "export (DIR | --print-sql) --project PROJECT --location LOCATION",
		Short: "Save the metadata views that advise reads, or print their SQL",
		Example: `  floorplan bigquery export exports --project acme --location US --jobs-from acme-bi
  floorplan bigquery export --print-sql --project acme --location US --dataset analytics > export.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			if printSQL && len(args) <= 1 {
				return nil
			}
			return oneFolder(cmd, args)
		},
		RunE: a.run(func(ctx context.Context, args []string) error {
			if printSQL {
				script, err := floorplan.BigQueryExportSQL(o)
				if err != nil {
					return err
				}
				return show(a, script, report.BigQueryScript)
			}
			o.Dir = args[0]
			exported, err := floorplan.BigQueryExport(ctx, o)
			if err != nil {
				return err
			}
			return show(a, exported, report.BigQueryExport)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&printSQL, "print-sql", false, "print a script of the queries, and use no credentials")
	flags.StringSliceVar(&o.ReaderProjects, "jobs-from", nil, "also export the jobs of these `PROJECTS`, which read the tables")
	flags.StringSliceVar(&o.Datasets, "dataset", nil, "export only these `DATASETS`")
	flags.IntVar(&o.Days, "days", 0, "export `N` days of jobs (default 30)")
	flags.StringArrayVar(&o.Samples, "sample", nil, "draw rows of the filter columns of this `TABLE` (may be repeated)")
	addConnectionFlags(cmd, &o.BigQueryConnection)
	return cmd
}

func (a *app) bigQueryCompareCommand() *cobra.Command {
	var o floorplan.BigQueryCompareOptions
	cmd := &cobra.Command{
		Use:   "compare DIR --table TABLE --project PROJECT --location LOCATION",
		Short: "Build a layout in a scratch dataset, and measure what the costliest queries are billed",
		Long: `Copies the table into a new dataset that is granted to you alone, runs the costliest logged SELECTs
on the copy and on the table with the cache off, and deletes the dataset. Every query is dry-run,
shown, confirmed and capped first.`,
		Example: "  floorplan bigquery compare exports --table analytics.events --project acme --location US --max-bytes 8TiB",
		Args:    oneFolder,
		RunE: a.run(func(ctx context.Context, args []string) error {
			o.Dir = args[0]
			comparison, err := floorplan.BigQueryCompare(ctx, o)
			if err != nil {
				return err
			}
			return show(a, comparison, report.BigQueryComparison)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Table, "table", "", "the `TABLE` to try a layout for")
	flags.StringVar(&o.Layout, "layout", "", "the layout to try, as a `SPEC` (default: the advised one)")
	flags.IntVar(&o.Top, "top", 0, "run the `N` costliest query shapes (default 5)")
	flags.BoolVar(&o.Flat, "flat", false, "also try a copy with no layout, to see what today's saves")
	flags.BoolVar(&o.Keep, "keep", false, "keep the scratch dataset, whose tables expire in a day")
	addConnectionFlags(cmd, &o.BigQueryConnection)
	return cmd
}
