package interop

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// trips makes a table with NULL, NaN, nesting and text beyond ASCII, and a log of queries on it.
// Our own rewriter writes it, so that every job on Spark also shows that Spark reads those files.
func trips(t *testing.T, db duck) (table, log string) {
	dir := t.TempDir()
	db.exec(`COPY (SELECT i AS id, TIMESTAMP '2026-01-01' + INTERVAL (i * 2) MINUTE AS departed, departed AT TIME ZONE 'UTC' AS instant,
		['Zürich', '東京', 'Oslo', '😀', 'Lima', 'Accra', NULL][1 + (hash(i) %% 7)::INT] AS origin, (hash(i, 1) %% 500)::SMALLINT AS delay,
		CASE i %% 97 WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN NULL ELSE hash(i, 2) %% 1000000 / 7 END AS fare, fare::FLOAT AS rough, i %% 3 = 0 AS late,
		(i * 1.01)::DECIMAL(30, 2) AS total, (i / 8)::DECIMAL(12, 3) AS tax, departed::DATE AS day, 'https://example.com/trips/' || md5(i::VARCHAR) AS link,
		range(i %% 3) AS stops, {'seat': i %% 40, 'class': origin} AS booking FROM range(40000) r(i)) TO '%s/first.parquet'`, dir)
	table, log = filepath.Join(dir, "trips"), filepath.Join(dir, "log.sql")
	floorplan(t, "apply", dir+"/first.parquet", "--layout", "sort(id)", "--to", table)
	db.sameRows(parquetIn(table), "'"+dir+"/first.parquet'")
	var queries strings.Builder
	for i := range 150 {
		fmt.Fprintf(&queries, "SELECT sum(fare) FROM trips WHERE origin = '%s' AND delay > %d;\n", []string{"Zürich", "東京", "Oslo"}[i%3], 350+i)
		fmt.Fprintf(&queries, "SELECT max(link) FROM trips WHERE fare BETWEEN %d AND %d;\n", 900*i, 900*i+2000)
	}
	if err := os.WriteFile(log, []byte(queries.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return table, log
}

// sparkRun is a rewrite under way, whose destination is alone in a folder.
type sparkRun struct {
	*exec.Cmd
	to   string
	said *bytes.Buffer
}

// midJob starts a rewrite into many files, and returns once Spark has written the first.
func (c cluster) midJob(t *testing.T, table string) sparkRun {
	r := sparkRun{to: filepath.Join(t.TempDir(), "new"), said: new(bytes.Buffer)}
	r.Cmd = exec.CommandContext(t.Context(), binary, "apply", table, "--layout", "bucket(24, id)", "--to", r.to, "--spark", c.address)
	r.Stderr = r.said
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	c.await(t, "the first file", func() bool {
		written, _ := filepath.Glob(filepath.Dir(r.to) + "/*/_floorplan/*/scratch/*/_temporary/*/task_*/part-*")
		return written != nil
	})
	return r
}

// fails checks that the run ends in failure, says some things and publishes nothing.
func (r sparkRun) fails(t *testing.T, says ...string) {
	t.Helper()
	if err := r.Wait(); err == nil {
		t.Error("the rewrite succeeded")
	}
	for _, words := range says {
		if !strings.Contains(r.said.String(), words) {
			t.Errorf("it did not say %q:\n%s", words, r.said)
		}
	}
	if _, err := os.Stat(r.to); err == nil {
		t.Error("the destination was made")
	}
}

func TestOnSpark(t *testing.T) {
	c, db := startCluster(t), openDuck(t)
	table, log := trips(t, db)

	t.Run("the packages' own tests", func(t *testing.T) {
		t.Setenv("FLOORPLAN_SPARK", c.address)
		run(t, "go", "test", "-C", "..", "-count=1", "-run", "^TestSpark|^TestSuite$/^Spark", "./internal/spark", "./internal/table/delta", "./internal/table/iceberg")
	})

	for _, spec := range []string{"sort(origin, fare)", "partition(month(departed)) zorder(origin, delay)", "hilbert(origin, delay, fare)", "learned"} {
		t.Run(spec, func(t *testing.T) {
			dir, db := t.TempDir(), openDuck(t)
			floorplan(t, "advise", table, "--queries", log, "--layout", spec, "--row-group-rows", "2500", "--plan", dir+"/plan")
			floorplan(t, "apply", table, "--plan", dir+"/plan", "--to", dir+"/here")
			floorplan(t, "apply", table, "--plan", dir+"/plan", "--to", dir+"/there", "--spark", c.address)
			db.sameRows(parquetIn(dir+"/here"), parquetIn(dir+"/there"))
			const order = "SELECT hash(list(id ORDER BY filename, file_row_number)) FROM read_parquet('%s/**/*.parquet', filename = true, file_row_number = true)"
			if db.text(order, dir+"/here") != db.text(order, dir+"/there") {
				t.Error("Spark put the rows in another order")
			}
			// A tree's row groups must end exactly on its leaves. Others may drift within a file, by up to half of one.
			const ends = `(SELECT row_number() OVER w AS nth, sum(row_group_num_rows) OVER w AS last FROM parquet_metadata('%s/**/*.parquet')
				WHERE column_id = 0 WINDOW w AS (ORDER BY file_name, row_group_id))`
			drift := map[bool]int{true: 0, false: 1250}[spec == "learned"]
			if astray := db.text("SELECT count(*) FROM "+ends+" here FULL JOIN "+ends+" there USING (nth) WHERE coalesce(abs(here.last - there.last) > %d, true)",
				dir+"/here", dir+"/there", drift); astray != "0" {
				t.Errorf("%s row groups end elsewhere on Spark", astray)
			}
		})
	}

	t.Run("Delta's mapped columns", func(t *testing.T) {
		python, mapped := startSession(t, "FLOORPLAN_DELTALAKE_PYTHON", "delta.py"), t.TempDir()
		if err := os.CopyFS(mapped, os.DirFS(filepath.Join(peer(t, "FLOORPLAN_SAMPLES"), "delta/golden/data-skipping-basic-stats-all-types-columnmapping-name/delta"))); err != nil {
			t.Fatal(err)
		}
		python.run(t, "want = rows(%q)", mapped)
		floorplan(t, "apply", mapped, "--layout", "none", "--in-place", "--spark", c.address)
		python.run(t, "check_rows(%q, want)", mapped)
	})

	t.Run("Iceberg's renamed and widened columns", func(t *testing.T) {
		lake := icebergOnDisk(t)
		lake.run(t, "data = every_type(0, 300).drop_columns(['clock', 'code', 'tags', 'scores']); create('t', data.schema); table().append(data)")
		lake.run(t, "evolve('flag'); append_again(50)")
		lake.rewrite(t, "t", "bucket(2, link)", "--repartition", "--spark", c.address)
		lake.run(t, "links = data['url'].drop_null().to_pylist()[:20]")
		lake.expect(t, `len(files()), all(matches(f"link = '{link}'") for link in links)`, "3 True")
	})

	t.Run("Ctrl-C cancels the job", func(t *testing.T) {
		r, before := c.midJob(t, table), strings.Count(c.log(), "cancelled")
		if err := r.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		r.fails(t, "nothing that Spark was writing is committed")
		c.await(t, "the job's end", func() bool { return strings.Count(c.log(), "cancelled") > before })
	})

	t.Run("a worker dies", func(t *testing.T) {
		r := c.midJob(t, table)
		c.killWorker(t)
		if err := r.Wait(); err != nil || !strings.Contains(c.log(), "Lost executor") {
			t.Fatalf("%v, or no worker was lost: %s", err, r.said)
		}
		openDuck(t).sameRows(parquetIn(table), parquetIn(r.to))
	})

	t.Run("the server dies", func(t *testing.T) {
		r := c.midJob(t, table)
		c.stop()
		r.fails(t, "no connection to Spark", "cancel its jobs", "delete ")
	})
}

// TestSparkSQL runs what floorplan prints through Spark's own command line.
func TestSparkSQL(t *testing.T) {
	dir, db := t.TempDir(), openDuck(t)
	db.exec("CALL dbgen(sf = 0.02)")
	var script string
	for table, key := range map[string]string{"orders": "o_orderkey", "lineitem": "l_orderkey"} {
		db.exec("COPY %s TO '%s/%[1]s.parquet'", table, dir)
		script += floorplanJSON[struct {
			SQL string `json:"register_sql"`
		}](t, "apply", dir+"/"+table+".parquet", "--layout", "bucket(8, "+key+")", "--to", dir+"/"+table).SQL
	}
	// The hint rules out a broadcast, and grouping by the join's key needs no shuffle of its own.
	const join = "SELECT /*+ MERGE(orders) */ o_orderkey, o_orderdate, count(*) AS items, sum(l_extendedprice * l_quantity)::DECIMAL(30, 4) AS total " +
		"FROM orders JOIN lineitem ON o_orderkey = l_orderkey GROUP BY o_orderkey, o_orderdate"
	script += fmt.Sprintf("EXPLAIN %s;\nINSERT OVERWRITE DIRECTORY '%s/joined' USING parquet %[1]s;\n", join, dir)

	const odd = "it's; `a` ${env:HOME} -- \\ é"
	db.exec(`COPY (SELECT o_orderkey, o_comment AS "%s" FROM orders) TO '%s/odd.parquet'`, odd, dir)
	script += floorplan(t, "apply", dir+"/odd.parquet", "--layout", `zorder(o_orderkey, "`+odd+`")`, "--to", dir+"/a; b", "--emit", "spark-sql")
	refused(t, "rename it", "apply", dir+"/odd.parquet", "--layout", "bucket(3, o_orderkey)", "--to", dir+"/buckets", "--emit", "spark-sql")
	db.exec("COPY (SELECT o_orderkey, o_comment FROM orders) TO '%s/notes.parquet'", dir)
	script += floorplan(t, "apply", dir+"/notes.parquet", "--layout", "bucket(3, o_comment)", "--to", dir+"/buckets", "--emit", "spark-sql")
	script += "SELECT 'registered', count(*) FROM notes;\n"
	if err := os.WriteFile(dir+"/job.sql", []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	cmd := sparkCommand(t, dir, "spark-sql", "--master", "local[2]", "-S", "-f", "job.sql")
	cmd.Stderr = &log
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	if !bytes.Contains(printed, []byte("SortMergeJoin")) || bytes.Contains(printed, []byte("Exchange")) {
		t.Errorf("the join shuffles:\n%s", printed)
	}
	if !bytes.Contains(printed, []byte("registered\t30000")) {
		t.Errorf("the job's buckets were not registered:\n%s", printed)
	}
	db.sameRows("("+join+")", parquetIn(dir+"/joined"))
	db.sameRows("'"+dir+"/odd.parquet'", parquetIn(dir+"/a; b"))
	db.sameRows("'"+dir+"/notes.parquet'", parquetIn(dir+"/buckets"))
}
