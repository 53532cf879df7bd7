package advise

import (
	"context"
	"math"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/progress"
	"floorplan/internal/prune"
	"floorplan/internal/rewrite"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/table"
)

const (
	// Probes are the row groups that a rehearsal really encodes: about probeRows, within a least and a most.
	probeRows, minProbes, maxProbes = 600_000, 10, 100
	// Columns that no filter tests are rehearsed on a glimpse of the table, unless a row of one stores under cheapBytes.
	glimpseShare, glimpseRows, glimpseBytes = 1.0 / 16, 300_000, 16 << 20
	cheapBytes                              = 4
	// Smaller row groups than this would misjudge the dictionaries of large ones.
	faithfulRows = 32_768
)

// rehearsal is a rewrite, in memory, of some columns of some row groups.
type rehearsal struct {
	// units has every row group that it made, and probes those that it encoded.
	units  []table.Unit
	probes []probe
}

type probe struct {
	unit  int
	file  table.File
	group int
}

// rehearse predicts stored bytes with the rewriter's own encoder, since an order changes how each
// column compresses. On the way it chooses the order within a tree's leaves.
func (a *Advice) rehearse(ctx context.Context, options Options) error {
	defer progress.Start(ctx, "Rehearsing the rewrite", 0).Done()
	near, far := a.splitColumns()
	if len(near) > 0 {
		unordered := a.Plan.Layout
		unordered.Within = nil
		r, err := a.stage(ctx, options, unordered, a.Sample.Read, near)
		if err != nil {
			return err
		}
		if err := a.orderLeaves(ctx, options, r, near); err != nil {
			return err
		}
		a.takeUnits(r, near)
	}
	if len(far) > 0 {
		r, err := a.stage(ctx, options, a.Plan.Layout, a.glimpse(), far)
		if err != nil {
			return err
		}
		a.rescale(r, far)
	}
	for _, unit := range a.Units {
		for _, bytes := range unit.Bytes {
			a.TableBytesAfter += float64(bytes)
		}
	}
	return nil
}

// splitColumns gives the columns that are worth rehearsing on all that was sampled, and the rest.
func (a *Advice) splitColumns() (near, far []int) {
	read := make([]bool, len(a.RowBytes))
	for _, scan := range a.Scans {
		for _, column := range scan.Columns {
			read[column] = true
		}
	}
	budget := float64(4 * cheapBytes)
	for column, bytes := range a.RowBytes {
		switch {
		case bytes == 0: // a partition column, which no file stores
		case a.Sample.Columns[column] != nil:
			near = append(near, column)
		case read[column] && bytes < min(cheapBytes, budget):
			near, budget = append(near, column), budget-max(bytes, 1)
		default:
			far = append(far, column)
		}
	}
	return near, far
}

// glimpse picks a few of the sampled row groups.
func (a *Advice) glimpse() (groups []sample.Group) {
	read := a.Sample.Read
	rows := min(glimpseRows, glimpseBytes*float64(a.Today.Rows)/float64(a.Today.Bytes), max(glimpseShare*float64(a.Today.Rows), faithfulRows))
	for _, i := range sample.Spread(len(read), int(math.Ceil(rows*float64(len(read))/float64(a.rowsOf(read)))), 0) {
		groups = append(groups, read[i])
	}
	return groups
}

func (a *Advice) rowsOf(groups []sample.Group) (rows int64) {
	for _, g := range groups {
		rows += a.Footers.Files[g.File].Units[g.Group].Rows
	}
	return rows
}

// stage rewrites some row groups. It keeps the table's number of units where they stay large
// enough to compress as the real ones will.
func (a *Advice) stage(ctx context.Context, options Options, l layout.Layout, groups []sample.Group, columns []int) (*rehearsal, error) {
	rows := a.rowsOf(groups)
	groupRows := max(int64(float64(a.Sizes.GroupRows)*float64(rows)/float64(a.Sample.TableRows)), min(a.Sizes.GroupRows, faithfulRows))
	parts := a.partsOf(groups, l)
	stride := int(max(min(rows/probeRows, rows/groupRows/minProbes), rows/groupRows/maxProbes, 1))
	job := a.job(options, parts, columns)
	job.Sizes = layout.Sizes{GroupRows: groupRows}
	middle := min(stride, max(int(rows/groupRows)/len(parts), 1)) / 2
	var hot map[int]bool
	if len(parts) == 1 && groupRows == a.Sizes.GroupRows && rows == a.Sample.TableRows {
		hot = a.hottest(int(rows / groupRows / int64(stride)))
	}
	job.Keep = func(group int) bool { return group%stride == middle || hot[group] }
	result, err := rewrite.Run(ctx, job)
	if err != nil {
		return nil, err
	}
	r := &rehearsal{units: result.Units}
	for _, written := range result.Files {
		for group := range written.Footer.Groups() {
			r.probes = append(r.probes, probe{file: written.File(), group: group})
		}
	}
	next := 0
	for i, unit := range r.units {
		if slices.ContainsFunc(unit.Bytes, func(bytes int64) bool { return bytes > 0 }) {
			r.probes[next].unit, next = i, next+1
		}
	}
	return r, nil
}

