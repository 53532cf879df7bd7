package interop

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// readmeCommands are the lines of the README's shell blocks that run floorplan.
func readmeCommands(t *testing.T) (commands []string) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		for line := range strings.Lines(string(block[1])) {
			if line = strings.Replace(line, "go run ./cmd/floorplan", "floorplan", 1); strings.HasPrefix(line, "floorplan ") {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// The README's commands run in an empty folder, and DuckDB finds the same rows and answers in what they write.
func TestReadme(t *testing.T) {
	commands := readmeCommands(t)
	if len(commands) < 4 {
		t.Fatalf("found only %q", commands)
	}
	t.Chdir(t.TempDir())
	t.Setenv("FLOORPLAN", binary)
	run(t, "bash", "-ec", `floorplan() { "$FLOORPLAN" "$@"; }`+"\n"+strings.Join(commands, ""))

	d := openDuck(t)
	d.sameRows(parquetIn("try/events"), parquetIn("try/events_v2"))
	log, err := os.ReadFile("try/queries.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, query := range strings.Split(string(log), ";\n")[:12] {
		answer := func(folder string) string {
			d.exec("CREATE OR REPLACE VIEW events AS FROM %s", parquetIn(folder))
			exact := strings.ReplaceAll(query, "sum(amount)", "sum(amount::DECIMAL(12, 2))")
			return d.text("SELECT sum(hash(answer))::VARCHAR FROM (%s) answer", exact)
		}
		if answer("try/events") != answer("try/events_v2") {
			t.Errorf("the answers to %s differ", query)
		}
	}
}

func TestMeasureAgreesWithDuckDBsViewOfTheFooters(t *testing.T) {
	t.Chdir(t.TempDir())
	d := openDuck(t)
	d.exec("COPY (SELECT i // 100 AS k, md5(i::VARCHAR) AS v, i AS unused FROM range(100000) r(i)) TO 't.parquet' (ROW_GROUP_SIZE 4096)")
	if err := os.WriteFile("log.sql", []byte("SELECT v FROM t WHERE k BETWEEN 200 AND 450"), 0o666); err != nil {
		t.Fatal(err)
	}
	want, err := strconv.ParseFloat(d.text(`SELECT sum(total_compressed_size)::VARCHAR FROM parquet_metadata('t.parquet')
		WHERE path_in_schema IN ('k', 'v') AND row_group_id IN (SELECT row_group_id FROM parquet_metadata('t.parquet')
			WHERE path_in_schema = 'k' AND TRY_CAST(stats_max_value AS INT) >= 200 AND TRY_CAST(stats_min_value AS INT) <= 450)`), 64)
	got := floorplanJSON[struct {
		Bytes float64 `json:"bytes_per_query"`
	}](t, "measure", "t.parquet", "--queries", "log.sql").Bytes
	if err != nil || math.Abs(got-want) > 0.5 {
		t.Errorf("measured %v bytes, want %v (error %v)", got, want, err)
	}
}

// buildOutside builds testdata/library as a module of its own, outside the checkout.
func buildOutside(t testing.TB) string {
	checkout, err := filepath.Abs("..")
	dir := t.TempDir()
	if err = errors.Join(err, os.CopyFS(dir, os.DirFS("testdata/library"))); err != nil {
		t.Fatal(err)
	}
	run(t, "go", "-C", dir, "mod", "init", "outside")
	// The second replacement is optional. With it, this build reuses the packages that the binary's has compiled.
	run(t, "go", "-C", dir, "mod", "edit", "-require=floorplan@v0.0.0", "-replace=floorplan="+checkout,
		"-replace=github.com/substrait-io/substrait="+filepath.Join(checkout, "third_party", "substrait"))
	run(t, "go", "-C", dir, "build", "-mod=mod", "-ldflags=-s", ".")
	return filepath.Join(dir, "outside")
}

func TestAnOutsideModuleUsesTheLibrary(t *testing.T) {
	program := buildOutside(t)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("log.sql", []byte("SELECT v FROM t WHERE k = 7; SELECT v FROM t WHERE k = 500; SELECT v FROM t WHERE k = 901"), 0o666); err != nil {
		t.Fatal(err)
	}
	d := openDuck(t)
	d.exec("COPY (SELECT hash(i) %% 1000 AS k, md5(i::VARCHAR) AS v FROM range(200000) r(i)) TO 't.parquet' (ROW_GROUP_SIZE 4096)")
	result := run(t, program, "optimize", "t.parquet", "--queries", "log.sql", "--row-group-rows", "4096", "--to", "out")
	if !bytes.Contains(result, []byte(`"name":"t","layout":"sort(k)"`)) {
		t.Errorf("the result is %s", result)
	}
	d.sameRows("'t.parquet'", parquetIn("out"))
}
