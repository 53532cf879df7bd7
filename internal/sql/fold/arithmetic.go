package fold

import (
	"math/big"

	"floorplan/internal/sql/lex"
)

// maxBits keeps a chain of products from growing without end.
const maxBits = 1024

func (env Env) arithmetic(operator string, a, b Datum) Datum {
	if operator == "+" && (b.Timed() || a.Kind == Interval) || operator == "*" && b.Kind == Interval {
		a, b = b, a
	}
	if b.Kind == Interval {
		a = a.AsTime(true)
	}
	switch {
	case a.Kind == Number && b.Kind == Number:
		return env.calculate(operator, a, b)
	case operator == "*" && a.Kind == Interval && b.Kind == Number:
		if span, whole := a.Span.Scale(b.Number); whole {
			return Datum{Kind: Interval, Span: span}
		}
	case operator == "+" || operator == "-":
		return Shift(a, b, operator == "-")
	}
	return Datum{}
}

// Shift adds an interval to a time or to another interval, or a number of days to a date.
func Shift(x, by Datum, subtract bool) Datum {
	span, ok := by.Span, by.Kind == Interval
	if x.Kind == Date && by.Kind == Number {
		span, ok = Day.Scale(by.Number)
	}
	if subtract {
		span = span.Times(-1)
	}
	switch {
	case !ok:
	case x.Kind == Interval:
		return Datum{Kind: Interval, Span: Span{x.Span.Months + span.Months, x.Span.Days + span.Days, x.Span.Clock + span.Clock}}
	case x.Kind == Date && span.Clock == 0:
		return ofDate(span.After(x.Time))
	case x.Timed():
		return OfTime(span.After(x.Time))
	}
	return Datum{}
}

func (env Env) calculate(operator string, a, b Datum) Datum {
	whole := a.Whole && b.Whole
	divides := operator == "/"
	if divides && b.Number.Sign() == 0 || a.Number.Num().BitLen()+a.Number.Denom().BitLen() > maxBits {
		return Datum{}
	}
	floatsQuotient := env.Dialect == lex.DuckDB || whole && (env.Dialect == lex.BigQuery || env.Dialect == lex.Spark)
	if a.Double || b.Double || divides && floatsQuotient {
		return calculateFloat(operator, a.Float(), b.Float())
	}
	result := new(big.Rat)
	switch operator {
	case "+":
		result.Add(a.Number, b.Number)
	case "-":
		result.Sub(a.Number, b.Number)
	case "*":
		result.Mul(a.Number, b.Number)
	case "/":
		if whole && env.Dialect != lex.Snowflake {
			result.SetInt(new(big.Int).Quo(a.Number.Num(), b.Number.Num()))
		} else if !result.Quo(a.Number, b.Number).IsInt() {
			return Datum{} // Each engine rounds a decimal quotient in its own way.
		}
	default:
		return Datum{}
	}
	return Datum{Kind: Number, Number: result, Whole: whole}
}

func calculateFloat(operator string, a, b float64) Datum {
	switch operator {
	case "+":
		return ofDouble(a + b)
	case "-":
		return ofDouble(a - b)
	case "*":
		return ofDouble(a * b)
	case "/":
		return ofDouble(a / b)
	}
	return Datum{}
}
