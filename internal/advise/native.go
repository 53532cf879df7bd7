package advise

import (
	"context"
	"errors"
	"slices"
	"strings"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/table"
)

// An engine that orders whole files needs many of them to prune, and large ones to read well.
const (
	nativeFiles     = 64
	nativeFileBytes = 256 << 20
)

// Native is the best that the table's own engine can do, with no help from floorplan.
type Native struct {
	Layout layout.Spec `json:"layout"`
	table.Statement
	// BytesPerQuery is predicted, and OursSaves is how much less the advised layout reads.
	BytesPerQuery float64 `json:"bytes_per_query"`
	OursSaves     float64 `json:"bytes_per_query_saved_by_floorplan"`
	// Only, unless empty, says why floorplan may not rewrite the table in place.
	Only string `json:"only_way_because,omitempty"`
}

// adviseNative searches again, among the layouts that the engine can express.
func (a *Advice) adviseNative(ctx context.Context, problem search.Problem) error {
	engine := a.Snapshot.Native
	if engine == nil || a.Reason != "" || a.Today.Bytes == 0 {
		return nil
	}
	rowBytes := float64(a.Today.Bytes) / float64(a.Today.Rows)
	unitBytes := int64(float64(a.Sizes.GroupRows) * rowBytes)
	if engine.WholeFiles {
		unitBytes = max(unitBytes, min(a.Today.Bytes/nativeFiles, nativeFileBytes))
	}
	problem.Sizes = layout.Sizes{GroupRows: max(a.Sizes.GroupRows, int64(float64(unitBytes)/rowBytes))}
	problem.Target.Kinds, problem.Target.Grains, problem.Target.AllowsKey = engine.Kinds, nil, engine.AllowsKey
	problem.Priced = a.singleKeys(engine)
	found, err := search.Run(ctx, problem)
	if err != nil || found.Best == nil {
		return err
	}
	today, err := a.readToday(ctx, found.HeldOut)
	gain := gainOver(today, found.Best.Unseen, found.HeldOut).Times
	if err != nil || gain <= 1 {
		return err
	}
	spec := found.Best.Layout.Spec
	a.Native = &Native{
		Layout: spec, Statement: engine.Statement(spec, unitBytes), Only: a.whyUnwritable(ctx),
		// Both orders are scored on the same scans, and neither's effect on compression is counted.
		BytesPerQuery: a.BytesBefore / gain, OursSaves: a.BytesBefore/gain - a.BytesBefore/a.Gain.Times,
	}
	return nil
}

// singleKeys lists a sort on each column that some ranked layout has as a key.
func (a *Advice) singleKeys(engine *table.Native) (specs []layout.Spec) {
	for _, column := range a.Snapshot.Schema {
		ranked := slices.ContainsFunc(a.Ranking, func(r Ranked) bool {
			return slices.ContainsFunc(r.Layout.Named(), func(key schema.Path) bool { return slices.Equal(key, column.Path) })
		})
		if ranked && !column.Partition && (engine.AllowsKey == nil || engine.AllowsKey(column)) {
			specs = append(specs, layout.Spec{Kind: layout.Sort, Columns: []schema.Path{column.Path}})
		}
	}
	return specs
}

func (a *Advice) whyUnwritable(ctx context.Context) string {
	replacement, err := a.Snapshot.Begin(ctx, table.Intent{SafeWriters: true})
	if err == nil {
		err = replacement.Close(ctx)
	}
	if errors.Is(err, table.ErrUnsupported) {
		cause, _, _ := strings.Cut(err.Error(), ": ") // what follows points to this very statement
		return cause
	}
	return ""
}
