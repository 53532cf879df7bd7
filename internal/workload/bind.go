package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"floorplan/internal/schema"
	"floorplan/internal/sql/filter"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/resolve"
	"floorplan/internal/sql/tree"
)

// maxRuns is how many statements a Usage keeps. Weights make up for the rest.
const maxRuns = 20_000

// errQuotedString leaves out the name, which may be a constant.
var errQuotedString = errors.New("a name in double quotes is no column, and may be another dialect's string")

// Binding is a log resolved against the schemas of some tables. Tables that are joined are best
// bound together: a name that one lacks is then known to be another's.
type Binding struct {
	log    *Log
	tables []Table
	now    time.Time
	// resolved is by shape.
	resolved []resolution
	// owners gives the tables that a name in the log means.
	owners map[nameKey][]int
	// By table: its top-level columns, the shapes that name it, and why it could not be told from others.
	columns [][]string
	shapes  [][]*shape
	errs    []error
	// whyNotRead is worked out once, since a project may have thousands of tables that are only written.
	whyNotRead func() string
}

type resolution struct {
	resolve.Result
	err error
}

func (r resolution) problem() string {
	switch {
	case r.err != nil:
		return r.err.Error()
	case len(r.Unknown) > 0:
		return fmt.Sprintf("no table in the query has a column %.60q", r.Unknown[0])
	}
	return ""
}

// catalog is a Binding as the resolver sees it.
type catalog struct {
	*Binding
	at moment
}

func (c catalog) View(name resolve.Name, writtenParts int) *resolve.View {
	return c.log.views.find(name, writtenParts, c.at)
}

func (c catalog) Columns(name resolve.Name) []string {
	if owners := c.owners[keyOf(name)]; len(owners) > 0 {
		return c.columns[owners[0]]
	}
	return nil
}

// Bind resolves the log, once without schemas to learn its names, and again where tables have them.
func (l *Log) Bind(tables ...Table) *Binding {
	b := &Binding{
		log: l, tables: tables, now: cmp.Or(l.Now, l.last, time.Now().UTC()), owners: map[nameKey][]int{},
		resolved: make([]resolution, len(l.shapes)), shapes: make([][]*shape, len(tables)),
	}
	l.views.prepare()
	b.whyNotRead = sync.OnceValue(b.readInstead)
	used, seen := names{}, map[nameKey]bool{}
	for _, s := range l.shapes {
		for _, name := range b.resolve(s) {
			if key := keyOf(name); !seen[key] {
				seen[key] = true
				used.add(name)
			}
		}
	}
	b.match(used)
	for _, s := range l.shapes {
		var owners []int
		for _, name := range b.namesIn(s) {
			owners = append(owners, b.owners[keyOf(name)]...)
		}
		if slices.Sort(owners); len(owners) > 0 {
			b.resolve(s)
		}
		for _, i := range slices.Compact(owners) {
			b.shapes[i] = append(b.shapes[i], s)
		}
	}
	return b
}

func (b *Binding) match(used names) {
	rivals := names{}
	for _, t := range b.tables {
		for _, parts := range t.spellings() {
			rivals.add(resolve.Name{Parts: parts})
		}
	}
	for i, t := range b.tables {
		found, err := used.match(t, rivals)
		b.errs, b.columns = append(b.errs, err), append(b.columns, topLevel(t.Schema))
		for _, name := range found {
			b.owners[keyOf(name)] = append(b.owners[keyOf(name)], i)
		}
	}
}

func topLevel(s schema.Schema) []string {
	var columns []string
	for _, c := range s {
		columns = append(columns, c.Path[0])
	}
	return slices.Compact(columns)
}

// resolve returns the names of the tables that a shape reads or writes.
func (b *Binding) resolve(s *shape) []resolve.Name {
	r := &b.resolved[s.number]
	if r.err = s.err; r.err == nil {
		r.Result, r.err = resolve.Statement(s.statement, s.origin, catalog{b, s.first})
	}
	if slices.ContainsFunc(r.Unknown, func(name string) bool { return slices.Contains(s.doubtful, strings.ToLower(name)) }) {
		*r = resolution{err: errQuotedString}
	}
	return b.namesIn(s)
}

func (b *Binding) namesIn(s *shape) []resolve.Name {
	var all []resolve.Name
	for _, scan := range b.resolved[s.number].Scans {
		all = append(all, scan.Table)
	}
	if target, writes := b.target(s); writes {
		all = append(all, target)
	}
	return all
}

// target is the table whose rows a shape changes.
func (b *Binding) target(s *shape) (resolve.Name, bool) {
	if b.resolved[s.number].err != nil || s.statement.Effect == tree.Read || s.statement.Effect == tree.Store {
		return resolve.Name{}, false
	}
	return s.origin.Target(s.statement.Target), true
}

func (b *Binding) owns(table int, name resolve.Name) bool {
	return slices.Contains(b.owners[keyOf(name)], table)
}

// Usage binds the log to one table.
func (l *Log) Usage(t Table) (Usage, error) { return l.Bind(t).Usage(0) }

