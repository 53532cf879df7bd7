package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"floorplan"
	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/findings"
	"floorplan/internal/phrase"
	"floorplan/internal/report"
)

func (a *app) bigQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bigquery",
		Short: "Audit a BigQuery project, advise each table, and prove the saving",
		Long:  "floorplan never alters a BigQuery table. It writes the statements, and you run them.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.bigQueryExportCommand(), a.bigQueryAdviseCommand(), a.bigQueryCompareCommand())
	return cmd
}

func oneFolder(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one folder of exports")
	}
	return nil
}

func (a *app) bigQueryAdviseCommand() *cobra.Command {
	var o floorplan.BigQueryAdviseOptions
	var out string
	var html *string
	var failOn []findings.Code
	cmd := &cobra.Command{
		Use:   "advise DIR",
		Short: "Audit and advise every table, offline, from exports",
		Long: `DIR holds exports of the INFORMATION_SCHEMA views, named after them: jobs, columns and tables, and if
you have them table_storage, partitions, table_options and search_indexes, as .json, .jsonl or .csv.`,
		Example: `  floorplan bigquery advise exports --out ddl
  floorplan bigquery advise exports --table analytics.events --sample events.parquet
  floorplan bigquery advise exports --fail-on filter_cannot_prune,too_many_partitions`,
		Args: oneFolder,
		RunE: a.run(func(ctx context.Context, args []string) error {
			o.Dir = args[0]
			advice, err := floorplan.BigQueryAdvise(ctx, o)
			if err == nil && out != "" {
				err = advice.WriteFiles(out)
			}
			if err == nil {
				err = writePage(*html, report.BigQueryPage(advice))
			}
			if err == nil {
				err = show(a, advice, report.BigQueryAdvice)
			}
			if err == nil && advice.Count(failOn) > 0 {
				err = fmt.Errorf("the audit has %s that --fail-on names", phrase.Plural(advice.Count(failOn), "finding"))
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.Tables, "table", nil, "report only on this `TABLE` (may be repeated)")
	flags.Func("sample", "replay on a Parquet `[TABLE=]FILE` of the table's rows (may be repeated)", func(text string) error {
		sample := floorplan.Table{Location: text}
		if name, file, named := strings.Cut(text, "="); named && !strings.Contains(name, "/") {
			sample = floorplan.Table{Name: name, Location: file}
		}
		o.Samples = append(o.Samples, sample)
		return nil
	})
	flags.StringVar(&out, "out", "", "save each table's DDL, scripts and settings in a new folder, `DIR`")
	html = addHTMLFlag(cmd)
	flags.Func("fail-on", "exit 1 on any finding with one of these `CODES`, or on any at all with \"any\"", func(list string) error {
		codes, err := parseCodes(list)
		failOn = append(failOn, codes...)
		return err
	})
	addChoice(cmd, "billing", "how to price jobs (default auto: by slots in a reservation)", []string{"auto", "on-demand", "slots"},
		func(choice string) { o.Prices.Billing = advisor.Billing(choice) })
	defaults := o.Prices.OrDefault()
	addNumberFlag(cmd, &o.Prices.PerTiB, "tib-price", fmt.Sprintf("`DOLLARS` for a TiB on demand (default %g)", defaults.PerTiB))
	addNumberFlag(cmd, &o.Prices.PerSlotHour, "slot-price", fmt.Sprintf("`DOLLARS` for a slot-hour (default %g)", defaults.PerSlotHour))
	addNumberFlag(cmd, &o.Prices.MinSaving, "min-saving", fmt.Sprintf("cluster a table under 10 GB if it saves these `DOLLARS` a month (default %g)", defaults.MinSaving))
	addNumberFlag(cmd, &o.ExpireDays, "expire-days", "add a step that DELETES the partitions of --table older than `N` days")
	addNumberFlag(cmd, &o.LogDays, "log-days", "the `N` days that jobs without times span")
	return cmd
}

func parseCodes(list string) ([]findings.Code, error) {
	var codes []findings.Code
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		switch code := findings.Code(strings.ReplaceAll(strings.TrimSpace(word), "-", "_")); {
		case code == "any" || code == "all":
			codes = append(codes, advisor.Codes...)
		case slices.Contains(advisor.Codes, code):
			codes = append(codes, code)
		default:
			return nil, fmt.Errorf("choose any, or some of %v", advisor.Codes)
		}
	}
	return codes, nil
}
