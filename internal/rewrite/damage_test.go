package rewrite_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/rewrite"
	"floorplan/internal/table"
)

// specimens are small files of both page versions, and our own. They have no page checksums or
// codec, either of which would catch damage before the decoders saw it.
func specimens(t testing.TB) [][]byte {
	source := write(t, randomRecords(rand.New(rand.NewPCG(4, 1)), 40))
	job := jobFor(t, "none", source)
	job.Compression, job.Bloom = "none", []int{0, 9}
	plain := contents(t, run(t, job).Files[0].File())
	job.Compression = "zstd"
	return [][]byte{plain, contents(t, run(t, job).Files[0].File()), encode(t, randomRecords(rand.New(rand.NewPCG(9, 1)), 10), parquet.DataPageVersion(2))}
}

// useEveryWay reads a file as each command would. Any error must name it.
func useEveryWay(t *testing.T, data []byte) {
	source := fileOf(data)
	named := func(err error) {
		if err != nil && !strings.Contains(err.Error(), source.Location) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	}
	f, err := pq.Open(t.Context(), source, nil)
	if named(err); err != nil || f.Rows() > 1<<16 {
		return
	}
	for group := range f.Units() {
		for col := range f.Schema() {
			_, err = f.Vector(group, col)
			named(err)
			_, err = f.Pages(group, col)
			named(err)
			_, err = f.Bloom(group, col)
			named(err)
		}
	}
	part := rewrite.Part{Files: []table.File{source}, Layout: layout.Layout{Spec: layout.Spec{Kind: layout.None}}}
	_, err = rewrite.Run(t.Context(), rewrite.Job{Schema: f.Schema(), Parts: []rewrite.Part{part}, Output: rewrite.Memory{}, Compression: "snappy"})
	if named(err); errors.Is(err, rewrite.ErrMismatch) {
		t.Fatalf("what was read could not be written: %v", err)
	}
}

func TestDamageGivesAnErrorNotAPanicOrAHugeAllocation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var before, after runtime.MemStats
	for i, data := range specimens(t) {
		for range 700 {
			damaged, at := slices.Clone(data), r.IntN(len(data))
			copy(damaged[at:], [][]byte{{byte(r.Uint32())}, {data[at] + 1}, {0}, {0xfe, 0xff, 0xff, 0xff, 0x07}}[r.IntN(4)])
			runtime.ReadMemStats(&before)
			useEveryWay(t, damaged)
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Fatalf("damage at byte %d of specimen %d took %d bytes", at, i, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, data := range specimens(f) {
		f.Add(data)
	}
	f.Fuzz(useEveryWay)
}
