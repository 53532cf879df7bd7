package interop

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// input is a table of sensor readings and a log. What it leaves at zero is as in the first of the inputs.
type input struct {
	name                          string
	rows, files, columns, queries int
	format                        string
	onS3                          bool
}

var inputs = []input{
	{name: "6M rows", rows: 6_000_000, files: 1, columns: 5, queries: 1000},
	{name: "60M rows", rows: 60_000_000},
	{name: "1000 rows", rows: 1000, queries: 10},
	{name: "1000 files", rows: 600_000, files: 1000},
	{name: "10000 files", files: 10_000},
	{name: "50 columns", rows: 500_000, columns: 50},
	{name: "500 columns", rows: 500_000, columns: 500},
	{name: "100k queries", queries: 100_000},
	{name: "1M queries", queries: 1_000_000},
	{name: "Delta", format: "delta"},
	{name: "Iceberg", format: "iceberg"},
	{name: "Parquet on S3", onS3: true},
	{name: "Delta on S3", format: "delta", onS3: true},
	{name: "Iceberg on S3", format: "iceberg", onS3: true},
}

const readingDays, sensors = 360, 20_000

func (in input) writeTable(b *testing.B, folder string) {
	rows, files := cmp.Or(in.rows, inputs[0].rows), cmp.Or(in.files, 1)
	var extra strings.Builder
	for i := inputs[0].columns; i < in.columns; i++ {
		fmt.Fprintf(&extra, []string{", (hash(i, %d) %% 1000)::INT AS c%[1]d", ", 'state ' || hash(i, %d) %% 40 AS c%[1]d", ", hash(i, %d) %% 9999 / 8 AS c%[1]d"}[i%3], i)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		b.Fatal(err)
	}
	db := openDuck(b)
	for file := range files {
		db.exec(`COPY (SELECT TIMESTAMP '2026-01-01' + to_seconds(i * %d // %d) AS taken, (hash(i) %% %d)::INT AS sensor, 'site ' || sensor %% 300 AS site,
			round(-10 * ln((hash(i, 1) %% 100000 + 1) / 100000), 2) AS level, (hash(i, 2) %% 1000000000)::BIGINT AS frame %s FROM range(%d, %d) r(i))
			TO '%s/readings-%05d.parquet' (COMPRESSION zstd)`, readingDays*86400, rows, sensors, &extra, file*rows/files, (file+1)*rows/files, folder, file)
	}
}

func (in input) writeLog(b *testing.B, path string) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	during := func(days int) string {
		first := time.Date(2026, 1, 1+random.IntN(readingDays-days), 0, 0, 0, 0, time.UTC)
		return fmt.Sprintf("taken >= '%s' AND taken < '%s'", first.Format(time.DateOnly), first.AddDate(0, 0, days).Format(time.DateOnly))
	}
	for i := range cmp.Or(in.queries, inputs[0].queries) {
		fmt.Fprintln(out, []string{
			fmt.Sprintf("SELECT taken, level, frame FROM readings WHERE sensor = %d AND %s;", random.IntN(sensors), during(90)),
			fmt.Sprintf("SELECT avg(level) FROM readings WHERE site = 'site %d' AND %s;", random.IntN(300), during(30)),
			fmt.Sprintf("SELECT sensor, frame FROM readings WHERE level > %d AND %s;", 30+random.IntN(30), during(60)),
		}[i%3])
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

// place gives the arguments that name a copy of a Parquet folder, in the input's format and under a root.
func (in input) place(b *testing.B, folder, root string) []string {
	switch table := root + "/readings"; {
	case in.format == "delta":
		startDeltalake(b).run(b, "write_deltalake(%q, pq.read_table(%q))", table, folder)
		return []string{table}
	case in.format == "iceberg":
		lake := openIcebergLake(b, sqliteCatalog(b), root)
		lake.run(b, "data = pq.read_table(%q); create('readings', data.schema); table().append(data)", folder)
		return []string{"db.readings", "--catalog", lake.catalog}
	case in.onS3:
		floorplan(b, "apply", folder, "--layout", "none", "--to", table)
		return []string{table}
	}
	return []string{folder}
}

// BenchmarkCommands times each command, and then its library call, as whole processes. They change
// the table in turn, so give it -benchtime 1x.
func BenchmarkCommands(b *testing.B) {
	programs := [][2]string{{"command", binary}, {"library", buildOutside(b)}}
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			dir := b.TempDir()
			in.writeTable(b, dir+"/readings")
			in.writeLog(b, dir+"/log.sql")
			for _, program := range programs {
				b.Run(program[0], func(b *testing.B) { in.timeCommands(b, program[1], dir) })
			}
		})
	}
}

func (in input) timeCommands(b *testing.B, program, dir string) {
	root := b.TempDir()
	if in.onS3 {
		root = startSeaweed(b).bucket
	}
	table, log := in.place(b, filepath.Join(dir, "readings"), root), []string{"--queries", dir + "/log.sql"}
	python := startSession(b, "FLOORPLAN_POLARS_PYTHON", "usage.py")
	timed := func(verb string, args ...[]string) {
		b.Run(verb, func(b *testing.B) {
			for b.Loop() {
				peak, _ := strconv.ParseFloat(python.run(b, "print(peak_megabytes(%q, %q, *%q.split('|')))", program, verb, strings.Join(slices.Concat(args...), "|")), 64)
				b.ReportMetric(peak, "peak-MB")
			}
		})
	}
	to := func(name string) []string {
		if in.format != "" {
			return []string{"--in-place", "--safe-writers"}
		}
		return []string{"--to", root + "/" + name}
	}
	timed("workload", log)
	timed("inspect", table)
	timed("measure", table, log)
	timed("advise", table, log)
	timed("apply", table, []string{"--layout", "zorder(sensor, taken)"}, to("applied"))
	if in.format != "" {
		timed("undo", table, []string{"--safe-writers"})
	}
	timed("optimize", table, log, to("optimized"))
	if in.format == "" {
		table = []string{root + "/optimized", "--name", "readings"}
	}
	timed("maintain", table, log, to("maintained"))
}
