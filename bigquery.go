package floorplan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/synthetic"
	"floorplan/internal/progress"
	"floorplan/internal/table"
)

// BigQueryPrices say how jobs are priced. The zero value is US list prices.
type BigQueryPrices = advisor.Prices

// BigQueryAdvice audits and advises each table of a project.
type BigQueryAdvice = advisor.Report

// BigQueryAdviseOptions need only Dir.
type BigQueryAdviseOptions struct {
	// Dir holds exports of the INFORMATION_SCHEMA views, named after them.
	Dir string
	// Tables narrows the report to some tables.
	Tables []string
	// Samples are Parquet files with some of the rows of the table that each is named for. They
	// add to those in the samples folder of Dir.
	Samples []Table
	Prices  BigQueryPrices
	// ExpireDays asks for a step that deletes the older partitions of Tables.
	ExpireDays float64
	// LogDays is the span of jobs that have no times.
	LogDays float64
}

// BigQueryAdvise works on exports alone, and changes nothing.
func BigQueryAdvise(ctx context.Context, o BigQueryAdviseOptions) (*BigQueryAdvice, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	exports, err := advisor.Read(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	return o.advise(ctx, exports)
}

func (o BigQueryAdviseOptions) check() error {
	for _, figure := range []float64{o.Prices.PerTiB, o.Prices.PerSlotHour, o.Prices.MinSaving, o.ExpireDays, o.LogDays} {
		if !(figure >= 0 && figure <= math.MaxInt32) {
			return wrongOptions("%g is no price or number of days", figure)
		}
	}
	if !slices.Contains(advisor.Billings, o.Prices.OrDefault().Billing) {
		return wrongOptions("unknown billing %q: choose auto, on-demand or slots", o.Prices.Billing)
	}
	if o.ExpireDays > 0 && len(o.Tables) == 0 {
		return wrongOptions("an expiry deletes rows: name the tables that it is for with --table")
	}
	return nil
}

func (o BigQueryAdviseOptions) advise(ctx context.Context, exports *advisor.Exports) (*BigQueryAdvice, error) {
	options := advisor.Options{Prices: o.Prices, ExpireDays: o.ExpireDays, LogDays: o.LogDays, Samples: map[*catalog.Table]*table.Snapshot{}}
	for _, name := range o.Tables {
		t, err := exports.Catalog.Find(name)
		if err != nil {
			return nil, err
		}
		options.Only = append(options.Only, t)
	}
	saved, err := savedSamples(ctx, o.Dir, exports.Catalog)
	if err != nil {
		return nil, err
	}
	for _, sample := range append(saved, o.Samples...) {
		if sample.Name == "" {
			sample.Name = strings.TrimSuffix(filepath.Base(sample.Location), ".parquet")
		}
		t, err := exports.Catalog.Find(sample.Name)
		if err != nil {
			return nil, fmt.Errorf("sample %s: %w, as --sample TABLE=FILE", sample.Location, err)
		}
		if _, options.Samples[t], err = sample.read(ctx); err != nil {
			return nil, err
		}
	}
	return exports.Advise(ctx, options)
}

// savedSamples finds the Parquet files that are named after tables, among the exports and in their samples folder.
func savedSamples(ctx context.Context, dir string, tables *catalog.Catalog) ([]Table, error) {
	var samples []Table
	for _, folder := range []string{dir, filepath.Join(dir, catalog.SampleFolder)} {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name, isParquet := strings.CutSuffix(entry.Name(), ".parquet")
			if _, err := tables.Find(name); isParquet && err != nil {
				progress.Warn(ctx, "%s is not used as a sample: %v", entry.Name(), err)
			} else if isParquet {
				samples = append(samples, Table{Location: filepath.Join(folder, entry.Name())})
			}
		}
	}
	return samples, nil
}

// BigQueryDemo writes the exports of a small made-up project into dir, and advises on them.
func BigQueryDemo(ctx context.Context, dir string) (*BigQueryAdvice, error) {
	if err := synthetic.Write(dir, synthetic.Demo()...); err != nil {
		return nil, err
	}
	return BigQueryAdvise(ctx, BigQueryAdviseOptions{Dir: dir})
}
