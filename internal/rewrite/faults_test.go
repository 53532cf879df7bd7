package rewrite_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/rewrite"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

type one[T any] struct {
	V T `parquet:"v"`
}

func ones[T any](values ...T) []one[T] {
	rows := make([]one[T], len(values))
	for i, v := range values {
		rows[i].V = v
	}
	return rows
}

func sortsBack[T any](t *testing.T, want []T) {
	t.Helper()
	backward := slices.Clone(want)
	slices.Reverse(backward)
	job := jobFor(t, "sort(V)", write(t, backward))
	result := run(t, job)
	sameRecords(t, read[T](t, result), want)
	checkBounds(t, result, job.Schema)
}

func TestKeysSortAsSQLDoes(t *testing.T) {
	type decimal struct {
		V *[9]byte `parquet:"v,decimal(2:20)"`
	}
	prefix := strings.Repeat("https://example.com/", 2)
	sortsBack(t, ones(new(-1.0), new(1.0), new(1+0x1p-30), new(1+0x2p-30), nil))
	sortsBack(t, []decimal{{&[9]byte{255, 255, 255, 255, 255, 255, 255, 255, 156}}, {&[9]byte{}}, {&[9]byte{7: 39, 8: 16}}, {nil}})
	sortsBack(t, ones(new(""), new(prefix), new(prefix+"\x00"), new(prefix+"a"), new(prefix+"é"), nil))
	sortsBack(t, ones[uint32](0, 1<<31, math.MaxUint32))
	sortsBack(t, ones[uint64](0, 1<<63, math.MaxUint64))
	sortsBack(t, ones(new(int64(math.MinInt64)), new(int64(math.MaxInt64)), nil))
	sortsBack(t, ones(new(false), new(true), nil))
}

func TestEveryOrderableTypeIsAKey(t *testing.T) {
	job := jobFor(t, "none", write(t, randomRecords(rand.New(rand.NewPCG(2, 2)), 40)))
	for col, c := range job.Schema {
		if !c.Orderable() {
			continue
		}
		job.Parts[0].Layout.Spec = must(layout.Parse("sort(" + c.Name() + ")"))(t)
		keys := must(reopen(t, run(t, job).Files[0], nil).Vector(0, col))(t)
		for row := 1; row < keys.Len(); row++ {
			if keys.At(row).Less(keys.At(row - 1)) {
				t.Errorf("%s: row %d is out of order", c.Name(), row)
			}
		}
	}
}

func TestFilesOfTwoPartsHaveDisjointGroups(t *testing.T) {
	type row struct {
		ID [16]byte `parquet:"id,uuid"`
	}
	random, rows := rand.NewChaCha8([32]byte{}), make([]row, 300_000)
	for i := range rows {
		must(random.Read(rows[i].ID[:]))(t)
	}
	job := jobFor(t, "sort(id)", write(t, rows[:150_000]))
	job.Parts = append(job.Parts, jobFor(t, "sort(id)", write(t, rows[150_000:])).Parts...)
	job.Sizes, job.Memory = layout.Sizes{GroupRows: 10_000, FileRows: 40_000}, 30*tight
	result, highest := run(t, job), [2]value.Value{}
	for _, f := range result.Files {
		for _, unit := range f.Footer.Units() {
			if b := unit.Bounds[0]; !b.Known || !highest[f.Place.Group].Less(b.Min) || f.Rows > 40_000 {
				t.Fatalf("file %d of part %d overlaps the one before, or is too large", f.Place.Sequence, f.Place.Group)
			}
			highest[f.Place.Group] = unit.Bounds[0].Max
		}
	}
	if len(result.Files) != 8 {
		t.Errorf("%d files", len(result.Files))
	}
}

func boundsOf[T any](t *testing.T, values ...T) value.Bounds {
	t.Helper()
	job := jobFor(t, "none", write(t, ones(values...)))
	result := run(t, job)
	checkBounds(t, result, job.Schema)
	return unitsOf(result)[0].Bounds[0]
}

func TestStatisticsAreProof(t *testing.T) {
	if b := boundsOf(t, 3, math.NaN(), 3); b.Known || b.NoNaNs {
		t.Errorf("with a NaN: %+v", b)
	}
	if b := boundsOf(t, math.Inf(1)); !b.NoNaNs || !math.IsInf(b.Min.Float(), 1) {
		t.Errorf("with only +Inf: %+v", b)
	}
	if b := boundsOf(t, "", ""); !b.Known || b.Max.Bytes != "" {
		t.Errorf("with empty strings: %+v", b)
	}
	for _, long := range []string{strings.Repeat("z", 5000), strings.Repeat("\ud7ff", 5000) + "a", strings.Repeat("é", 5000)} {
		if b := boundsOf(t, "a", long); !b.Known || !utf8.ValidString(b.Max.Bytes) {
			t.Errorf("with a long string: %+v", b)
		}
	}
	if url := strings.Repeat("https://example.com/", 4); boundsOf(t, url+"a", url+"b").Min.Bytes != url+"a" {
		t.Error("bounds are too short to tell URLs apart")
	}
}

func TestFloatsKeepTheirBits(t *testing.T) {
	want := []uint64{0x7ff8000000000123, 0xfff0000000000001, 1 << 63, 0, 1}
	var values []float64
	for _, bits := range want {
		values = append(values, math.Float64frombits(bits))
	}
	for i, row := range read[one[float64]](t, run(t, jobFor(t, "none", write(t, ones(values...))))) {
		if got := math.Float64bits(row.V); got != want[i] {
			t.Errorf("%x became %x", want[i], got)
		}
	}
}

