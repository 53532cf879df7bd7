package resolve

import (
	"cmp"
	"slices"
	"strings"

	"floorplan/internal/sql/tree"
)

// block is one SELECT.
type block struct {
	*resolver
	scope   *scope
	sources []*source
	// merged are the columns that USING makes one of two.
	merged []output

	outputs []output
	byName  map[string][]output
	// stars stand for further outputs, of unknown name and number, from position placed on.
	stars  []star
	placed int
	open   bool
	// sealed keeps conditions out, and rollup says that the keys may come out as NULL.
	sealed, rollup bool
	// correlations are the equalities in WHERE between a column of ours and one of an outer query's.
	correlations [][2]*tree.Expr
}

type output struct {
	name string
	expr *tree.Expr
}

type star struct {
	sources []*source
	except  []string
}

func (r *resolver) block(q *tree.Query, outer *scope) *block {
	b := &block{resolver: r, sealed: q.Sealed || q.Rollup, rollup: q.Rollup}
	b.scope = &scope{outer: outer, block: b}
	if q.From != nil {
		b.from(q.From)
	}
	for _, item := range q.Items {
		b.item(item)
	}
	if q.Open {
		b.leaveOpen()
		b.readOutputs()
	}
	if q.Where != nil {
		b.where(b.needed(q.Where, b.scope))
	}
	b.scope = &scope{outer: outer, block: b, aliasesFirst: true}
	b.use(q.Uses)
	if q.Having != nil {
		b.correlations = nil // HAVING count(*) = 0 yields a row just where there is no match
		if having := b.needed(q.Having, b.scope); !b.rollup {
			b.restrict(having.Normal(), b.sources)
		}
	}
	if q.Distinct {
		b.read(nil)
	}
	return b
}

// use reads GROUP BY, ORDER BY and the like. A number there may stand for any output.
func (b *block) use(exprs []*tree.Expr) {
	for _, e := range exprs {
		if e.Op == tree.Slot || e.Op == tree.Literal {
			b.readOutputs()
		}
		b.sealed = b.needed(e, b.scope).Any(isWindow) || b.sealed
	}
}

func isWindow(e *tree.Expr) bool { return e.Op == tree.Window }

func (b *block) item(item tree.Item) {
	if item.Expr.Op == tree.Star {
		b.star(item)
		return
	}
	e := b.resolve(item.Expr, b.scope)
	b.sealed = b.sealed || e.Any(isWindow)
	if item.Alias == "" && item.Expr.Op == tree.Column {
		item.Alias = item.Expr.Path[len(item.Expr.Path)-1]
	}
	b.addOutput(item.Alias, e)
}

func (b *block) addOutput(name string, e *tree.Expr) {
	b.spend(1)
	b.outputs = append(b.outputs, output{name, e})
	b.index(output{name, e})
	if b.stars == nil && !b.open {
		b.placed++
	}
}

func (b *block) leaveOpen() { b.open, b.placed = true, 0 }

func (b *block) star(item tree.Item) {
	if len(item.Except) > 0 {
		defer func() { b.placed = min(b.placed, b.exceptPlaces(item.Except)) }()
	}
	if len(item.Expr.Path) == 0 {
		except := item.Except
		for _, column := range b.merged {
			if find(except, column.name) < 0 {
				b.addOutput(column.name, column.expr)
				except = append(slices.Clip(except), column.name)
			}
		}
		b.expandStar(visible(b.sources), except)
	} else if s := b.qualified(item.Expr.Path); s != nil {
		b.expandStar([]*source{s}, item.Except)
	} else { // the fields of a struct
		b.needed(tree.Named(item.Expr.Path...), b.scope)
		b.leaveOpen()
	}
}

// exceptPlaces is 0 after REPLACE, whose new values are listed first but do not stand there.
func (b *block) exceptPlaces(except []string) int {
	if slices.ContainsFunc(except, func(name string) bool { return b.named(name) != nil }) {
		return 0
	}
	return b.placed
}

