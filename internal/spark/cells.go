package spark

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/order"
	"floorplan/internal/pq"
	"floorplan/internal/progress"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// countThere counts the cells on the cluster.
func (p *Program) countThere(ctx context.Context, session Session) (layout.Census, error) {
	if p.Placer.CellKeys() == 0 {
		return layout.Census{{}: p.live}, nil
	}
	var grouped, shown []string
	for i, key := range p.keys[:p.Placer.CellKeys()] {
		show := "STRING(k%d)"
		if key.sqlType == "BINARY" {
			show = "hex(k%d)"
		}
		grouped, shown = append(grouped, fmt.Sprint("k", i)), append(shown, "nvl("+fmt.Sprintf(show, i)+", 'NULL')")
	}
	rows, err := session.Query(ctx, fmt.Sprintf("SELECT count(*), %s FROM floorplan_placed GROUP BY %s", join(shown), join(grouped)))
	if err != nil {
		return nil, err
	}
	counts := layout.Census{}
	for _, row := range rows {
		var c layout.CellName
		for i, shown := range row[1:] {
			if c[i], err = p.parseKey(i, shown); err != nil {
				return nil, err
			}
		}
		if counts[c], err = strconv.ParseInt(row[0], 10, 64); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// parseKey undoes ordered, for one of a cell's keys.
func (p *Program) parseKey(i int, shown string) (value.Value, error) {
	t := value.Type{Kind: value.Uint}
	if partition := p.Placer.Spec.Partition; i == 0 && partition != nil {
		t = p.Schema[p.Schema.Under(partition.Column)[0]].Type
	}
	switch {
	case shown == "NULL":
		return value.Null, nil
	case t.Kind == value.String:
		t.Kind = value.Binary
	case t.Calendar():
		n, err := strconv.ParseInt(shown, 10, 64)
		return value.OfInt(n / int64(max(t.Unit/time.Microsecond, 1))), err
	case t.Kind == value.Decimal || t.Kind == value.Float:
		t.Bits = 64
	}
	return t.Parse(shown)
}

// countHere counts the cells from the key columns, for a job that floorplan will not see run.
func (p *Program) countHere(ctx context.Context) (layout.Census, error) {
	if p.Placer.CellKeys() == 0 {
		return layout.Census{{}: p.live}, nil
	}
	step := progress.Start(ctx, "Counting rows by place", int64(len(p.Files)))
	defer step.Done()
	counts := layout.Census{}
	for _, file := range p.Files {
		if err := p.countFile(ctx, file, counts); err != nil {
			return nil, err
		}
		step.Add(1)
	}
	return counts, nil
}

func (p *Program) countFile(ctx context.Context, file table.File, counts layout.Census) error {
	f, err := pq.Open(ctx, file, p.Schema)
	if err != nil {
		return err
	}
	defer f.Close()
	dead := func(uint64) bool { return false }
	if file.Deleted != nil {
		deleted, err := file.Deleted(ctx)
		if err != nil {
			return err
		}
		dead = deleted.Contains
	}
	columns := make([]value.Vector, len(p.Placer.Columns()))
	for group := 0; group < f.Groups() && ctx.Err() == nil; group++ {
		for i, column := range p.Placer.Columns() {
			if columns[i], err = f.Vector(group, column); err != nil {
				return err
			}
		}
		keys := p.Placer.Place(columns)[:p.Placer.CellKeys()]
		sorted := slices.DeleteFunc(order.Sort(keys), func(row uint32) bool { return dead(uint64(f.FirstRow(group)) + uint64(row)) })
		counts.Add(p.Placer, keys, sorted)
	}
	return ctx.Err()
}

// output is a file for one task to write.
type output struct {
	rows  int64
	first layout.CellName
}

// cut is where a job's files and row groups end.
type cut struct {
	files []output
	// groupRows ends each row group. Spark takes one figure for a whole job.
	groupRows int64
}

// cut makes files of the row groups that the layout asks for. Groups share a file only where Spark's
// one figure would end them about where they should end; any other has a file to itself.
func (p *Program) cut(counts layout.Census) (cut, error) {
	var counted int64
	for _, rows := range counts {
		counted += rows
	}
	if counted != p.live {
		return cut{}, fmt.Errorf("the files' footers count %d rows, and %d were read: check that Spark sees the same files", p.live, counted)
	}
	var c cut
	var files [][]int64
	for _, group := range p.Placer.Cut(counts.Cells(p.Placer), p.Sizes) {
		if group.NewFile {
			files = append(files, nil)
		}
		files[len(files)-1], c.groupRows = append(files[len(files)-1], group.Rows), max(c.groupRows, group.Rows)
	}
	ids := counts.Names()
	var into int64 // how far into the first of ids the next file starts
	for _, groups := range files {
		for _, rows := range p.fileSizes(groups, c.groupRows) {
			c.files = append(c.files, output{rows, ids[0]})
			for into += rows; len(ids) > 0 && into >= counts[ids[0]]; ids = ids[1:] {
				into -= counts[ids[0]]
			}
		}
	}
	return c, nil
}

// fileSizes keeps some row groups in one file, or gives each its own.
func (p *Program) fileSizes(groups []int64, groupRows int64) []int64 {
	var rows int64
	for _, group := range groups {
		rows += group
	}
	drift := int64(len(groups))*groupRows - rows
	if p.Placer.Spec.Kind == layout.Bucket || !p.Placer.Leaves() && drift <= groupRows/2 {
		return []int64{rows}
	}
	return groups
}
