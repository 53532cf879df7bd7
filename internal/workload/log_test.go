package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"floorplan/internal/querylog"
	"floorplan/internal/sql/lex"
)

func TestOneBadStatementCostsNoOther(t *testing.T) {
	deep := func(open, closer string, n int) string {
		return "SELECT " + strings.Repeat(open, n) + "1" + strings.Repeat(closer, n)
	}
	doubling := "WITH c0 AS (SELECT n FROM t)"
	for i := range 40 {
		doubling += fmt.Sprintf(", c%d AS (SELECT a.n FROM c%d a, c%[2]d b)", i+1, i)
	}
	for bad, reason := range map[string]string{
		"SELECT 'secret FROM t":                        "never closed",
		"SELECT /* secret FROM t":                      "never closed",
		"SELECT (n FROM t":                             "never closed",
		"SELECT n FROM t WHERE WHERE 'secret'":         "not valid bigquery SQL near \"WHERE\"",
		"SELECT 'O'Hara secret O'Neil' FROM t":         "not valid bigquery SQL",
		"SELECT missing FROM t":                        `has a column "missing"`,
		"CALL shop.refresh('secret')":                  "CALL runs SQL",
		deep("(", ")", 1_000_000):                      "more than 100000 tokens",
		deep("(", ")", 300):                            "nested more than 250",
		deep("((SELECT ", ")+1)", 30):                  "double parentheses",
		"SELECT 1" + strings.Repeat(" + 1", 4_000_000): "longer than 4 MiB",
		doubling + " SELECT n FROM c40":                "too complex",
	} {
		log := read(t, lex.BigQuery, where+"s = 'a';\n"+bad+";\n"+where+"s = 'b';\nSHOW TABLES")
		c := log.Bind(events).Coverage()
		if c.Total != 3 || c.Understood != 2 || c.LeftOut[querylog.NoQuery] != 1 || !strings.Contains(c.Reasons[0].Reason, reason) {
			t.Errorf("%.50s: got %.300v, want 2 of 3 and %q", bad, fmt.Sprintf("%#v", c), reason)
		}
		if shown, _ := json.Marshal(log.Summary()); strings.Contains(string(shown), "secret") {
			t.Errorf("a constant is shown: %s", shown)
		}
	}
}

func TestLongListsAreWithinTheLimits(t *testing.T) {
	list := make([]string, 100_000)
	for i := range list {
		list[i] = fmt.Sprint(2 * i)
	}
	scans := use(t, lex.DuckDB, where+"n IN ("+strings.Join(list, ", ")+");"+where+"n IN (1) -- few").Scans
	if len(scans[0].Filter.Set) != len(list) || scans[0].Shape != scans[1].Shape || scans[0].Shape.Text != "SELECT ? FROM t WHERE n IN (?)" {
		t.Errorf("got %d values, and the shapes %q and %q", len(scans[0].Filter.Set), scans[0].Shape.Text, scans[1].Shape.Text)
	}
}

