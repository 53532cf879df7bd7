package advise

import (
	"context"
	"slices"

	"floorplan/internal/measure"
	"floorplan/internal/plan"
	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// Report is the advice for some tables, and how much of the log it rests on.
type Report struct {
	Queries workload.Coverage `json:"queries"`
	Engine  string            `json:"engine"`
	Tables  []*Advice         `json:"tables"`
}

// Plan carries out the advice for all the tables.
func (r Report) Plan() plan.Plan {
	var tables []plan.Table
	for _, a := range r.Tables {
		tables = append(tables, a.Plan)
	}
	return plan.Of(tables...)
}

// Prove measures the scans that the prediction was made for on the table as it was rewritten.
func (a *Advice) Prove(ctx context.Context, rewritten *table.Snapshot, engine target.Target) (measure.Measurement, error) {
	footers, err := measure.Footers(ctx, rewritten.Schema, rewritten.Files)
	if err != nil {
		return measure.Measurement{}, err
	}
	// New partition folders add a column, or move one.
	moved := make([]int, len(a.Snapshot.Schema))
	for i, old := range a.Snapshot.Schema {
		moved[i] = slices.IndexFunc(rewritten.Schema, func(c schema.Column) bool { return slices.Equal(c.Path, old.Path) })
	}
	scans := slices.Clone(a.Scans)
	for i, scan := range a.Scans {
		scans[i].Columns = nil
		for _, column := range scan.Columns {
			if moved[column] >= 0 {
				scans[i].Columns = append(scans[i].Columns, moved[column])
			}
		}
		scans[i].Filter = scan.Filter.Map(func(column int, set predicate.Set) predicate.Filter {
			if moved[column] < 0 || !rewritten.Schema[moved[column]].Type.Like(a.Snapshot.Schema[column].Type) {
				return predicate.Filter{}
			}
			return predicate.In(moved[column], set)
		})
	}
	return footers.Measure(ctx, workload.Usage{Scans: scans, Queries: a.Queries}, engine)
}
