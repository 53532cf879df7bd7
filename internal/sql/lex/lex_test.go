package lex

import (
	"slices"
	"strings"
	"testing"
)

var dialects = []Dialect{DuckDB, Postgres, BigQuery, Spark, Trino, Snowflake}

func split(t testing.TB, d Dialect, text string) []string {
	t.Helper()
	var statements []string
	for statement, err := range Split(d, strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		statements = append(statements, statement)
	}
	return statements
}

func TestSemicolonsWithinQuotesAndComments(t *testing.T) {
	for d, first := range map[Dialect]string{
		DuckDB:    `SELECT ';''', "a;", $x$;$x$ /* ; /* ; */ ; */ -- ;` + "\n",
		Postgres:  `SELECT E'\';', '\'`,
		BigQuery:  "SELECT \"\"\";\nselect \"\"\", ';\\'', `a;` # ;\n",
		Spark:     `SELECT ";\"", r'\'`,
		Trino:     `SELECT '\' /* /* ; */`,
		Snowflake: "SELECT $$;$$, ';\\'' // ;\n",
	} {
		if got := split(t, d, ";"+first+";; SELECT 2"); !slices.Equal(got, []string{first, "SELECT 2"}) {
			t.Errorf("%s: got %q", d, got)
		}
	}
}

func TestStatementsSpanBuffers(t *testing.T) {
	statement := "SELECT '" + strings.Repeat("some text that has a ; ", 5000) + "'"
	n := 3 * MaxBytes / len(statement)
	got := split(t, DuckDB, strings.Repeat(statement+";\n", n))
	if len(got) != n || len(slices.Compact(got)) != 1 {
		t.Errorf("got %d statements of %d", len(got), n)
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		written string
		kind    Kind
		want    string
	}{
		{DuckDB, `'a\n''b'`, String, `a\n'b`},
		{Postgres, `E'a\n\'b'`, String, "a\n'b"},
		{BigQuery, `r"a\d"`, String, `a\d`},
		{BigQuery, `'''a'b\u00e9'''`, String, "a'bé"},
		{Spark, `'a\_b'`, Broken, ""},
		{Trino, `X'6162'`, String, "ab"},
		{Snowflake, `'day={{ ds }}'`, Param, ""},
	} {
		if kind, got := Decode(c.dialect, c.written); kind != c.kind || got != c.want {
			t.Errorf("%s %s: got %q of kind %d", c.dialect, c.written, got, kind)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for i, seed := range []string{
		"SELECT $a$;$a$ FROM 'x.parquet' WHERE n IN (1, 2);\n.read y\nSELECT 'open;\nSELECT 3",
		"INSERT INTO t VALUES (1, E'\\''), (2, :'v') /* /* */ */; \\echo",
		"SELECT r'''a''', @p FROM p-1.d.2x* WHERE n IN UNNEST([-1, -2]) # c\nWITH a AS (SELECT {{ ref('t') }})",
		"SELECT \"a\", 1.5e-3BD, ${x}.t {% if %} %(a)s",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, dialect uint8, text string) {
		d, rest := dialects[int(dialect)%len(dialects)], text
		for _, statement := range split(t, d, text) {
			var found bool
			if _, rest, found = strings.Cut(rest, statement); !found {
				t.Fatalf("%q is not next in the text", statement)
			}
			var shape Shape
			if shape.Load(d, Scan(d, statement, nil)); shape.Tokens.Check(d) != nil {
				continue
			}
			slots := slices.DeleteFunc(slices.Clone(shape.Tokens), func(t Token) bool { return !t.Slot() })
			if !slices.EqualFunc(slots, shape.Constants().Unpack(), func(slot Token, members []string) bool {
				Decode(d, members[0])
				return slot.Text == members[0] && slices.Equal(slot.More, members[1:])
			}) {
				t.Errorf("the constants of %q were not kept", statement)
			}
		}
	})
}
