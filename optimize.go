package floorplan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"floorplan/internal/apply"
	"floorplan/internal/maintain"
	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/progress"
	"floorplan/internal/table"
)

// OptimizeOptions name a table, what it is to be laid out for, and where the result goes.
type OptimizeOptions struct {
	Table Table
	Criteria
	Rewrite
}

// Optimized is the advice, the rewrite and the proof.
type Optimized struct {
	Advised
	// Applied is nil when the table is best left alone, and Measured when nothing was written.
	Applied  *Applied             `json:"applied,omitempty"`
	Measured *measure.Measurement `json:"measured,omitempty"`
}

// Script is the job that Rewrite.Emit asked for, if there is one.
func (o Optimized) Script() string {
	if o.Applied == nil {
		return ""
	}
	return o.Applied.Script()
}

// Optimize advises, applies the advice to the snapshot that it was made for, and measures the new
// files. When the advice is to leave the table alone it writes nothing.
func Optimize(ctx context.Context, o OptimizeOptions) (result Optimized, err error) {
	if err = o.check(); err != nil {
		return result, err
	}
	asked := AdviseOptions{Tables: []Table{o.Table}, Criteria: o.Criteria, Compression: o.Compression, MemoryBytes: o.MemoryBytes}
	result.Advised, err = asked.advise(ctx, func(snapshot *table.Snapshot) error {
		if o.To != "" {
			snapshot.PlanCopy()
		}
		return o.vet(ctx, snapshot)
	})
	if err != nil || !result.Tables[0].Changes() {
		return result, err
	}
	advice := result.Tables[0]
	job, err := o.job(advice.Snapshot, advice.Plan, Sizes{})
	if err != nil {
		return result, err
	}
	job.Footers = advice.Footers
	opened, err := o.Table.open(ctx)
	if err != nil {
		return result, err
	}
	if job, err = maintain.Recorded(ctx, opened, job, advice, maintain.Terms{Prices: o.Costs.Prices, LogDays: o.Queries.Days}); err != nil {
		return result, err
	}
	applied, err := apply.Run(ctx, job)
	if errors.Is(err, table.ErrUnsupported) && advice.Native != nil && advice.Native.Only != "" {
		err = fmt.Errorf("%w; here that is: %s", err, strings.ReplaceAll(advice.Native.SQL, "\n", " "))
	}
	if result.Applied = &applied; err != nil || applied.DryRun {
		return result, err
	}
	measured, err := o.prove(ctx, advice)
	if err != nil {
		return result, fmt.Errorf("the rewrite is complete, but measuring it failed: %w", err)
	}
	result.Measured = &measured
	return result, nil
}

// vet refuses a rewrite that no layout would make possible, such as one to a folder that is not empty.
func (o OptimizeOptions) vet(ctx context.Context, snapshot *table.Snapshot) error {
	job, err := o.job(snapshot, plan.Table{}, Sizes{})
	if err != nil {
		return err
	}
	unwatched := progress.With(ctx, nil) // the rewrite gives the same warnings
	replacement, err := snapshot.Begin(unwatched, table.Intent{CommitOptions: job.CommitOptions, To: job.To})
	if errors.Is(err, table.ErrUnsupported) {
		return nil // the advice then gives the statement with which the table's own engine can do it
	} else if err != nil {
		return err
	}
	return replacement.Close(ctx)
}

func (o OptimizeOptions) prove(ctx context.Context, advice *Advice) (measure.Measurement, error) {
	engine, err := engineNamed(o.Engine)
	if err != nil {
		return measure.Measurement{}, err
	}
	rewritten := o.Table
	if o.To != "" {
		rewritten = Table{Location: o.To}
	}
	_, snapshot, err := rewritten.read(ctx)
	if err != nil {
		return measure.Measurement{}, err
	}
	return advice.Prove(ctx, snapshot, engine)
}
