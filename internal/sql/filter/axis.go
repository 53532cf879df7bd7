package filter

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// bottom and top are the open ends of a range.
var bottom, top = value.Value{}, value.Null

// axis is a column under functions that keep its order, so that any comparison with the result
// is a range of the column: year(ts) > 2024 is ts >= 2025-01-01.
type axis struct {
	column value.Type
	// steps go from the column outwards, and result is the type after the last.
	steps  []step
	result value.Type
	// falling says that the steps reverse the order.
	falling bool
}

// cut is a place between values: just before at, or just after it.
type cut struct {
	at    fold.Datum
	after bool
}

// newAxis returns nil for a function that does not keep order.
func newAxis(e *tree.Expr, column schema.Column) *axis {
	if e.Op == tree.Column && column.Orderable() {
		return &axis{column: column.Type, result: column.Type}
	}
	s, inner := stepOf(e)
	if inner == nil {
		return nil
	}
	a := newAxis(inner, column)
	if a == nil {
		return nil
	}
	s.input = a.result
	if a.result = s.output(); a.result.Kind == "" {
		return nil
	}
	a.steps, a.falling = append(a.steps, s), a.falling != s.swapped
	return a
}

// compare is the range of the column in which the result relates to a constant.
func (a *axis) compare(env fold.Env, operator string, d fold.Datum) (predicate.Range, fit) {
	d, fit := coerce(env.Dialect, d, a.result)
	ranged := strings.ContainsAny(operator, "<>")
	if fit != exact {
		return predicate.Range{}, fit
	} else if ranged && a.spellsNumber() {
		return predicate.Range{}, unknown
	}
	from, to := &cut{d, false}, &cut{d, true}
	switch operator {
	case "<":
		from, to = nil, from
	case "<=":
		from = nil
	case ">":
		from, to = to, nil
	case ">=":
		to = nil
	}
	return a.between(env, from, to)
}

// prefixed is the range in which the result is a text, or with more, starts with it.
func (a *axis) prefixed(env fold.Env, text string, more bool) (predicate.Range, fit) {
	if a.result.Kind != value.String || a.spellsNumber() {
		return predicate.Range{}, mismatched
	}
	if !more {
		return a.compare(env, "=", fold.OfText(text))
	}
	return a.between(env, &cut{at: fold.OfText(text)}, pastPrefix(text))
}

// pastPrefix is the cut after all texts that start with a prefix, or nil if there is none.
func pastPrefix(prefix string) *cut {
	for end := len(prefix) - 1; end >= 0; end-- {
		if prefix[end] < math.MaxUint8 {
			return &cut{at: fold.OfText(prefix[:end] + string([]byte{prefix[end] + 1}))}
		}
	}
	return nil
}

// between takes two cuts, either of which may be nil, down to the column.
func (a *axis) between(env fold.Env, from, to *cut) (predicate.Range, fit) {
	if a.falling {
		from, to = to, from
	}
	lo, loKnown := a.locate(env, from, bottom)
	hi, hiKnown := a.locate(env, to, top)
	if !loKnown || !hiKnown {
		return predicate.Range{}, unknown
	}
	return predicate.Range{Lo: lo, Hi: hi}, exact
}

// locate returns the least value beyond a cut.
func (a *axis) locate(env fold.Env, at *cut, open value.Value) (value.Value, bool) {
	if at == nil {
		return open, true
	}
	c := *at
	for _, s := range slices.Backward(a.steps) {
		if c = s.invert(env, c); c.at.Kind == fold.Unknown {
			return open, false
		}
	}
	floor, equal, ok := floorOf(a.column, c.at)
	if equal && !c.after || floor == top {
		return floor, ok
	}
	return floor.Next(), ok
}

// floorOf is the greatest value of a type that is not above a datum. Above the type's reach it
// is top, and below there is none.
func floorOf(t value.Type, d fold.Datum) (floor value.Value, equal, ok bool) {
	switch t.Kind {
	case value.Bool:
		return value.OfBool(d.Truth), true, true
	case value.Float:
		return value.OfFloat(d.Float()), true, true
	case value.Int, value.Uint, value.Decimal:
		return floorOfNumber(t, d.Number)
	case value.Date, value.Time, value.Timestamp:
		v, fits := t.OfTime(d.Time)
		if !fits && d.Time.Unix() > 0 {
			return top, false, true
		}
		return v, t.Time(v).Equal(d.Time), fits
	case value.UUID:
		v, err := t.Parse(d.Text)
		return v, true, err == nil
	default:
		return value.OfString(d.Text), true, t.Kind == value.String || !strings.Contains(d.Text, `\`)
	}
}

func floorOfNumber(t value.Type, number *big.Rat) (floor value.Value, equal, ok bool) {
	number = unscaled(t, number)
	whole := fold.Floor(number)
	v, fits := value.OfUint(whole.Uint64()), whole.IsUint64()
	if t.Kind != value.Uint {
		v, fits = t.OfUnscaled(whole)
	}
	if !fits && whole.Sign() > 0 {
		return top, false, true
	}
	return v, number.IsInt(), fits
}

func unscaled(t value.Type, number *big.Rat) *big.Rat {
	if t.Scale == 0 {
		return number
	}
	return new(big.Rat).Mul(number, new(big.Rat).SetInt(t.ScaleFactor()))
}

// coerce converts a constant as an engine does to compare it with a value of some type.
func coerce(d lex.Dialect, c fold.Datum, t value.Type) (fold.Datum, fit) {
	written, want := c.Kind, fold.Text
	switch t.Kind {
	case value.Bool:
		if truth, err := strconv.ParseBool(c.Text); err == nil {
			c = fold.Datum{Kind: fold.Bool, Truth: truth}
		}
		want = fold.Bool
	case value.Int, value.Uint, value.Decimal, value.Float:
		return coerceNumber(d, c, t)
	case value.Time:
		c, want = fold.OfText("1970-01-01 "+c.Text).AsTime(false), fold.Timestamp
	case value.Date, value.Timestamp:
		if c = c.AsTime(t.Kind == value.Timestamp && (t.Zoned || d == lex.Spark)); written == fold.Text && t.Kind == value.Date {
			c.Time = fold.Day.Floor(c.Time)
		}
		if want = fold.Timestamp; c.Timed() {
			return c, exact
		}
	default:
	}
	switch {
	case c.Kind == want:
		return c, exact
	case t.Kind == value.String:
		return c, mismatched
	}
	return c, unknown
}

func coerceNumber(d lex.Dialect, c fold.Datum, t value.Type) (fold.Datum, fit) {
	const exactInDouble = 1 << 53
	quoted := c.Kind == fold.Text
	switch c = c.AsNumber(); {
	case c.Kind != fold.Number:
		return c, unknown
	case t.Kind != value.Float:
		// Some engines round a string to the column's type, and a double stands for many large integers.
		if quoted && !unscaled(t, c.Number).IsInt() || c.Double && math.Abs(c.Float()) >= exactInDouble {
			return c, unknown
		}
	case t.Bits == 32 && (quoted || !c.Double && (d == lex.DuckDB || d == lex.Trino)):
		single, _ := c.Number.Float32()
		if c.Number = new(big.Rat).SetFloat64(float64(single)); c.Number == nil {
			return c, unknown
		}
	}
	return c, exact
}
