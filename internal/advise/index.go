package advise

import (
	"context"

	"floorplan/internal/findings"
	"floorplan/internal/layout"
	"floorplan/internal/search"
	"floorplan/internal/target"
)

// index adds Bloom filters where the engine reads them. A table that is otherwise left alone is
// rewritten for them only if they are worth it alone.
func (a *Advice) index(ctx context.Context, engine target.Target) error {
	a.Indexes = []string{}
	if !engine.BloomFilters || a.Sample.Rows == 0 {
		return nil
	}
	units := a.Units
	if a.Layout.IsNone() {
		units = a.Search.Find(layout.Spec{}).Units
	}
	read := search.Replay(units, a.Scans, engine)
	chosen := findings.Lookups{
		Units: units, GroupRows: float64(min(a.Sizes.GroupRows, a.Today.Rows)), Sample: a.Sample, Scans: a.Scans, Queries: a.Queries,
	}.Choose(read)
	after := search.Total(a.Scans, read) / a.Queries
	for _, index := range chosen {
		after -= index.SavedBytesPerQuery
	}
	if len(chosen) == 0 || !a.Changes() && after*worthwhile > a.BytesBefore {
		return nil
	}
	a.Bloom, a.Units = chosen, units
	for _, index := range chosen {
		a.Indexes, a.Plan.Bloom = append(a.Indexes, index.Name), append(a.Plan.Bloom, a.path(index.Column))
		a.TableBytesAfter += index.Bytes
	}
	return a.compare(ctx)
}

// ReadAfter is BytesAfter with the advised Bloom filters, which a query must read too.
func (a *Advice) ReadAfter() float64 {
	read := a.BytesAfter
	for _, index := range a.Bloom {
		read += index.ReadBytesPerQuery
	}
	return read
}
