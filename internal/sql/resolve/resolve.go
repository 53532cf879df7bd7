// Package resolve finds what a statement reads: for each scan of a table, the columns that it
// needs and the conditions that an engine could apply to it.
//
// It works from the top down. Each part of a query becomes a relation, which is told what is read
// from it and what is asked of its rows, and passes both on to its own sources.
package resolve

import (
	"errors"
	"slices"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// maxSteps bounds the work on one statement, whose CTEs and aliases may double at each level.
const maxSteps = 2_000_000

// relationSteps is what one relation counts for, since it holds far more memory than an expression.
const relationSteps = 40

var errTooComplex = errors.New("too complex once its CTEs, views and aliases are written out")

// Origin is where a statement ran.
type Origin struct {
	Dialect lex.Dialect
	// Namespace completes the names of tables: a catalog and a schema, either of which may be "".
	Namespace [2]string
	// InScript says that an unknown name may be a variable of a script that the log does not show.
	InScript bool
}

// View is a CREATE VIEW, and where it ran.
type View struct {
	*tree.Statement
	Origin Origin
}

// Catalog is what is known beyond the statement.
type Catalog interface {
	// View returns nil for a table. The statement itself gives writtenParts of the name.
	View(name Name, writtenParts int) *View
	// Columns lists a table's top-level columns, or returns nil when they are unknown.
	Columns(name Name) []string
}

// Scan is one read of a table.
type Scan struct {
	Table Name
	// Columns are paths, to columns or to fields within them. An empty path is the whole row.
	Columns [][]string
	// Conditions hold for every row that the statement needs. NOT stands only on their leaves.
	Conditions []*tree.Expr
	Joins      []Join
}

// Join is an equality between a column of a scan and a column of another.
type Join struct {
	Column []string
	Table  Name
	Key    []string
	// Reduces says that only rows with a partner are needed.
	Reduces bool
}

// Result is what a statement reads.
type Result struct {
	// Scans start with the table that an UPDATE, DELETE or MERGE changes.
	Scans []*Scan
	// Unknown lists names that no table in scope has.
	Unknown []string
	// Undecided says that some column could belong to several tables, whose schemas would settle it.
	Undecided bool
}

type resolver struct {
	Result
	catalog Catalog
	origin  Origin
	// sources are numbered by tree.Expr.Source.
	sources  []*source
	elements []*element
	// expanding holds the views being written out, which must not refer to themselves.
	expanding    []*View
	steps, facts int
}

// Statement resolves a statement's names.
func Statement(s *tree.Statement, origin Origin, catalog Catalog) (Result, error) {
	r := &resolver{catalog: catalog, origin: origin}
	r.query(s.Query, nil).read(nil)
	for _, e := range slices.Backward(r.elements) {
		e.finish()
	}
	if r.spend(0) {
		return Result{}, errTooComplex
	}
	return r.Result, nil
}

// spend counts work, and reports whether the statement has had its share.
func (r *resolver) spend(steps int) bool {
	r.steps += steps
	return r.steps > maxSteps
}

// Query resolves within a scope, which is nil at the top.
func (r *resolver) query(q *tree.Query, outer *scope) relation {
	if r.spend(relationSteps) {
		return &element{}
	}
	for _, definition := range q.With {
		defined := &scope{outer: outer, cte: &cte{CTE: definition, scope: outer}}
		if outer = defined; q.Recursive {
			defined.cte.scope = defined
		}
	}
	if q.Branches != nil {
		return r.union(q, outer)
	}
	return r.block(q, outer)
}

// cte is an entry of WITH. Each use is resolved on its own, as an engine that inlines it would.
type cte struct {
	tree.CTE
	scope *scope
	// open is set while it is being resolved, and recursed once it has been met within itself.
	open, recursed bool
}

func (r *resolver) expand(c *cte) relation {
	if c.open {
		c.recursed = true
		return &element{}
	}
	c.open = true
	rel := r.query(c.Query, c.scope)
	c.open = false
	rel = r.renamed(rel, c.Columns)
	if c.recursed {
		rel.read(nil)
		return sealed{rel}
	}
	return rel
}

// table resolves a name in FROM that is not a CTE's.
func (r *resolver) table(parts []string) relation {
	name := r.origin.Qualify(parts)
	view := r.catalog.View(name, len(parts))
	if view == nil || slices.Contains(r.expanding, view) {
		return r.scan(name)
	}
	origin, expanding := r.origin, r.expanding
	r.origin, r.expanding = view.Origin, append(r.expanding, view)
	rel := r.renamed(r.query(view.Query, nil), view.Columns)
	r.origin, r.expanding = origin, expanding
	return rel
}

func (r *resolver) scan(name Name) relation {
	t := &table{Scan: &Scan{Table: name}, columns: r.catalog.Columns(name), needed: map[string]bool{}}
	r.spend(relationSteps)
	r.Scans = append(r.Scans, t.Scan)
	return t
}
