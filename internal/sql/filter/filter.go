// Package filter turns a scan's conditions and one run's constants into a predicate.Filter.
package filter

import (
	"slices"
	"strings"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// Blind is a condition that hides a column from statistics, such as strftime(ts, '%Y') = ?.
type Blind struct {
	Column int
	// Text is the condition and Better an equivalent that prunes, or "". Constants are masked.
	Text, Better string
	// Filter is what Better would prune with, or the zero Filter.
	Filter predicate.Filter
}

// Unread is a condition by which an engine may prune, and floorplan cannot. Text has its constants masked.
type Unread struct {
	Column int
	Text   string
}

// Parameter is a top-level condition whose constants the log lacks.
type Parameter struct {
	Column int
	// Equal counts the unknown values of = or IN. Lower and Upper mark the unknown ends of a range.
	Equal        int
	Lower, Upper bool
}

// Template is a scan's conditions, tied to a schema and waiting for their constants.
type Template struct {
	schema    schema.Schema
	terms     []term
	orderings []ordering
}

// term is one of the conditions that AND joins at the top.
type term struct {
	node
	text string
	// column is the only one that it tests, or -1.
	column int
}

// node is a leaf, or AND or OR over nodes.
type node struct {
	leaf *leaf
	or   bool
	args []node
}

// Compile prepares conditions in which NOT stands only on leaves.
func Compile(d lex.Dialect, conditions []*tree.Expr, s schema.Schema) *Template {
	t := &Template{schema: s}
	for _, condition := range pairUp(conditions) {
		t.terms = append(t.terms, term{compile(d, condition, s), respell(condition, s).String(), onlyColumn(condition, s)})
		t.orderings = append(t.orderings, orderings(condition, s)...)
	}
	return t
}

// respell names columns in the schema's letter case.
func respell(e *tree.Expr, s schema.Schema) *tree.Expr {
	if e.Op == tree.Column {
		if column := onlyColumn(e, s); column >= 0 && len(e.Path) == len(s[column].Path) {
			return tree.Named(s[column].Path...)
		}
	}
	return e.Map(func(arg *tree.Expr) *tree.Expr { return respell(arg, s) })
}

// pairUp puts the two ends of a BETWEEN on a wrapped column together again, to be shown as one.
func pairUp(conditions []*tree.Expr) []*tree.Expr {
	var paired []*tree.Expr
	for i := 0; i < len(conditions); i++ {
		e := conditions[i]
		if i+1 < len(conditions) && wrapsOne(e) && wrapsOne(conditions[i+1]) && e.Args[0].String() == conditions[i+1].Args[0].String() {
			e, i = tree.New(tree.And, e, conditions[i+1]), i+1
		}
		paired = append(paired, e)
	}
	return paired
}

func wrapsOne(e *tree.Expr) bool {
	return e.Op == tree.Compare && e.Args[0].Op == tree.Call && len(e.Columns()) == 1 && hasColumn(e.Args[0])
}

func compile(d lex.Dialect, e *tree.Expr, s schema.Schema) node {
	if e = splitRows(e); e.Op != tree.And && e.Op != tree.Or {
		return node{leaf: newLeaf(d, e, s)}
	}
	n := node{or: e.Op == tree.Or}
	for _, arg := range e.Args {
		n.args = append(n.args, compile(d, arg, s))
	}
	return n
}

// splitRows turns (a, b) IN ((1, 2), …) into a IN (1) AND b IN (2) OR ….
func splitRows(e *tree.Expr) *tree.Expr {
	if e.Op != tree.In && (e.Op != tree.Compare || e.Name != "=") {
		return e
	}
	row := e.Args[0]
	if slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return !arg.Calls(tree.Row) || len(arg.Args) != len(row.Args) }) {
		return e
	}
	either := tree.New(tree.Or)
	for _, member := range e.Args[1:] {
		all := tree.New(tree.And)
		for i, cell := range member.Args {
			all.Args = append(all.Args, tree.New(tree.In, row.Args[i], cell))
		}
		either.Args = append(either.Args, all)
	}
	return either
}

// onlyColumn finds the one column that an expression uses, or returns -1.
func onlyColumn(e *tree.Expr, s schema.Schema) int {
	only := -1
	for _, column := range e.Columns() {
		path := column.Path
		// A path into JSON is a use of that column.
		if root := s.Under(path[:min(1, len(path))]); len(root) == 1 && len(s[root[0]].Path) == 1 && s[root[0]].Type.Kind == value.Opaque {
			path = s[root[0]].Path
		}
		found := s.Under(path)
		if len(found) != 1 || len(s[found[0]].Path) != len(path) || s[found[0]].Repeated || only >= 0 && only != found[0] {
			return -1
		}
		only = found[0]
	}
	return only
}

