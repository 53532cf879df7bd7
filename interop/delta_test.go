package interop

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func startDeltalake(t testing.TB) session {
	return startSession(t, "FLOORPLAN_DELTALAKE_PYTHON", "delta.py")
}

// someOrder is a layout on the table's last column that can be a key.
func someOrder(t *testing.T, table string) string {
	type column struct {
		Name      string
		Partition bool
		Depth     float64 `json:"overlap_depth"`
	}
	spec := "none"
	for _, c := range floorplanJSON[struct{ Columns []column }](t, "inspect", table).Columns {
		if c.Depth > 0 && !c.Partition {
			spec = fmt.Sprintf(`sort("%s")`, strings.ReplaceAll(c.Name, ".", `"."`))
		}
	}
	return spec
}

func TestDeltaSamples(t *testing.T) {
	samples, python := filepath.Join(peer(t, "FLOORPLAN_SAMPLES"), "delta"), startDeltalake(t)
	var tables []string
	err := fs.WalkDir(os.DirFS(samples), ".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "_delta_log" {
			tables = append(tables, filepath.Dir(path))
		}
		return err
	})
	if err != nil || len(tables) == 0 {
		t.Fatalf("found no tables in %s: %v", samples, err)
	}
	for _, name := range tables {
		t.Run(name, func(t *testing.T) {
			sample, table, copied := filepath.Join(samples, name), t.TempDir(), t.TempDir()
			if err := os.CopyFS(table, os.DirFS(sample)); err != nil {
				t.Fatal(err)
			}
			spec := someOrder(t, table)
			if name == "type-widening" {
				refused(t, "typeWidening", "apply", table, "--layout", spec, "--in-place")
				return
			}
			python.run(t, "want = expected_rows(%q)", sample)
			floorplan(t, "apply", table, "--layout", spec, "--to", copied)
			python.run(t, "check_rows(%q, want)", copied)
			applied := floorplanJSON[struct{ Commits int }](t, "apply", table, "--layout", spec, "--in-place")
			python.run(t, "check_rows(%q, want); assert %d > 0 or not want", table, applied.Commits)
			if applied.Commits > 0 {
				floorplan(t, "undo", table)
				python.run(t, "check_rows(%q, want)", table)
			}
		})
	}
}

// besideDeltalake takes turns with deltalake on one table.
func besideDeltalake(t *testing.T, table string, flags ...string) {
	python := startDeltalake(t)
	rewrite := func(spec string) {
		python.run(t, "want = rows(%q)", table)
		floorplan(t, append([]string{"apply", table, "--layout", spec, "--in-place", "--row-group-rows", "500", "--file-size", "8KB"}, flags...)...)
		python.run(t, "check_rows(%[1]q, want); check_skipping(%[1]q)", table)
	}
	python.run(t, "create(%q, **{'delta.enableChangeDataFeed': 'true'})", table)
	rewrite("zorder(id, at)")
	python.expect(t, fmt.Sprintf("pa.table(DeltaTable(%q).load_cdf(starting_version=2).read_all()).num_rows", table), "0")
	python.expect(t, fmt.Sprintf("DeltaTable(%q).history()[0]['operation']", table), "OPTIMIZE")

	python.run(t, "DeltaTable(%[1]q).delete('id %% 30 = 0'); DeltaTable(%[1]q).create_checkpoint()", table)
	rewrite("sort(url)")
	python.run(t, "append(%[1]q, 6000, 30); DeltaTable(%[1]q).create_checkpoint(); want = rows(%[1]q)", table)
	floorplan(t, append([]string{"undo", table}, flags...)...)
	python.run(t, "check_rows(%q, want)", table)

	rewrite("sort(at)")
	python.run(t, "vacuum(%[1]q); check_rows(%[1]q, want)", table)
	refused(t, "vacuumed", append([]string{"undo", table}, flags...)...)
}

func TestDeltaBesideDeltalake(t *testing.T) { besideDeltalake(t, t.TempDir()) }