// hottest picks about n of the predicted units, each as likely as its share of the bytes read. A
// few small units often take most of the reads, and compress unlike their neighbours.
func (a *Advice) hottest(n int) map[int]bool {
	read, total := make([]float64, len(a.Units)), 0.0
	for _, scan := range search.Thin(a.Scans, 500, a.RowBytes) {
		for _, unit := range prune.Kept(nil, scan.Filter, a.Units) {
			bytes := scan.Weight * search.BytesPerRow(scan, a.RowBytes) * float64(a.Units[unit].Rows)
			read[unit], total = read[unit]+bytes, total+bytes
		}
	}
	hot, position := map[int]bool{}, 0.5
	for unit, bytes := range read {
		next := position + float64(n)*bytes/total
		hot[unit], position = math.Floor(next) > math.Floor(position), next
	}
	return hot
}

func (a *Advice) job(options Options, parts []rewrite.Part, columns []int) rewrite.Job {
	return rewrite.Job{
		Schema: a.Snapshot.Schema, Parts: parts, Columns: columns, Output: rewrite.Memory{},
		Compression: options.Compression, BasicEncodings: a.Snapshot.Format == table.Iceberg, Memory: options.MemoryBytes,
	}
}

// partsOf gathers row groups, which come a partition at a time, into the rewriter's parts.
func (a *Advice) partsOf(groups []sample.Group, l layout.Layout) (parts []rewrite.Part) {
	var wanted map[sample.Group]bool
	for i, g := range groups {
		file := a.Footers.Files[g.File].File
		if i == 0 || file.Partition != a.Footers.Files[groups[i-1].File].Partition {
			own := map[sample.Group]bool{}
			wanted = own
			parts = append(parts, rewrite.Part{Layout: l, Groups: func(file, group int) bool { return own[sample.Group{File: file, Group: group}] }})
		}
		part := &parts[len(parts)-1]
		if i == 0 || g.File != groups[i-1].File {
			part.Files = append(part.Files, file)
		}
		wanted[sample.Group{File: len(part.Files) - 1, Group: g.Group}] = true
	}
	return parts
}

// takeUnits takes the rehearsed units themselves, with their true bounds, if they are the whole table's.
// A unit that was not encoded takes its bytes for a row from the probes on either side.
func (a *Advice) takeUnits(r *rehearsal, columns []int) {
	if !a.Sample.Complete || len(r.probes) == 0 {
		a.rescale(r, columns)
		return
	}
	a.Units = slices.Clone(r.units)
	for i := range a.Units {
		after, exact := slices.BinarySearchFunc(r.probes, i, func(p probe, unit int) int { return p.unit - unit })
		near := r.probes[max(after-1, 0):min(after+1, len(r.probes))]
		if exact {
			near = r.probes[after : after+1]
		}
		rowBytes := slices.Clone(a.RowBytes)
		for _, column := range columns {
			rowBytes[column] = r.rowBytes(near, column)
		}
		a.Units[i].Bytes = make([]int64, len(rowBytes))
		for column, bytes := range rowBytes {
			a.Units[i].Bytes[column] = int64(math.Round(bytes * float64(a.Units[i].Rows)))
		}
	}
}

// rescale gives the predicted units the probes' mean bytes for a row.
func (a *Advice) rescale(r *rehearsal, columns []int) {
	if len(r.probes) == 0 {
		return
	}
	for _, column := range columns {
		rowBytes := r.rowBytes(r.probes, column)
		for i := range a.Units {
			a.Units[i].Bytes[column] = int64(math.Round(rowBytes * float64(a.Units[i].Rows)))
		}
	}
}

func (r *rehearsal) rowBytes(probes []probe, column int) float64 {
	var bytes, rows int64
	for _, p := range probes {
		bytes, rows = bytes+r.units[p.unit].Bytes[column], rows+r.units[p.unit].Rows
	}
	return float64(bytes) / float64(rows)
}
