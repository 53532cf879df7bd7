package fold

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
	"floorplan/internal/value"
)

// Env is one run of a statement.
type Env struct {
	Dialect lex.Dialect
	// Slots are its constants, as lex.Constants.Unpack gives them.
	Slots [][]string
	Now   time.Time
	// Member chooses among the members of a list that was reduced to one.
	Member int
}

func (env Env) written(e *tree.Expr) []string {
	switch e.Op {
	case tree.Slot:
		return env.Slots[e.Index]
	case tree.Literal:
		return e.Path
	default:
		return nil
	}
}

// Members is how many values an entry of a list stands for.
func (env Env) Members(e *tree.Expr) int {
	n := max(len(env.written(e)), 1)
	for _, arg := range e.Args {
		n = max(n, env.Members(arg))
	}
	return n
}

// Eval works out a canonical expression.
func (env Env) Eval(e *tree.Expr) Datum {
	if members := env.written(e); members != nil {
		return literal(env.Dialect, members[min(env.Member, len(members)-1)])
	}
	switch {
	case e.Op == tree.Keyword && e.Name == "null":
		return Datum{Kind: Null}
	case e.Op == tree.Keyword && (e.Name == "true" || e.Name == "false"):
		return Datum{Kind: Bool, Truth: e.Name == "true"}
	case e.Op == tree.Keyword:
		return OfText(e.Name)
	case e.Op != tree.Call:
		return Datum{}
	case e.Name == Now:
		return OfTime(env.Now)
	case e.Name == tree.Unbound:
		return Datum{Kind: Unbound}
	}
	args := make([]Datum, len(e.Args))
	least := Interval
	for i, arg := range e.Args {
		if args[i] = env.Eval(arg); e.Name == Coalesce && args[i].Kind != Null {
			return args[i]
		}
		least = min(least, args[i].Kind)
	}
	if least == Null && !e.Calls(tree.Cast, Coalesce) || len(args) == 0 {
		return Datum{} // Not every function passes NULL on.
	} else if least <= Null {
		return Datum{Kind: least}
	}
	return env.call(e.Name, args)
}

// Unit reads a unit of time. BigQuery's weeks start on Sunday.
func (env Env) Unit(d Datum) (Unit, bool) {
	if env.Dialect == lex.BigQuery && d.Text == "week" {
		return ParseUnit("week(sunday)")
	}
	return ParseUnit(d.Text)
}

// Format reads a pattern for times. Some spellings mean other things in some engines.
func (env Env) Format(d Datum) (Format, bool) {
	oracle := env.Dialect == lex.Postgres || env.Dialect == lex.Snowflake
	switch pattern := d.Text; {
	case env.Dialect == lex.Postgres && strings.Contains(pattern, "HH") && !strings.Contains(pattern, "HH24"),
		oracle && strings.Contains(pattern, ":mm"),
		!oracle && (strings.Contains(pattern, "YYYY") || strings.Contains(pattern, "DD") || strings.Contains(pattern, "mm") && !strings.Contains(pattern, "MM")),
		env.Dialect == lex.Trino && strings.Contains(pattern, "%M"), env.Dialect != lex.Trino && strings.Contains(pattern, "%s"):
		return Format{}, false
	default:
		return parseFormat(pattern)
	}
}

func (env Env) call(name string, args []Datum) Datum {
	x := args[0]
	switch {
	case name == tree.Cast || name == tree.TryCast:
		return env.cast(x, args[1:])
	case name == "||":
		return concatenate(args)
	case name == "greatest" || name == "least":
		return extreme(args, name == "greatest")
	case len(args) == 1:
		return unary(name, x)
	case name == "make_date" && len(args) == 3:
		return makeDate(args)
	case name == Substring && len(args) == 3:
		if from, _ := args[1].Int(); from == 1 {
			return leftOf(x, args[2])
		}
	case len(args) > 2:
	case len(name) == 1:
		return env.arithmetic(name, x, args[1])
	case name == Left:
		return leftOf(x, args[1])
	case name == Formatted || name == Parsed:
		return env.formatted(name, x, args[1])
	case name == InUTC:
		if zone, _ := value.Zone(args[1].Text); zone != nil && zone.String() == "UTC" && x.Kind == Timestamp {
			return x
		}
	case name == "add_months" && env.Dialect == lex.Snowflake:
		return addMonths(x.AsTime(false), args[1])
	case name == Part && strings.EqualFold(args[1].Text, "epoch"):
		return unary(Seconds, x)
	case name == Local || name == Instant:
		return MoveZone(name == Local, x.AsTime(true), args[1])
	default:
		return env.byUnit(name, x, args[1])
	}
	return Datum{}
}