func TestHugeValuesGetSmallerGroupsRatherThanMoreMemory(t *testing.T) {
	var want []one[string]
	for i := range 30 {
		want = append(want, one[string]{fmt.Sprintf("%02d", i) + strings.Repeat("x", 1<<20)})
	}
	backward := slices.Clone(want)
	slices.Reverse(backward)
	job := jobFor(t, "sort(v)", write(t, backward, parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain)))
	job.Memory = 50 << 20
	result := run(t, job)
	if !slices.Equal(read[one[string]](t, result), want) || len(unitsOf(result)) < 4 {
		t.Errorf("wrong rows, or too few groups: %v", groupRows(result))
	}
}

// faulty is an Output whose files pass through a function on their way to memory.
type faulty func(data []byte) error

type faultyWriter struct {
	storage.Writer
	fault faulty
}

func (f faulty) Create(ctx context.Context, place table.Place) (table.Staged, storage.Writer, error) {
	staged, w, err := rewrite.Memory{}.Create(ctx, place)
	return staged, faultyWriter{w, f}, err
}

func (w faultyWriter) Write(data []byte) (int, error) {
	data = slices.Clone(data)
	if err := w.fault(data); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

func TestCheckCatchesRowsThatTradeAValue(t *testing.T) {
	type row struct{ ID, Name string }
	job := jobFor(t, "none", write(t, []row{{"1", "alice"}, {"2", "bobby"}, {"3", "carol"}}))
	job.Compression, job.BasicEncodings = "none", true
	job.Output = faulty(func(data []byte) error {
		a, b := bytes.Index(data, []byte("alice")), bytes.Index(data, []byte("bobby"))
		copy(data[a:], "bobby")
		copy(data[b:], "alice")
		return nil
	})
	if _, err := rewrite.Run(t.Context(), job); !errors.Is(err, rewrite.ErrMismatch) {
		t.Errorf("got %v", err)
	}
	job.SkipCheck = true
	if rows := read[row](t, run(t, job)); rows[0].Name != "bobby" {
		t.Errorf("the fault was not made: %v", rows)
	}
}

func TestRowCountMustMatchTheTablesMetadata(t *testing.T) {
	file := write(t, ones(1, 2, 3))
	file.Rows = 4
	if _, err := rewrite.Run(t.Context(), jobFor(t, "none", file)); err == nil || !strings.Contains(err.Error(), "holds 3 rows") {
		t.Errorf("got %v", err)
	}
}

type watchedReader struct {
	io.ReaderAt
	before func() error
}

func (r watchedReader) ReadAt(dst []byte, offset int64) (int, error) {
	if err := r.before(); err != nil {
		return 0, err
	}
	return r.ReaderAt.ReadAt(dst, offset)
}

func watched(data []byte, before func() error) table.File {
	file := fileOf(data)
	file.Open = func(context.Context) (table.Reader, error) {
		return bytesReader{watchedReader{bytes.NewReader(data), before}}, nil
	}
	return file
}

func TestAnyFailedReadOrWriteEndsTheJobAndLeavesNoSpill(t *testing.T) {
	type row struct{ A, B int64 }
	rows := make([]row, 8000)
	for i := range rows {
		rows[i] = row{int64(i * 7919 % 8000), int64(i)}
	}
	data, broken := encode(t, rows, parquet.MaxRowsPerRowGroup(2000)), errors.New("broken")
	job := jobFor(t, "sort(A)", fileOf(data))
	job.Memory, job.Sizes = tight, layout.Sizes{GroupRows: 500, FileRows: 2000}
	for step, failed := int64(1), true; failed; step++ {
		var steps atomic.Int64
		count := func() error {
			if steps.Add(1) == step {
				return broken
			}
			return nil
		}
		job.Parts[0].Files[0], job.Output = watched(data, count), faulty(func([]byte) error { return count() })
		_, err := rewrite.Run(t.Context(), job)
		if failed = steps.Load() >= step; failed != errors.Is(err, broken) || !failed && (err != nil || step < 20) {
			t.Fatalf("failing step %d of %d gave %v", step, steps.Load(), err)
		}
		if left := must(os.ReadDir(job.SpillDir))(t); len(left) > 0 {
			t.Fatalf("failing step %d left %v", step, left)
		}
	}
}

func TestCancelledJobStops(t *testing.T) {
	data := encode(t, randomRecords(rand.New(rand.NewPCG(1, 1)), 100))
	job := jobFor(t, "sort(id)", fileOf(data))
	ctx, cancel := context.WithCancel(t.Context())
	job.Parts[0].Files[0] = watched(data, func() error { cancel(); return nil })
	if _, err := rewrite.Run(ctx, job); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRemoteFileIsReadInFewRequests(t *testing.T) {
	want := randomRecords(rand.New(rand.NewPCG(1, 1)), 2000)
	data := encode(t, want, parquet.MaxRowsPerRowGroup(100))
	job := jobFor(t, "sort(id)", fileOf(data))
	var requests atomic.Int64
	job.Parts[0].Files[0] = watched(data, func() error { requests.Add(1); return nil })
	job.Parts[0].Files[0].Location = "s3://bucket/source.parquet"
	sameRecords(t, read[record](t, run(t, job)), want)
	if requests.Load() > 3 {
		t.Errorf("%d requests", requests.Load())
	}
}
