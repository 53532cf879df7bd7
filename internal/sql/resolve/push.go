package resolve

import (
	"slices"

	"floorplan/internal/sql/tree"
)

// fact is a condition on one source. Its copies on other sources share its number.
type fact struct {
	condition *tree.Expr
	number    int
	// via is the column over which it was carried here, or nil.
	via []string
}

// link says that a row of another source is needed only if its column to equals our column from.
type link struct {
	from []string
	to   *tree.Expr
}

// plain reports whether e is a column and nothing more.
func plain(e *tree.Expr) bool { return e.Op == tree.Column && len(e.Path) > 0 }

func (b *block) where(condition *tree.Expr) { b.constrain(condition.Normal(), b.sources) }

// constrain takes in a WHERE or an ON, which drops the rows of some sources that fail it.
func (b *block) constrain(condition *tree.Expr, dropped []*source) {
	for _, term := range condition.Conjuncts() {
		if left, right, ok := equality(term); ok {
			b.equate(left, right, slices.Contains(dropped, b.sourceOf(left)), slices.Contains(dropped, b.sourceOf(right)))
			b.noteCorrelation(left, right, dropped)
			b.noteCorrelation(right, left, dropped)
		} else if term.Op == tree.Subquery {
			b.semiJoin(term, dropped)
		} else if term.Op == tree.Compare && slices.ContainsFunc(term.Args, isSubquery) {
			b.restrict(term.Map(subqueryAsCall), dropped)
		}
	}
	b.restrict(condition, dropped)
}

func isSubquery(e *tree.Expr) bool { return e.Op == tree.Subquery && e.Name == "" }

// subqueryAsCall lets a comparison with a subquery reach its table, to be reported there.
func subqueryAsCall(e *tree.Expr) *tree.Expr {
	if isSubquery(e) {
		return tree.Fn(tree.Scalar)
	}
	return e
}

func equality(e *tree.Expr) (left, right *tree.Expr, ok bool) {
	if e.Op != tree.Compare || e.Name != "=" || !plain(e.Args[0]) || !plain(e.Args[1]) || e.Args[0].Source == e.Args[1].Source {
		return nil, nil, false
	}
	return e.Args[0], e.Args[1], true
}

func (b *block) noteCorrelation(inner, outer *tree.Expr, dropped []*source) {
	everyRow := len(dropped) == len(b.sources) && b.outputs != nil // that is, in WHERE
	if everyRow && slices.Contains(b.sources, b.sourceOf(inner)) && !slices.Contains(b.sources, b.sourceOf(outer)) {
		b.correlations = append(b.correlations, [2]*tree.Expr{inner, outer})
	}
}

// semiJoin links our columns to those of a subquery in which every needed row has a match.
func (b *block) semiJoin(e *tree.Expr, dropped []*source) {
	s := b.sourceOf(e)
	if leading, _ := s.names(); e.Name == tree.Member && plain(e.Args[0]) && len(leading) == 1 && leading[0] != "" {
		b.equate(e.Args[0], s.column(leading[0]), slices.Contains(dropped, b.sourceOf(e.Args[0])), true)
	}
	inner, isBlock := s.relation.(*block)
	// An aggregate yields a row whether or not there was a match.
	if e.Name != tree.Exists || !isBlock || slices.ContainsFunc(inner.outputs, func(o output) bool { return o.expr.Op == tree.Call }) {
		return
	}
	for _, pair := range inner.correlations {
		b.equate(pair[0], pair[1], true, slices.Contains(dropped, b.sourceOf(pair[1])))
	}
}

// equate notes a join. A side is reduced when its rows are needed only if they have a partner.
func (r *resolver) equate(left, right *tree.Expr, reducesLeft, reducesRight bool) {
	r.relate(left, right, reducesLeft)
	r.relate(right, left, reducesRight)
}

func (r *resolver) relate(ours, theirs *tree.Expr, reduces bool) {
	from := r.sourceOf(theirs)
	for _, own := range r.sourceOf(ours).origins(ours.Path) {
		for _, other := range from.origins(theirs.Path) {
			if !r.spend(1 + len(own.scan.Joins)) {
				own.scan.addJoin(Join{Column: own.path, Table: other.scan.Table, Key: other.path, Reduces: reduces})
			}
		}
	}
	if !reduces {
		return
	}
	l := link{theirs.Path, ours}
	from.links = append(from.links, l)
	for _, f := range from.facts {
		r.carry(f, l)
	}
	for _, condition := range from.known(theirs.Path) {
		r.facts++
		r.carry(fact{condition: condition, number: r.facts}, l)
	}
}