func TestFilesWithoutSemicolons(t *testing.T) {
	got := filters(use(t, lex.DuckDB, where+"n = 1\nUNION ALL\n"+where+"n = 2\n\nWITH c AS (FROM t)\nSELECT 1 FROM c WHERE n = 3\n"+where+"n = 4"))
	if want := "n = 1 | n = 2 | n = 3 | n = 4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHistories(t *testing.T) {
	const query = "SELECT 1 FROM t WHERE d = CURRENT_DATE"
	for _, c := range []struct{ engine, content, table, leftOut string }{
		{"BigQuery", `project_id,creation_time,statement_type,cache_hit,error_result,total_bytes_processed,query
p,2026-08-01 12:00:00 UTC,SELECT,false,null,7,SELECT 1 FROM shop.t WHERE d = CURRENT_DATE # today
p,2026-08-01 12:00:00 UTC,SCRIPT,,,7,Q
p,2026-08-01 12:00:00 UTC,SELECT,true,,0,Q
p,2026-08-01 12:00:00 UTC,SELECT,false,"{""reason"":""stopped""}",0,Q`, "p.shop.t", "1 cache hit, 1 failure and 1 script parent"},
		{"Snowflake", `QUERY_TEXT;DATABASE_NAME;SCHEMA_NAME;EXECUTION_STATUS;START_TIME;BYTES_SCANNED
Q;DB;PUBLIC;SUCCESS;2026-07-31 23:00:00.000 -0700;7
Q;DB;PUBLIC;FAIL;2026-08-01 12:00:00.000 -0700;0`, "db.public.t", "1 failure"},
		{"Databricks", `{"statement_text": "Q AND s != \"a\" IS NOT NULL", "execution_status": "FINISHED", "start_time": "2026-08-01T12:00:00Z", "read_bytes": 7}
{"statement_text": "Q", "from_result_cache": true}`, "t", "1 cache hit"},
		{"Trino", `{"createTime": 1785585600.5, "metadata": {"query": "Q", "queryState": "FINISHED"}, "context": {"catalog": "hive", "schema": "shop"},
"statistics": {"physicalInputBytes": 7}} {"metadata": {"query": "Q", "queryState": "FAILED"}}`, "hive.shop.t", "1 failure"},
		{"Athena", `{"QueryExecutions": [{"QueryExecutionId": "a", "Query": "SELECT 1 FROM t WHERE d = ?", "ExecutionParameters": ["DATE '2026-08-01'"],
"QueryExecutionContext": {"Database": "shop"}, "Status": {"State": "SUCCEEDED"}, "Statistics": {"DataScannedInBytes": 7}}]}`, "shop.t", ""},
		{"DuckDB", "timestamp,type,message,bytes\n2026-08-01 12:00:00+00,QueryLog,Q\n2026-08-01 12:00:00+00,FileSystem,open", "t", "1 empty row"},
		{"any", "time,query\n2026-08-01,Q", "t", ""},
	} {
		log := read(t, lex.Postgres, strings.NewReplacer("Q ", query+" ", "Q\n", query+"\n", "Q;", query+";", `Q"`, query+`"`).Replace(c.content+"\n"))
		usage, err := log.Usage(events)
		summary := log.Summary()
		if got := filters(usage); err != nil || got != "d = '2026-08-01'" || !strings.EqualFold(summary.Tables[0].Name, c.table) {
			t.Errorf("%s: got %s on %s, %v", c.engine, got, summary.Tables[0].Name, err)
		}
		bytes := c.engine != "DuckDB" && c.engine != "any"
		if got := summary.Queries; got.Total != 1 || (got.UnderstoodBytes == 7) != bytes || listOmissions(got.LeftOut) != c.leftOut {
			t.Errorf("%s: got %s", c.engine, got)
		}
	}
}

func TestNamesakesStayApart(t *testing.T) {
	const both = "SELECT 1 FROM prod.t WHERE n = 1; SELECT 1 FROM dev.t WHERE n = 2; "
	for _, c := range []struct{ log, name, location, want string }{
		{both, "prod.t", "", "n = 1"},
		{both + "SELECT 1 FROM t", "prod.t", "", "n = 1"},
		{both, "t", "/lake/dev/t", "n = 2"},
		{both, "prod.t, dev.t", "", "n = 1 | n = 2"},
		{both, "t", "/lake/t", "several tables called t (dev.t and prod.t): choose with --name"},
		{both, "sales", "", "never reads sales, only dev.t and prod.t: give the table's name in the log with --name"},
		{"USE dev; SELECT 1 FROM t WHERE n = 2; USE prod; SELECT 1 FROM t WHERE n = 1", "prod.t", "", "n = 1"},
		{"FROM 'a/t/*.parquet' WHERE n = 1; FROM 'b/t/**/*.parquet' WHERE n = 2", "t", "/lake/b/t", "n = 2"},
		{"FROM 'lake/v2/*.parquet' WHERE n = 1", "t", "/home/lake/v2", "n = 1"},
		{"SELECT 1 FROM t WHERE prize = 1", "t", "", `did you mean "price"`},
	} {
		usage, err := read(t, lex.DuckDB, c.log).Usage(Table{Name: c.name, Location: c.location, Schema: events.Schema})
		if got := filters(usage); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %s: got %q, %v; want %s", c.log, c.name, got, err, c.want)
		}
	}
	if _, err := read(t, lex.DuckDB, "INSERT INTO t VALUES (1)").Usage(events); !errors.Is(err, ErrNotRead) {
		t.Errorf("got %v for a table that is only written", err)
	}
}

