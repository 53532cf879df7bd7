package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/querylog"
)

// draft is a table whose rows in the exports are still being gathered.
type draft struct {
	*Table
	positions, clusterPositions map[string]int64
	partitionIDs                []string
	partitionRows, partitionSum int64
}

type loader struct {
	drafts map[string][]*draft
}

var nameKeys = []string{"table_name", "table_id"}

// Load reads every export but the jobs.
func Load(folder *Folder) (*Catalog, error) {
	l := loader{drafts: map[string][]*draft{}}
	for _, source := range []struct {
		view View
		read func(*draft, *querylog.Record) error
	}{
		{Columns, (*draft).readColumn},
		{Tables, (*draft).readTable},
		{TableStorage, (*draft).readStorage},
		{Partitions, (*draft).readPartition},
		{TableOptions, (*draft).readOption},
		{SearchIndexes, (*draft).readIndex},
	} {
		err := folder.each(source.view, func(r *querylog.Record) error {
			if d := l.draftOf(r, source.view); d != nil {
				return source.read(d, r)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	c := &Catalog{}
	for _, drafts := range l.drafts {
		for _, d := range drafts {
			d.finish()
			c.Tables = append(c.Tables, d.Table)
		}
	}
	slices.SortFunc(c.Tables, func(a, b *Table) int { return slices.Compare(a.Name.Path(), b.Name.Path()) })
	return c, nil
}

// draftOf finds the table that a row describes. Only the columns and tables views add one.
func (l loader) draftOf(r *querylog.Record, view View) *draft {
	name := Name{
		r.Text("table_catalog", "index_catalog", "project_id"),
		r.Text("table_schema", "index_schema", "dataset_id"),
		r.Text(nameKeys...),
	}
	for _, d := range l.drafts[name.Table] {
		if d.Name.Agrees(name) {
			d.Name.Project, d.Name.Dataset = cmp.Or(d.Name.Project, name.Project), cmp.Or(d.Name.Dataset, name.Dataset)
			return d
		}
	}
	if name.Table == "" || view != Columns && view != Tables {
		return nil
	}
	d := &draft{
		Table:     &Table{Name: name, Options: map[string]string{}},
		positions: map[string]int64{}, clusterPositions: map[string]int64{},
	}
	l.drafts[name.Table] = append(l.drafts[name.Table], d)
	return d
}

func (d *draft) readColumn(r *querylog.Record) error {
	c := Column{
		Name: r.Text("column_name"), Type: r.Text("data_type"),
		Required: r.Text("is_nullable") != "" && !r.Bool("is_nullable"),
		Collated: r.Text("collation_name") != "",
	}
	if c.Name == "" || c.Type == "" {
		return errors.New("it has no column_name or no data_type: export both")
	}
	if r.Bool("is_partitioning_column") || c.Pseudo() {
		d.Today.Partition.Column = c.Name
	}
	if _, repeated := d.positions[c.Name]; repeated || c.Pseudo() || r.Bool("is_hidden") {
		return nil
	}
	if position := r.Int("clustering_ordinal_position"); position > 0 {
		d.clusterPositions[c.Name] = position
	}
	d.Columns, d.positions[c.Name] = append(d.Columns, c), r.Int("ordinal_position")
	return nil
}

func (d *draft) readTable(r *querylog.Record) error {
	d.Kind, d.Created, d.DDL = strings.ToUpper(r.Text("table_type")), r.Time("creation_time"), r.Text("ddl")
	if d.DDL != "" && d.Stored() {
		definition, err := lexDefinition(d.DDL)
		if err != nil {
			return fmt.Errorf("the ddl of %s is cut short or garbled, so export it again: %w", d.Name, err)
		}
		d.ColumnList, d.Options = definition.span(definition.list()), definition.options()
		d.Today.Cluster = names(definition.clause("CLUSTER"))
		if p := definition.partitioning(); p.Exists() {
			d.Today.Partition = p
		}
	}
	return d.readStorage(r)
}

func (d *draft) readStorage(r *querylog.Record) error {
	if r.Bool("deleted") {
		return nil
	}
	d.Rows = cmp.Or(r.Int("total_rows", "row_count"), d.Rows)
	d.Bytes = cmp.Or(r.Int("total_logical_bytes", "size_bytes"), r.Int("active_logical_bytes")+r.Int("long_term_logical_bytes"), d.Bytes)
	d.PartitionCount = cmp.Or(r.Int("total_partitions"), d.PartitionCount)
	d.Created = cmp.Or(d.Created, r.Time("creation_time"))
	return nil
}

func (d *draft) readPartition(r *querylog.Record) error {
	d.partitionRows += r.Int("total_rows")
	d.partitionSum += r.Int("total_logical_bytes")
	if id := r.Text("partition_id"); id != "" && !strings.HasPrefix(id, "__") {
		d.partitionIDs = append(d.partitionIDs, id)
	}
	return nil
}

func (d *draft) readOption(r *querylog.Record) error {
	name, literal := strings.ToLower(r.Text("option_name")), r.Text("option_value")
	// A spreadsheet may have dropped the quotes.
	if r.Text("option_type") == "STRING" && !strings.HasPrefix(literal, `"`) {
		literal = Literal(literal)
	}
	if name != "" && literal != "" {
		d.Options[name] = literal
	}
	return nil
}

func (d *draft) readIndex(r *querylog.Record) error {
	status := strings.ToUpper(r.Text("index_status"))
	d.Index = &Index{
		Name: r.Text("index_name"), Analyzer: cmp.Or(r.Text("analyzer"), "LOG_ANALYZER"),
		Disabled: strings.Contains(status, "DISABLE"), Coverage: 100, DDL: r.Text("ddl"),
	}
	if r.Text("coverage_percentage") != "" {
		d.Index.Coverage = r.Int("coverage_percentage")
	}
	definition, err := lexDefinition(d.Index.DDL)
	if list := definition.list(); len(list) > 0 && !isWord(list[0], "ALL") {
		d.Index.Columns = names(list)
	}
	return err
}

func (d *draft) finish() {
	slices.SortStableFunc(d.Columns, func(a, b Column) int { return cmp.Compare(d.positions[a.Name], d.positions[b.Name]) })
	if d.Today.Cluster == nil {
		d.Today.Cluster = slices.SortedFunc(maps.Keys(d.clusterPositions), func(a, b string) int {
			return cmp.Or(cmp.Compare(d.clusterPositions[a], d.clusterPositions[b]), cmp.Compare(a, b))
		})
	}
	for i, name := range d.Today.Cluster {
		d.Today.Cluster[i] = cmp.Or(d.Column(name).Name, name)
	}
	// PARTITIONS is up to date, where TABLE_STORAGE lags.
	d.Rows, d.Bytes = cmp.Or(d.partitionRows, d.Rows), cmp.Or(d.partitionSum, d.Bytes)
	d.PartitionCount = cmp.Or(int64(len(d.partitionIDs)), d.PartitionCount)
	if d.Today.Partition.Exists() {
		d.finishPartitioning(&d.Today.Partition)
	}
	for _, leaf := range d.Leaves() {
		d.Schema = append(d.Schema, leaf.Column)
	}
}

// idGrains gives the period of a time partition by the length of its id, which is a prefix of idLayout.
var idGrains = map[int]layout.Grain{4: layout.Year, 6: layout.Month, 8: layout.Day, 10: layout.Hour}

const idLayout = "2006010215"

func (d *draft) finishPartitioning(p *Partitioning) {
	column := d.Column(p.Column)
	if p.Column = cmp.Or(column.Name, p.Column); column.Pseudo() {
		p.Column = IngestionTime
	}
	if column.Base() == "INT64" {
		if p.Width == 0 {
			d.guessRange(p)
		}
		return
	}
	for _, id := range d.partitionIDs {
		start, err := time.Parse(idLayout[:min(len(id), len(idLayout))], id)
		if err != nil {
			continue
		}
		p.Grain = cmp.Or(p.Grain, idGrains[len(id)])
		if d.FirstPartition.IsZero() || start.Before(d.FirstPartition) {
			d.FirstPartition = start
		}
		if start.After(d.LastPartition) {
			d.LastPartition = start
		}
	}
	if p.Grain == layout.Identity {
		p.Grain, d.GrainGuessed = layout.Day, true
	}
}

// guessRange works from the ids of the partitions, which are their starts.
func (d *draft) guessRange(p *Partitioning) {
	var starts []int64
	for _, id := range d.partitionIDs {
		if start, err := strconv.ParseInt(id, 10, 64); err == nil {
			starts = append(starts, start)
		}
	}
	slices.Sort(starts)
	d.GrainGuessed, p.End, p.Width = true, MaxPartitionsPerJob, 1
	if starts = slices.Compact(starts); len(starts) < 2 {
		return
	}
	p.Width = starts[1] - starts[0]
	for i := 2; i < len(starts); i++ {
		p.Width = min(p.Width, starts[i]-starts[i-1])
	}
	p.Start, p.End = starts[0], starts[len(starts)-1]+p.Width
}
