// Package spark compiles a rewrite to plain Spark SQL, and runs it on a cluster.
package spark

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"floorplan/internal/sparksql"
	"floorplan/internal/value"
)

// text writes a string literal.
var text = sparksql.Text

// name writes an identifier. The command line's splitter knows nothing of backticks, so an odd name
// travels in a string.
func name(s string) string { return qualified("", s) }

func qualified(prefix, s string) string {
	quoted := prefix + sparksql.Backticks(s)
	if odd(s) {
		return "IDENTIFIER(" + text(quoted) + ")"
	}
	return quoted
}

func odd(s string) bool {
	return !sparksql.Inert.MatchString(s) || strings.Contains(s, "--") || strings.Contains(s, `"`)
}

func mapped[T any](items []T, write func(T) string) []string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return written
}

// list writes each item, with commas between.
func list[T any](items []T, write func(T) string) string { return join(mapped(items, write)) }

// numbers writes an array as one string, which Spark parses far faster than as many literals.
func numbers[N int | int64 | uint64](all []N) string {
	return fmt.Sprintf("CAST(split('%s', ' ') AS ARRAY<BIGINT>)", strings.Trim(fmt.Sprint(all), "[]"))
}

// countAtMost is a binary search: how many of an array's ascending items, of which there are at
// most limit, are at or below x.
func countAtMost(array string, limit int, x string) string {
	var steps []int
	for step := 1 << bits.Len(uint(limit)) / 2; step > 0; step /= 2 {
		steps = append(steps, step)
	}
	if steps == nil {
		return "0"
	}
	return fmt.Sprintf("aggregate(array(%s), 0, (n, step) -> IF(get(%s, n + step - 1) <= %s, n + step, n))",
		list(steps, strconv.Itoa), array, x)
}

// term is an expression and its type in Spark.
type term struct{ sql, sqlType string }

func whole(format string, args ...any) term { return term{fmt.Sprintf(format, args...), "BIGINT"} }

// ordered turns a column into a term that Spark compares as package value does, free of time zones,
// calendars and collations.
func ordered(column string, t value.Type) term {
	switch t.Kind {
	case value.Date:
		return whole("BIGINT(unix_date(%s))", column)
	case value.Timestamp:
		return whole("unix_micros(TIMESTAMP(%s))", column)
	case value.Float:
		return term{"DOUBLE(" + column + ")", "DOUBLE"}
	case value.Decimal:
		return term{column, fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)}
	case value.String, value.Binary:
		return term{"BINARY(" + column + ")", "BINARY"}
	default:
		return whole("BIGINT(%s)", column)
	}
}

// literal writes a value, not NULL, to compare with what ordered gives.
func literal(t value.Type, v value.Value) string {
	switch t.Kind {
	case value.Bool:
		return fmt.Sprintf("%dL", v.Word)
	case value.Timestamp:
		return fmt.Sprintf("%dL", t.Time(v).UnixMicro())
	case value.Float:
		return fmt.Sprintf("DOUBLE('%s')", t.Format(v))
	case value.Decimal:
		return t.Format(v) + "BD"
	case value.String, value.Binary:
		return fmt.Sprintf("X'%x'", v.Bytes)
	default:
		return fmt.Sprintf("%dL", v.Int())
	}
}

// constant writes a value, perhaps NULL, in the column's own type.
func constant(t value.Type, v value.Value) string {
	written := "NULL"
	switch {
	case v == value.Null:
	case t.Kind == value.Timestamp:
		written = "timestamp_micros(" + literal(t, v) + ")"
	case t.Kind == value.Date:
		written = "date_from_unix_date(" + literal(t, v) + ")"
	default:
		written = literal(t, v)
	}
	return fmt.Sprintf("CAST(%s AS %s)", written, leafType(t))
}

func join(items []string) string { return strings.Join(items, ", ") }
