// Package interop checks the floorplan binary against outside readers, writers and services.
// It is a module of its own because DuckDB needs cgo. Run it with `.ci/run interop`.
package interop

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
)

// binary is the floorplan under test: $FLOORPLAN_BINARY, or else built from this checkout.
var binary = os.Getenv("FLOORPLAN_BINARY")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "floorplan-interop")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "floorplan")
		if out, err := exec.Command("go", "build", "-C", "..", "-o", binary, "./cmd/floorplan").CombinedOutput(); err != nil {
			log.Panicf("building floorplan: %v\n%s", err, out)
		}
	}
	m.Run()
}

// run runs a program that must succeed, and returns its standard output.
func run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", filepath.Base(program), args, err, out, &stderr)
	}
	return out
}

// floorplan runs a command that must succeed.
func floorplan(t testing.TB, args ...string) string {
	t.Helper()
	return string(run(t, binary, args...))
}

// floorplanJSON runs a command that must succeed, and decodes its result.
func floorplanJSON[R any](t testing.TB, args ...string) R {
	t.Helper()
	var result R
	if err := json.Unmarshal(run(t, binary, append(args, "--json")...), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// peer reads a variable that .ci/run sets. A missing peer fails the test.
func peer(t testing.TB, variable string) string {
	t.Helper()
	found := os.Getenv(variable)
	if found == "" {
		t.Fatalf("$%s is not set: run the tests with `.ci/run interop`", variable)
	}
	return found
}

// duck is an in-memory DuckDB whose errors fail the test. Its methods take Sprintf's arguments.
type duck struct {
	t  testing.TB
	db *sql.DB
}

func openDuck(t testing.TB) duck {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return duck{t, db}
}

func (d duck) exec(format string, args ...any) {
	d.t.Helper()
	if _, err := d.db.Exec(fmt.Sprintf(format, args...)); err != nil {
		d.t.Fatal(err)
	}
}

// text is the only value of a query's first row.
func (d duck) text(format string, args ...any) string {
	d.t.Helper()
	var cell sql.NullString
	if err := d.db.QueryRow(fmt.Sprintf(format, args...)).Scan(&cell); err != nil {
		d.t.Fatal(err)
	}
	return cell.String
}

// sameRows fails unless two FROM items have the same columns, types and rows.
func (d duck) sameRows(want, got string) {
	d.t.Helper()
	const columns = "SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE FROM %s)"
	if before, after := d.text(columns, want), d.text(columns, got); before != after {
		d.t.Fatalf("columns were %s\nand are %s", before, after)
	}
	const differing = "SELECT count(*) FROM ((FROM %[1]s EXCEPT ALL FROM %[2]s) UNION ALL (FROM %[2]s EXCEPT ALL FROM %[1]s))"
	if n := d.text(differing, want, got); n != "0" {
		d.t.Fatalf("%s rows differ between %s and %s", n, want, got)
	}
}

// parquetIn is a FROM item for the Parquet files below a folder.
func parquetIn(folder string) string { return fmt.Sprintf("read_parquet('%s/**/*.parquet')", folder) }
