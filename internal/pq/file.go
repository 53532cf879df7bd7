// Package pq reads and writes Parquet files, a column chunk at a time.
package pq

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const (
	magic = "PAR1"
	// trailerBytes is the footer's length and the magic.
	trailerBytes = 8
	// tailBytes is read first from a store, in the hope that it holds the footer and saves a request.
	tailBytes = 64 << 10
)

// File is an open Parquet file, seen as part of a table. Several goroutines may read it at once.
type File struct {
	source table.File
	reader table.Reader
	footer meta.Footer
	// dataEnd is where the footer starts.
	dataEnd   int64
	root      *node
	leaves    []*node
	firstRows []int64
	columns   schema.Schema
	mapping
}

// Open reads a file's footer and matches its leaves to a table's columns: by field id where both
// have them, and otherwise by name. With no columns given, the file's own schema is the table's.
func Open(ctx context.Context, source table.File, columns schema.Schema) (*File, error) {
	reader, err := source.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", source.Location, err)
	}
	f := &File{source: source, reader: reader}
	encoded, err := f.readFooter()
	if err == nil {
		err = f.parseFooter(encoded, columns)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", source.Location, err), reader.Close())
	}
	return f, nil
}

// SchemaOf is the Schema of a file, without the time that it takes to decode the rest of its footer.
func SchemaOf(ctx context.Context, source table.File) (schema.Schema, error) {
	reader, err := source.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", source.Location, err)
	}
	defer reader.Close()
	encoded, err := (&File{source: source, reader: reader}).readFooter()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", source.Location, err)
	}
	var root *node
	elements, err := meta.DecodeSchema(encoded)
	if err == nil {
		root, err = parseTree(elements)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", source.Location, damaged(err))
	}
	return schemaOf(root.leaves()), nil
}

func damaged(err error) error { return fmt.Errorf("its footer is damaged (%w): %s", err, cure) }

const cure = "restore it, or move it out of the table"

