package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type coverage struct{ Total, Understood int }

func TestPublicQueriesAreUnderstood(t *testing.T) {
	for _, c := range []struct {
		file, dialect string
		share         float64
	}{{"spider2-bigquery", "bigquery", 0.97}, {"public-bi", "postgres", 0.97}, {"spider2-snowflake", "snowflake", 0.9}} {
		log := filepath.Join(peer(t, "FLOORPLAN_SAMPLES"), "sql", c.file+".jsonl")
		got := floorplanJSON[struct{ Queries coverage }](t, "workload", "--queries", log, "--dialect", c.dialect).Queries
		if t.Logf("%s: %+v", c.file, got); got.Total < 100 || float64(got.Understood) < c.share*float64(got.Total) {
			t.Errorf("%s: understood too few", c.file)
		}
	}
}

// ourScan is one scan as floorplan sees it, its filter written as SQL.
type ourScan struct {
	Query         int
	Table, Filter string
	Columns       []string
}

func (d duck) list(format string, args ...any) []string {
	d.t.Helper()
	return strings.Split(d.text("SELECT string_agg(cell, chr(1)) FROM (%s) cells(cell)", fmt.Sprintf(format, args...)), "\x01")
}

// ourScans binds queries to the database's tables, and returns the scans of each.
func ourScans(d duck, queries []string) [][]ourScan {
	dir := d.t.TempDir()
	log := filepath.Join(dir, "queries.sql")
	if err := os.WriteFile(log, []byte(strings.Join(queries, ";\n")), 0o600); err != nil {
		d.t.Fatal(err)
	}
	args := []string{"run", "-C", "..", "./internal/workload/workloadtest/filters", log}
	for _, table := range d.list("SELECT table_name FROM duckdb_tables()") {
		args = append(args, filepath.Join(dir, table+".parquet"))
		d.exec("COPY (FROM %s LIMIT 1) TO '%s'", table, args[len(args)-1])
	}
	var found struct {
		Queries coverage
		Scans   []ourScan
	}
	if err := json.Unmarshal(run(d.t, "go", args...), &found); err != nil {
		d.t.Fatal(err)
	}
	without := floorplanJSON[struct{ Queries coverage }](d.t, "workload", "--queries", log).Queries
	if all := (coverage{len(queries), len(queries)}); found.Queries != all || without != all {
		d.t.Fatalf("understood %+v with schemas and %+v without, of %d", found.Queries, without, len(queries))
	}
	scans := make([][]ourScan, len(queries))
	for _, s := range found.Scans {
		scans[s.Query] = append(scans[s.Query], s)
	}
	return scans
}

// checkNothingFalse runs a query on only the rows and columns that floorplan says it needs.
func checkNothingFalse(d duck, query string, scans []ourScan) {
	const digest = "SELECT count(*) || ' ' || coalesce(sum(hash(answer::VARCHAR)), 0) FROM (%s\n) answer"
	want := d.text(digest, query)
	filters, columns := map[string][]string{}, map[string][]string{}
	for _, s := range scans {
		filters[s.Table], columns[s.Table] = append(filters[s.Table], s.Filter), append(columns[s.Table], s.Columns...)
	}
	for table := range filters {
		kept := d.list("SELECT column_name FROM duckdb_columns() WHERE table_name = '%s' ORDER BY column_index", table)
		for i, column := range kept {
			if !slices.Contains(columns[table], column) {
				kept[i] = fmt.Sprintf("if(false, %s, NULL) AS %[1]s", column)
			}
		}
		d.exec("CREATE TEMP VIEW %s AS SELECT %s FROM memory.main.%[1]s WHERE %[3]s", table, strings.Join(kept, ", "), strings.Join(filters[table], " OR "))
		defer d.exec("DROP VIEW temp.main.%s", table)
	}
	if got := d.text(digest, query); got != want {
		d.t.Errorf("the answer changes under %v:\n%s", scans, query)
	}
}

