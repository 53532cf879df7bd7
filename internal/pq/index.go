package pq

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/value"
)

var errIndex = errors.New("its index is damaged")

// readRange reads bytes that the footer points to.
func (f *File) readRange(offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > f.dataEnd-offset {
		return nil, errIndex
	}
	data := make([]byte, size)
	return data, column.ReadAt(f.reader, data, offset)
}

func (f *File) entry(group, col int) *meta.ChunkEntry {
	if _, constant := f.constant(col); constant || f.GroupRows(group) == 0 {
		return &meta.ChunkEntry{}
	}
	return &f.footer.Groups[group].Chunks[f.leafOf[col]]
}

// HasBloom reports whether a chunk has a Bloom filter, without reading it.
func (f *File) HasBloom(group, col int) bool { return f.entry(group, col).Chunk.BloomOffset > 0 }

// HasPageIndex reports whether a chunk's pages have bounds, without reading them.
func (f *File) HasPageIndex(group, col int) bool {
	entry := f.entry(group, col)
	return entry.ColumnIndexOffset > 0 && entry.OffsetIndexOffset > 0
}

// Bloom is one chunk's Bloom filter.
type Bloom struct {
	// Bytes is its size in the file.
	Bytes  int64
	filter bloom.SplitBlockFilter
	stored column.Type
	cast   column.Caster
}

// Bloom reads a chunk's filter. It is nil if there is none that can be used.
func (f *File) Bloom(group, col int) (*Bloom, error) {
	const maxHeaderBytes = 64
	if !f.HasBloom(group, col) {
		return nil, nil
	}
	chunk, want := &f.entry(group, col).Chunk, f.columns[col]
	data, err := f.readRange(chunk.BloomOffset, min(max(int64(chunk.BloomBytes), maxHeaderBytes), f.dataEnd-chunk.BloomOffset))
	if err != nil {
		return nil, f.chunkError(group, want.Path, err)
	}
	var header format.BloomFilterHeader
	n, err := meta.Decode(data, &header)
	size := int(header.NumBytes)
	if err != nil || size <= 0 || size%bloom.BlockSize != 0 {
		return nil, f.chunkError(group, want.Path, errIndex)
	}
	if data = data[n:]; len(data) < size {
		if data, err = f.readRange(chunk.BloomOffset+int64(n), int64(size)); err != nil {
			return nil, f.chunkError(group, want.Path, err)
		}
	}
	stored := f.leaves[f.leafOf[col]].kind
	_, plain := header.Compression.Value.(*format.BloomFilterUncompressed)
	cast := column.CasterFor(want.Type, stored.Value)
	if !plain || header.Algorithm.Value == nil || header.Hash.Value == nil || cast == nil || stored.Value.Unit < want.Type.Unit {
		return nil, nil
	}
	filter := make(bloom.SplitBlockFilter, size/bloom.BlockSize)
	copy(filter.Bytes(), data)
	return &Bloom{Bytes: int64(n + size), filter: filter, stored: stored, cast: cast}, nil
}

// MayHold is false only if no row of the chunk equals a value of the table's type.
func (b *Bloom) MayHold(v value.Value) bool {
	if v == value.Null {
		return true
	}
	v, _ = b.cast(v)
	hash, unique := b.stored.BloomHash(v)
	return !unique || b.filter.Check(hash)
}

// Page is one data page of a chunk. What a chunk stores beyond its pages is its dictionary.
type Page struct {
	// FirstRow counts from the start of the row group.
	FirstRow, Rows, Bytes int64
	Bounds                value.Bounds
}

// Pages reads a chunk's page index. It is nil if there is none.
func (f *File) Pages(group, col int) ([]Page, error) {
	entry := f.entry(group, col)
	if entry.OffsetIndexOffset <= 0 {
		return nil, nil
	}
	var offsets format.OffsetIndex
	var index meta.ColumnIndex
	err := readStructure(f, entry.OffsetIndexOffset, entry.OffsetIndexBytes, &offsets)
	n := len(offsets.PageLocations)
	if err == nil && entry.ColumnIndexOffset > 0 && f.knownOrder(f.leafOf[col]) {
		err = readStructure(f, entry.ColumnIndexOffset, entry.ColumnIndexBytes, &index)
		if err == nil && (len(index.OnlyNulls) != n || len(index.Min) != n || len(index.Max) != n) {
			err = errIndex
		}
	}
	if err != nil {
		return nil, f.chunkError(group, f.columns[col].Path, err)
	}
	pages, end := make([]Page, n), int64(f.GroupRows(group))
	for i := n - 1; i >= 0; i-- {
		at := offsets.PageLocations[i]
		if at.FirstRowIndex < 0 || at.FirstRowIndex > end {
			return nil, f.chunkError(group, f.columns[col].Path, errIndex)
		}
		rows := end - at.FirstRowIndex
		stats := pageStatistics(&index, i, rows, &entry.Chunk.Statistics)
		pages[i] = Page{at.FirstRowIndex, rows, int64(at.CompressedPageSize), Bounds(f.leaves[f.leafOf[col]].kind, stats, rows, f.columns[col].Type)}
		end = at.FirstRowIndex
	}
	return pages, nil
}

func readStructure[T meta.Structure](f *File, offset int64, size int32, into *T) error {
	data, err := f.readRange(offset, int64(size))
	if err != nil {
		return err
	}
	if _, err = meta.Decode(data, into); err != nil {
		return fmt.Errorf("%w: %w", errIndex, err)
	}
	return nil
}

func pageStatistics(index *meta.ColumnIndex, page int, rows int64, chunk *meta.Statistics) meta.Statistics {
	stats := meta.Statistics{NaNs: chunk.NaNs}
	if page < len(index.Nulls) {
		stats.Nulls.Set(index.Nulls[page])
	}
	switch {
	case len(index.OnlyNulls) == 0:
	case !index.OnlyNulls[page]:
		stats.Min, stats.Max = index.Min[page], index.Max[page]
	case !stats.Nulls.Valid:
		stats.Nulls.Set(rows)
	}
	return stats
}
