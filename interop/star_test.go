package interop

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// salesQueries filter on dimensions only, as TPC-DS's queries 3, 42, 52 and 96 do.
func salesQueries(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	queries := make([]string, count)
	for i := range queries {
		queries[i] = fmt.Sprintf("SELECT sum(ss_ext_sales_price) FROM store_sales, date_dim WHERE ss_sold_date_sk = d_date_sk AND d_year = %d AND d_moy = %d",
			1998+random.IntN(5), 1+random.IntN(12))
		if i%3 == 0 {
			queries[i] = fmt.Sprintf("SELECT sum(ss_quantity) FROM store_sales JOIN time_dim ON ss_sold_time_sk = t_time_sk WHERE t_hour = %d AND t_minute >= 30", 8+random.IntN(13))
		}
	}
	return queries
}

func TestDimensionFiltersLayOutTheFactTable(t *testing.T) {
	dir, db := t.TempDir(), openDuck(t)
	db.exec("CALL dsdgen(sf = 0.2)")
	tables := map[string]string{}
	for _, name := range []string{"store_sales", "date_dim", "time_dim"} {
		tables[name] = filepath.Join(dir, name)
		db.exec("COPY %s TO '%s' (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 8192, FILE_SIZE_BYTES '1GB')", name, tables[name])
	}
	log, plan, laidOut := filepath.Join(dir, "log.sql"), filepath.Join(dir, "plan.json"), filepath.Join(dir, "laid_out")
	if err := os.WriteFile(log, []byte(strings.Join(salesQueries(1, 300), ";\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	advice := floorplanJSON[struct{ Tables []struct{ Layout string } }](t, "advise", tables["store_sales"], tables["date_dim"], tables["time_dim"],
		"--queries", log, "--engine", "duckdb", "--row-group-rows", "8192", "--plan", plan)
	floorplan(t, "apply", tables["store_sales"], "--plan", plan, "--to", laidOut)
	db.sameRows(parquetIn(tables["store_sales"]), parquetIn(laidOut))

	unseen := salesQueries(2, 30)
	before := bytesReadBy(t, tables, unseen)
	tables["store_sales"] = laidOut
	after := bytesReadBy(t, tables, unseen)
	t.Logf("%s: DuckDB read %.0f bytes a query and then %.0f", advice.Tables[0].Layout, before, after)
	if after > before/3 {
		t.Error("DuckDB does not read three times less")
	}
}
