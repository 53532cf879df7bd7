package catalog_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
)

func load(t *testing.T, files map[string]string) (*catalog.Folder, *catalog.Catalog, error) {
	t.Helper()
	dir := t.TempDir()
	files["jobs.csv"] = "query\n"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := catalog.OpenFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	tables, err := catalog.Load(folder)
	return folder, tables, err
}

func only(t *testing.T, files map[string]string) *catalog.Table {
	t.Helper()
	_, tables, err := load(t, files)
	if err != nil || len(tables.Tables) != 1 {
		t.Fatalf("got %v, %v", tables, err)
	}
	return tables.Tables[0]
}

const columns = "table_name,column_name,data_type\nt,ts,TIMESTAMP\nt,d,DATE\nt,n,INT64\nt,options,STRING\n"

func TestTodaysDesignComesFromTheDDL(t *testing.T) {
	for clauses, want := range map[string]string{
		"":                                       "none",
		"PARTITION BY d":                         "partition(day(d))",
		"PARTITION BY DATE(`TS`) CLUSTER BY `n`": "partition(day(ts)) sort(n)",
		"PARTITION BY TIMESTAMP_TRUNC(ts, HOUR)": "partition(hour(ts))",
		"partition by date_trunc(d, month)":      "partition(month(d))",
		"PARTITION BY _PARTITIONDATE":            "partition(day(_PARTITIONTIME))",
		"CLUSTER BY n, options OPTIONS(description='PARTITION BY d')":   "sort(n, options)",
		"PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(-100, 1000, 10))":  "partition(range(n, 10))",
		"DEFAULT COLLATE 'und:ci' PARTITION BY DATE(_PARTITIONTIME) ; ": "partition(day(_PARTITIONTIME))",
	} {
		table := only(t, map[string]string{
			"columns.csv": columns,
			"tables.json": `[{"table_name": "t", "ddl": "CREATE TABLE t (ts TIMESTAMP OPTIONS(description='when'), PRIMARY KEY (n) NOT ENFORCED) ` + clauses + `"}]`,
		})
		if got := table.Today.Spec().String(); got != want {
			t.Errorf("%s: got %s, want %s", clauses, got, want)
		}
		if !strings.HasPrefix(table.ColumnList, "ts TIMESTAMP OPTIONS") || !strings.HasSuffix(table.ColumnList, "NOT ENFORCED") {
			t.Errorf("%s: the columns are %q", clauses, table.ColumnList)
		}
	}
}

func TestTheOtherViewsStandInForTheDDL(t *testing.T) {
	table := only(t, map[string]string{
		"COLUMNS.csv": "table_schema,table_name,column_name,ordinal_position,data_type,is_partitioning_column,clustering_ordinal_position\n" +
			"d,t,b,3,string,NO,1\nd,t,ts,1,TIMESTAMP,YES,\nd,t,a,2,INTEGER,NO,2\n",
		"partitions-d.jsonl": `{"table_name": "t", "partition_id": "202602", "total_logical_bytes": "5"}
			{"table_name": "t", "partition_id": "202601", "total_logical_bytes": 6}
			{"table_name": "t", "partition_id": "__NULL__", "total_logical_bytes": "1"}`,
		"table_storage.csv":  "table_catalog,table_schema,table_name,total_rows,deleted\np,d,t,7,false\np,d,t,99,true\n",
		"table_options.json": `[{"table_name": "t", "option_name": "require_partition_filter", "option_value": "true"}]`,
		"search_indexes.csv": "index_schema,table_name,index_name,coverage_percentage,ddl\nd,t,i,40,\"CREATE SEARCH INDEX i ON d.t(b, `a`)\"\n",
	})
	want := catalog.Design{Partition: catalog.Partitioning{Column: "ts", Grain: layout.Month}, Cluster: []string{"b", "a"}}
	if !table.Today.Equal(want) || table.Name.String() != "p.d.t" || table.Columns[0].Name != "ts" || !table.RequiresFilter() {
		t.Errorf("got %+v", table)
	}
	if table.Bytes != 12 || table.Rows != 7 || table.PartitionCount != 2 || table.FirstPartition.Month() != 1 {
		t.Errorf("got %+v", table)
	}
	if index := table.Index; index.Coverage != 40 || !reflect.DeepEqual(index.Columns, []string{"b", "a"}) {
		t.Errorf("got %+v", index)
	}
}

func TestNestedTypesBecomeLeaves(t *testing.T) {
	table := only(t, map[string]string{"columns.csv": "table_name,column_name,data_type\n" +
		"t,u,\"STRUCT<id INT64 NOT NULL, tags ARRAY<STRUCT<k STRING(9), v NUMERIC(10, 2)>>>\"\nt,j,JSON\n"})
	var got []string
	for _, c := range table.Schema {
		got = append(got, c.Name()+" "+map[bool]string{true: "orderable", false: "not"}[c.Orderable()])
	}
	if want := []string{"u.id orderable", "u.tags.k not", "u.tags.v not", "j not"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnExportOfExactlyAHundredRowsIsNoticed(t *testing.T) {
	for rows, want := range map[int]int{99: 0, 100: 1, 101: 0} {
		folder, _, err := load(t, map[string]string{"columns.csv": "table_name,column_name,data_type\n" + strings.Repeat("t,a,INT64\n", rows)})
		if err != nil || len(folder.Cut) != want {
			t.Errorf("%d rows: got %v, %v", rows, folder.Cut, err)
		}
	}
}

func TestBadExportsNameTheCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has no columns.json": {"tables.csv": "table_name\nt\n"},
		"no data_type":        {"columns.csv": "table_name,column_name\nt,a\n"},
		"total_rows":          {"columns.csv": columns, "table_storage.csv": "table_name,total_rows\nt,many\n"},
		"cut short":           {"columns.csv": columns, "tables.csv": "table_name,ddl\nt,CREATE TABLE `t\n"},
	} {
		if _, _, err := load(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNames(t *testing.T) {
	for text, want := range map[string]catalog.Name{
		"t":                 {Table: "t"},
		"`d.t`":             {Dataset: "d", Table: "t"},
		"my-p:d.t":          {Project: "my-p", Dataset: "d", Table: "t"},
		"example.com:p.d.t": {Project: "example.com:p", Dataset: "d", Table: "t"},
	} {
		if got := catalog.ParseName(text); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestLayoutsThatBigQueryLacksAreRefused(t *testing.T) {
	table := only(t, map[string]string{"columns.csv": columns + "t,f,FLOAT64\n"})
	for text, allowed := range map[string]bool{
		"partition(d) sort(N)": true, "partition(range(n, 10))": true, "partition(hour(ts))": true,
		"partition(hour(d))": false, "partition(week(ts))": false, "partition(options)": false,
		"sort(f)": false, "sort(missing)": false, "hilbert(n, d)": false, "sort(ts, d, n, options, f)": false,
	} {
		spec, err := layout.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := table.DesignOf(spec); (err == nil) != allowed {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
