package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const (
	// readers is how many footers are fetched at once.
	readers = 16
	// maxDeletedText keeps the statement that lists deleted rows within Spark Connect's 128 MB.
	maxDeletedText = 96 << 20
	// runRows and lineBytes bound the arrays that Spark builds from that list.
	runRows, lineBytes = 1 << 16, 1 << 16
	// broadcastRows is the most deleted rows that are sent to every worker, which spares a shuffle.
	broadcastRows = 10_000_000
)

// input is a file as Spark must be told of it.
type input struct {
	address address
	// columns declares the file's fields, and selected converts them to the table's.
	columns, selected string
	live, dead        int64
	// deleted has lines of runs, each run as first-last.
	deleted []string
}

// readInputs reads the footers and the deletes, and from them learns the new files' shape and rows.
func (p *Program) readInputs(ctx context.Context) (inputs []input, err error) {
	inputs, footers := make([]input, len(p.Files)), make([]*pq.File, len(p.Files))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, file := range p.Files {
		group.Go(func() (err error) {
			if footers[i], err = pq.Open(reading, file, p.Schema); err != nil {
				return err
			}
			inputs[i].live = footers[i].Rows()
			return errors.Join(footers[i].Close(), inputs[i].readDeleted(reading, file))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if p.shape, _, err = pq.NewShape(footers, nil, p.Placer.Columns()); err != nil {
		return nil, err
	}
	p.fields = p.shape.Fields()
	if err := cmp.Or(walk(p.fields, writable), vetIDs(p.fields)); err != nil {
		return nil, err
	}
	for i, footer := range footers {
		if err := inputs[i].convert(footer, p.fields); err != nil {
			return nil, err
		}
		p.live += inputs[i].live
	}
	return inputs, nil
}

func (in *input) convert(footer *pq.File, wanted []pq.Field) (err error) {
	if in.address, err = addressOf(footer.Source().Location); err != nil {
		return err
	}
	have := inTable(footer.Fields())
	if err := cmp.Or(walk(have, readable), vetFooter(footer, wanted)); err != nil {
		return err
	}
	selected := make([]string, len(wanted))
	for i, want := range wanted {
		if selected[i], err = (conversion{footer.Source().Constants}).member(want, have, name); err != nil {
			return err
		}
		selected[i] += " AS " + alias(i)
	}
	in.columns, in.selected = list(have, declare), join(selected)
	return nil
}

// inTable leaves out the fields that the table has dropped.
func inTable(fields []pq.Field) []pq.Field {
	fields = slices.DeleteFunc(fields, func(f pq.Field) bool { return f.Columns == nil || f.Type.Void })
	for i, f := range fields {
		if f.Form == pq.Struct {
			fields[i].Fields = inTable(f.Fields)
		}
	}
	return fields
}

func vetFooter(footer *pq.File, want []pq.Field) error {
	file := footer.Source()
	switch {
	case footer.HasProperty("geo"):
		return refuse("%s has GeoParquet metadata, which Spark would drop", file.Location)
	case footer.HasProperty("org.apache.spark.version"):
		return nil
	}
	return walk(want, func(f pq.Field, path string) error {
		if int96(f) {
			return refuse("column %q is INT96 from another writer, and Spark would drop its nanoseconds", path)
		}
		return nil
	})
}

func (in *input) readDeleted(ctx context.Context, file table.File) error {
	if file.Deleted == nil {
		return nil
	}
	deleted, err := file.Deleted(ctx)
	if err != nil {
		return err
	}
	var line []byte
	for rows := deleted.Iterator(); rows.HasNext(); {
		first := rows.Next()
		last := first
		for rows.HasNext() && rows.PeekNext() == last+1 && last-first < runRows {
			last = rows.Next()
		}
		if line = fmt.Appendf(line, " %d-%d", first, last); len(line) > lineBytes || !rows.HasNext() {
			in.deleted, line = append(in.deleted, string(line[1:])), line[:0]
		}
	}
	if in.live > 0 {
		in.dead = int64(deleted.Rank(uint64(in.live - 1)))
	}
	in.live -= in.dead
	return nil
}

// alias names the table's columns within the job, where no name of the user's can clash with ours.
func alias(field int) string { return fmt.Sprint("c", field) }

// column refers to a key's column within the view floorplan_source.
func (p *Program) column(index int) string {
	leaf := p.shape.KeyLeaf(index)
	if leaf >= p.shape.Written {
		v, given := p.Files[0].Constants[index]
		if !given {
			v = value.Null
		}
		return constant(p.Schema[index].Type, v)
	}
	path := p.shape.Leaves[leaf].Path
	x := alias(slices.IndexFunc(p.fields, func(f pq.Field) bool { return f.Name == path[0] }))
	for _, inner := range path[1:] {
		x = within(x)(inner)
	}
	return x
}

// sourceView makes floorplan_source: the live rows in the table's types, each with its file's
// number and its position there. Files of one shape and store are read together.
func sourceView(inputs []input) (string, error) {
	type shape struct{ store, columns, selected string }
	var shapes []shape
	members := map[shape][]address{}
	addresses := make([]address, len(inputs))
	for i, in := range inputs {
		s := shape{in.address.store, in.columns, in.selected}
		if members[s] == nil {
			shapes = append(shapes, s)
		}
		members[s], addresses[i] = append(members[s], in.address), in.address
	}
	depth := tellingDepth(addresses)
	selects := mapped(shapes, func(s shape) string {
		return fmt.Sprintf("SELECT %s,\n    substring_index(_metadata.file_path, '/', -%d) AS file_name, _metadata.row_index AS position\n  FROM %s",
			s.selected, depth, qualified("parquet.", glob(members[s])))
	})
	var numbered []string
	for i, a := range addresses {
		numbered = append(numbered, fmt.Sprintf("(%s, %d)", text(a.tail(depth)), i))
	}
	hint, deleted, err := withoutDeleted(inputs)
	return fmt.Sprintf(`CREATE OR REPLACE TEMPORARY VIEW floorplan_source AS
SELECT /*+ BROADCAST(files)%s */ * FROM (
  %s
) JOIN (VALUES %s) AS files(file_name, file) USING (file_name)%s`,
		hint, strings.Join(selects, "\n  UNION ALL "), join(numbered), deleted), err
}

func withoutDeleted(inputs []input) (hint, clause string, err error) {
	var lines []string
	var rows, size int64
	for i, in := range inputs {
		rows += in.dead
		for _, line := range in.deleted {
			lines, size = append(lines, fmt.Sprintf("(%d, '%s')", i, line)), size+int64(len(line))
		}
	}
	switch hint = ", BROADCAST(deleted)"; {
	case lines == nil:
		return "", "", nil
	case size > maxDeletedText:
		return "", "", refuse("one partition has %d deleted rows, too scattered to pass on: purge them first", rows)
	case rows > broadcastRows:
		hint = ", MERGE(deleted)"
	}
	return hint, fmt.Sprintf(`
LEFT ANTI JOIN (
  SELECT file, explode(sequence(BIGINT(split_part(run, '-', 1)), BIGINT(split_part(run, '-', 2)))) AS position
  FROM (SELECT file, explode(split(runs, ' ')) AS run FROM (VALUES %s) AS lines(file, runs))
) AS deleted USING (file, position)`, strings.Join(lines, ",\n    ")), nil
}
