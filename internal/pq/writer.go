package pq

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/table"
)

// createdBy has the form that parquet-mr demands before it trusts a string's bounds.
const createdBy = "floorplan version 1.0.0 (build go)"

// writeBytes is how much small writes are gathered into. Larger ones pass straight through.
const writeBytes = 256 << 10

// Writer lays encoded chunks out as one file.
type Writer struct {
	out     io.Writer
	err     error
	pending []byte
	offset  int64
	shape   *Shape
	footer  meta.Footer
	// The page indexes of all chunks wait for the end of the file, where a reader gets them at once.
	columnIndexes, offsetIndexes []byte
}

// NewWriter starts a file.
func NewWriter(out io.Writer, shape *Shape) *Writer {
	w := &Writer{out: out, shape: shape, footer: meta.Footer{
		Version: 1, Schema: shape.elements, Properties: shape.properties, CreatedBy: createdBy,
		Orders: slices.Repeat([]meta.ColumnOrder{{TypeDefined: thrift.New(struct{}{})}}, shape.Written),
	}}
	w.write([]byte(magic))
	return w
}

func (w *Writer) write(data []byte) {
	w.offset += int64(len(data))
	if len(w.pending)+len(data) > writeBytes {
		w.flush()
	}
	if len(data) < writeBytes {
		w.pending = append(w.pending, data...)
	} else if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *Writer) flush() {
	if w.err == nil && len(w.pending) > 0 {
		_, w.err = w.out.Write(w.pending)
	}
	w.pending = w.pending[:0]
}

// WriteGroup adds a row group, given a chunk for each written leaf and the leaves that order its rows.
func (w *Writer) WriteGroup(rows int, chunks []column.Encoded, sortedBy []int) error {
	group := meta.Group{Rows: int64(rows), Offset: w.offset, Chunks: make([]meta.ChunkEntry, len(chunks))}
	for i := range chunks {
		group.Chunks[i] = w.writeChunk(&chunks[i], i)
		group.RawBytes += chunks[i].Meta.RawBytes
	}
	group.StoredBytes = w.offset - group.Offset
	for i := range chunks {
		if filter, c := chunks[i].Bloom, &group.Chunks[i].Chunk; filter != nil {
			c.BloomOffset, c.BloomBytes = w.offset, int32(len(filter))
			w.write(filter)
		}
	}
	for _, leaf := range sortedBy {
		if chunks[leaf].Meta.Statistics.NaNs.V > 0 {
			break // the format gives NaN no place
		}
		group.Sorting = append(group.Sorting, format.SortingColumn{ColumnIdx: int32(leaf)})
	}
	w.footer.Groups, w.footer.Rows = append(w.footer.Groups, group), w.footer.Rows+group.Rows
	return w.err
}

func (w *Writer) writeChunk(chunk *column.Encoded, leaf int) meta.ChunkEntry {
	entry := meta.ChunkEntry{
		Chunk:             chunk.Meta,
		ColumnIndexOffset: int64(len(w.columnIndexes)), ColumnIndexBytes: int32(len(chunk.Index)),
		OffsetIndexOffset: int64(len(w.offsetIndexes)),
	}
	c := &entry.Chunk
	if c.DataOffset > 0 {
		c.DictionaryOffset = w.offset
	}
	c.Path, c.DataOffset = []string(w.shape.Leaves[leaf].Path), c.DataOffset+w.offset
	for i := range chunk.Locations {
		chunk.Locations[i].Offset += w.offset
	}
	w.columnIndexes = append(w.columnIndexes, chunk.Index...)
	w.offsetIndexes = meta.Append(w.offsetIndexes, &format.OffsetIndex{PageLocations: chunk.Locations})
	entry.OffsetIndexBytes = int32(int64(len(w.offsetIndexes)) - entry.OffsetIndexOffset)
	w.write(chunk.Pages)
	return entry
}

// Finish ends the file, and gives its footer as a File that cannot be read from. It is told where
// the file is, and what the table knows of it.
func (w *Writer) Finish(source table.File) (*File, error) {
	for _, group := range w.footer.Groups {
		for i := range group.Chunks {
			entry := &group.Chunks[i]
			entry.OffsetIndexOffset += w.offset + int64(len(w.columnIndexes))
			if entry.ColumnIndexOffset += w.offset; entry.ColumnIndexBytes == 0 {
				entry.ColumnIndexOffset = 0
			}
		}
	}
	w.write(w.columnIndexes)
	w.write(w.offsetIndexes)
	f := &File{source: source, footer: w.footer, dataEnd: w.offset}
	footer := meta.Append(nil, &w.footer)
	w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	if w.flush(); w.err != nil {
		return nil, w.err
	}
	f.source.Size, f.source.Rows = w.offset, w.footer.Rows
	return f, f.bind(w.shape.columns)
}
