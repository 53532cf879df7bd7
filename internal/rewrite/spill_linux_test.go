package rewrite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// openBytes adds up the process's open files in a folder, named or not.
func openBytes(folder string) (total int64) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if name, _ := os.Readlink(descriptor); strings.HasPrefix(name, folder) {
			if info, err := os.Stat(descriptor); err == nil {
				total += info.Size()
			}
		}
	}
	return total
}

func TestSpillOfCompressibleRowsStaysSmall(t *testing.T) {
	type row struct {
		Key  int64
		Text string
	}
	rows := make([]row, 20_000)
	for i := range rows {
		rows[i] = row{int64(i * 7919 % len(rows)), fmt.Sprint(i, strings.Repeat("x", 1000))}
	}
	source := write(t, rows, parquet.Compression(&parquet.Zstd))
	job := jobFor(t, "sort(Key)", source)
	var spilled int64
	var first sync.Once
	job.Memory, job.Sizes.GroupRows, job.Output = 30*tight, 1000, faulty(func([]byte) error {
		first.Do(func() { spilled = openBytes(job.SpillDir) })
		return nil
	})
	job.Sizes.FileRows = 1000
	if run(t, job); spilled == 0 || spilled > 3*source.Size {
		t.Errorf("%d bytes of spill for a table of %d", spilled, source.Size)
	}
}
