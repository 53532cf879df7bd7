package parse

import (
	"slices"

	"floorplan/internal/sql/lex"
)

// This file holds the rules that belong to one dialect or two.

// wildcardTable quotes the last part of BigQuery's FROM ds.events_*.
func wildcardTable(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i-1, ".") && ts[i].Kind == lex.Word && ts.Has(i+1, "*") && !ts[i+1].Spaced {
		start := i
		for start > 0 && !ts[start].Spaced {
			start--
		}
		if ts.At(start-1).Is("from", "join") && !ts[start:i].Contains("(") {
			return lex.Tokens{{Kind: lex.Quoted, Text: "`" + ts[i].Text + "*`"}}, i + 2
		}
	}
	return nil, 0
}

// qualifyAlone gives QUALIFY the WHERE that the parser wants before it.
func qualifyAlone(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts[i].Is("qualify") || ts.Has(i-1, ".") {
		return nil, 0
	}
	for j, depth := i-1, 0; j >= 0 && depth <= 0; j-- {
		switch depth += ts[j].Depth(); {
		case depth == 0 && ts[j].Is("where", "group", "having"):
			return nil, 0
		case depth == 0 && ts[j].Is("select"):
			return lex.SQL("WHERE TRUE QUALIFY"), i + 1
		}
	}
	return nil, 0
}

// structStar turns (SELECT AS STRUCT …).* into a call's star, which the parser takes.
func structStar(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, "(", "select") && ts.At(i-1).Is("select", ",") && ts.Has(ts.Close(i)+1, ".", "*") {
		end := ts.Close(i) + 1
		return lex.Concat(lex.SQL("fields_of("), ts[i:end], lex.SQL(")")), end
	}
	return nil, 0
}

// monetInterval turns INTERVAL 3 DAY, which Postgres's relatives accept, into a product.
func monetInterval(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("interval") && ts.At(i+1).Kind == lex.Number && ts.At(i+2).Is(units...) {
		return lex.Concat(lex.SQL("("), ts[i+1:i+2], lex.SQL("* INTERVAL '1 "+ts[i+2].Text+"')")), i + 3
	}
	return nil, 0
}

// onOverflow drops the option of Trino's listagg.
func onOverflow(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, "on", "overflow") {
		return nil, ts.Find(i)
	}
	return nil, 0
}

// lateralView turns Spark's LATERAL VIEW [OUTER] f(x) t AS a, b into CROSS JOIN f(x) AS t(a, b).
func lateralView(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts.Has(i, "lateral", "view") {
		return nil, 0
	}
	if i += 2; ts.Has(i, "outer") {
		i++
	}
	end := min(ts.Close(i+1)+1, len(ts))
	out := lex.Concat(lex.SQL("CROSS JOIN"), ts[:end].From(i), lex.SQL("AS"))
	if ts.At(end).Named() && !ts.Has(end, "as") {
		out, end = append(out, ts[end]), end+1
	} else {
		out = append(out, lex.SQL("generated_rows")...)
	}
	if !ts.Has(end, "as") {
		return out, end
	}
	last := end + 1
	for ts.Has(last+1, ",") {
		last += 2
	}
	last = min(last+1, len(ts))
	return lex.Concat(out, lex.SQL("("), ts[end+1:last], lex.SQL(")")), last
}

// distribution reads Spark's DISTRIBUTE BY, CLUSTER BY and SORT BY as one ORDER BY.
func distribution(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts[i].Is("distribute", "cluster", "sort") || !ts.Has(i+1, "by") {
		return nil, 0
	}
	if sort := ts.Find(i+2, "sort", "select"); ts.Has(sort, "sort", "by") {
		return lex.Concat(lex.SQL("ORDER BY"), ts[i+2:sort], lex.SQL(",")), sort + 2
	}
	return lex.SQL("ORDER BY"), i + 2
}