func unary(name string, x Datum) Datum {
	switch {
	case name == "+":
		return x
	case name == "-" && x.Kind == Number:
		x.Number = new(big.Rat).Neg(x.Number)
		return x
	case name == "-" && x.Kind == Interval:
		return Datum{Kind: Interval, Span: x.Span.Times(-1)}
	case name == "trunc" && x.Kind == Number:
		x.Number = new(big.Rat).SetInt(new(big.Int).Quo(x.Number.Num(), x.Number.Denom()))
		return x
	case name == "lower" && x.Kind == Text:
		return OfText(strings.ToLower(x.Text))
	case name == "upper" && x.Kind == Text:
		return OfText(strings.ToUpper(x.Text))
	case name == "last_day" && x.Timed():
		return ofDate(lastDay(x.Time))
	case name == Seconds && x.Timed():
		return ofDouble(float64(x.Time.UnixMicro()) / 1e6)
	case name == "epoch_ms" && x.Timed():
		return OfInt(x.Time.UnixMilli())
	case name == "epoch_ms":
		if count, whole := x.Int(); whole {
			return OfTime(time.UnixMilli(count).UTC())
		}
	}
	return Datum{}
}

func lastDay(t time.Time) time.Time {
	return Span{Months: 1, Days: -1}.After(unitNames["month"].Floor(t))
}

// addMonths is Snowflake's, which keeps a month's last day the last.
func addMonths(x, count Datum) Datum {
	n, whole := count.Int()
	if !x.Timed() || !whole {
		return Datum{}
	}
	moved := Span{Months: int(n)}.After(x.Time)
	if x.Time.Day() == lastDay(x.Time).Day() {
		moved = moved.AddDate(0, 0, lastDay(moved).Day()-moved.Day())
	}
	return Datum{Kind: x.Kind, Time: moved}
}

func extreme(args []Datum, greatest bool) Datum {
	best := args[0]
	for _, arg := range args[1:] {
		if order, comparable := Compare(arg, best); !comparable {
			return Datum{}
		} else if order > 0 == greatest {
			best = arg
		}
	}
	return best
}

func concatenate(args []Datum) Datum {
	var joined strings.Builder
	for _, arg := range args {
		if arg = asText(arg); arg.Kind != Text {
			return Datum{}
		}
		joined.WriteString(arg.Text)
	}
	return OfText(joined.String())
}

func asText(x Datum) Datum {
	switch {
	case x.Kind == Text:
		return x
	case x.Kind == Date:
		return OfText(x.Time.Format(time.DateOnly))
	case x.Kind == Number && x.Whole:
		return OfText(x.Number.RatString())
	}
	return Datum{}
}

func leftOf(x, count Datum) Datum {
	n, counted := count.Int()
	if x.Kind != Text || !counted || n < 0 {
		return Datum{}
	}
	characters := []rune(x.Text)
	return OfText(string(characters[:min(n, int64(len(characters)))]))
}

func makeDate(args []Datum) Datum {
	var fields []string
	for _, arg := range args {
		fields = append(fields, asText(arg).Text)
	}
	return OfText(strings.Join(fields, "-")).AsTime(false)
}

