package interop

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// grammar writes queries on the tables a and b. <name> is a random choice of that name's forms,
// and @ is one of the aliases x and y.
var grammar = map[string][]string{
	"query": {
		"SELECT x.k, y.k FROM <rows> x <join> <rows> y ON x.i = y.i AND <condition> WHERE <condition>",
		"SELECT x.k, y.k FROM <rows> x <join> <rows> y USING (i) WHERE <condition> AND i <compare> <number>",
		"SELECT x.k FROM <rows> x WHERE <not> EXISTS (FROM <rows> y WHERE x.i = y.i AND <condition>) AND x.i <compare> <number>",
		"SELECT x.k FROM a x WHERE x.i <not> IN (SELECT i FROM b y WHERE y.i <compare> <number>)",
		"SELECT x.k FROM a x WHERE <own>", "SELECT x.k FROM a x WHERE <own> AND <own>",
	},
	"rows": {
		"a", "b", "a", "b", "(FROM a WHERE i <compare> <number>)", "(FROM b ORDER BY k LIMIT 40)", "(FROM a UNION ALL FROM b)",
		"(SELECT * REPLACE (rank() OVER (ORDER BY k) % 5 AS i) FROM a)", "(FROM a EXCEPT FROM b)",
	},
	"join":      {"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"condition": {"<test>", "<test>", "NOT (<condition>)", "(<test> OR <condition>)", "(<test> AND <condition>)"},
	"own":       {"<condition>"},
	"test": {
		"@.i <compare> <number>", "@.m <compare> <number>", "@.f <compare> <number>", "@.i + 1 <compare> <number>",
		"@.i <not> IN (<number>, <number>)", "@.m <not> BETWEEN <number> AND <number>", "@.i IS <not> NULL", "(@.i > 1) IS <not> TRUE",
		"@.i IS <not> DISTINCT FROM <number>", "@.i::DOUBLE <compare> <number>", "@.m::INT <compare> <number>", "coalesce(@.i, 1) = 1",
		"@.i <compare> @.i", "@.m <compare> @.i",
		"@.s <not> LIKE <pattern>", "@.s <compare> <pattern>", "@.ts <compare> <time>", "@.d <compare> <time>", "@.ts::DATE <compare> <time>",
		"date_trunc(<unit>, @.ts) <compare> <time>", "date_trunc(<unit>, @.d) <compare> <time>", "year(@.d) <compare> 2025.5",
	},
	"not":     {"", "NOT"},
	"compare": {"=", "!=", "< ", "<= ", ">", ">="},
	"number":  {"0", "1", "2", "-1", "0.1", "1.5", "1e-1", "0.105", "3 / 2", "0.3 - 0.2", "NULL", "99999999999999999999"},
	"pattern": {"'a%'", "'a_'", "'a'", "'%b'", "'a%c'", "''", "'%'"},
	"unit":    {"'hour'", "'day'", "'week'", "'month'", "'quarter'"},
	"time": {
		"DATE '2026-01-01'", "'2025-12-31 18:00:00'", "TIMESTAMP '2025-12-29 06:00:00'", "DATE '2026-01-31' - INTERVAL 1 MONTH",
		"'2025-12-29'", "TIMESTAMPTZ '2026-01-01 06:00:00+06'",
	},
}

var nonterminal = regexp.MustCompile(`<[a-z]+>|@`)

func generate(random *rand.Rand, symbol string, aliases []string) string {
	form := grammar[symbol][random.IntN(len(grammar[symbol]))]
	if symbol == "own" {
		aliases = aliases[:1]
	}
	return nonterminal.ReplaceAllStringFunc(form, func(next string) string {
		if next == "@" {
			return aliases[random.IntN(len(aliases))]
		}
		return generate(random, strings.Trim(next, "<>"), aliases)
	})
}

func TestRandomQueriesNeedNoRowThatWeFilter(t *testing.T) {
	d := openDuck(t)
	d.exec("SET threads = 1; PRAGMA disable_optimizer") // The plain meaning of a query is the reference.
	for seed, table := range []string{"a", "b"} {
		pick := func(column int, choices string) string {
			return fmt.Sprintf("[%s, NULL][1 + (hash(k, %d) %% (1 + len([%[1]s])))::INT]", choices, 10*seed+column)
		}
		d.exec("CREATE TABLE %s AS SELECT k, %s AS i, %s::DECIMAL(9, 2) AS m, %s::FLOAT AS f, %s AS s, %s::DATE AS d, %s AS ts FROM range(60) r(k)", table,
			pick(0, "-1, 0, 1, 2, 3"), pick(1, "-1, 0.1, 0.11, 1.5, 2"), pick(2, "'0.1', '1.5', '-0.0', 'nan', 'inf', '-inf'"),
			pick(3, "'', 'a', 'ab', 'abc', 'b'"), pick(4, "'2025-12-28', '2025-12-29', '2025-12-31', '2026-01-01', '2026-01-05'"),
			"TIMESTAMP '2025-12-28' + to_hours(6 * "+pick(5, "0, 4, 5, 15, 16, 17, 32")+")")
	}
	random := rand.New(rand.NewPCG(1, 2))
	queries := make([]string, 300)
	for i := range queries {
		queries[i] = generate(random, "query", []string{"x", "y"})
	}
	filtered := 0
	for i, scans := range ourScans(d, queries) {
		checkNothingFalse(d, queries[i], scans)
		for _, s := range scans {
			if s.Filter != "true" {
				filtered++
			}
		}
	}
	if t.Logf("%d scans have filters", filtered); filtered < len(queries)/2 {
		t.Error("too few scans have filters for the test to mean much")
	}
}
