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
		timeTravel, nullTreatment, withinGroup, likeAny, namedArgument, tableFunction, identifier, bareValues, castType, reservedName, intervalRange,
	}
	rules = map[lex.Dialect][]rule{
		lex.BigQuery: {wildcardTable, qualifyAlone, structStar},
		lex.Postgres: {monetInterval},
		lex.Trino:    append([]rule{phrases(map[string]string{"group by distinct": "GROUP BY"}), onOverflow}, translated...),
		lex.Spark: append([]rule{
			phrases(map[string]string{
				"<=>": "IS NOT DISTINCT FROM", "div": "//", "left semi": "SEMI", "left anti": "ANTI", "* except (": "* EXCLUDE (",
				"with rollup": ", ROLLUP(NULL)", "with cube": ", ROLLUP(NULL)",
			}), lateralView, distribution, jsonPath, bang, longInterval, aliasList,
		}, translated...),
		lex.Snowflake: append([]rule{
			phrases(map[string]string{"sample (": "TABLESAMPLE (", "sample row": "TABLESAMPLE", "sample block": "TABLESAMPLE",
				"sample system": "TABLESAMPLE", "sample bernoulli": "TABLESAMPLE", "in ( any": "IN ( NULL"}),
			jsonPath, top, defaultSchema, lateralJoin, matchCondition,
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
		case t.Kind == lex.Word && d != lex.BigQuery && t.Text[0] <= '9':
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
	describe do foreign freeze generated glob initially isnull lambda notnull only overlaps placing positional primary references returning show
	similar summarize symmetric unique unpack variadic verbose`)

// reservedName quotes such a word, and any keyword that stands where only a name can.
func reservedName(ts lex.Tokens, i int) (lex.Tokens, int) {
	t, before, after := ts[i], ts.At(i-1), ts.At(i+1)
	endsItem := after.Is(",", "from", ")", "as", "=", "<", ">", "<=", ">=", ".") || after.Kind == lex.End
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
