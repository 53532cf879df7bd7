// Package workloadtest helps tests look at what a log was understood to mean.
package workloadtest

import (
	"strings"

	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// SQL writes a filter as a condition that DuckDB can run.
func SQL(f predicate.Filter, s schema.Schema) string {
	var parts []string
	if f.Op == predicate.OpIn {
		for _, r := range f.Set {
			parts = append(parts, rangeSQL(r, s[f.Column])...)
		}
	}
	for _, arg := range f.Args {
		parts = append(parts, SQL(arg, s))
	}
	switch {
	case f.Always():
		return "true"
	case f.Op == predicate.OpAnd:
		return strings.Join(parts, " AND ")
	case len(parts) == 0:
		return "false"
	case len(parts) == 1:
		return parts[0]
	}
	return "(" + strings.Join(parts, " OR ") + ")"
}

// rangeSQL lists the alternatives that make up a range.
func rangeSQL(r predicate.Range, c schema.Column) []string {
	name := c.Name()
	switch {
	case r.Lo == value.Null:
		return []string{name + " IS NULL"}
	case value.Null.Less(r.Hi):
		return append(rangeSQL(predicate.Range{Lo: r.Lo, Hi: value.Null}, c), name+" IS NULL")
	case r.Point():
		return []string{name + " = " + constant(r.Lo, c.Type)}
	}
	var ends []string
	if r.Lo != (value.Value{}) {
		ends = append(ends, name+bound(r.Lo, c.Type, " >= ", " > "))
	}
	if r.Hi != value.Null {
		ends = append(ends, name+bound(r.Hi, c.Type, " < ", " <= "))
	}
	if ends == nil {
		return []string{name + " IS NOT NULL"}
	}
	return []string{strings.Join(ends, " AND ")}
}

// bound writes an end of a range, which may be a value or the place just after one.
func bound(v value.Value, t value.Type, at, after string) string {
	if before, next := strings.CutSuffix(v.Bytes, "\x00"); next {
		return after + constant(value.Value{Word: v.Word, Bytes: before}, t)
	}
	return at + constant(v, t)
}

func constant(v value.Value, t value.Type) string {
	text := t.Format(v)
	switch t.Kind {
	case value.Int, value.Uint, value.Decimal, value.Bool:
		return text
	case value.Float:
		return "'" + text + "'::DOUBLE"
	default:
		return "'" + strings.ReplaceAll(strings.TrimSuffix(text, " 00:00:00"), "'", "''") + "'"
	}
}