// MoveZone turns an instant into the clock of a zone, or else the reverse.
func MoveZone(toClock bool, x, zoneName Datum) Datum {
	zone, known := value.Zone(zoneName.Text)
	if !known || !x.Timed() {
		return Datum{}
	}
	if toClock {
		return OfTime(onClock(x.Time, zone))
	}
	if instant, exists := atClock(x.Time, zone); exists {
		return OfTime(instant)
	}
	return Datum{}
}

func (env Env) formatted(name string, x, pattern Datum) Datum {
	format, known := env.Format(pattern)
	if known && name == Formatted && x.AsTime(true).Timed() {
		return OfText(x.AsTime(true).Time.Format(format.Layout))
	}
	if t, err := time.Parse(format.Layout, x.Text); known && name == Parsed && err == nil {
		return OfTime(t)
	}
	return Datum{}
}

// byUnit works out the functions whose second argument is a unit of time.
func (env Env) byUnit(name string, x, unitName Datum) Datum {
	unit, known := env.Unit(unitName)
	if !known {
		return Datum{}
	}
	if count := x.AsNumber(); count.Kind == Number {
		span, whole := unit.Scale(count.Number)
		switch {
		case whole && name == tree.Interval:
			return Datum{Kind: Interval, Span: span}
		case whole && name == FromEpoch:
			return OfTime(span.After(time.Unix(0, 0).UTC()))
		}
	}
	switch x = x.AsTime(true); {
	case !x.Timed():
	case name == Trunc:
		return Datum{Kind: x.Kind, Time: unit.Floor(x.Time)}
	case name == Epoch && unit.Months == 0:
		return OfInt(value.FloorDiv(x.Time.UnixMicro(), unit.Length().Microseconds()))
	case name == Part && unit == Year:
		return OfInt(int64(x.Time.Year()))
	case name == Part && unit.Months == 1:
		return OfInt(int64(x.Time.Month()))
	case name == Part && unit == Day:
		return OfInt(int64(x.Time.Day()))
	}
	return Datum{}
}

// Length is that of a span without months.
func (s Span) Length() time.Duration { return time.Duration(s.Days)*day + s.Clock }

func (env Env) cast(x Datum, to []Datum) Datum {
	switch name := to[0].Text; name {
	case DateType:
		if x = x.AsTime(false); x.Timed() {
			return ofDate(x.Time)
		}
	case TimestampType, InstantType:
		// Trino's TIMESTAMP '…' has a zone if its text does.
		if x = x.AsTime(name == InstantType || env.Dialect == lex.Trino); x.Timed() && (len(to) == 1 || x.Time.Nanosecond() == 0) {
			return OfTime(x.Time)
		}
	case TextType:
		if text := asText(x); len(to) == 1 || leftOf(text, to[1]).Text == text.Text {
			return text
		}
	case spelledType:
		if x.Kind == Text {
			return x
		}
	case tree.Interval:
		if span, ok := parseSpan(x.Text); ok {
			return Datum{Kind: Interval, Span: span}
		}
	case "boolean":
		if truth, err := strconv.ParseBool(x.Text); err == nil {
			return Datum{Kind: Bool, Truth: truth}
		}
	default:
		if x = x.AsNumber(); x.Kind == Number {
			return env.castNumber(x, name, to[1:])
		}
	}
	return Datum{}
}

// castNumber gives up where it would have to round, which engines do in different ways.
func (env Env) castNumber(x Datum, to string, parameters []Datum) Datum {
	switch to {
	case DoubleType:
		return ofDouble(x.Float())
	case IntegerType:
		if x.Number.IsInt() {
			return Datum{Kind: Number, Number: x.Number, Whole: true}
		}
	case DecimalType:
		scale := map[lex.Dialect]int64{lex.DuckDB: 3, lex.BigQuery: 9, lex.Postgres: 38}[env.Dialect]
		if len(parameters) > 0 {
			scale, _ = append(parameters, OfInt(0))[1].Int()
		}
		if digits, exact := x.Number.FloatPrec(); exact && int64(digits) <= scale {
			return Datum{Kind: Number, Number: x.Number}
		}
	}
	return Datum{}
}