func TestLongLogsAreThinnedEvenly(t *testing.T) {
	const n = 3 * maxRuns
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var log Log
	for i := range n {
		// The constants alternate, which a fixed stride would miss.
		log.Add(querylog.Entry{SQL: fmt.Sprint(where, "n = ", i%2), Ran: start.Add(time.Duration(i) * time.Second)})
	}
	log.Add(querylog.Entry{SQL: where + "s = 'rare'", Ran: start})
	usage, err := log.Usage(events)
	if again, _ := log.Usage(events); err != nil || len(usage.Scans) > maxRuns || usage.Queries != n+1 || !reflect.DeepEqual(usage, again) {
		t.Fatalf("got %d scans for %v queries, %v", len(usage.Scans), usage.Queries, err)
	}
	var odd, early, rare float64
	for _, scan := range usage.Scans {
		odd += scan.Weight * float64(scan.Query%2)
		if scan.Query < n/2 {
			early += scan.Weight
		} else if scan.Query == n {
			rare += scan.Weight
		}
	}
	if math.Abs(odd/n-0.5) > 0.02 || math.Abs(early/n-0.5) > 0.001 || rare != 1 {
		t.Errorf("%v odd, %v early and %v rare of %d", odd, early, rare, n)
	}
}

func TestSwapTable(t *testing.T) {
	got, swapped := SwapTable("SELECT t.n, 'shop.t' FROM `p.shop.t` JOIN shop.t AS b USING (n), dev.t", []string{"p", "shop", "t"}, "`p.x.copy`")
	if want := "SELECT t.n, 'shop.t' FROM `p.x.copy` AS `t` JOIN `p.x.copy` AS b USING (n), dev.t"; got != want || !swapped {
		t.Errorf("got %s", got)
	}
}

// FuzzLog feeds the splitter, the translators, the resolver and the binder.
func FuzzLog(f *testing.F) {
	for i, seed := range []string{
		"WITH c(a) AS (FROM 't/n=1/*.parquet') SELECT * EXCLUDE (a) FROM c JOIN t USING (n) WHERE d IN (DATE '2026-01-01', DATE '2026-01-02')",
		"UPDATE t SET n = $1 FROM u WHERE s LIKE E'a\\_%' AND ts > now() - interval '1' day AND n = ANY (ARRAY[1, 2]) RETURNING *",
		"DECLARE a, b DATE DEFAULT '2026-01-01'; IF a > b THEN SELECT 1 FROM p-1.d.t*, UNNEST(items) WHERE DATE_DIFF(a, d, DAY) < 3; END IF",
		"INSERT OVERWRITE u SELECT x FROM t LATERAL VIEW explode(items) e AS x, y WHERE ts > now() - INTERVAL 1 DAY 2 HOURS SORT BY n",
		"MERGE INTO t USING (VALUES (1), (2)) v(k) ON id = k WHEN MATCHED AND substr(s, 1, 2) > 'ab' THEN UPDATE SET n = k /* c */",
		"SET a = 1; SELECT TOP 1 s:a.b FROM IDENTIFIER('t') AT(OFFSET => 1) JOIN TABLE(FLATTEN(input => s)) WHERE TO_CHAR(d, 'YYYY') = $a",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, dialect uint8, content string) {
		source := querylog.Source{Path: "log.sql", Reader: strings.NewReader(content), Dialect: dialects[int(dialect)%len(dialects)]}
		log, err := Read(t.Context(), source)
		if err != nil {
			return
		}
		if c := log.Summary().Queries; c.Understood > c.Total || c.Total == 0 || c.Understood < c.Total != (len(c.Reasons) > 0) {
			t.Errorf("inconsistent coverage: %#v", c)
		}
		if usage, err := log.Usage(events); err == nil && usage.Queries == 0 {
			t.Error("scans without queries")
		}
	})
}