// planNode is an operator of EXPLAIN (FORMAT JSON).
type planNode struct {
	Children []planNode
	Info     struct {
		Table   string
		Filters json.RawMessage
	} `json:"extra_info"`
}

// notConstant matches what statistics cannot prune with: run-time filters, and functions of a column.
var notConstant = regexp.MustCompile(`^$|Dynamic|BF\(|~~|[a-z_"]\(|\(\w+ [-+*/] |\(\w+ [<>=!]+ [a-z]`)

// pushed yields the constant filters of each scan in a plan.
func (n planNode) pushed(yield func(table string, filters []string)) {
	var filters []string
	if json.Unmarshal(n.Info.Filters, &filters) != nil && n.Info.Filters != nil {
		filters = make([]string, 1)
		_ = json.Unmarshal(n.Info.Filters, &filters[0]) // A single filter is not in a list.
	}
	for i, f := range filters {
		filters[i] = strings.ReplaceAll(f, "optional: ", "")
	}
	yield(n.Info.Table, slices.DeleteFunc(filters, notConstant.MatchString))
	for _, child := range n.Children {
		child.pushed(yield)
	}
}

// checkNothingMissed requires, for each scan in DuckDB's plan, one of ours that tests the same
// columns and passes no row that DuckDB's filters drop. It returns how many filters it compared.
func checkNothingMissed(d duck, name, query string, scans []ourScan) (compared int) {
	var kind, text string
	var plan []planNode
	if err := d.db.QueryRow("EXPLAIN (FORMAT JSON) "+query).Scan(&kind, &text); err != nil {
		d.t.Fatal(err)
	} else if err := json.Unmarshal([]byte(text), &plan); err != nil {
		d.t.Fatal(err)
	}
	firstColumn := regexp.MustCompile(`[a-z]+_\w+`)
	plan[0].pushed(func(table string, filters []string) {
		// DuckDB adds IS NOT NULL to the keys of some joins.
		filters = slices.DeleteFunc(filters, func(f string) bool {
			return strings.HasSuffix(f, "IS NOT NULL)") && !strings.Contains(query, strings.Trim(f, "()"))
		})
		if compared += len(filters); len(filters) == 0 {
			return
		}
		if !slices.ContainsFunc(scans, func(s ourScan) bool {
			return "memory.main."+s.Table == table &&
				!slices.ContainsFunc(filters, func(f string) bool { return !strings.Contains(s.Filter, firstColumn.FindString(f)) }) &&
				d.text("SELECT count(*) FROM %s WHERE (%s) AND (%s) IS NOT TRUE", table, s.Filter, strings.Join(filters, " AND ")) == "0"
		}) {
			d.t.Errorf("%s: no scan of ours matches %s %v", name, table, filters)
		}
	})
	return compared
}

func TestFiltersAgreeWithDuckDBPlans(t *testing.T) {
	for suite, generator := range map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"} {
		t.Run(suite, func(t *testing.T) {
			d := openDuck(t)
			// Statistics would add filters that come from the data, and sharing would merge scans.
			d.exec("CALL %s(sf = 0.05); SET threads = 1", generator)
			d.exec("SET disabled_optimizers = 'statistics_propagation,join_filter_pushdown,common_subplan'")
			d.exec("DROP TABLE IF EXISTS dbgen_version")
			queries := d.list("SELECT rtrim(query, '; ' || chr(10)) FROM %s_queries() ORDER BY query_nr", suite)
			compared := 0
			for i, scans := range ourScans(d, queries) {
				compared += checkNothingMissed(d, fmt.Sprint("query ", i+1), queries[i], scans)
				checkNothingFalse(d, queries[i], scans)
			}
			if t.Logf("compared %d filters in %d queries", compared, len(queries)); compared < len(queries) {
				t.Error("too few filters were found in the plans")
			}
		})
	}
}
