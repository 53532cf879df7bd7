package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

type upkeep struct {
	Action         string
	BytesRewritten int64 `json:"bytes_rewritten"`
}

// deltalake writes a table, and appends to it, vacuums it and re-clusters it between nights.
func TestMaintainInPlace(t *testing.T) {
	dir := t.TempDir()
	table, log := filepath.Join(dir, "t"), filepath.Join(dir, "log.sql")
	var queries strings.Builder
	for k := range 300 {
		fmt.Fprintf(&queries, "SELECT v FROM t WHERE k = %d;\n", 3*k)
	}
	if err := os.WriteFile(log, []byte(queries.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	python := startSession(t, "FLOORPLAN_DELTALAKE_PYTHON")
	python.run(t, `
import deltalake, pyarrow
path = %q
def append(first, count):
    ids = range(first, first + count)
    deltalake.write_deltalake(path, pyarrow.table({"k": [i * 7919 %% 1000 for i in ids], "v": list(ids), "w": [hash((i, i)) for i in ids]}), mode="append")
def holds(count):
    return sorted(deltalake.DeltaTable(path).to_pyarrow_table()["v"].to_pylist()) == list(range(count))
append(0, 100_000)`, table)
	maintain := []string{"maintain", table, "--queries", log, "--in-place"}
	floorplan(t, "optimize", table, "--queries", log, "--in-place", "--row-group-rows", "2000")

	python.run(t, "append(100_000, 20_000); deltalake.DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)")
	appended := python.run(t, "import os; print(os.path.getsize(max(deltalake.DeltaTable(path).file_uris(), key=os.path.getmtime)))")
	if night := floorplanJSON[upkeep](t, maintain...); night.Action != "restored" || fmt.Sprint(night.BytesRewritten) != appended {
		t.Errorf("after a vacuum and an append of %s bytes: %+v", appended, night)
	}
	version := python.run(t, "print(deltalake.DeltaTable(path).version())")
	if again := floorplanJSON[upkeep](t, maintain...); again.BytesRewritten != 0 {
		t.Errorf("a second run: %+v", again)
	}
	python.expect(t, "deltalake.DeltaTable(path).version()", version)

	python.run(t, "append(120_000, 20_000)")
	var runs sync.WaitGroup
	var failures [2]error
	for i := range failures {
		runs.Go(func() { failures[i] = exec.Command(binary, maintain...).Run() })
	}
	if runs.Wait(); failures[0] != nil && failures[1] != nil {
		t.Errorf("both of two runs at once failed: %v", failures)
	}
	python.expect(t, "holds(140_000)", "True")

	// A night that rewrites nothing commits only its ledger, and undo looks past it.
	if quiet := floorplanJSON[upkeep](t, append(maintain, "--queries", log)...); quiet.Action != "kept" {
		t.Errorf("with a new log and no new files: %+v", quiet)
	}
	floorplan(t, "undo", table)
	if night := floorplanJSON[upkeep](t, maintain...); night.Action != "restored" {
		t.Errorf("after an undo: %+v", night)
	}

	python.run(t, `deltalake.DeltaTable(path).optimize.z_order(["v"])`)
	refused(t, "OPTIMIZE by delta-rs", maintain...)
	floorplan(t, append(maintain, "--resume")...)
	python.expect(t, "holds(140_000)", "True")
}
