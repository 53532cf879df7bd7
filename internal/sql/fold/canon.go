package fold

import (
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
	"floorplan/internal/sql/tree"
)

// The functions that Canonical leaves, besides operators and those that tree names. Each takes the
// value that it works on first.
const (
	Now = "now"
	// Trunc cuts a time down to the unit Args[1], and Part takes that field of it.
	Trunc = "date_trunc"
	Part  = "date_part"
	// Local is the clock in the zone Args[1] at an instant, and Instant undoes that.
	Local   = "local_clock"
	Instant = "instant_at"
	// Formatted writes a time by the pattern Args[1], and Parsed reads one.
	Formatted = "strftime"
	Parsed    = "strptime"
	// Epoch counts the whole units Args[1] since 1970, and FromEpoch undoes that.
	Epoch     = "units_since_1970"
	FromEpoch = "time_after_1970"
	// Boundaries counts the starts of the unit Args[2] after Args[1] and up to Args[0].
	// Elapsed counts the whole units between them.
	Boundaries = "boundaries_between"
	Elapsed    = "units_between"
	// Seconds counts from 1970 as Epoch does, and keeps the fraction.
	Seconds = "seconds_since_1970"
	// InUTC is a time moved to the zone Args[1], which is known only where that changes nothing.
	InUTC = "at_time_zone"
	// Left is the first Args[1] characters.
	Left       = "left"
	StartsWith = "starts_with"
	Coalesce   = "coalesce"
	// Substring takes from the position Args[1] for the length Args[2].
	Substring = "substr"
)

// The types that a cast may name once it is canonical.
const (
	DateType      = "date"
	TimestampType = "timestamp"
	InstantType   = "timestamptz"
	IntegerType   = "bigint"
	DecimalType   = "decimal"
	DoubleType    = "double"
	TextType      = "varchar"
	// spelledType is any type whose constants stay strings until they meet a column.
	spelledType = "spelled"
)

var typeNames = func() map[string]string {
	names := map[string]string{}
	for canonical, spellings := range map[string]string{
		DateType: "", TimestampType: "datetime timestamp_ntz timestampntz", InstantType: "timestamp_tz timestamp_ltz",
		IntegerType: "int integer int2 int4 int8 int64 smallint tinyint hugeint long", DecimalType: "numeric number bignumeric dec",
		DoubleType: "float8 float64", TextType: "text string", tree.Interval: "", "boolean": "bool",
		spelledType: "time uuid blob bytea",
	} {
		for spelling := range strings.FieldsSeq(canonical + " " + spellings) {
			names[spelling] = canonical
		}
	}
	return names
}()

// Canonical rewrites each engine's functions in terms of the few that floorplan knows.
func Canonical(d lex.Dialect, e *tree.Expr) *tree.Expr {
	e = e.Map(func(arg *tree.Expr) *tree.Expr { return Canonical(d, arg) })
	if e.Op != tree.Call {
		return e
	}
	for _, rewrite := range []func(lex.Dialect, string, []*tree.Expr) *tree.Expr{conversion, zoning, calendar, shift, textual} {
		if rewritten := rewrite(d, e.Name, e.Args); rewritten != nil {
			return rewritten
		}
	}
	return e
}

func cast(x *tree.Expr, to string) *tree.Expr { return tree.Fn(tree.Cast, x, tree.Word(to)) }

// inZone applies the optional zone that BigQuery's functions take last.
func inZone(function string, x *tree.Expr, zone []*tree.Expr) *tree.Expr {
	if len(zone) == 0 {
		return x
	}
	return tree.Fn(function, x, zone[0])
}

var epochFunctions = map[string]string{
	"unix_seconds": "second", "unix_timestamp": "second", "unix_millis": "millisecond", "unix_micros": "microsecond", "unix_date": "day",
	"epoch_us": "microsecond", "timestamp_seconds": "second", "timestamp_millis": "millisecond", "timestamp_micros": "microsecond",
}

