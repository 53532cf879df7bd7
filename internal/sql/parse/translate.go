package parse

import (
	"slices"
	"strings"

	"floorplan/internal/sql/lex"
)

// anyPattern is the function that stands for the list in LIKE ANY (…).
const anyPattern = "any_pattern"

// A rule rewrites the tokens at i. It returns their replacement and where they end, or an end of
// 0 when it does not apply. The rules run one after another, each over the whole query.
type rule func(ts lex.Tokens, i int) (replacement lex.Tokens, end int)

var (
	translated = []rule{
		phrases(map[string]string{"minus": "EXCEPT", "rlike": "~", "regexp": "~", "not rlike": "!~", "not regexp": "!~", "==": "="}),
		timeTravel, nullTreatment, withinGroup, likeAny, namedArgument, tableFunction, identifier, scalarRows, bareValues,
		reshaping, sample, castType, typePrecision, specialCall, bareAlias, reservedName, intervalRange,
	}
	rules = map[lex.Dialect][]rule{
		lex.BigQuery: {wildcardTable, qualifyAlone, structStar},
		lex.Postgres: {monetInterval, nullTreatment},
		lex.Trino:    append([]rule{phrases(map[string]string{"group by distinct": "GROUP BY", "with ties": "ONLY"}), onOverflow}, translated...),
		lex.Spark: append([]rule{
			phrases(map[string]string{
				"<=>": "IS NOT DISTINCT FROM", "div": "//", "left semi": "SEMI", "left anti": "ANTI", "* except (": "* EXCLUDE (",
				"with rollup": ", ROLLUP(NULL)", "with cube": ", ROLLUP(NULL)", "grouping sets": ", GROUPING SETS",
			}), lateralView, distribution, jsonPath, bang, longInterval, aliasList, structFields,
		}, translated...),
		lex.Snowflake: append([]rule{
			phrases(map[string]string{"directed join": "JOIN"}), jsonPath, top, defaultSchema, lateralJoin, matchCondition, connectBy, selectInto,
		}, translated...),
	}
)

// translate writes a query as its parser takes it.
func translate(d lex.Dialect, ts lex.Tokens) string {
	for _, rewrite := range rules[d] {
		out := make(lex.Tokens, 0, len(ts))
		for i := 0; i < len(ts); {
			if replacement, end := rewrite(ts, i); end > 0 {
				out, i = append(out, replacement...), end
			} else {
				out, i = append(out, ts[i]), i+1
			}
		}
		ts = out
	}
	return ts.Join(func(_ int, t lex.Token) string {
		switch {
		case t.Kind == lex.Quoted && d != lex.BigQuery:
			return quote(t.Name())
		case t.Kind == lex.Word && d != lex.BigQuery && t.Text[0] <= '9': // 2024_q1, or Snowflake's $1
			return quote(t.Text)
		case t.Kind == lex.Word && d == lex.Snowflake:
			return d.Fold(t.Text, false)
		}
		return t.Text
	})
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// phrases replaces fixed sequences of keywords and symbols.
func phrases(replacements map[string]string) rule {
	type phrase struct {
		words       []string
		replacement lex.Tokens
	}
	var all []phrase
	for from, to := range replacements {
		all = append(all, phrase{strings.Fields(from), lex.SQL(to)})
	}
	return func(ts lex.Tokens, i int) (lex.Tokens, int) {
		for _, p := range all {
			// A word where a value is due is a name or a function, not an operator.
			if ts.Has(i, p.words...) && (ts[i].Kind == lex.Symbol || followsValue(ts, i)) {
				return p.replacement, i + len(p.words)
			}
		}
		return nil, 0
	}
}

// followsValue reports whether the token before i ends an expression or a table.
func followsValue(ts lex.Tokens, i int) bool {
	before := ts.At(i - 1)
	if before.Kind == lex.Symbol {
		return before.Depth() < 0
	}
	return i > 0 && !before.Is("select", "where", "and", "or", "not", "when", "then", "else", "on", "by", "as", "from", "join", "having", "distinct")
}

// timeTravel drops AT(…), BEFORE(…) and [FOR] VERSION AS OF n.
func timeTravel(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("at", "before") && ts.Has(i+1, "(") && ts.Has(i+3, "=>") {
		return nil, ts.Close(i+1) + 1
	}
	if ts[i].Is("for") {
		i++
	}
	if !ts.At(i).Is("version", "timestamp", "system_time", "system_version") || !ts.Has(i+1, "as", "of") {
		return nil, 0
	}
	if i += 3; ts.At(i).Kind == lex.Word {
		i++
	}
	if ts.Has(i, "(") {
		i = ts.Close(i)
	}
	return nil, i + 1
}

// nullTreatment drops IGNORE NULLS and FROM FIRST.
func nullTreatment(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("ignore", "respect") && ts.Has(i+1, "nulls") ||
		ts.Has(i-1, ")", "from") && ts.At(i+1).Is("first", "last") && ts.At(i+2).Is("over", "ignore", "respect") {
		return nil, i + 2
	}
	return nil, 0
}

// withinGroup turns f(a) WITHIN GROUP (ORDER BY b) into f(a ORDER BY b).
func withinGroup(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, ")", "within", "group", "(") {
		return nil, i + 4
	}
	return nil, 0
}

