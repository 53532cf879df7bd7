package cli

import (
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"floorplan"
)

var (
	dialects = []string{"duckdb", "postgres", "bigquery", "spark", "trino", "snowflake"}
	engines  = []string{"generic", "duckdb", "spark", "trino"}
)

// logFlags are --queries and the flags that say how to read it.
type logFlags struct {
	paths, dialects []string
	days            float64
	columns         floorplan.LogColumns
}

func addLogFlags(cmd *cobra.Command) *logFlags {
	var f logFlags
	cmd.Flags().StringArrayVar(&f.paths, "queries", nil, "query `LOG`: a file, a folder or - (may be repeated)")
	addChoice(cmd, "dialect", "SQL dialect of all logs, or of each in turn", dialects,
		func(dialect string) { f.dialects = append(f.dialects, dialect) })
	cmd.Flags().Float64Var(&f.days, "log-days", 0, "the `N` days that a log without times spans")
	cmd.Flags().StringVar(&f.columns.Query, "query-column", "", "the `COLUMN` of a history that holds the SQL")
	cmd.Flags().StringVar(&f.columns.Time, "time-column", "", "the `COLUMN` of a history that says when a query ran")
	cmd.Flags().StringVar(&f.columns.Bytes, "bytes-column", "", "the `COLUMN` of a history that holds the bytes scanned")
	return &f
}

// queries is the workload that the flags name. It is wrong usage to name none.
func (f *logFlags) queries() (floorplan.Queries, error) {
	queries := floorplan.LogFiles(f.paths...)
	switch {
	case len(f.paths) == 0:
		return queries, wrongUsage("name a query log with --queries")
	case len(f.dialects) > 1 && len(f.dialects) != len(f.paths):
		return queries, wrongUsage("give --dialect once for all logs, or once for each --queries")
	case f.days < 0 || math.IsNaN(f.days) || math.IsInf(f.days, 0):
		return queries, wrongUsage("--log-days must be a positive number")
	}
	queries.Days = f.days
	for i := range queries.Logs {
		log := &queries.Logs[i]
		log.Columns = f.columns
		if len(f.dialects) > 0 {
			log.Dialect = f.dialects[i%len(f.dialects)]
		}
		if log.Path == "-" {
			log.Path, log.Reader = "standard input", os.Stdin
		}
	}
	return queries, nil
}

// tableFlags are --catalog and --name.
type tableFlags struct {
	catalog string
	names   []string
}

func addTableFlags(cmd *cobra.Command) *tableFlags {
	var f tableFlags
	cmd.Flags().StringVar(&f.catalog, "catalog", "", "Iceberg catalog `URI`: sqlite:///FILE, postgresql://..., glue, or a REST catalog's URL")
	cmd.Flags().StringArrayVar(&f.names, "name", nil, "the table's `NAME` in the log (default: the last part of its path)")
	return &f
}

// table is the command's only table.
func (f *tableFlags) table(location string) floorplan.Table {
	table := floorplan.Table{Location: location, Catalog: f.catalog}
	if len(f.names) > 0 {
		table.Name = f.names[len(f.names)-1]
	}
	return table
}

// tables pairs several tables with their names, in order.
func (f *tableFlags) tables(locations []string) ([]floorplan.Table, error) {
	if len(f.names) > 0 && len(f.names) != len(locations) {
		return nil, wrongUsage("give --name once for each table, or not at all")
	}
	tables := make([]floorplan.Table, len(locations))
	for i, location := range locations {
		tables[i] = f.table(location)
		if len(f.names) > 0 {
			tables[i].Name = f.names[i]
		}
	}
	return tables, nil
}

func addEngineFlag(cmd *cobra.Command, engine *string) {
	addChoice(cmd, "engine", "what the reader prunes with (default generic)", engines, func(name string) { *engine = name })
}

func addSizeFlags(cmd *cobra.Command, sizes *floorplan.Sizes) {
	cmd.Flags().Func("row-group-rows", "write as many row groups as `N` rows in each implies (default: chosen)", func(text string) error {
		rows, err := strconv.ParseInt(strings.NewReplacer(",", "", "_", "").Replace(text), 10, 64)
		if err != nil || rows <= 0 {
			return errors.New("expected a positive whole number")
		}
		sizes.RowGroupRows = rows
		return nil
	})
	addBytesFlag(cmd, &sizes.FileBytes, "file-size", "aim at files of this `SIZE` (default: chosen)")
}

// addBytesFlag adds a flag that takes a size such as 512MB or 2GiB, and leaves zero when absent.
func addBytesFlag[N int64 | float64](cmd *cobra.Command, bytes *N, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("expected a size above zero, such as 512MB or 2GiB")
		}
		*bytes = N(size)
		return nil
	})
}

// addChoice adds a flag that takes one of a few words, in any letter case, and completes them.
func addChoice(cmd *cobra.Command, name, usage string, choices []string, set func(choice string)) {
	list := strings.Join(choices, ", ")
	cmd.Flags().Func(name, usage+"; `NAME` is one of "+list, func(text string) error {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return errors.New("choose one of " + list)
		}
		set(text)
		return nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
