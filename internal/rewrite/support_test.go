package rewrite_test

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floorplan/internal/layout"
	"floorplan/internal/pq"
	"floorplan/internal/rewrite"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// parquet-go writes the tests' inputs and reads their outputs, so that no mistake can cancel itself out.

// tight makes a few thousand rows spill.
const tight = 1 << 20

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

type bytesReader struct{ io.ReaderAt }

func (bytesReader) Close() error { return nil }

func fileOf(data []byte) table.File {
	return table.File{Location: "/table/source.parquet", Size: int64(len(data)), Rows: -1, Open: func(context.Context) (table.Reader, error) {
		return bytesReader{bytes.NewReader(data)}, nil
	}}
}

func encode[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func write[T any](t testing.TB, rows []T, options ...parquet.WriterOption) table.File {
	t.Helper()
	return fileOf(encode(t, rows, options...))
}

func contents(t testing.TB, f table.File) []byte {
	return must(io.ReadAll(io.NewSectionReader(must(f.Open(t.Context()))(t), 0, f.Size)))(t)
}

func read[T any](t testing.TB, result rewrite.Result) []T {
	t.Helper()
	var rows []T
	for _, f := range result.Files {
		rows = append(rows, must(parquet.Read[T](bytes.NewReader(contents(t, f.File())), f.Size))(t)...)
	}
	return rows
}

func footer(t testing.TB, f rewrite.Written) *parquet.File {
	t.Helper()
	return must(parquet.OpenFile(bytes.NewReader(contents(t, f.File())), f.Size))(t)
}

func reopen(t testing.TB, f rewrite.Written, columns schema.Schema) *pq.File {
	t.Helper()
	return must(pq.Open(t.Context(), f.File(), columns))(t)
}

// jobFor rewrites files as one part, under the union of their schemas.
func jobFor(t testing.TB, spec string, files ...table.File) rewrite.Job {
	t.Helper()
	var columns schema.Schema
	for _, f := range files {
		columns = must(pq.Unite(columns, must(pq.Open(t.Context(), f, nil))(t).Schema()))(t)
	}
	part := rewrite.Part{Files: files, Layout: layout.Layout{Spec: must(layout.Parse(spec))(t)}}
	return rewrite.Job{Schema: columns, Parts: []rewrite.Part{part}, Output: rewrite.Memory{}, SpillDir: t.TempDir()}
}

func run(t testing.TB, job rewrite.Job) rewrite.Result {
	t.Helper()
	return must(rewrite.Run(t.Context(), job))(t)
}

func unitsOf(result rewrite.Result) []table.Unit {
	var units []table.Unit
	for _, f := range result.Files {
		units = append(units, f.Footer.Units()...)
	}
	return units
}

// checkBounds holds every row group's and every page's statistics, and every Bloom filter, to the data.
func checkBounds(t testing.TB, result rewrite.Result, columns schema.Schema) {
	t.Helper()
	for _, written := range result.Files {
		f := reopen(t, written, columns)
		for group, unit := range f.Units() {
			for col, c := range columns {
				if c.Orderable() {
					checkChunk(t, f, group, col, unit.Bounds[col])
				}
			}
		}
	}
}

func checkChunk(t testing.TB, f *pq.File, group, col int, chunk value.Bounds) {
	t.Helper()
	values, filter := must(f.Vector(group, col))(t), must(f.Bloom(group, col))(t)
	for _, page := range append(must(f.Pages(group, col))(t), pq.Page{Rows: int64(values.Len()), Bounds: chunk}) {
		for row := page.FirstRow; row < page.FirstRow+page.Rows; row++ {
			v, b := values.At(int(row)), page.Bounds
			excluded := b.OnlyNulls || b.Known && (v.Less(b.Min) || b.Max.Less(v))
			if v == value.Null {
				excluded = b.NoNulls
			} else if v == value.NaN && values.Type.Kind == value.Float {
				excluded = b.NoNaNs || b.Known
			}
			if excluded || filter != nil && !filter.MayHold(v) {
				t.Fatalf("group %d, column %d: %+v or the Bloom filter excludes row %d, %v", group, col, b, row, v)
			}
		}
	}
}
