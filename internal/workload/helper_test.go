package workload

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"floorplan/internal/querylog"
	"floorplan/internal/schema"
	"floorplan/internal/sql/lex"
	"floorplan/internal/value"
	"floorplan/internal/workload/workloadtest"
)

var (
	integer = value.Type{Kind: value.Int, Bits: 64}
	text    = value.Type{Kind: value.String}
	events  = Table{Name: "t", Schema: schema.Schema{
		{Path: schema.Path{"id"}, Type: integer},
		{Path: schema.Path{"n"}, Type: integer},
		{Path: schema.Path{"s"}, Type: text},
		{Path: schema.Path{"ts"}, Type: value.Type{Kind: value.Timestamp, Unit: time.Microsecond}},
		{Path: schema.Path{"d"}, Type: value.Type{Kind: value.Date}},
		{Path: schema.Path{"price"}, Type: value.Type{Kind: value.Decimal, Precision: 9, Scale: 2}},
		{Path: schema.Path{"f"}, Type: value.Type{Kind: value.Float, Bits: 32}},
		{Path: schema.Path{"ok"}, Type: value.Type{Kind: value.Bool}},
		{Path: schema.Path{"geo", "city"}, Type: text},
		{Path: schema.Path{"geo", "zip"}, Type: integer},
		{Path: schema.Path{"items", "sku"}, Type: text, Repeated: true},
		{Path: schema.Path{"items", "count"}, Type: integer, Repeated: true},
	}}
	dialects = []lex.Dialect{lex.DuckDB, lex.Postgres, lex.BigQuery, lex.Spark, lex.Trino, lex.Snowflake}
)

func read(t testing.TB, d lex.Dialect, content string) *Log {
	t.Helper()
	log, err := Read(t.Context(), querylog.Source{Path: "log", Reader: strings.NewReader(content), Dialect: d})
	if err != nil {
		t.Fatal(err)
	}
	log.Now = time.Date(2026, 3, 31, 10, 30, 0, 0, time.UTC)
	return log
}

func use(t *testing.T, d lex.Dialect, content string) Usage {
	t.Helper()
	binding := read(t, d, content).Bind(events)
	usage, err := binding.Usage(0)
	if c := binding.Coverage(); err != nil || c.Understood != c.Total {
		t.Errorf("%s: %s\n%v %v", d, content, err, c.Reasons)
	}
	return usage
}

// filters writes each scan's filter, with what could not be part of it.
func filters(u Usage) string {
	var scans []string
	for _, scan := range u.Scans {
		described := workloadtest.SQL(scan.Filter, events.Schema)
		for _, b := range scan.Blind {
			described += fmt.Sprintf(" [blind %s: %s]", b.Text, workloadtest.SQL(b.Filter, events.Schema))
		}
		for _, u := range scan.Unread {
			described += " [unread " + u.Text + "]"
		}
		for _, p := range scan.Unbound {
			described += fmt.Sprintf(" [unbound %s %d %t %t]", events.Schema[p.Column].Name(), p.Equal, p.Lower, p.Upper)
		}
		scans = append(scans, described)
	}
	return strings.Join(scans, " | ")
}

// check runs cases, one to a line, of the form "SQL ==> what describe says of it".
func check(t *testing.T, d lex.Dialect, prefix string, describe func(Usage) string, cases string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		sql, want, _ := strings.Cut(strings.TrimSpace(line), " ==>")
		if d == lex.BigQuery || d == lex.Spark {
			sql = strings.ReplaceAll(sql, "´", "`")
		}
		if got := describe(use(t, d, prefix+sql)); got != strings.TrimSpace(want) {
			t.Errorf("%s: %s\n got %s\nwant%s", d, sql, got, want)
		}
	}
}