func TestOnS3(t *testing.T) {
	s := startSeaweed(t)
	t.Run("the suite of every format", func(t *testing.T) {
		t.Setenv("FLOORPLAN_TEST_STORE", s.bucket)
		run(t, "go", "test", "-C", "..", "-count=1", "-run", "^TestSuite$", "./internal/table/...")
	})
	t.Run("Delta beside deltalake", func(t *testing.T) { besideDeltalake(t, s.bucket+"/orders", "--safe-writers") })
	t.Run("Delta beside a writer that is not conditional", func(t *testing.T) { besideABlindWriter(t, s) })
	t.Run("plain Parquet there and back", func(t *testing.T) {
		source, back, db := t.TempDir(), t.TempDir(), openDuck(t)
		db.exec("COPY (SELECT i, i %% 2 AS k, md5(i::VARCHAR) AS text FROM range(700000) r(i)) TO '%s' (FORMAT parquet, PARTITION_BY k, FILENAME_PATTERN '{uuid}')", source)
		floorplan(t, "apply", source, "--layout", "sort(text)", "--to", s.bucket+"/plain")
		if !s.send(http.MethodHead, "/lake/plain/_SUCCESS", "") {
			t.Error("the folder is not marked complete")
		}
		floorplan(t, "apply", s.bucket+"/plain", "--layout", "sort(i)", "--to", back, "--where", "k = 1")
		db.sameRows(parquetIn(source), parquetIn(back))
	})
}

// besideABlindWriter shows why --safe-writers is asked for. A writer that takes its lock elsewhere
// overwrites floorplan's first commit with its own delete, and the rewritten rows come back.
func besideABlindWriter(t *testing.T, s seaweed) {
	python, table := startDeltalake(t), s.bucket+"/blind"
	python.run(t, "create(%q)", table)
	apply := []string{"apply", table, "--layout", "sort(id)", "--in-place", "--commit-size", "1"}
	refused(t, "--safe-writers", apply...)
	python.expect(t, fmt.Sprintf("DeltaTable(%q).version()", table), "1")

	deletion := python.run(t, "print(blind_delete(%q, 2))", table)
	floorplan(t, append(apply, "--safe-writers")...)
	const entry = "/lake/blind/_delta_log/00000000000000000002.json"
	if s.send(http.MethodPut, entry, deletion, "If-None-Match", "*") {
		t.Fatal("a conditional writer overwrote the commit")
	}
	if !s.send(http.MethodPut, entry, deletion) {
		t.Fatal("the blind write failed")
	}
	python.expect(t, fmt.Sprintf(`query(%q, "select id from t where region = 'eu'").num_rows`, table), "2000")
}

// BenchmarkDeltaZOrder orders TPC-H's lineitem at scale 1, each program at its default sizes.
func BenchmarkDeltaZOrder(b *testing.B) {
	dir, db, python := b.TempDir(), openDuck(b), startDeltalake(b)
	original, table := filepath.Join(dir, "original"), filepath.Join(dir, "table")
	db.exec("CALL dbgen(sf=1); COPY lineitem TO '%s/lineitem.parquet'", dir)
	python.run(b, "write_deltalake(%q, pq.read_table('%s/lineitem.parquet'))", original, dir)
	const layout = "zorder(l_shipdate, l_partkey)"
	for _, runner := range []struct {
		name string
		run  func(*testing.B)
	}{
		{"delta-rs", func(b *testing.B) {
			python.run(b, "DeltaTable(%q).optimize.z_order(['l_shipdate', 'l_partkey'])", table)
		}},
		{"floorplan", func(b *testing.B) { floorplan(b, "apply", table, "--layout", layout, "--in-place") }},
		{"floorplan on the same files as plain Parquet", func(b *testing.B) {
			if err := os.RemoveAll(table + "/_delta_log"); err != nil {
				b.Fatal(err)
			}
			floorplan(b, "apply", table+"/*.parquet", "--layout", layout, "--to", table+"/new")
		}},
	} {
		b.Run(runner.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				if err := errors.Join(os.RemoveAll(table), os.CopyFS(table, os.DirFS(original))); err != nil {
					b.Fatal(err)
				}
				b.StartTimer()
				runner.run(b)
			}
		})
	}
}