// millionQueries writes a history of a thousand shapes.
func millionQueries(w io.Writer) {
	fmt.Fprintln(w, "start_time,query")
	for i := range 1_000_000 {
		fmt.Fprintf(w, `2026-08-%02d 12:00:00,"SELECT s, sum(price) AS total_%d FROM t JOIN u ON t.id = u.k WHERE ts >= TIMESTAMP '2026-07-%02d 00:00:00' `+
			`AND n IN (%d, %d) AND s = 'user-%d' GROUP BY s ORDER BY 2 DESC LIMIT 10"`+"\n", 1+i/40_000, i%1000, 1+i%28, i, i%97, i)
	}
}

func BenchmarkMillionQueries(b *testing.B) {
	var history strings.Builder
	millionQueries(&history)
	for _, d := range dialects {
		b.Run(string(d), func(b *testing.B) {
			b.SetBytes(int64(history.Len()))
			for b.Loop() {
				if usage, err := read(b, d, history.String()).Usage(events); err != nil || usage.Queries != 1e6 {
					b.Fatal(usage.Queries, err)
				}
			}
		})
	}
}

func TestLinesWithoutSemicolonsAreStatements(t *testing.T) {
	const log = "USE shop\nSELECT 1 FROM t WHERE n = 1\nDELETE FROM t WHERE n = 2\nSELECT 1 FROM t WHERE n = 3\nUPDATE t SET id = 1 WHERE n = 4"
	if got := filters(use(t, lex.Spark, log)); got != "n = 1 | n = 2 | n = 3 | n = 4" {
		t.Errorf("got %s", got)
	}
}

func TestQuotesThatSparkEscapesInCSV(t *testing.T) {
	for _, quote := range []string{`\"`, `""`} {
		log := strings.ReplaceAll("statement_text,read_bytes\n\"SELECT 1 FROM t WHERE s IN (¨a¨, ¨b¨)\",5\n", "¨", quote)
		if got := filters(use(t, "", log)); got != "(s = 'a' OR s = 'b')" {
			t.Errorf("with %s, got %s", quote, got)
		}
	}
}

func TestWhatIsNotSQLIsNotShown(t *testing.T) {
	const log = `2026-01-05 [7] secret_user LOG: statement: SELECT 1 FROM t;
		SELECT 1 FROM t WHERE # asked by secret.user
		n = 1;
		SELECT 1 FROM 's3://KEY:secret@lake/t/*.parquet';
		SELECT 1 FROM 's3://KEY:7/secret@lake/t/*.parquet';
		SELECT CASE s WHEN "secret" THEN 1 END FROM t;
		SELECT strpos("secret", s) FROM t WHERE n = 1`
	shown, _ := json.Marshal(read(t, lex.DuckDB, log).Bind(events).Coverage())
	if tables := read(t, lex.DuckDB, log).Summary().Tables; len(tables) != 2 || strings.Contains(string(shown)+tables[0].Name+tables[1].Name, "secret") {
		t.Errorf("got %s, and the tables %s and %s", shown, tables[0].Name, tables[1].Name)
	}
}

func TestABackslashInAnOrdinaryCSVStays(t *testing.T) {
	const log = "note,statement_text\n" + `"C:\","SELECT 1 FROM t WHERE s = 'a\""b\\'"` + "\n"
	if got := filters(use(t, "", log)); got != `s = 'a"b\'` {
		t.Errorf("got %s", got)
	}
}

func TestSparksEscapedQuoteBeforeASeparator(t *testing.T) {
	const log = "statement_text\n" + `"SELECT 1 FROM t WHERE s = 'a\",\"b'"` + "\n"
	if got := filters(use(t, "", log)); got != `s = 'a","b'` {
		t.Errorf("got %s", got)
	}
}
