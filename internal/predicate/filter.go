package predicate

import (
	"iter"
	"slices"

	"floorplan/internal/value"
)

// Op is what a Filter does.
type Op uint8

// The operations. There is no NOT: it has been pushed into the sets.
const (
	OpAnd Op = iota
	OpOr
	OpIn
)

// Filter is a condition that every row wanted by a scan meets. What floorplan cannot read is left
// out, so it may pass more rows than the SQL did, never fewer. The zero Filter passes every row.
type Filter struct {
	Op   Op
	Args []Filter // OpAnd and OpOr
	// Column, an index into the table's schema, holds one of Set. For OpIn.
	Column int
	Set    Set
}

// In passes the rows whose column holds one of set.
func In(column int, set Set) Filter {
	if len(set) == 0 {
		return Or()
	}
	return Filter{Op: OpIn, Column: column, Set: set}
}

// And passes the rows that all of args pass. With none, that is every row.
func And(args ...Filter) Filter { return join(OpAnd, args) }

// Or passes the rows that any of args passes. With none, that is no row.
func Or(args ...Filter) Filter { return join(OpOr, args) }

// join flattens its arguments and gives each column one term.
func join(op Op, args []Filter) Filter {
	var flat []Filter
	sets := map[int][]Set{}
	for _, arg := range args {
		parts := []Filter{arg}
		if arg.Op == op {
			parts = arg.Args
		}
		for _, part := range parts {
			if part.Op != OpIn && len(part.Args) == 0 {
				return part
			}
			if part.Op != OpIn || sets[part.Column] == nil {
				flat = append(flat, part)
			}
			if part.Op == OpIn {
				sets[part.Column] = append(sets[part.Column], part.Set)
			}
		}
	}
	for i, term := range flat {
		if term.Op != OpIn || len(sets[term.Column]) == 1 {
			continue
		}
		if flat[i].Set = combine(op, sets[term.Column]); len(flat[i].Set) == 0 {
			return Filter{Op: OpOr}
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return Filter{Op: op, Args: flat}
}

func combine(op Op, sets []Set) Set {
	if op == OpOr {
		return SetOf(slices.Concat(sets...)...)
	}
	if len(sets) == 1 {
		return sets[0]
	}
	return combine(op, sets[:len(sets)/2]).Intersect(combine(op, sets[len(sets)/2:]))
}

// Always reports whether the filter says nothing.
func (f Filter) Always() bool { return f.Op == OpAnd && len(f.Args) == 0 }

// Terms yields each column and set in the filter.
func (f Filter) Terms() iter.Seq2[int, Set] {
	return func(yield func(int, Set) bool) { f.walk(yield) }
}

func (f Filter) walk(yield func(int, Set) bool) bool {
	if f.Op == OpIn {
		return yield(f.Column, f.Set)
	}
	return !slices.ContainsFunc(f.Args, func(arg Filter) bool { return !arg.walk(yield) })
}

// Columns lists the columns that the filter tests, in schema order.
func (f Filter) Columns() []int {
	var columns []int
	for column := range f.Terms() {
		columns = append(columns, column)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Map replaces each term. Replacing one with the zero Filter forgets it.
func (f Filter) Map(replace func(column int, set Set) Filter) Filter {
	if f.Op == OpIn {
		return replace(f.Column, f.Set)
	}
	args := make([]Filter, len(f.Args))
	for i, arg := range f.Args {
		args[i] = arg.Map(replace)
	}
	return join(f.Op, args)
}

// Only keeps what the filter says of the columns that keep accepts.
func (f Filter) Only(keep func(column int) bool) Filter {
	return f.Map(func(column int, set Set) Filter {
		if keep(column) {
			return In(column, set)
		}
		return Filter{}
	})
}

// Matches tests one row.
func (f Filter) Matches(cell func(column int) value.Value) bool {
	return f.Holds(func(column int, set Set) bool { return set.Contains(cell(column)) })
}

// Holds evaluates the filter, given the truth of each term.
func (f Filter) Holds(term func(column int, set Set) bool) bool {
	if f.Op == OpIn {
		return term(f.Column, f.Set)
	}
	decisive := f.Op == OpOr
	for i := range f.Args {
		if f.Args[i].Holds(term) == decisive {
			return decisive
		}
	}
	return !decisive
}
