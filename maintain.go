package floorplan

import (
	"context"
	"math"

	"floorplan/internal/layout"
	"floorplan/internal/maintain"
	"floorplan/internal/plan"
)

// ErrRival says that another optimizer, named in the message, has been rewriting a table out of its layout.
var ErrRival = maintain.ErrRival

// MaintainOptions name a table and the queries that it has served since the last run.
type MaintainOptions struct {
	Table   Table
	Queries Queries
	// Engine is what the reader prunes with: generic (the default), duckdb, spark or trino.
	Engine string
	// Layout, if set, is the layout to keep, whatever the table has and the log wants.
	Layout string
	// Sizes that are not zero replace the table's.
	Sizes  Sizes
	Prices Prices
	// HorizonDays is how soon a rewrite must have paid for itself. The default is 30.
	HorizonDays float64
	// Resume goes on after ErrRival.
	Resume bool
	Rewrite
}

// Maintained is what a run of Maintain did or, in a dry run, would do.
type Maintained = maintain.Result

// Maintain rewrites the files that writes have worn down, where the log says that it pays. A table
// that has no layout yet is given one. If nothing pays, nothing is written to Rewrite.To, and the
// result's To is empty.
func Maintain(ctx context.Context, o MaintainOptions) (Maintained, error) {
	job, err := o.job()
	if err != nil {
		return Maintained{}, err
	}
	opened, snapshot, err := o.Table.read(ctx)
	if err != nil {
		return Maintained{}, err
	}
	usages, _, err := o.Queries.usages(ctx, job.Engine, snapshot)
	if err != nil {
		return Maintained{}, err
	}
	job.Table, job.Usage = opened, usages[0]
	if job.Rewrite, err = o.Rewrite.job(snapshot, job.Rewrite.Plan, o.Sizes); err != nil {
		return Maintained{}, err
	}
	return maintain.Run(ctx, job)
}

// job checks the options, before any table or log is read.
func (o MaintainOptions) job() (job maintain.Job, err error) {
	if err := o.check(); err != nil {
		return job, err
	}
	if least := min(o.HorizonDays, o.Prices.ScanPerTB, o.Prices.RewritePerTB); least < 0 || math.IsNaN(least) {
		return job, wrongOptions("the horizon and the prices must be positive")
	}
	job.Resume = o.Resume
	job.Terms = maintain.Terms{Prices: o.Prices, HorizonDays: o.HorizonDays, LogDays: o.Queries.Days, KeepLayout: o.Layout != ""}
	if job.Engine, err = engineNamed(o.Engine); err != nil || o.Layout == "" {
		return job, err
	}
	spec, err := layout.Parse(o.Layout)
	if err != nil {
		return job, optionsError{err}
	}
	job.Rewrite.Plan = plan.Table{Layout: layout.Layout{Spec: spec}}
	return job, nil
}