func likeAny(ts lex.Tokens, i int) (lex.Tokens, int) {
	switch {
	case !ts.At(i-1).Is("like", "ilike") || !ts.Has(i+1, "("):
	case ts[i].Is("any", "some") && !ts.Has(i-2, "not"):
		return lex.SQL(anyPattern), i + 1
	case ts[i].Is("any", "some", "all"):
		return lex.SQL("patterns"), i + 1
	}
	return nil, 0
}

// namedArgument drops the name in input => x, which may be a reserved word.
func namedArgument(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Kind == lex.Word && ts.Has(i+1, "=>") {
		return nil, i + 2
	}
	return nil, 0
}

// tableFunction turns TABLE(f(x)) into a call of its own.
func tableFunction(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.Has(i, "table", "(") && !ts.At(i+2).Fixed {
		return lex.SQL("rows_of"), i + 1
	}
	return nil, 0
}

// identifier turns IDENTIFIER('a.b') and TABLE('a.b') into a.b.
func identifier(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts[i].Is("identifier", "table") || !ts.Has(i+1, "(") || !ts.At(i+2).Fixed || !ts.Has(i+3, ")") {
		return nil, 0
	}
	_, name := lex.Decode(lex.Spark, ts[i+2].Text)
	return slices.DeleteFunc(lex.SQL(name), lex.Token.Constant), i + 4
}

// bareValues puts FROM VALUES (…) in parentheses.
func bareValues(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts.At(i-1).Is("from", "join") || !ts.Has(i, "values", "(") {
		return nil, 0
	}
	end := min(ts.Close(i+1)+1, len(ts))
	return lex.Concat(lex.SQL("("), ts[i:end], lex.SQL(")")), end
}

// duckReserved are words that DuckDB keeps for itself, and that other engines allow as names.
var duckReserved = strings.Fields(`analyse analyze asymmetric at both check collation column columns constraint default deferrable
	describe do foreign freeze generated glob initially isnull lambda notnull only overlaps positional primary references returning show
	similar summarize symmetric unique unpack variadic verbose`)

// reservedName quotes such a word, and any keyword that stands where only a name can.
func reservedName(ts lex.Tokens, i int) (lex.Tokens, int) {
	t, before, after := ts[i], ts.At(i-1), ts.At(i+1)
	endsItem := after.Is(",", "from", ")", "as", "=", "<", ">", "<=", ">=", ".", "->", "-", "+", "*", "/", "::", "is") || after.Kind == lex.End
	switch {
	case t.Kind != lex.Word:
		return nil, 0
	case t.Is(duckReserved...) && !after.Is("(", "time", "to") && !before.Is("rows", "row", "(") || t.Is(duckReserved...) && before.Is("(") && after.Is(",", ")", "."):
	case t.Is("offset", "limit", "end", "desc", "window", "array", "pivot", "order", "group", "left", "right") && endsItem && !followsValue(ts, i):
	default:
		return nil, 0
	}
	return lex.Tokens{{Kind: lex.Quoted, Spaced: t.Spaced, Text: quote(strings.ToUpper(t.Text))}}, i + 1
}

var units = strings.Fields("year years month months week weeks day days hour hours minute minutes second seconds")

// intervalRange makes INTERVAL '1-2' YEAR TO MONTH an unknown value, and moves the sign of INTERVAL -1 DAY.
func intervalRange(ts lex.Tokens, i int) (lex.Tokens, int) {
	switch {
	case !ts[i].Is("interval"):
	case ts.At(i+2).Is(units...) && ts.Has(i+3, "to"):
		return lex.SQL("some_interval()"), i + 5
	case ts.Has(i+1, "-") && ts.At(i+2).Constant():
		return lex.SQL("-INTERVAL"), i + 2
	}
	return nil, 0
}

