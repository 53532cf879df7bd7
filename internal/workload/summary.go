package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"floorplan/internal/sql/filter"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/resolve"
)

// shownShapes is how many of a table's commonest shapes a Summary lists.
const shownShapes = 5

// Summary is what a log filters and joins on, by table. It holds no constant.
type Summary struct {
	Queries Coverage  `json:"queries"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	// Undecided counts the statements with a column that could belong to several of their tables.
	// Conditions on such columns are missing here, and present once a schema is known.
	Undecided int64 `json:"undecided,omitempty"`
	// Tables come busiest first, and so does everything within them.
	Tables []*TableSummary `json:"tables"`
}

// TableSummary counts statements, each once however often it does a thing.
type TableSummary struct {
	Name    string `json:"name"`
	Queries int64  `json:"queries"`
	// Unfiltered counts the statements that have a scan of the table which nothing prunes.
	Unfiltered int64               `json:"unfiltered"`
	Filters    []*FilterSummary    `json:"filters"`
	Hidden     []*HiddenSummary    `json:"hidden"`
	Joins      []*JoinSummary      `json:"joins"`
	Writes     map[WriteKind]int64 `json:"writes,omitempty"`
	Shapes     []*ShapeSummary     `json:"shapes"`
}

// Counted is a number of statements.
type Counted struct {
	Queries int64 `json:"queries"`
	// last is the shape that was counted last.
	last *shape
}

func (c *Counted) counter() *Counted { return c }

// add counts a shape's statements, unless it just has.
func (c *Counted) add(s *shape) {
	if c.last != s {
		c.Queries, c.last = c.Queries+s.runs.total, s
	}
}

// FilterSummary is a column that queries prune on.
type FilterSummary struct {
	Column string `json:"column"`
	Counted
	Tests []filter.Test `json:"tests"`
}

// HiddenSummary is a condition that keeps a column from pruning.
type HiddenSummary struct {
	Column    string `json:"column"`
	Condition string `json:"condition"`
	Better    string `json:"better,omitempty"`
	// NotRead says that an engine may well prune by it, but floorplan cannot work out its constant.
	NotRead bool `json:"not_read,omitempty"`
	Counted
}

// JoinSummary is an equality with a column of another table.
type JoinSummary struct {
	Column string `json:"column"`
	Table  string `json:"table"`
	Key    string `json:"key"`
	Counted
}

// ShapeSummary is a statement with its constants masked.
type ShapeSummary struct {
	SQL string `json:"sql"`
	Counted
}

// ledger gathers things by a key whose letter case does not matter.
type ledger[T interface{ counter() *Counted }] map[string]T

// add counts a shape for an entry, which is fresh unless its key is known.
func (l ledger[T]) add(key string, fresh T, s *shape) T {
	key = strings.ToLower(key)
	if _, known := l[key]; !known {
		l[key] = fresh
	}
	l[key].counter().add(s)
	return l[key]
}

func (l ledger[T]) ranked() []T {
	all := []T{}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		all = append(all, l[key])
	}
	slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(b.counter().Queries, a.counter().Queries) })
	return all
}

// tableLedger is a TableSummary in the making.
type tableLedger struct {
	name             string
	read, unfiltered Counted
	filters          ledger[*FilterSummary]
	hidden           ledger[*HiddenSummary]
	joins            ledger[*JoinSummary]
	shapes           ledger[*ShapeSummary]
	writes           map[WriteKind]int64
}

type tableLedgers map[string]*tableLedger

// of adds up the engines that spell a name alike.
func (all tableLedgers) of(name resolve.Name) *tableLedger {
	key := name.Folded()
	if all[key] == nil {
		all[key] = &tableLedger{
			name: name.String(), filters: ledger[*FilterSummary]{}, hidden: ledger[*HiddenSummary]{},
			joins: ledger[*JoinSummary]{}, shapes: ledger[*ShapeSummary]{}, writes: map[WriteKind]int64{},
		}
	}
	return all[key]
}

// Summary needs no table. It judges each shape by the constants of one of its statements.
func (l *Log) Summary() Summary {
	b := l.Bind()
	summary := Summary{Queries: b.Coverage(), First: l.first, Last: l.last, Tables: []*TableSummary{}}
	tables := tableLedgers{}
	for _, s := range l.shapes {
		resolved := b.resolved[s.number]
		if resolved.Undecided {
			summary.Undecided += s.runs.total
		}
		for _, scan := range resolved.Scans {
			tables.of(scan.Table).addScan(s, scan, b.env(s, s.runs.kept[0]))
		}
		if target, writes := b.target(s); writes {
			tables.of(target).writes[WriteKind(s.statement.Effect)] += s.runs.total
		}
	}
	for _, t := range tables {
		shapes := t.shapes.ranked()
		summary.Tables = append(summary.Tables, &TableSummary{
			Name: t.name, Queries: t.read.Queries, Unfiltered: t.unfiltered.Queries, Filters: t.filters.ranked(),
			Hidden: t.hidden.ranked(), Joins: t.joins.ranked(), Writes: t.writes, Shapes: shapes[:min(len(shapes), shownShapes)],
		})
	}
	slices.SortFunc(summary.Tables, func(a, b *TableSummary) int {
		return cmp.Or(cmp.Compare(b.Queries, a.Queries), cmp.Compare(a.Name, b.Name))
	})
	return summary
}

func (t *tableLedger) addScan(s *shape, scan *resolve.Scan, env fold.Env) {
	t.read.add(s)
	t.shapes.add(s.Text, &ShapeSummary{SQL: s.Text}, s)
	pruned := false
	for _, use := range filter.Describe(scan.Conditions, env) {
		column := use.Column.String()
		if notRead := use.Test == filter.NotRead; notRead || use.Test == filter.Hidden {
			t.hidden.add(use.Text, &HiddenSummary{Column: column, Condition: use.Text, Better: use.Better, NotRead: notRead}, s)
			continue
		}
		f := t.filters.add(column, &FilterSummary{Column: column}, s)
		f.Tests, pruned = slices.Compact(slices.Sorted(slices.Values(append(f.Tests, use.Test)))), true
	}
	if !pruned {
		t.unfiltered.add(s)
	}
	for _, j := range scan.Joins {
		join := &JoinSummary{Column: strings.Join(j.Column, "."), Table: j.Table.String(), Key: strings.Join(j.Key, ".")}
		t.joins.add(join.Column+" "+join.Table+" "+join.Key, join, s)
	}
}
