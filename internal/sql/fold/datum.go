// Package fold works out the value of a constant expression, as the statement's engine would.
// Sessions are taken to run in UTC.
package fold

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/sql/lex"
	"floorplan/internal/value"
)

// Kind is the type of a Datum.
type Kind uint8

// The kinds.
const (
	// Unknown is the result of anything that floorplan cannot work out.
	Unknown Kind = iota
	// Unbound depends on a parameter that the log lacks.
	Unbound
	Null
	Bool
	Number
	Text
	Date
	Timestamp
	Interval
)

// Datum is a constant.
type Datum struct {
	Kind Kind
	// Number is exact. Double says that the engine holds it as a float, and Whole as an integer.
	Number        *big.Rat
	Double, Whole bool
	Truth         bool
	Text          string
	// Time is in UTC, which for a time without a zone is just what its clock shows.
	Time time.Time
	Span Span
}

// OfInt makes an integer.
func OfInt(n int64) Datum { return Datum{Kind: Number, Number: new(big.Rat).SetInt64(n), Whole: true} }

// OfText makes a string.
func OfText(text string) Datum { return Datum{Kind: Text, Text: text} }

// OfTime makes a timestamp.
func OfTime(t time.Time) Datum { return Datum{Kind: Timestamp, Time: t} }

func ofDate(t time.Time) Datum { return Datum{Kind: Date, Time: Day.Floor(t)} }

// ofDouble keeps a float as the shortest decimal that reads back as it, which is the decimal that
// equals it when an engine converts a column to compare the two.
func ofDouble(f float64) Datum {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Datum{}
	}
	number, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return Datum{Kind: Number, Number: number, Double: true}
}

// Float is the nearest float to a number.
func (d Datum) Float() float64 {
	f, _ := d.Number.Float64()
	return f
}

// Int is a number as an integer, if it is one.
func (d Datum) Int() (int64, bool) {
	if d.Kind != Number || !d.Number.IsInt() || !d.Number.Num().IsInt64() {
		return 0, false
	}
	return d.Number.Num().Int64(), true
}

// Timed reports whether d is a date or a timestamp.
func (d Datum) Timed() bool { return d.Kind == Date || d.Kind == Timestamp }

// Floor is the greatest integer that is not above a number.
func Floor(number *big.Rat) *big.Int { return new(big.Int).Div(number.Num(), number.Denom()) }

func parseNumber(text string) (Datum, bool) {
	const mostDigits = 80
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return OfInt(n), true
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || len(text) > mostDigits || strings.ContainsAny(text, "xXnN"):
		return Datum{}, false
	case strings.ContainsAny(text, "eE"):
		return ofDouble(f), true
	}
	number, ok := new(big.Rat).SetString(text)
	return Datum{Kind: Number, Number: number, Whole: !strings.Contains(text, ".")}, ok
}

// literal reads a constant as it was written.
func literal(d lex.Dialect, written string) Datum {
	switch kind, text := lex.Decode(d, written); kind {
	case lex.String:
		return OfText(text)
	case lex.Param:
		return Datum{Kind: Unbound}
	case lex.Number:
		if d == lex.Spark {
			text = strings.TrimRight(text, "LlSsYy")
		}
		number, ok := parseNumber(strings.ReplaceAll(text, "_", ""))
		if !ok {
			return Datum{}
		} else if d == lex.BigQuery && !number.Whole {
			return ofDouble(number.Float())
		}
		return number
	default:
		return Datum{}
	}
}

// AsNumber reads a string as a number, and leaves any other datum as it is.
func (d Datum) AsNumber() Datum {
	if d.Kind != Text {
		return d
	}
	if number, ok := parseNumber(strings.TrimSpace(d.Text)); ok {
		return number
	}
	return Datum{}
}

// AsTime reads a string as a date or a timestamp, whichever it looks like, and leaves any other
// datum as it is. For a type without a zone, the offset in a string is ignored.
func (d Datum) AsTime(zoned bool) Datum {
	if d.Kind != Text {
		return d
	}
	text, zone := strings.TrimSpace(d.Text), time.UTC
	if space := strings.LastIndexByte(text, ' '); space > 0 && strings.Contains(text[space:], "/") {
		named, known := value.Zone(text[space+1:])
		if !known {
			return Datum{}
		}
		text, zone = text[:space], named
	}
	if len(text) <= len(time.DateOnly) && zone == time.UTC {
		if t, err := value.ParseTime(text); err == nil {
			return ofDate(t)
		}
	}
	if offset := strings.LastIndexAny(text, "+-"); !zoned && offset > len(time.DateOnly) {
		text = text[:offset]
	}
	t, err := value.ParseTime(text)
	exists := true
	if zoned && zone != time.UTC {
		t, exists = atClock(t, zone)
	}
	if err != nil || !exists {
		return Datum{}
	}
	return OfTime(t)
}

// Compare orders two data of one kind, and reports whether it could.
func Compare(a, b Datum) (int, bool) {
	switch {
	case a.Timed() && b.Timed():
		return a.Time.Compare(b.Time), true
	case a.Kind != b.Kind:
		return 0, false
	case a.Kind == Number:
		return a.Number.Cmp(b.Number), true
	case a.Kind == Bool:
		return value.Compare(value.OfBool(a.Truth), value.OfBool(b.Truth)), true
	case a.Kind == Text:
		return strings.Compare(a.Text, b.Text), true
	}
	return 0, false
}
