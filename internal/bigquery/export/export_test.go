package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/bigquery/client/bqtest"
	"floorplan/internal/bigquery/export"
)

var scope = export.Scope{Project: "my-project", ReaderProjects: []string{"readers"}, Location: bqtest.Location, Days: 30}

// project answers each view with a few rows, and refuses one.
func project(refused string) func(string) bqtest.Answer {
	const key = `{"table_catalog": "my-project", "table_schema": "d", "table_name": "t", `
	views := map[string][][]any{
		".TABLES":     {{key + `"ddl": "CREATE TABLE t (ts TIMESTAMP) PARTITION BY DATE(ts)"}`}},
		".COLUMNS":    {{key + `"column_name": "ts", "data_type": "TIMESTAMP"}`}},
		".PARTITIONS": {{key + `"partition_id": "20260101", "total_rows": 5}`}},
		".JOBS":       {{`{"query": "SELECT 1"}`}, {`{"query": "SELECT 2"}`}, {`{"query": "SELECT 3"}`}},
	}
	return func(sql string) bqtest.Answer {
		if strings.Contains(sql, refused) {
			return bqtest.Answer{Refusal: "accessDenied"}
		}
		for view, rows := range views {
			if strings.Contains(sql, view) {
				return bqtest.Answer{Rows: rows}
			}
		}
		return bqtest.Answer{}
	}
}

func TestExportIsReadBackAndSparesARefusedView(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "exports")
	files, err := export.Views(t.Context(), bqtest.Start(t, project("TABLE_STORAGE")).Connect(), scope, dir)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for _, file := range files {
		rows[filepath.Base(file.Path)] = file.Rows
		if info, err := os.Stat(file.Path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", file.Path, err)
		}
	}
	if _, has := rows["table_storage.jsonl"]; has || rows["jobs-my-project.jsonl"] != 3 || rows["jobs-readers.jsonl"] != 3 {
		t.Errorf("wrote %v", rows)
	}
	folder, err := catalog.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	tables, err := catalog.Load(folder)
	if err != nil || tables.Tables[0].Rows != 5 || tables.Tables[0].Today.Partition.Column != "ts" {
		t.Errorf("read back %+v, %v", tables, err)
	}
	if _, err := export.Views(t.Context(), nil, scope, dir); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second export gave %v", err)
	}
}

func TestRefusedJobsStopTheExportBeforeAnythingIsBilled(t *testing.T) {
	server, dir := bqtest.Start(t, project("`readers`")), filepath.Join(t.TempDir(), "exports")
	_, err := export.Views(t.Context(), server.Connect(), scope, dir)
	if _, statErr := os.Stat(dir); err == nil || !strings.Contains(err.Error(), "jobs-readers") || server.Jobs != nil || statErr == nil {
		t.Errorf("got %v after %d jobs", err, len(server.Jobs))
	}
}

func TestAnEmptyRegionIsAnError(t *testing.T) {
	server := bqtest.Start(t, func(string) bqtest.Answer { return bqtest.Answer{} })
	if _, err := export.Views(t.Context(), server.Connect(), scope, t.TempDir()); err == nil || !strings.Contains(err.Error(), "--location") {
		t.Errorf("got %v", err)
	}
}

func TestPrintedSQLParsesAndLiftsTheRowLimit(t *testing.T) {
	narrowed := scope
	narrowed.Datasets = []string{"d"}
	script := narrowed.Script(1 << 30)
	for _, statement := range script.Statements {
		if _, err := parser.ParseStatement(statement.SQL); err != nil || !strings.Contains(script.Shell, statement.SQL) {
			t.Errorf("%v in %s", err, statement.SQL)
		}
	}
	if len(script.Statements) != 8 || !strings.Contains(script.Shell, "--max_rows=100000000 --maximum_bytes_billed=1073741824") {
		t.Errorf("got:\n%s", script.Shell)
	}
}

func TestSampleKeepsTypesAndNulls(t *testing.T) {
	table := &catalog.Table{Name: catalog.ParseName("p.d.t"), Rows: 1e10, Bytes: 2e12, Columns: []catalog.Column{
		{Name: "ts", Type: "TIMESTAMP"}, {Name: "name", Type: "STRING"}, {Name: "amount", Type: "NUMERIC"}, {Name: "day", Type: "DATE"},
	}}
	server := bqtest.Start(t, func(string) bqtest.Answer {
		return bqtest.Answer{Rows: [][]any{{"1970-01-01 00:00:01.5+00", "", "0.000000002", "1970-01-03"}, {nil, nil, nil, nil}}}
	})
	file, err := export.Sample(t.Context(), server.Connect(), table, []string{"ts", "name", "amount", "day"}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if sql := server.Jobs[0].Configuration.Query.Query; !strings.Contains(sql, "TABLESAMPLE SYSTEM (10.000000 PERCENT) WHERE RAND() < 0.00025") {
		t.Errorf("sampled with %s", sql)
	}
	rows, err := parquet.ReadFile[struct {
		TS     *int64    `parquet:"ts"`
		Name   *string   `parquet:"name"`
		Amount *[16]byte `parquet:"amount"`
		Day    *int32    `parquet:"day"`
	}](file.Path)
	if err != nil || len(rows) != 2 {
		t.Fatal(rows, err)
	}
	if r := rows[0]; *r.TS != 1_500_000 || *r.Name != "" || *r.Amount != [16]byte{15: 2} || *r.Day != 2 || rows[1].Name != nil || rows[1].TS != nil {
		t.Errorf("got %+v", rows)
	}
}
