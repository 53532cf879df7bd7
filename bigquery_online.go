package floorplan

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/compare"
	"floorplan/internal/bigquery/export"
	"floorplan/internal/layout"
)

const (
	defaultMaxBytes   = 1 << 40
	defaultExportDays = 30
	// keptJobDays is how far back the JOBS view goes.
	keptJobDays = 180
	defaultTop  = 5
)

// BigQueryQuote is some billed queries, each with its estimate and its cap, that await confirmation.
type BigQueryQuote = client.Quote

// BigQueryConnection says where jobs run and what they may cost.
type BigQueryConnection struct {
	// Project runs the jobs and is billed. Location is the data's, such as US or europe-west2.
	Project, Location string
	// Endpoint replaces Google's address.
	Endpoint string
	// MaxBytes bounds the bill of all the jobs together. The default is 1 TiB.
	MaxBytes int64
	// Confirm is required. No query runs until it has seen the quote and returned nil.
	Confirm func(BigQueryQuote) error
	// AllowProtected lets rows be copied from a table with policy tags or row policies, which the copy sheds.
	AllowProtected bool
}

func (c BigQueryConnection) check() error {
	if c.Project == "" || c.Location == "" {
		return wrongOptions("give --project, and the --location of its data, such as US or europe-west2")
	}
	return nil
}

func (c BigQueryConnection) connect(ctx context.Context) (*client.Client, error) {
	if c.Confirm == nil {
		return nil, wrongOptions("set Confirm: no billed query runs unconfirmed")
	}
	return client.Connect(ctx, client.Settings{
		Project: c.Project, Location: c.Location, Endpoint: c.Endpoint, MaxBytes: cmp.Or(c.MaxBytes, defaultMaxBytes), Confirm: c.Confirm,
	})
}

// copyable finds a table whose rows are about to be copied.
func (c BigQueryConnection) copyable(ctx context.Context, connected *client.Client, tables *catalog.Catalog, name string) (*catalog.Table, error) {
	t, err := tables.Find(name)
	if err != nil {
		return nil, err
	}
	if t.Name.Project == "" || t.Name.Dataset == "" {
		return nil, fmt.Errorf("the exports do not give the project and dataset of %s: add table_catalog and table_schema", t.Name)
	}
	if c.AllowProtected {
		return t, nil
	}
	return t, connected.RefuseProtected(ctx, t.Name)
}

// BigQueryExportOptions describe an export of the tables of Project.
type BigQueryExportOptions struct {
	BigQueryConnection
	// Dir must be new or empty.
	Dir string
	// ReaderProjects are other projects whose jobs read the tables.
	ReaderProjects []string
	// Datasets narrows the tables.
	Datasets []string
	// Days of jobs are exported, 30 by default.
	Days int
	// Samples names the tables to draw rows from.
	Samples []string
}

// BigQueryExported lists the files of an export.
type BigQueryExported = export.Result

// BigQueryExportScript is an export for someone else to run.
type BigQueryExportScript = export.Script

func (o BigQueryExportOptions) scope() (export.Scope, error) {
	if o.Days < 0 || o.Days > keptJobDays {
		return export.Scope{}, wrongOptions("--days must be from 1 to %d, which is as long as BigQuery keeps jobs", keptJobDays)
	}
	return export.Scope{
		Project: o.Project, ReaderProjects: o.ReaderProjects, Location: o.Location, Datasets: o.Datasets, Days: cmp.Or(o.Days, defaultExportDays),
	}, o.check()
}

// BigQueryExportSQL gives the queries of an export, and needs no credentials.
func BigQueryExportSQL(o BigQueryExportOptions) (BigQueryExportScript, error) {
	scope, err := o.scope()
	if err == nil && o.Samples != nil {
		err = wrongOptions("a sample cannot be drawn with --print-sql: save some rows as Parquet, and give advise --sample")
	}
	return scope.Script(cmp.Or(o.MaxBytes, export.ViewBytes)), err
}