// conversion knows the functions that make a value of another type.
func conversion(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	n := len(args)
	switch {
	case slices.Contains([]string{"current_date", "today", "curdate"}, name):
		return cast(inZone(Local, tree.Fn(Now), args), DateType)
	case name == "current_datetime":
		return inZone(Local, tree.Fn(Now), args)
	case slices.Contains([]string{"current_timestamp", "localtimestamp", "getdate", "sysdate", "get_current_timestamp", "transaction_timestamp"}, name):
		return tree.Fn(Now)
	case n == 0 && name == "unix_timestamp":
		return tree.Fn(Epoch, tree.Fn(Now), tree.Word("second"))
	case name == "getvariable":
		return tree.Fn(tree.Unbound)
	case n == 0:
		return nil
	case (name == tree.Cast || name == tree.TryCast) && n > 1:
		return tree.Fn(name, slices.Concat(args[:1], []*tree.Expr{tree.Word(typeName(d, args[1].Name))}, args[2:])...)
	case name == "date" && n == 3, name == "make_date", name == "date_from_parts":
		return tree.Fn("make_date", args...)
	case name == "date" && d == lex.BigQuery, slices.Contains([]string{"date", "to_date", "try_to_date", "from_iso8601_date"}, name) && n == 1:
		return cast(inZone(Local, args[0], args[1:]), DateType)
	case name == "datetime" && n <= 2:
		return cast(inZone(Local, args[0], args[1:]), TimestampType)
	case name == "timestamp" && n == 2:
		return tree.Fn(Instant, cast(args[0], TimestampType), args[1])
	case name == "timestamp", name == "from_iso8601_timestamp", n == 1 && (name == "to_timestamp_tz" || name == "to_timestamp_ltz"):
		return cast(args[0], InstantType)
	case n == 1 && (name == "to_timestamp" && (d == lex.DuckDB || d == lex.Postgres) || name == "from_unixtime" && d == lex.Trino):
		return tree.Fn(FromEpoch, args[0], tree.Word("second"))
	case n == 1 && (name == "to_timestamp" || name == "to_timestamp_ntz"):
		return cast(args[0], typeName(d, TimestampType))
	case n == 1 && strings.HasPrefix(name, "timestamp_") && epochFunctions[name] != "":
		return tree.Fn(FromEpoch, args[0], tree.Word(epochFunctions[name]))
	case n == 1 && epochFunctions[name] != "":
		return tree.Fn(Epoch, args[0], tree.Word(epochFunctions[name]))
	}
	return nil
}

// zoning knows the functions that move a time to another zone, or to and from a count since 1970.
func zoning(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	switch n := len(args); {
	case n == 1 && (name == "epoch" || name == "to_unixtime"):
		return tree.Fn(Seconds, args[0])
	case n == 2 && (name == "date_part" || name == "extract") && args[0].Op == tree.Keyword && args[0].Name == "epoch":
		return tree.Fn(Seconds, args[1])
	case n == 1 && name == "date_from_unix_date":
		return cast(tree.Fn(FromEpoch, args[0], tree.Word("day")), DateType)
	case n == 2 && name == "from_utc_timestamp":
		return tree.Fn(Local, args...)
	case n == 2 && name == "to_utc_timestamp":
		return tree.Fn(Instant, args...)
	case n == 2 && name == "timezone" && args[1].Calls(Now) && d != lex.Trino:
		return tree.Fn(Local, args[1], args[0])
	case n == 2 && (name == "timezone" || name == "convert_timezone"):
		return tree.Fn(InUTC, args[1], args[0])
	case n == 3 && name == "convert_timezone":
		return tree.Fn(Local, tree.Fn(Instant, args[2], args[0]), args[1])
	}
	return nil
}

func typeName(d lex.Dialect, name string) string {
	switch {
	case name == "timestamp" && (d == lex.BigQuery || d == lex.Spark), name == "timestamp with time zone":
		return InstantType
	case name == "float" && (d == lex.Snowflake || d == lex.Postgres):
		return DoubleType
	}
	return typeNames[name]
}

