package advisor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/measure"
	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// lengthBytes is what BigQuery adds to the length of a STRING or BYTES value.
const lengthBytes = 2

// drawSample reads rows of the columns that a file shares with the table, in the table's types.
// It shuffles them, because BigQuery prunes nothing by the order in which rows happened to arrive.
func drawSample(ctx context.Context, t *catalog.Table, file *table.Snapshot) (map[int]value.Vector, error) {
	footers, err := measure.Footers(ctx, file.Schema, file.Files)
	if err != nil {
		return nil, err
	}
	var leaves []int
	var request sample.Request
	for leaf, c := range t.Schema {
		if theirs, err := file.Schema.Key(c.Path); err == nil && c.Orderable() {
			leaves, request.Columns = append(leaves, leaf), append(request.Columns, theirs)
		}
	}
	if leaves == nil {
		return nil, fmt.Errorf("the sample of %s has none of its columns: check that it is the right file", t.Name)
	}
	drawn, err := sample.Draw(ctx, footers, request)
	if err != nil {
		return nil, err
	}
	if drawn.Rows == 0 {
		return nil, fmt.Errorf("the sample of %s has no rows: draw it again, or go without", t.Name)
	}
	order := rand.New(rand.NewPCG(1, 1)).Perm(drawn.Rows)
	vectors := map[int]value.Vector{}
	for i, leaf := range leaves {
		if vectors[leaf], err = recast(drawn.Columns[request.Columns[i]], t.Schema[leaf].Type, order); err != nil {
			return nil, fmt.Errorf("the sample of %s does not match the table in column %s: %w", t.Name, t.Schema[leaf].Name(), err)
		}
	}
	return vectors, nil
}

// recast goes by way of text, which serves every pair of widths, scales and units of time.
func recast(c *sample.Column, to value.Type, order []int) (value.Vector, error) {
	values := make([]value.Value, c.Values(), c.Values()+1)
	for rank := range values {
		if values[rank] = c.Value(rank); c.Type() != to {
			var err error
			if values[rank], err = to.Parse(c.Type().Format(values[rank])); err != nil {
				return value.Vector{}, fmt.Errorf("a %s is no %s", c.Type(), to)
			}
		}
	}
	values = append(slices.Clip(values), value.Null)
	vector := value.Vector{Type: to}
	for _, row := range order {
		vector.Append(values[c.Ranks[row]])
	}
	return vector, nil
}

// measuredLeaves replaces typical sizes by the sample's logical bytes, in which NULL is free.
func measuredLeaves(leaves []catalog.Leaf, vectors map[int]value.Vector) (rowBytes float64) {
	for leaf, vector := range vectors {
		var bytes float64
		for row := range vector.Len() {
			switch {
			case vector.IsNull(row):
			case leaves[leaf].Guessed:
				bytes += float64(lengthBytes + len(vector.EntryBytes(vector.EntryOf(row))))
			default:
				bytes += leaves[leaf].Bytes
			}
		}
		leaves[leaf].Bytes, leaves[leaf].Guessed = bytes/float64(vector.Len()), false
	}
	for _, leaf := range leaves {
		rowBytes += leaf.Bytes
	}
	return rowBytes
}

// useSample puts a sample's figures in the place of those guessed from the log.
func (p *profile) useSample(ctx context.Context, file *table.Snapshot) error {
	vectors, err := drawSample(ctx, p.Table, file)
	if err != nil {
		return err
	}
	leaves := p.Leaves()
	rowBytes := measuredLeaves(leaves, vectors)
	p.shareOutBytes(leaves)
	rows := p.Rows
	if rows == 0 {
		rows = int64(p.bytes / max(rowBytes, 1))
	}
	for _, vector := range vectors {
		rows = max(rows, int64(vector.Len()))
	}
	p.sample = sample.New(p.Schema, rows, vectors)
	for leaf, c := range p.columns {
		drawn := p.sample.Columns[leaf]
		if drawn == nil && c.Sampled() && (c.filtered() >= worthServing || c.Name == p.Today.Partition.Column || slices.Contains(p.Today.Cluster, c.Name)) {
			return fmt.Errorf("the sample of %s lacks column %s, which a layout may need: draw it again with that column", p.Name, c.Name)
		}
		if drawn == nil || drawn.Values() == 0 {
			continue
		}
		c.distinct = p.sample.Distinct(leaf)
		if measurable(c.typ) {
			c.extent, c.dated = bulk(drawn), true
		}
	}
	p.findLookups()
	return nil
}

// bulk spans a column's values, less the stray few at each end.
func bulk(c *sample.Column) interval {
	const stray = 1000
	rows := int(c.Before[c.Values()])
	least, most := c.Value(c.Quantile(rows/stray)), c.Value(c.Quantile(rows-1-rows/stray))
	return hull(intervalsOf(predicate.Set{{Lo: least, Hi: most.Next()}}, c.Type()), 0)
}