// BigQueryExport makes the folder that BigQueryAdvise reads.
func BigQueryExport(ctx context.Context, o BigQueryExportOptions) (*BigQueryExported, error) {
	scope, err := o.scope()
	if err != nil {
		return nil, err
	}
	connected, err := o.connect(ctx)
	if err != nil {
		return nil, err
	}
	files, err := export.Views(ctx, connected, scope, o.Dir)
	if err != nil {
		return nil, err
	}
	samples, err := o.drawSamples(ctx, connected)
	if err != nil {
		return nil, fmt.Errorf("the views are exported to %s, but not every sample: %w", o.Dir, err)
	}
	return &BigQueryExported{Dir: o.Dir, Files: append(files, samples...), BilledBytes: connected.Billed()}, nil
}

func (o BigQueryExportOptions) drawSamples(ctx context.Context, connected *client.Client) ([]export.File, error) {
	if o.Samples == nil {
		return nil, nil
	}
	exports, err := advisor.Read(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	files := make([]export.File, len(o.Samples))
	for i, name := range o.Samples {
		t, err := o.copyable(ctx, connected, exports.Catalog, name)
		if err != nil {
			return nil, err
		}
		if files[i], err = export.Sample(ctx, connected, t, exports.SampleColumns(t), o.Dir); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// BigQueryCompareOptions describe a trial of a layout for one table.
type BigQueryCompareOptions struct {
	BigQueryConnection
	// Dir holds the exports.
	Dir, Table string
	// Layout is a SPEC. The default is what BigQueryAdvise gives.
	Layout string
	// Top is how many of the costliest query shapes to run, 5 by default.
	Top int
	// Flat also tries a copy with no layout.
	Flat bool
	// Keep leaves the scratch dataset, whose tables expire in a day.
	Keep bool
}

// BigQueryComparison is what the finished jobs were billed, on each layout.
type BigQueryComparison = compare.Result

// BigQueryCompare builds a layout in a new scratch dataset, and runs logged queries on it and on the table.
func BigQueryCompare(ctx context.Context, o BigQueryCompareOptions) (BigQueryComparison, error) {
	if o.Table == "" || o.Top < 0 {
		return BigQueryComparison{}, wrongOptions("name a table with --table, and give no --top below 1")
	}
	if err := o.check(); err != nil {
		return BigQueryComparison{}, err
	}
	exports, err := advisor.Read(ctx, o.Dir)
	if err != nil {
		return BigQueryComparison{}, err
	}
	trial := compare.Trial{
		Catalog: exports.Catalog, Top: cmp.Or(o.Top, defaultTop), Flat: o.Flat, Keep: o.Keep,
		Scratch: "floorplan_scratch_" + strings.ToLower(rand.Text()[:10]),
	}
	if trial.Candidate, err = o.candidate(ctx, exports); err != nil {
		return BigQueryComparison{}, err
	}
	connected, err := o.connect(ctx)
	if err != nil {
		return BigQueryComparison{}, err
	}
	if trial.Table, err = o.copyable(ctx, connected, exports.Catalog, o.Table); err != nil {
		return BigQueryComparison{}, err
	}
	trial.Queries = exports.Costliest(trial.Table)
	return compare.Run(ctx, connected, trial)
}

func (o BigQueryCompareOptions) candidate(ctx context.Context, exports *advisor.Exports) (catalog.Design, error) {
	t, err := exports.Catalog.Find(o.Table)
	if err != nil {
		return catalog.Design{}, err
	}
	if o.Layout != "" {
		spec, err := layout.Parse(o.Layout)
		if err != nil {
			return catalog.Design{}, optionsError{err}
		}
		return t.DesignOf(spec)
	}
	advice, err := BigQueryAdviseOptions{Dir: o.Dir, Tables: []string{o.Table}}.advise(ctx, exports)
	if err != nil {
		return catalog.Design{}, err
	}
	if advice.Tables[0].Change == advisor.Unchanged {
		return catalog.Design{}, fmt.Errorf("the advice is to keep the layout of %s: name another to try with --layout", t.Name)
	}
	return advice.Tables[0].Design, nil
}