func (s *Scan) addJoin(j Join) {
	for i, other := range s.Joins {
		if samePath(other.Column, j.Column) && samePath(other.Key, j.Key) && slices.Equal(other.Table.Parts, j.Table.Parts) {
			s.Joins[i].Reduces = other.Reduces || j.Reduces
			return
		}
	}
	s.Joins = append(s.Joins, j)
}

// restrict applies to each source as much of a condition as concerns it alone.
func (r *resolver) restrict(condition *tree.Expr, sources []*source) {
	for _, term := range condition.Conjuncts() {
		for _, s := range sources {
			own := r.weaken(term, func(leaf *tree.Expr) bool {
				return onlyColumns(leaf, func(c *tree.Expr) bool { return c.Source == s.number }) && (!s.nullable || rejectsNull(leaf))
			})
			if own != nil {
				r.facts++
				r.apply(s, fact{condition: own, number: r.facts})
			}
		}
	}
}

func (r *resolver) apply(s *source, f fact) {
	s.facts = append(s.facts, f)
	s.push(f.condition)
	for _, l := range s.links {
		r.carry(f, l)
	}
}

// carry takes what a fact says of one side of an equality over to the other.
func (r *resolver) carry(f fact, l link) {
	to := r.sourceOf(l.to)
	if r.spend(1+len(to.facts)/relationSteps) || slices.ContainsFunc(to.facts, func(other fact) bool {
		return other.number == f.number && (other.via == nil || samePath(other.via, l.to.Path))
	}) {
		return
	}
	if moved := r.transfer(f.condition, l.from, l.to); moved != nil {
		r.apply(to, fact{moved, f.number, l.to.Path})
	}
}

// transfer is what a condition says of one column, said of another, or nil.
func (r *resolver) transfer(condition *tree.Expr, from []string, to *tree.Expr) *tree.Expr {
	own := r.weaken(condition, func(leaf *tree.Expr) bool {
		return onlyColumns(leaf, func(c *tree.Expr) bool { return samePath(c.Path, from) })
	})
	if own == nil || len(own.Columns()) == 0 {
		return nil
	}
	return r.substitute(own, func(*tree.Expr) *tree.Expr { return to })
}

// weaken takes the leaves that keep refuses to be true. It returns nil when that leaves nothing.
func (r *resolver) weaken(e *tree.Expr, keep func(leaf *tree.Expr) bool) *tree.Expr {
	if r.spend(1) {
		return nil
	}
	if e.Op != tree.And && e.Op != tree.Or {
		if keep(e) {
			return e
		}
		return nil
	}
	var kept []*tree.Expr
	for _, arg := range e.Args {
		if part := r.weaken(arg, keep); part != nil {
			kept = append(kept, part)
		} else if e.Op == tree.Or {
			return nil
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return e.With(kept...)
}

// onlyColumns reports whether a leaf depends on nothing but constants and the accepted columns.
func onlyColumns(leaf *tree.Expr, accept func(*tree.Expr) bool) bool {
	return !deeper(leaf, maxLeafDepth) && !leaf.Any(func(e *tree.Expr) bool {
		return e.Op == tree.Subquery || e.Op == tree.Window || e.Calls(aggregate) || e.Op == tree.Column && (!plain(e) || !accept(e))
	})
}

// maxLeafDepth keeps endless chains of operators, which never prune, away from later stages.
const maxLeafDepth = 64

func deeper(e *tree.Expr, depth int) bool {
	return depth == 0 || slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return deeper(arg, depth-1) })
}

// rejectsNull reports whether a row of NULLs fails a leaf. Only such a leaf may go beneath an outer
// join: dropping a row there can put a row of NULLs in its place.
func rejectsNull(leaf *tree.Expr) bool {
	if leaf.Op == tree.Not && leaf.Args[0].Op == tree.IsNull {
		leaf = leaf.Args[0].Args[0]
	}
	return len(leaf.Columns()) > 0 && !leaf.Any(func(e *tree.Expr) bool {
		return e.Op == tree.IsNull || e.Op == tree.Compare && e.Name == tree.Same
	})
}

func (r *resolver) substitute(e *tree.Expr, replace func(column *tree.Expr) *tree.Expr) *tree.Expr {
	switch {
	case r.spend(1):
		return tree.Opaque()
	case e.Op == tree.Column:
		return replace(e)
	}
	return e.Map(func(arg *tree.Expr) *tree.Expr { return r.substitute(arg, replace) })
}

// clone copies an expression that is about to be used again, so that its size is paid for.
func (r *resolver) clone(e *tree.Expr) *tree.Expr {
	return r.substitute(e, func(column *tree.Expr) *tree.Expr { return column })
}
