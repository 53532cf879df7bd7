package resolve

import (
	"slices"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// source is a relation as one entry of a FROM clause.
type source struct {
	relation
	number int
	// label is what qualifies its columns: an alias, or the table's name.
	label []string
	// nullable says that an outer join may stand a row of NULLs in for it.
	nullable bool
	// hidden says that its columns are out of scope, as on the right of a semi join.
	hidden bool
	// facts are the conditions applied to it so far, and links carry them on to other sources.
	facts []fact
	links []link
}

func (s *source) column(path ...string) *tree.Expr {
	return &tree.Expr{Op: tree.Column, Source: s.number, Path: path}
}

func (r *resolver) newSource(rel relation) *source {
	s := &source{relation: rel, number: len(r.sources)}
	r.sources = append(r.sources, s)
	return s
}

func (r *resolver) sourceOf(e *tree.Expr) *source { return r.sources[e.Source] }

func (b *block) add(rel relation) *source {
	s := b.newSource(rel)
	b.sources = append(b.sources, s)
	return s
}

func visible(sources []*source) []*source {
	return slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.hidden })
}

// from adds the sources of a FROM clause, and returns them. Each may refer to those before it.
func (b *block) from(f *tree.From) []*source {
	if f.Join != nil {
		sources := b.join(f.Join)
		if f.Sealed {
			for _, s := range sources {
				s.relation = sealed{s.relation}
			}
		}
		return sources
	}
	rel := b.relation(f)
	if _, isElement := rel.(*element); !isElement {
		rel = b.renamed(rel, f.Columns)
	}
	if f.Sealed {
		rel = sealed{rel}
	}
	s := b.add(rel)
	switch {
	case f.Alias != "":
		s.label = []string{f.Alias}
	case len(f.Files) > 0:
		s.label = PathParts(f.Files[0])
	default:
		s.label = f.Table
	}
	return []*source{s}
}

func (b *block) relation(f *tree.From) relation {
	switch {
	case f.Query != nil:
		return b.query(f.Query, b.scope)
	case f.Call != nil:
		return b.function(f, f.Call)
	case len(f.Table) == 0:
		return b.files(f.Files)
	case len(f.Table) > 1 && b.origin.Dialect == lex.BigQuery && b.scope.labels(f.Table[0]):
		return b.function(f, tree.Fn(tree.Unnest, tree.Named(f.Table...))) // FROM orders o, o.items
	}
	if c := b.scope.findCTE(f.Table); c != nil {
		return b.expand(c)
	}
	return b.table(f.Table)
}

func (b *block) function(f *tree.From, call *tree.Expr) relation {
	call = b.resolve(call, b.scope)
	e := &element{columns: f.Columns, offset: f.Offset}
	if b.origin.Dialect == lex.BigQuery && call.Calls(tree.Unnest) && call.Args[0].Op == tree.Column {
		e.parent, e.list = b.sourceOf(call.Args[0]), call.Args[0].Path
		b.elements = append(b.elements, e)
	} else {
		b.readAll(call)
	}
	return e
}

// join applies ON to the sides whose unmatched rows are dropped, and to no other.
func (b *block) join(j *tree.Join) []*source {
	left := b.from(j.Left)
	outside := len(b.merged)
	right := b.from(j.Right)
	var dropped []*source
	if !j.KeepLeft {
		dropped = append(dropped, left...)
	}
	if !j.KeepRight {
		dropped = append(dropped, right...)
	}
	if b.spend(len(dropped)) {
		return nil
	}
	on := b.using(j, visible(left), visible(right), outside)
	if j.On != nil {
		on.Args = append(on.Args, b.needed(j.On, b.scope))
	}
	b.constrain(on.Normal(), dropped)
	for _, s := range left {
		s.nullable = s.nullable || j.KeepRight
	}
	for _, s := range right {
		s.nullable, s.hidden = s.nullable || j.KeepLeft, s.hidden || j.Probe
	}
	return slices.Concat(left, right)
}

// using returns the equalities of USING or NATURAL, and merges each pair of columns. The first
// onLeft of the columns merged so far are not the right side's.
func (b *block) using(j *tree.Join, left, right []*source, onLeft int) *tree.Expr {
	names := j.Using
	if j.Natural {
		names = b.common(left, right)
	}
	equalities := tree.New(tree.And)
	for _, name := range names {
		ours, theirs := b.side(b.merged[:onLeft], left, name), b.side(b.merged[onLeft:], right, name)
		equalities.Args = append(equalities.Args, tree.Relate("=", ours, theirs))
		merged := ours
		if j.KeepRight && j.KeepLeft {
			merged = tree.Opaque(b.clone(ours), theirs)
		} else if j.KeepRight {
			merged = theirs
		}
		if i := slices.IndexFunc(b.merged, func(o output) bool { return find([]string{o.name}, name) == 0 }); i >= 0 {
			b.merged[i].expr = merged
		} else {
			b.merged = append(b.merged, output{name, merged})
		}
	}
	b.readAll(equalities)
	return equalities
}

func (b *block) side(merged []output, sources []*source, name string) *tree.Expr {
	if e := lookUp(merged, name); e != nil && slices.ContainsFunc(e.Columns(), func(c *tree.Expr) bool { return slices.Contains(sources, b.sourceOf(c)) }) {
		return e
	}
	if e, found := b.choose(sources, []string{name}); found != absent {
		return e
	}
	return b.unknown([]string{name})
}

// common lists the columns that both sides are known to have.
func (b *block) common(left, right []*source) []string {
	var names []string
	for _, s := range left {
		leading, _ := s.names()
		for _, name := range leading {
			if _, found := b.choose(right, []string{name}); found == present && find(names, name) < 0 {
				names = append(names, name)
			}
		}
	}
	return names
}