// Bound is a Template with one run's constants.
type Bound struct {
	Filter  predicate.Filter
	Blind   []Blind
	Unread  []Unread
	Unbound []Parameter
}

// outcome is what a node comes to.
type outcome struct {
	// pruning is what an engine prunes with, and ideal what it could if no column were wrapped.
	pruning, ideal predicate.Filter
	// loose says that ideal passes more rows than the SQL, blind that a column is hidden, and unread
	// that floorplan, not the engine, falls short.
	loose, blind, unread bool
}

// Bind fills in the constants.
func (t *Template) Bind(env fold.Env) Bound {
	var bound Bound
	filters := make([]predicate.Filter, len(t.terms))
	for i, term := range t.terms {
		result := term.bind(env)
		filters[i] = result.pruning
		if result.blind && term.column >= 0 {
			bound.addBlind(t.blind(term, result.ideal))
		}
		if result.unread && term.column >= 0 {
			bound.Unread = append(bound.Unread, Unread{term.column, term.text})
		}
		if result.loose {
			bound.addParameters(term.node, env)
		}
	}
	bound.Filter = predicate.And(filters...)
	return bound
}

// Exactly returns a filter that passes the very rows that the conditions do. Failing that, it
// returns the first condition that it cannot express.
func (t *Template) Exactly(env fold.Env) (exact predicate.Filter, inexact string) {
	var filters []predicate.Filter
	for _, term := range t.terms {
		result := term.bind(env)
		if result.loose {
			return exact, term.text
		}
		filters = append(filters, result.ideal)
	}
	return predicate.And(filters...), ""
}

func (n node) bind(env fold.Env) outcome {
	if n.leaf != nil {
		return n.leaf.bind(env)
	}
	var all outcome
	pruning, ideal := make([]predicate.Filter, len(n.args)), make([]predicate.Filter, len(n.args))
	for i, arg := range n.args {
		part := arg.bind(env)
		pruning[i], ideal[i] = part.pruning, part.ideal
		all.loose, all.blind, all.unread = all.loose || part.loose, all.blind || part.blind, all.unread || part.unread
	}
	join := predicate.And
	if n.or {
		join = predicate.Or
	}
	all.pruning = join(pruning...)
	if all.ideal = all.pruning; all.blind {
		all.ideal = join(ideal...)
	}
	return all
}

func (t *Template) blind(term term, ideal predicate.Filter) Blind {
	b := Blind{Column: term.column, Text: term.text}
	if ideal.Op != predicate.OpIn {
		return b
	}
	name, first := t.schema[term.column].Name(), ideal.Set[0]
	var ends []string
	if first.Lo != bottom {
		ends = append(ends, name+" >= ?")
	}
	if first.Hi.Less(top) {
		ends = append(ends, name+" < ?")
	}
	b.Filter, b.Better = ideal, strings.Join(ends, " AND ")
	switch points, all := ideal.Set.Points(); {
	case all && len(points) == 1:
		b.Better = name + " = ?"
	case all:
		b.Better = name + " IN (?)"
	case len(ideal.Set) > 1:
		b.Better += " OR …"
	}
	return b
}

func (b *Bound) addBlind(blind Blind) {
	if !slices.ContainsFunc(b.Blind, func(other Blind) bool { return other.Text == blind.Text }) {
		b.Blind = append(b.Blind, blind)
	}
}

func (b *Bound) addParameters(n node, env fold.Env) {
	for _, arg := range n.args {
		if !n.or {
			b.addParameters(arg, env)
		}
	}
	if n.leaf == nil {
		return
	}
	p, unbound := n.leaf.parameter(env)
	i := slices.IndexFunc(b.Unbound, func(other Parameter) bool { return other.Column == p.Column })
	switch {
	case !unbound:
	case i < 0:
		b.Unbound = append(b.Unbound, p)
	case b.Unbound[i].Equal == 0 && p.Equal == 0:
		b.Unbound[i].Lower, b.Unbound[i].Upper = b.Unbound[i].Lower || p.Lower, b.Unbound[i].Upper || p.Upper
	case p.Equal > 0:
		b.Unbound[i] = p
	}
}
