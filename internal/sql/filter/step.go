package filter

import (
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	"floorplan/internal/sql/fold"
	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// step is one function on an axis. Its other arguments are constants.
type step struct {
	name   string
	others []*tree.Expr
	input  value.Type
	// swapped says that the column is what is subtracted.
	swapped bool
}

var (
	integer   = value.Type{Kind: value.Int, Bits: 64}
	text      = value.Type{Kind: value.String}
	timestamp = value.Type{Kind: value.Timestamp}
	epoch     = time.Unix(0, 0).UTC()
)

// stepOf takes the outermost function off a subject. inner is nil if there is none to take.
func stepOf(e *tree.Expr) (s step, inner *tree.Expr) {
	at := slices.IndexFunc(e.Args, hasColumn)
	if e.Op != tree.Call || len(e.Args) < 2 || at > 1 || at == 1 && !e.Calls("+", fold.Boundaries, fold.Elapsed) {
		return s, nil
	}
	s = step{name: e.Name, others: slices.Delete(slices.Clone(e.Args), at, at+1), swapped: at == 1 && e.Name != "+"}
	if s.name == tree.Cast || s.name == tree.TryCast {
		s.name, s.others = s.others[0].Name, s.others[1:]
	}
	if slices.ContainsFunc(s.others, hasColumn) {
		return s, nil
	}
	return s, e.Args[at]
}

// output is the type of the step's result, or the zero Type if it does not keep its input's order.
func (s step) output() value.Type {
	in := s.input
	whole := in.Kind == value.Int || in.Kind == value.Uint
	exact, plain := whole || in.Kind == value.Decimal, len(s.others) == 0
	is := func(names ...string) bool { return slices.Contains(names, s.name) }
	switch {
	case in.Calendar() && is(fold.DateType):
		return value.Type{Kind: value.Date}
	case in.Calendar() && (is(fold.TimestampType) && plain || is(fold.Local)), whole && is(fold.FromEpoch):
		return timestamp
	case in.Calendar() && (is(fold.InstantType) && plain || is(fold.Instant)):
		return value.Type{Kind: value.Timestamp, Zoned: true}
	case in.Calendar() && is(fold.Trunc, "+", "-"):
		return value.Type{Kind: value.Timestamp, Zoned: in.Zoned}
	case in.Calendar() && is(fold.Part, fold.Epoch, fold.Boundaries, fold.Elapsed), whole && is(fold.IntegerType, fold.DecimalType):
		return integer
	case (exact || in.Kind == value.Float) && is(fold.DoubleType):
		return value.Type{Kind: value.Float, Bits: 64}
	case exact && is("+", "-"):
		return in
	case in.Calendar() && is(fold.Formatted), in.Kind == value.String && is(fold.Left, fold.Substring),
		(whole || in.Kind == value.Date || in.Kind == value.String) && is(fold.TextType) && plain:
		return text
	}
	return value.Type{}
}

// spellsNumber reports whether the axis writes an integer as text, which keeps only equality.
func (a *axis) spellsNumber() bool {
	return slices.ContainsFunc(a.steps, func(s step) bool {
		return s.name == fold.TextType && s.input.Kind != value.String && s.input.Kind != value.Date
	})
}

// castsTextToText reports whether the axis is only a cast that engines drop, as Postgres writes in its views.
func (a *axis) castsTextToText() bool {
	return len(a.steps) == 1 && a.steps[0].name == fold.TextType && a.column.Kind == value.String
}

// finerThanBigQuery reports whether the axis formats a time other than as a day, the only format
// that BigQuery prunes through.
func (a *axis) finerThanBigQuery(env fold.Env) bool {
	return env.Dialect == lex.BigQuery && slices.ContainsFunc(a.steps, func(s step) bool {
		return s.name == fold.Formatted && !slices.Contains([]string{"%F", "%Y-%m-%d", "%Y%m%d"}, env.Eval(s.others[0]).Text)
	})
}

// invert finds the cut of the step's input that matches a cut of its result. The cut is at an
// unknown datum if there is none.
func (s step) invert(env fold.Env, c cut) cut {
	others := make([]fold.Datum, len(s.others))
	for i, other := range s.others {
		others[i] = env.Eval(other)
	}
	switch s.name {
	case fold.DateType:
		return periodStart(c, fold.Day)
	case fold.TextType:
		return s.unspell(c)
	case fold.Formatted:
		if format, known := env.Format(others[0]); known {
			return unformat(c, format)
		}
	case fold.Local, fold.Instant:
		return cut{fold.MoveZone(s.name == fold.Instant, c.at, others[0]), c.after}
	case "+", "-":
		return s.unshift(c, others[0])
	case fold.Left, fold.Substring:
		if from, _ := others[0].Int(); s.name == fold.Left && len(others) == 1 || from == 1 && len(others) == 2 {
			return lengthen(c, others[len(others)-1])
		}
	case fold.Trunc, fold.Part, fold.Epoch, fold.FromEpoch, fold.Boundaries, fold.Elapsed:
		if unit, known := env.Unit(others[len(others)-1]); known {
			return s.invertByUnit(c, unit, others[0].AsTime(true))
		}
	default: // a cast that loses nothing
		return c
	}
	return cut{}
}

// periodStart inverts the cutting down of times to a unit.
func periodStart(c cut, unit fold.Unit) cut {
	start := unit.Floor(c.at.Time)
	if c.after || !start.Equal(c.at.Time) {
		start = unit.After(start)
	}
	return cut{at: fold.OfTime(start)}
}

func (s step) invertByUnit(c cut, unit fold.Unit, origin fold.Datum) cut {
	switch {
	case s.name == fold.Trunc:
		return periodStart(c, unit)
	case s.name == fold.FromEpoch:
		units := big.NewRat(c.at.Time.UnixMicro(), unit.Length().Microseconds())
		return cut{fold.Datum{Kind: fold.Number, Number: units}, c.after}
	case s.swapped:
		c = cut{fold.Datum{Kind: fold.Number, Number: new(big.Rat).Neg(c.at.Number)}, !c.after}
	}
	// n is the first whole number beyond the cut.
	n := fold.Floor(c.at.Number)
	if c.after || !c.at.Number.IsInt() {
		n.Add(n, big.NewInt(1))
	}
	from, justAfter := epoch, false
	switch {
	case s.name == fold.Part && unit == fold.Year:
		from = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)
	case s.name == fold.Boundaries && origin.Timed() && unit.Days <= 1:
		from = unit.Floor(origin.Time)
	case s.name == fold.Elapsed && origin.Timed() && unit.Months == 0:
		// Rounding toward zero makes the period that counts as 0 twice as long as the others.
		if from, justAfter = origin.Time, n.Sign() <= 0; justAfter {
			n.Sub(n, big.NewInt(1))
		}
	case s.name != fold.Epoch:
		return cut{}
	}
	if span, fits := unit.Scale(new(big.Rat).SetInt(n)); fits {
		return cut{fold.OfTime(span.After(from)), justAfter}
	}
	return cut{}
}

