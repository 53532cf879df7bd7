package folder_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"floorplan/internal/apply"
	"floorplan/internal/table/tabletest"
)

const sourceVariable, destinationVariable = "FLOORPLAN_KILLED_SOURCE", "FLOORPLAN_KILLED_DESTINATION"

func rewriteTo(t *testing.T, source, to string) {
	job := tabletest.JobFor(t, snapshotAt(t, source), "sort(value)")
	job.To = to
	_, err := apply.Run(t.Context(), job)
	must(t, err)
}

// startRewrite runs this test again as a process, and returns when its rewrite is about to begin.
func startRewrite(t *testing.T, source, to string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), sourceVariable+"="+source, destinationVariable+"="+to)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	bufio.NewScanner(out).Scan()
	return child
}

func TestKilledAtRandomTheDestinationIsAbsentOrWhole(t *testing.T) {
	if source := os.Getenv(sourceVariable); source != "" {
		fmt.Println("starting")
		rewriteTo(t, source, os.Getenv(destinationVariable))
		return
	}
	var files []string
	for i := range 6 {
		files = append(files, fmt.Sprintf("region=%d/shift=x/%d.parquet", i, i))
	}
	source, parent := lake(t, files...), t.TempDir()
	to := filepath.Join(parent, "new")
	child, start := startRewrite(t, source, to), time.Now()
	must(t, child.Wait())
	whole, random := time.Since(start), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		must(t, os.RemoveAll(to))
		child := startRewrite(t, source, to)
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_, _ = child.Process.Kill(), child.Wait()
		if _, err := os.Stat(to); err != nil {
			rewriteTo(t, source, to)
		}
		rows, snapshot := 0, snapshotAt(t, to)
		for _, file := range snapshot.Files {
			rows += len(tabletest.Read(t, snapshot.Schema, file))
		}
		if left, _ := os.ReadDir(parent); rows != 40*len(files) || len(left) != 1 {
			t.Fatalf("the destination has %d rows, and beside it are %v", rows, left)
		}
	}
}
