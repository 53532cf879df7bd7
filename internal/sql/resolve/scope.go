package resolve

import (
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// scope is one link in the chain of what a name can mean: a block's columns, a CTE, or a
// lambda's parameters.
type scope struct {
	outer      *scope
	block      *block
	cte        *cte
	parameters []string
	// aliasesFirst is set after WHERE, where the select list's aliases rival the columns.
	aliasesFirst bool
}

func (s *scope) findCTE(name []string) *cte {
	for ; s != nil && len(name) == 1; s = s.outer {
		if s.cte != nil && strings.EqualFold(s.cte.Name, name[0]) {
			return s.cte
		}
	}
	return nil
}

// labels reports whether some source in scope goes by a name.
func (s *scope) labels(name string) bool {
	for ; s != nil; s = s.outer {
		if s.block != nil && s.block.qualified([]string{name}) != nil {
			return true
		}
	}
	return false
}

// needed resolves an expression that is evaluated whatever is selected.
func (r *resolver) needed(e *tree.Expr, in *scope) *tree.Expr {
	e = r.resolve(e, in)
	r.readAll(e)
	return e
}

func (r *resolver) readAll(e *tree.Expr) {
	if r.spend(1) {
		return
	}
	if e.Op == tree.Column {
		r.sourceOf(e).read(e.Path)
	}
	for _, arg := range e.Args {
		r.readAll(arg)
	}
}

// aggregates give a value that says nothing of any one row, so no condition on it reaches a scan.
var aggregates = strings.Fields(`any_value approx_count_distinct approx_distinct arg_max arg_min array_agg avg bool_and bool_or
	collect_list collect_set corr count count_if countif first last list listagg logical_and logical_or max max_by median min
	min_by mode stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance entropy every kurtosis mean product skewness`)

func isAggregate(e *tree.Expr) bool {
	family, _, _ := strings.Cut(e.Name, "_")
	return e.Calls(aggregates...) || e.Op == tree.Call && slices.Contains([]string{"approx", "quantile", "percentile", "covar", "regr"}, family)
}

// resolve ties each column in an expression to its source.
func (r *resolver) resolve(e *tree.Expr, in *scope) *tree.Expr {
	if r.spend(1) {
		return tree.Opaque()
	}
	switch e.Op {
	case tree.Column:
		return r.column(e.Path, in)
	case tree.Star:
		return r.everything(in)
	case tree.Lambda:
		in = &scope{outer: in, parameters: e.Path}
	default:
	}
	resolved := e.Map(func(arg *tree.Expr) *tree.Expr { return r.resolve(arg, in) })
	switch {
	case e.Op == tree.Subquery:
		s := r.newSource(r.query(e.Query, in))
		if e.Name != tree.Exists {
			s.read(nil)
		}
		return &tree.Expr{Op: tree.Subquery, Name: e.Name, Source: s.number, Args: resolved.Args}
	case isAggregate(e) && (e.Name != tree.List || len(resolved.Columns()) > 0):
		return tree.Fn(aggregate, resolved.Args...)
	}
	return resolved
}

// aggregate is the name that every aggregate function takes once resolved.
const aggregate = "aggregate()"

// everything is a star within an expression.
func (*resolver) everything(in *scope) *tree.Expr {
	for in.block == nil {
		in = in.outer
	}
	all := tree.Opaque()
	for _, s := range visible(in.block.sources) {
		all.Args = append(all.Args, s.column())
	}
	return all
}

// column resolves a name from the innermost scope outwards. A table whose schema is unknown takes
// any name that nothing beside it has, unless a qualifier or a prefix points further out.
func (r *resolver) column(path []string, in *scope) *tree.Expr {
	var guess *tree.Expr
	guessed := absent
	for s := in; s != nil; s = s.outer {
		if find(s.parameters, path[0]) >= 0 {
			return tree.Opaque()
		}
		if s.block == nil {
			continue
		}
		if e := s.block.qualifiedColumn(path); e != nil {
			return e
		}
		e, found := s.block.unqualified(path, s)
		switch {
		case found == absent:
		case guess == nil && found == present:
			return e
		case guess == nil, found >= guessed && guessed == possible && r.suit(e) > r.suit(guess):
			guess, guessed = e, found
		case guessed == conceivable && found == present:
			return tree.Opaque(guess, e)
		}
	}
	if guess != nil {
		return guess
	}
	return r.unknown(path)
}

// suit is how well a column's prefix fits the table to which it has been tied.
func (r *resolver) suit(e *tree.Expr) int {
	best := 0
	if plain(e) {
		for _, o := range r.sourceOf(e).origins(e.Path) {
			best = max(best, suits(o.path[0], o.scan.Table.Last()))
		}
	}
	return best
}

// pseudoColumns are what engines add to every table, besides names that start with _ or $.
var pseudoColumns = []string{"rowid", "filename", "file_row_number", "file_index", "ctid", "xmin", "xmax", "tableoid", "user"}

func (r *resolver) unknown(path []string) *tree.Expr {
	switch name := path[0]; {
	case strings.HasPrefix(name, "_") || strings.Contains(name, "$") || find(pseudoColumns, name) >= 0:
	case r.origin.InScript:
		return tree.Fn(tree.Unbound)
	default:
		r.Unknown = append(r.Unknown, strings.Join(path, "."))
	}
	return tree.Opaque()
}

// qualified finds the source that a qualifier names.
func (b *block) qualified(qualifier []string) *source {
	var found *source
	for _, s := range b.sources {
		switch {
		case s.hidden || len(s.label) == 0 || !Agree(s.label, qualifier):
		case len(qualifier) > len(s.label) && !isTable(s):
		case slices.Equal(s.label, qualifier):
			return s
		case found == nil:
			found = s
		}
	}
	return found
}

// isTable reports whether a source is a stored table, whose name a qualifier may spell more fully.
func isTable(s *source) bool {
	t, stored := s.relation.(*table)
	return stored && strings.EqualFold(t.Table.Last(), s.label[len(s.label)-1])
}

func (b *block) qualifiedColumn(path []string) *tree.Expr {
	for n := 1; n < len(path); n++ {
		if s := b.qualified(path[:n]); s != nil && s.has(path[n]) != absent {
			return s.column(path[n:]...)
		}
	}
	return nil
}

// unqualified weighs the sources' columns against the select list's aliases and whole rows.
func (b *block) unqualified(path []string, in *scope) (*tree.Expr, presence) {
	column, found := b.choose(visible(b.sources), path)
	if merged := lookUp(b.merged, path[0]); merged != nil {
		column, found = within(merged, path[1:]), present
	}
	if row := b.qualified(path[:1]); row != nil && len(path) == 1 && found != present {
		if _, isElement := row.relation.(*element); isElement || found == absent {
			return row.column(), present
		}
	}
	d := b.origin.Dialect
	alias := b.named(path[0])
	if alias == nil || !in.aliasesFirst && d != lex.DuckDB && d != lex.Snowflake && d != lex.Spark {
		return column, found
	}
	alias = within(b.clone(alias), path[1:])
	switch {
	case found == absent:
		return alias, present
	case found == present && in.aliasesFirst && !sameColumn(alias, column):
		return tree.Opaque(alias, column), present // Engines differ on which is meant.
	case found == present, !in.aliasesFirst && mentions(alias, path[0]):
		return column, found
	}
	return alias, present
}

func sameColumn(a, b *tree.Expr) bool {
	return a.Op == tree.Column && b.Op == tree.Column && a.Source == b.Source && samePath(a.Path, b.Path)
}

func samePath(a, b []string) bool { return len(a) == len(b) && Agree(a, b) }

func mentions(e *tree.Expr, name string) bool {
	return e.Any(func(part *tree.Expr) bool { return plain(part) && strings.EqualFold(part.Path[0], name) })
}

// choose finds the source that has a column. Where several might, and no prefix tells, it reads
// the column from each and lets no condition on it through.
func (r *resolver) choose(sources []*source, path []string) (*tree.Expr, presence) {
	var candidates []*tree.Expr
	best := absent
	for _, s := range sources {
		switch found := s.has(path[0]); {
		case r.spend(1) || found == present:
			return s.column(path...), present
		case found > best:
			candidates, best = []*tree.Expr{s.column(path...)}, found
		case found == best && found != absent:
			candidates = append(candidates, s.column(path...))
		}
	}
	if len(candidates) > 1 {
		top := r.suit(slices.MaxFunc(candidates, func(a, b *tree.Expr) int { return r.suit(a) - r.suit(b) }))
		candidates = slices.DeleteFunc(candidates, func(e *tree.Expr) bool { return r.suit(e) < top })
	}
	if len(candidates) == 1 {
		return candidates[0], best
	}
	r.Undecided = r.Undecided || best == possible
	return tree.Opaque(candidates...), best
}
