package filter

import (
	"slices"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// Test is how a condition uses a column.
type Test string

// The tests.
const (
	Equality Test = "equality"
	Range    Test = "range"
	NullTest Test = "null"
	// Assumed compares with a parameter, whose values must be drawn from the column.
	Assumed Test = "parameter"
	// Hidden cannot prune.
	Hidden Test = "hidden"
	// NotRead compares with a constant that floorplan cannot work out.
	NotRead Test = "not_read"
)

// Use is one test of a column. Text and Better are as in Blind, for one that is Hidden or NotRead.
type Use struct {
	Column       schema.Path
	Test         Test
	Text, Better string
}

// guesses are the types that Describe tries for a column.
var guesses = []value.Type{text, {Kind: value.Timestamp, Unit: time.Microsecond}, integer, {Kind: value.Float, Bits: 64}, {Kind: value.Bool}}

// Describe says how conditions use columns whose types are unknown. It takes each column to have
// whichever type makes the most of its condition.
func Describe(conditions []*tree.Expr, env fold.Env) []Use {
	var uses []Use
	for _, e := range pairUp(conditions) {
		columns := e.Columns()
		if len(columns) == 0 {
			continue
		}
		path := columns[0].Path
		if onlyColumn(e, schema.Schema{{Path: path}}) == 0 {
			uses = append(uses, describe(e, path, env)...)
		} else if e = splitRows(e); e.Op == tree.And || e.Op == tree.Or {
			for _, arg := range e.Args {
				uses = append(uses, Describe([]*tree.Expr{arg}, env)...)
			}
		}
	}
	return uses
}

func describe(e *tree.Expr, path schema.Path, env fold.Env) []Use {
	var hidden []Use
	for _, guess := range guesses {
		bound := Compile(env.Dialect, []*tree.Expr{e}, schema.Schema{{Path: path, Type: guess}}).Bind(env)
		switch {
		case bound.Filter.Op == predicate.OpIn:
			return []Use{{Column: path, Test: testOf(bound.Filter.Set)}}
		case len(bound.Unbound) > 0:
			return []Use{{Column: path, Test: Assumed}}
		case len(bound.Unread) > 0:
			return []Use{{Column: path, Test: NotRead, Text: bound.Unread[0].Text}}
		case len(bound.Blind) > 0 && (hidden == nil || hidden[0].Better == ""):
			hidden = []Use{{path, Hidden, bound.Blind[0].Text, bound.Blind[0].Better}}
		}
	}
	return hidden
}

func testOf(set predicate.Set) Test {
	null := predicate.OneOf(value.Null)
	if slices.Equal(set, null) || slices.Equal(set, null.Others()) {
		return NullTest
	}
	if _, points := set.Points(); points {
		return Equality
	}
	return Range
}