// castType drops the parameters of a nested type: ARRAY<INT>, or Trino's MAP(VARCHAR, ARRAY(INT)).
func castType(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts.At(i-1).Is("as", "::") || !ts[i].Is("array", "map", "struct", "row", "object") {
		return nil, 0
	}
	switch {
	case ts.Has(i+1, "<"):
		return lex.SQL("nested"), ts.Find(i)
	case ts.Has(i+1, "("):
		return lex.SQL("nested"), ts.Close(i+1) + 1
	case ts.Has(i-1, "::") || ts.Has(i+1, ")"):
		return lex.SQL("nested"), i + 1
	}
	return nil, 0
}

// typePrecision drops the 3 of TIMESTAMP(3) WITH TIME ZONE, which the parser refuses.
func typePrecision(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts.At(i-2).Is("as", "::") && ts.At(i-1).Is("timestamp", "time") && ts[i].Is("(") {
		return nil, ts.Close(i) + 1
	}
	return nil, 0
}

var keywordCalls = strings.Fields("struct map collate window time timestamp char int bigint smallint float double decimal boolean")

// bareAlias puts AS before an alias that DuckDB takes only after one, as in SELECT date(ts) day.
func bareAlias(ts lex.Tokens, i int) (lex.Tokens, int) {
	if (ts[i].Is(units...) || ts[i].Is("quarter", "filter", "within", "rows")) && followsValue(ts, i) && ts.At(i+1).Is(",", "from") &&
		!ts[max(i-4, 0):i].Contains("interval", "to") {
		return lex.Concat(lex.SQL("AS"), ts[i:i+1]), i + 1
	}
	return nil, 0
}

// specialCall renames the functions for which DuckDB has syntax of its own.
func specialCall(ts lex.Tokens, i int) (lex.Tokens, int) {
	switch {
	case !ts.Has(i+1, "("):
	case ts[i].Is("array"):
		return lex.SQL("list_value"), i + 1
	case ts[i].Is("date"):
		return lex.SQL("to_date"), i + 1
	case followsValue(ts, i) || ts.At(i-1).Is("as", "::"):
	case ts[i].Is(keywordCalls...), ts[i].Is("like", "ilike") && !ts.Has(i-1, "not"),
		ts[i].Is("any", "some") && !ts.At(i-1).Is("=", "<>", "!=", "<", "<=", ">", ">="),
		ts[i].Is("position", "extract", "exists") && !ts.At(i+2).Is("select", "with", "(") && ts.Has(ts.Find(i+2, ","), ","):
		return lex.SQL(quote(strings.ToLower(ts[i].Text))), i + 1
	}
	return nil, 0
}

// scalarRows reduces Trino's VALUES 1, 2 to one row in parentheses.
func scalarRows(ts lex.Tokens, i int) (lex.Tokens, int) {
	if !ts[i].Is("values") || i > 0 && !ts.Has(i-1, "(") || ts.At(i+1).Is("(", ")", ",") {
		return nil, 0
	}
	return lex.Concat(lex.SQL("VALUES ("), ts[i+1:ts.Find(i+1, ",")], lex.SQL(")")), ts.Find(i)
}

// wholeInput stands for any clause that reads all of a table and makes other columns of it.
const wholeInput = "UNPIVOT (a FOR b IN (c))"

// reshaping replaces each engine's PIVOT, UNPIVOT and MATCH_RECOGNIZE.
func reshaping(ts lex.Tokens, i int) (lex.Tokens, int) {
	if ts[i].Is("pivot", "unpivot", "match_recognize") && ts.Has(i+1, "(") && followsValue(ts, i) {
		return lex.SQL(wholeInput), ts.Close(i+1) + 1
	}
	return nil, 0
}

// sample replaces each engine's TABLESAMPLE, and moves an alias that follows it to before it.
func sample(ts lex.Tokens, i int) (lex.Tokens, int) {
	open := i + 1
	if ts.At(open).Is("bernoulli", "row", "system", "block") {
		open++
	}
	if !ts[i].Is("sample", "tablesample") || !ts.Has(open, "(") || !followsValue(ts, i) {
		return nil, 0
	}
	end := ts.Close(open) + 1
	if ts.At(end).Is("repeatable", "seed") {
		end = ts.Close(end+1) + 1
	}
	alias := ts.Alias(end)
	return lex.Concat(alias, lex.SQL("TABLESAMPLE (1)")), end + len(alias)
}