func (b *block) expandStar(sources []*source, except []string) {
	for _, s := range sources {
		leading, complete := s.names()
		for _, name := range leading {
			if name == "" {
				s.read(nil)
			}
			if find(except, name) < 0 && !b.spend(0) {
				b.addOutput(name, s.column(name))
			}
		}
		if complete {
			continue
		}
		if last := len(b.stars) - 1; last >= 0 && slices.Equal(b.stars[last].except, except) {
			b.stars[last].sources = append(b.stars[last].sources, s)
		} else {
			b.stars = append(b.stars, star{[]*source{s}, except})
		}
	}
}

// output finds what a column of the result is made of.
func (b *block) output(path []string) (*tree.Expr, presence) {
	if b.spend(1) {
		return tree.Opaque(), conceivable
	}
	if e := b.named(path[0]); e != nil {
		return within(e, path[1:]), present
	}
	var candidates []*source
	for _, s := range b.stars {
		if find(s.except, path[0]) < 0 {
			candidates = append(candidates, s.sources...)
		}
	}
	e, found := b.choose(candidates, path)
	if found == absent && b.open {
		return tree.Opaque(), conceivable
	}
	return e, found
}

// lookUp prefers the exact spelling. It returns nil if there is no such column.
func lookUp(outputs []output, name string) *tree.Expr {
	var found *tree.Expr
	for _, o := range outputs {
		if o.name == name {
			return o.expr
		} else if strings.EqualFold(o.name, name) {
			found = cmp.Or(found, o.expr)
		}
	}
	return found
}

// named looks up an output. A generated query may have thousands.
func (b *block) named(name string) *tree.Expr { return lookUp(b.byName[strings.ToLower(name)], name) }

func (b *block) index(o output) {
	if b.byName == nil {
		b.byName = map[string][]output{}
	}
	key := strings.ToLower(o.name)
	b.byName[key] = append(b.byName[key], o)
}

// rename gives the first outputs other names.
func (b *block) rename(names []string) {
	for i, name := range names {
		b.outputs[i].name = name
	}
	clear(b.byName)
	for _, o := range b.outputs {
		b.index(o)
	}
}

// within takes fields out of a value.
func within(e *tree.Expr, fields []string) *tree.Expr {
	switch {
	case len(fields) == 0:
		return e
	case e.Op == tree.Column:
		return &tree.Expr{Op: tree.Column, Source: e.Source, Path: slices.Concat(e.Path, fields)}
	}
	return tree.Opaque(e)
}

func (b *block) has(name string) presence {
	_, found := b.output([]string{name})
	return found
}

func (b *block) names() ([]string, bool) {
	leading := make([]string, b.placed)
	for i := range leading {
		leading[i] = b.outputs[i].name
	}
	return leading, b.placed == len(b.outputs) && b.stars == nil && !b.open
}

func (b *block) read(path []string) {
	if len(path) > 0 {
		if e, found := b.output(path); found != absent {
			b.readAll(e)
		}
		return
	}
	b.readOutputs()
	for _, s := range b.stars {
		for _, from := range s.sources {
			from.read(nil)
		}
	}
}

func (b *block) readOutputs() {
	for _, o := range b.outputs {
		b.readAll(o.expr)
	}
}

func (b *block) push(condition *tree.Expr) {
	if b.sealed {
		return
	}
	b.restrict(b.substitute(condition, func(column *tree.Expr) *tree.Expr {
		if e, found := b.output(column.Path); found != absent {
			return b.clone(e)
		}
		return tree.Opaque()
	}).Normal(), b.sources)
}

func (b *block) known(path []string) []*tree.Expr {
	e, found := b.output(path)
	if found == absent || !plain(e) || b.rollup || b.sourceOf(e).nullable {
		return nil
	}
	s := b.sourceOf(e)
	conditions := s.known(e.Path)
	for _, f := range s.facts {
		conditions = append(conditions, f.condition)
	}
	var all []*tree.Expr
	for _, condition := range conditions {
		if moved := b.transfer(condition, e.Path, tree.Named(path...)); moved != nil {
			all = append(all, moved)
		}
	}
	return all
}

func (b *block) origins(path []string) []origin {
	if e, found := b.output(path); found != absent && plain(e) && !b.sealed {
		return b.sourceOf(e).origins(e.Path)
	}
	return nil
}