// calendar knows the functions that take a time apart.
func calendar(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	n := len(args)
	switch {
	case n == 1 && slices.Contains([]string{"year", "month", "day"}, name):
		return tree.Fn(Part, args[0], tree.Word(name))
	case n < 2:
		return nil
	case name == "last_day" && args[1].Op == tree.Keyword && args[1].Name == "month":
		return tree.Fn(name, args[0])
	case name == "date_part" && args[0].Op == tree.Keyword && args[0].Name == DateType:
		return cast(inZone(Local, args[1], args[2:]), DateType)
	case name == "date_part", name == "extract", name == "datepart":
		return tree.Fn(Part, inZone(Local, args[1], args[2:]), args[0])
	case d == lex.BigQuery && strings.HasSuffix(name, "_trunc"):
		return inZone(Instant, tree.Fn(Trunc, inZone(Local, args[0], args[2:]), args[1]), args[2:])
	case n == 2 && (name == "date_trunc" || name == "datetrunc"):
		return tree.Fn(Trunc, args[1], args[0])
	case n == 2 && name == "trunc" && d == lex.Spark:
		return tree.Fn(Trunc, cast(args[0], DateType), args[1])
	case name == "date_trunc":
		return tree.Opaque(args...)
	}
	return difference(d, name, args)
}

func difference(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	switch diff := name == "date_diff" || name == "datediff"; {
	case len(args) == 2 && diff && d == lex.Spark:
		return tree.Fn(Boundaries, args[0], args[1], tree.Word("day"))
	case len(args) != 3:
	case d == lex.BigQuery && name == "timestamp_diff":
		return tree.Fn(Elapsed, args...)
	case d == lex.BigQuery && (diff || name == "datetime_diff"):
		return tree.Fn(Boundaries, args...)
	case diff && (d == lex.Trino || d == lex.Spark):
		return tree.Fn(Elapsed, args[2], args[1], args[0])
	case diff:
		return tree.Fn(Boundaries, args[2], args[1], args[0])
	}
	return nil
}

// shift knows the functions that add to a time.
func shift(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	n := len(args)
	operator := "+"
	if strings.HasSuffix(name, "_sub") {
		operator = "-"
	}
	adds := slices.Contains([]string{"date_add", "dateadd", "timeadd", "timestampadd", "timestamp_add", "datetime_add"}, strings.Replace(name, "_sub", "_add", 1))
	unit, converts := strings.CutPrefix(name, "to_")
	_, known := ParseUnit(unit)
	switch {
	case n == 1 && converts && known && strings.HasSuffix(name, "s"): // DuckDB's form of INTERVAL n DAY
		return tree.Fn(tree.Interval, args[0], tree.Word(unit))
	case n == 2 && name == "add_months" && d == lex.Spark:
		return tree.Fn("+", cast(args[0], DateType), tree.Fn(tree.Interval, args[1], tree.Word("month")))
	case n == 2 && adds && d == lex.Spark:
		return tree.Fn(operator, cast(args[0], DateType), tree.Fn(tree.Interval, args[1], tree.Word("day")))
	case n == 2 && adds:
		return tree.Fn(operator, args...)
	case n == 3 && adds && operator == "+":
		return tree.Fn("+", args[2], tree.Fn(tree.Interval, args[1], args[0]))
	}
	return nil
}

// textual knows the functions that make or take strings.
func textual(d lex.Dialect, name string, args []*tree.Expr) *tree.Expr {
	n := len(args)
	switch name {
	case "ifnull", "nvl":
		return tree.Fn(Coalesce, args...)
	case "concat":
		return tree.Fn("||", args...)
	case "substring":
		return tree.Fn(Substring, args...)
	case "startswith", "prefix", "^@":
		return tree.Fn(StartsWith, args...)
	}
	switch {
	case n < 2:
	case d == lex.BigQuery && slices.Contains([]string{"format_date", "format_datetime", "format_timestamp"}, name):
		return tree.Fn(Formatted, inZone(Local, args[1], args[2:]), args[0])
	case n > 2:
	case slices.Contains([]string{"date_format", "format_datetime", "to_char", "to_varchar"}, name):
		return tree.Fn(Formatted, args...)
	case name == "parse_date":
		return cast(tree.Fn(Parsed, args[1], args[0]), DateType)
	case d == lex.BigQuery && (name == "parse_timestamp" || name == "parse_datetime"):
		return tree.Fn(Parsed, args[1], args[0])
	case name == "to_date":
		return cast(tree.Fn(Parsed, args...), DateType)
	case name == "to_timestamp", name == "date_parse", name == "parse_datetime":
		return tree.Fn(Parsed, args...)
	}
	return nil
}