// Mentions reports whether any statement names one of the tables. It is cheaper than the error of Usage.
func (b *Binding) Mentions(table int) bool { return b.shapes[table] != nil || b.errs[table] != nil }

// Usage is what the log does to one of the tables, by its place among them. With ErrNotRead it
// still lists the writes.
func (b *Binding) Usage(table int) (Usage, error) {
	u := Usage{First: b.log.first, Last: b.log.last}
	if b.errs[table] != nil {
		return u, b.errs[table]
	}
	var samples []*runs
	for _, s := range b.shapes[table] {
		samples = append(samples, new(s.runs))
	}
	thin(samples, maxRuns, func(run) int { return 1 })
	clean := false
	for i, s := range b.shapes[table] {
		b.addShape(&u, table, s, samples[i].kept)
		unknown := b.resolved[s.number].Unknown
		u.Unknown, clean = append(u.Unknown, unknown...), clean || len(unknown) == 0
	}
	slices.Sort(u.Unknown)
	u.Unknown = slices.Compact(u.Unknown)
	slices.SortStableFunc(u.Scans, func(a, b Scan) int { return cmp.Or(a.Ran.Compare(b.Ran), a.Query-b.Query) })
	slices.SortStableFunc(u.Writes, func(a, b Write) int { return a.Ran.Compare(b.Ran) })
	switch t := b.tables[table]; {
	case len(u.Scans) == 0:
		return u, fmt.Errorf("%w %s%s", ErrNotRead, t.Name, b.whyNotRead())
	case !clean:
		_, err := t.Schema.Key(strings.Split(u.Unknown[0], "."))
		return u, fmt.Errorf("every query on %s names a column that it lacks; %w", t.Name, cmp.Or(err, ErrNotRead))
	}
	return u, nil
}

// pattern is what all runs of one scan in a shape share.
type pattern struct {
	Scan
	template *filter.Template
}

func (b *Binding) addShape(u *Usage, table int, s *shape, sample []run) {
	t := b.tables[table]
	var patterns []pattern
	for i, scan := range b.resolved[s.number].Scans {
		if b.owns(table, scan.Table) {
			shared := Scan{Shape: &s.Shape, Columns: leaves(scan.Columns, t.Schema), Joins: joins(scan.Joins, t.Schema)}
			shared.Changes = i == 0 && slices.Contains([]tree.Effect{tree.Update, tree.Delete, tree.Merge}, s.statement.Effect)
			patterns = append(patterns, pattern{shared, filter.Compile(s.origin.Dialect, scan.Conditions, t.Schema)})
		}
	}
	target, writes := b.target(s)
	writes = writes && b.owns(table, target)
	for _, r := range sample {
		env := b.env(s, r)
		for _, p := range patterns {
			scan, bound := p.Scan, p.template.Bind(env)
			scan.Query, scan.Weight, scan.Ran = r.query, float64(r.weight), r.ran
			scan.Filter, scan.Blind, scan.Unread, scan.Unbound = bound.Filter, bound.Blind, bound.Unread, bound.Unbound
			if t.InfersRanges {
				scan.Filter = p.template.Infer(scan.Filter)
			}
			u.Scans = append(u.Scans, scan)
		}
		if len(patterns) > 0 {
			u.Queries += float64(r.weight)
		}
		if writes {
			u.Writes = append(u.Writes, write(s.statement.Effect, r, u.Scans[len(u.Scans)-len(patterns):]))
		}
	}
}

func (b *Binding) env(s *shape, r run) fold.Env {
	return fold.Env{Dialect: s.origin.Dialect, Slots: r.constants.Unpack(), Now: cmp.Or(r.ran, b.now)}
}

// write describes a run of a statement that changes the table, given its scans of that table.
func write(effect tree.Effect, r run, scans []Scan) Write {
	w := Write{Kind: WriteKind(effect), Weight: float64(r.weight), Ran: r.ran, Rows: r.rows, Bytes: r.writtenBytes}
	// A filter that lacks some of the conditions would make the write seem far larger than it is.
	if (w.Kind == Update || w.Kind == Delete) && len(scans) > 0 && len(scans[0].Unbound)+len(scans[0].Blind)+len(scans[0].Unread)+len(scans[0].Joins) == 0 {
		w.Filter = scans[0].Filter
	}
	return w
}

// leaves finds what is stored under some paths. A path into JSON or a map reads all of that column.
func leaves(paths [][]string, s schema.Schema) []int {
	all := []int{}
	for _, path := range paths {
		found := s.Under(path)
		for n := len(path) - 1; found == nil && n > 0; n-- {
			found = s.Under(path[:n])
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func joins(found []resolve.Join, s schema.Schema) []Join {
	var all []Join
	for _, j := range found {
		if column, err := s.Key(j.Column); err == nil {
			all = append(all, Join{Column: column, Table: j.Table.String(), Key: strings.Join(j.Key, "."), Reduces: j.Reduces})
		}
	}
	return all
}