func (f *File) readFooter() ([]byte, error) {
	size := f.source.Size
	if size < int64(len(magic)+trailerBytes) {
		return nil, fmt.Errorf("with %d bytes it is too short to be Parquet: %s", size, cure)
	}
	ahead := int64(trailerBytes)
	if storage.Remote(f.source.Location) {
		ahead = min(size, tailBytes)
	}
	tail := make([]byte, ahead)
	if err := column.ReadAt(f.reader, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerBytes], tail[len(tail)-trailerBytes:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	f.dataEnd = size - trailerBytes - length
	switch ending := string(trailer[4:]); {
	case ending == "PARE":
		return nil, errEncrypted
	case ending != magic || f.dataEnd < int64(len(magic)):
		return nil, errors.New("it is truncated, or is not Parquet: " + cure)
	}
	footer := make([]byte, length)
	missing := max(len(footer)-len(tail), 0)
	copy(footer[missing:], tail[max(len(tail)-len(footer), 0):])
	if missing == 0 {
		return footer, nil
	}
	return footer, column.ReadAt(f.reader, footer[:missing], f.dataEnd)
}

var errEncrypted = errors.New("it is encrypted, which floorplan does not support")

func (f *File) parseFooter(encoded []byte, columns schema.Schema) error {
	_, err := meta.Decode(encoded, &f.footer)
	if f.footer.Encryption.Valid {
		return errEncrypted
	}
	if err == nil {
		err = f.bind(columns)
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

func (f *File) bind(columns schema.Schema) (err error) {
	if f.root, err = parseTree(f.footer.Schema); err != nil {
		return err
	}
	f.leaves, f.columns = f.root.leaves(), columns
	if columns == nil {
		f.columns = schemaOf(f.leaves)
	}
	f.mapping = mapLeaves(f.leaves, f.columns)
	// The footer's own total is not used: some writers leave it zero.
	f.firstRows = make([]int64, len(f.footer.Groups)+1)
	for g := range f.footer.Groups {
		if err := f.checkGroup(&f.footer.Groups[g]); err != nil {
			return fmt.Errorf("row group %d %w", g, err)
		}
		f.firstRows[g+1] = f.firstRows[g] + f.footer.Groups[g].Rows
	}
	return nil
}

// checkGroup makes sure of the figures that memory is later allocated by.
func (f *File) checkGroup(group *meta.Group) error {
	if group.Rows < 0 || group.Rows > math.MaxInt32 || len(group.Chunks) != len(f.leaves) {
		return errors.New("has an impossible number of rows or columns")
	}
	if group.Rows == 0 {
		return nil
	}
	for i, leaf := range f.leaves {
		c := &group.Chunks[i].Chunk
		switch {
		case group.Chunks[i].OtherFile != "":
			return errors.New("lies in another file")
		case c.Start() < int64(len(magic)) || c.StoredBytes <= 0 || c.StoredBytes > f.dataEnd-c.Start() || c.RawBytes < 0:
			return errors.New("lies outside the file")
		case c.Slots < group.Rows || c.Slots > math.MaxInt32 || c.Slots > group.Rows && leaf.kind.MaxRep == 0 || c.Type != leaf.kind.Physical:
			return fmt.Errorf("contradicts itself about column %q", leaf.path())
		}
	}
	return nil
}

// Close closes the file. What the footer says stays available.
func (f *File) Close() error { return f.reader.Close() }

// Source is the file as the table lists it.
func (f *File) Source() table.File { return f.source }

// Schema is the file's own. It has no field ids, because readers of plain Parquet go by names.
func (f *File) Schema() schema.Schema { return schemaOf(f.leaves) }

// FooterBytes is the size of the footer, which every reader of the file reads.
func (f *File) FooterBytes() int64 { return f.source.Size - f.dataEnd }

// Groups counts the row groups.
func (f *File) Groups() int { return len(f.footer.Groups) }

// Rows counts the file's rows, deleted ones too.
func (f *File) Rows() int64 { return f.firstRows[f.Groups()] }

// FirstRow is the position in the file of a row group's first row.
func (f *File) FirstRow(group int) int64 { return f.firstRows[group] }

// GroupRows counts a row group's rows, deleted ones too.
func (f *File) GroupRows(group int) int { return int(f.footer.Groups[group].Rows) }

// Int96 reports whether a column is stored as INT96, for which there are no statistics.
func (f *File) Int96(col int) bool {
	return f.leafOf[col] >= 0 && f.leaves[f.leafOf[col]].kind.Physical == format.Int96
}

func (f *File) stored(group, leaf int) column.Stored {
	const uncountedHeaderBytes = 100
	c := &f.footer.Groups[group].Chunks[leaf].Chunk
	stored := column.Stored{
		File: f.reader, Codec: c.Codec, Offset: c.Start(), Bytes: c.StoredBytes, RawBytes: c.DecodedBytes(),
		Slots: c.Slots, Rows: f.GroupRows(group),
	}
	if strings.HasPrefix(f.footer.CreatedBy, "parquet-mr") {
		stored.Slack = min(uncountedHeaderBytes, f.dataEnd-stored.Offset-stored.Bytes)
	}
	return stored
}

func (f *File) chunkError(group int, path schema.Path, err error) error {
	return fmt.Errorf("read %s, row group %d, column %q: %w", f.source.Location, group, path, err)
}

// constant is a column's value in every row, if the file does not store it or the table overrides it.
func (f *File) constant(col int) (value.Value, bool) {
	v, given := f.source.Constants[col]
	switch leaf := f.leafOf[col]; {
	case given && (leaf < 0 || f.columns[col].Partition):
		return v, true
	default:
		return value.Null, leaf < 0 || f.leaves[leaf].kind.Void
	}
}

var decoders = sync.Pool{New: func() any { return new(column.Decoder) }}

// Vector reads a row group's values of a column that is not repeated, in the table's type.
// Deleted rows are among them. A dictionary is kept as Codes.
func (f *File) Vector(group, col int) (value.Vector, error) {
	want, rows := f.columns[col], f.GroupRows(group)
	if v, ok := f.constant(col); ok || rows == 0 {
		return Repeat(want.Type, v, rows), nil
	}
	leaf := f.leafOf[col]
	if f.leaves[leaf].kind.MaxRep > 0 {
		return value.Vector{}, f.chunkError(group, want.Path, errors.New("it is within a list or a map"))
	}
	decoder := decoders.Get().(*column.Decoder)
	defer decoders.Put(decoder)
	var c column.Column
	if err := decoder.Decode(&c, f.leaves[leaf].kind, f.stored(group, leaf), 0, rows); err != nil {
		return value.Vector{}, f.chunkError(group, want.Path, err)
	}
	v := c.Vector()
	if err := column.Cast(&v, want.Type, false); err != nil {
		return value.Vector{}, f.chunkError(group, want.Path, err)
	}
	return v, nil
}

// Repeat makes a vector whose rows all hold one value, or are all NULL.
func Repeat(t value.Type, v value.Value, rows int) value.Vector {
	vector := value.VectorOf(t, v)
	vector.Codes = make([]uint32, rows)
	if v == value.Null {
		vector.Nulls = slices.Repeat([]bool{true}, rows)
	}
	return vector
}
