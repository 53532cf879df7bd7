package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkPlanning runs commands on the metadata of a large table: 1,000 days of 100 files, each of
// 20 columns. The days are hard links to the same small files.
func BenchmarkPlanning(b *testing.B) {
	for _, groups := range []int{1, 8} {
		b.Run(fmt.Sprint(groups, " row groups a file"), func(b *testing.B) { benchmarkPlanning(b, groups) })
	}
}

func benchmarkPlanning(b *testing.B, groups int) {
	dir, db := b.TempDir(), openDuck(b)
	table, log := filepath.Join(dir, "events"), filepath.Join(dir, "log.sql")
	var columns, queries strings.Builder
	for i := range 6 {
		fmt.Fprintf(&columns, ", (hash(i, %d) %% 1000)::INT AS n%[1]d, 'label ' || hash(i, %[1]d) %% 50 AS s%[1]d, hash(i, %[1]d) %% 999 / 8 AS x%[1]d", i)
	}
	for file := range 100 {
		first := fmt.Sprintf("%s/%d.parquet", dir, file)
		db.exec(`COPY (SELECT i AS id, TIMESTAMP '2026-01-01' + INTERVAL (i) SECOND AS ts %s FROM range(%d, %[2]d + 16384) r(i))
			TO '%s' (ROW_GROUP_SIZE %d)`, &columns, file*16384, first, 16384/groups)
		for day := range 1000 {
			folder := fmt.Sprintf("%s/day=%d", table, day)
			if err := os.MkdirAll(folder, 0o777); err != nil {
				b.Fatal(err)
			}
			if err := os.Link(first, fmt.Sprintf("%s/%d-%d.parquet", folder, day, file)); err != nil {
				b.Fatal(err)
			}
		}
		fmt.Fprintf(&queries, "SELECT sum(x0) FROM events WHERE n0 = %d AND day >= %d;\n", 7*file, 900+file)
		fmt.Fprintf(&queries, "SELECT count(*) FROM events WHERE s1 = 'label %d' AND n2 < %d;\n", file/2, file)
	}
	if err := os.WriteFile(log, []byte(queries.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	for name, args := range map[string][]string{
		"advise":  {"advise", table, "--queries", log},
		"dry run": {"apply", table, "--layout", "hilbert(n0, s1)", "--to", dir + "/new", "--dry-run"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cmd := exec.Command(binary, args...)
				if said, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, said)
				}
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000, "peak-MB")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}