func (s step) unspell(c cut) cut {
	switch number := c.at.AsNumber(); {
	case s.input.Kind == value.String:
		return c
	case s.input.Kind == value.Date:
		return unformat(c, fold.Format{Layout: time.DateOnly, Unit: fold.Day})
	case number.Kind == fold.Number && number.Number.RatString() == c.at.Text:
		return cut{number, c.after}
	}
	return cut{}
}

func unformat(c cut, format fold.Format) cut {
	t, err := time.Parse(format.Layout, c.at.Text)
	if err != nil || t.Format(format.Layout) != c.at.Text {
		return cut{}
	}
	return periodStart(cut{fold.OfTime(t), c.after}, format.Unit)
}

// unshift leaves months alone: adding one takes four days of January to 28 February.
func (s step) unshift(c cut, by fold.Datum) cut {
	switch {
	case c.at.Kind == fold.Number && by.Kind == fold.Number && !by.Double:
		if s.name == "+" {
			by.Number = new(big.Rat).Neg(by.Number)
		}
		c.at.Number = new(big.Rat).Add(c.at.Number, by.Number)
		return c
	case c.at.Timed() && by.Span.Months == 0:
		return cut{fold.Shift(c.at, by, s.name == "+"), c.after}
	}
	return cut{}
}

// lengthen inverts the taking of a text's first characters.
func lengthen(c cut, count fold.Datum) cut {
	n, _ := count.Int()
	switch length := int64(utf8.RuneCountInString(c.at.Text)); {
	case n <= 0 || length > n || !utf8.ValidString(c.at.Text):
		return cut{}
	case length == n && c.after:
		return *pastPrefix(c.at.Text)
	}
	return c
}
