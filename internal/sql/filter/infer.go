package filter

import (
	"slices"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/tree"
)

// ordering says that in every wanted row, one column is not above another.
type ordering struct{ low, high int }

// orderings reads a comparison of two columns that have one type.
func orderings(e *tree.Expr, s schema.Schema) []ordering {
	if e.Op != tree.Compare || e.Name == tree.Same || e.Args[0].Op != tree.Column || e.Args[1].Op != tree.Column {
		return nil
	}
	left, right := onlyColumn(e.Args[0], s), onlyColumn(e.Args[1], s)
	if left < 0 || right < 0 || s[left].Type != s[right].Type {
		return nil
	}
	var all []ordering
	if e.Name[0] != '>' {
		all = append(all, ordering{left, right})
	}
	if e.Name[0] != '<' {
		all = append(all, ordering{right, left})
	}
	return all
}

// Infer adds to a bound filter what follows from comparisons between columns: with a < b,
// b < 5 gives a < 5.
func (t *Template) Infer(f predicate.Filter) predicate.Filter {
	const longestChain = 4
	for range min(len(t.orderings), longestChain) {
		implied := []predicate.Filter{f}
		for _, o := range t.orderings {
			if r, bounded := extent(f, o.high); bounded && r.Hi.Less(top) {
				implied = append(implied, predicate.In(o.low, predicate.SetOf(predicate.Range{Hi: r.Hi})))
			}
			if r, bounded := extent(f, o.low); bounded && r.Lo != bottom {
				implied = append(implied, predicate.In(o.high, predicate.SetOf(predicate.Range{Lo: r.Lo, Hi: top})))
			}
		}
		f = predicate.And(implied...)
	}
	return f
}

// extent is the range to which a filter's top level holds a column.
func extent(f predicate.Filter, column int) (predicate.Range, bool) {
	terms := []predicate.Filter{f}
	if f.Op == predicate.OpAnd {
		terms = f.Args
	}
	i := slices.IndexFunc(terms, func(term predicate.Filter) bool { return term.Op == predicate.OpIn && term.Column == column })
	if i < 0 {
		return predicate.Range{}, false
	}
	set := terms[i].Set
	return predicate.Range{Lo: set[0].Lo, Hi: set[len(set)-1].Hi}, true
}