// jsonPath turns doc:a.b into a subscript. DuckDB would read it as the column a, aliased doc.
func jsonPath(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, ":", "[") && ts.At(i-1).Named() {
		return nil, i + 1
	}
	if !ts[i].Is(":") || !ts.At(i+1).Named() || !ts.At(i-1).Named() && ts.At(i-1).Depth() >= 0 {
		return nil, 0
	}
	end := i + 2
	for ts.At(end).Is(".", ":") && ts.At(end+1).Named() {
		end += 2
	}
	return lex.SQL("[NULL]"), end
}

// bang is Spark's other NOT.
func bang(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("!") {
		return lex.SQL("NOT"), i + 1
	}
	return nil, 0
}

// longInterval turns Spark's INTERVAL 1 DAY 2 HOURS into a sum.
func longInterval(ts lex.Tokens, i int) (lex.Tokens, int) {
	end := i + 1
	var terms lex.Tokens
	for ; ts[i].Is("interval") && ts.At(end).Constant() && ts.At(end+1).Is(units...); end += 2 {
		terms = slices.Concat(terms, lex.SQL("+ INTERVAL"), ts[end:end+2])
	}
	if end <= i+3 {
		return nil, 0
	}
	return lex.Concat(lex.SQL("("), terms[1:], lex.SQL(")")), end
}

// aliasList drops the names in Spark's explode(m) AS (k, v), which leaves the result's columns open.
func aliasList(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i-1, ")", "as", "(") && ts.At(i+2).Named() && ts.Has(i+3, ",") {
		return nil, ts.Close(i+1) + 1
	}
	return nil, 0
}

// top turns Snowflake's TOP n into DISTINCT ON, which likewise keeps filters from moving inside.
func top(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, "distinct", "top") {
		i++
	}
	if ts[i].Is("top") && ts.At(i-1).Is("select", "distinct") && ts.At(i+1).Kind == lex.Number {
		return lex.SQL("DISTINCT ON (NULL)"), i + 2
	}
	return nil, 0
}

// defaultSchema spells out Snowflake's db..table.
func defaultSchema(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, ".", ".") {
		return lex.SQL(".PUBLIC."), i + 2
	}
	return nil, 0
}

// lateralJoin gives Snowflake's JOIN without ON a condition.
func lateralJoin(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts[i].Is("join") || ts[max(i-3, 0):i].Contains("cross", "natural", "asof") {
		return nil, 0
	}
	end := ts.Find(i+1, "on", "using", ",", "join", "left", "right", "full", "inner", "cross", "where", "group", "having",
		"qualify", "order", "limit", "union", "except", "intersect", "minus")
	if ts.At(end).Is("on", "using") {
		return nil, 0
	}
	return lex.Concat(ts[i:end], lex.SQL("ON TRUE")), end
}

// matchCondition moves the inequality of Snowflake's ASOF JOIN into ON.
func matchCondition(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts.Has(i, "match_condition", "(") {
		return nil, 0
	}
	end := min(ts.Close(i+1)+1, len(ts))
	out := lex.Concat(lex.SQL("ON"), ts[i+1:end])
	if ts.Has(end, "on") {
		return append(out, lex.SQL("AND")...), end + 1
	}
	return out, end
}

// structFields drops the names in Spark's struct(a AS b).
func structFields(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts.Has(i, "struct", "(") {
		return nil, 0
	}
	out := slices.Clone(ts[i : i+2])
	for n, field := range ts.Inside(i + 1).Split(",") {
		if n > 0 {
			out = append(out, lex.SQL(",")...)
		}
		out = append(out, field[:field.Find(0, "as")]...)
	}
	return out, ts.Close(i + 1)
}

// connectBy reads Snowflake's hierarchies, which need the whole table, when no WHERE precedes them.
func connectBy(ts lex.Tokens, i int) (lex.Tokens, int) {
	switch {
	case ts[i].Is("connect_by_root") && ts.At(i+1).Named():
		return nil, i + 1
	case ts.Has(i, "start", "with"), ts.Has(i, "connect", "by"):
		return lex.SQL(wholeInput), ts.Find(i, "where", "group", "order", "limit", "union", "qualify")
	}
	return nil, 0
}

// selectInto drops the variables of SELECT a INTO :b FROM t.
func selectInto(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("into") {
		return nil, ts.Find(i+1, "from")
	}
	return nil, 0
}
