// Package meta holds the structures of a Parquet footer and of page headers.
//
// It takes parquet-go's own types where they lose nothing. Those here tell an absent count from
// zero, know nan_count, and keep logical types that no library knows yet.
package meta

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Footer is the specification's FileMetaData.
type Footer struct {
	Version    int32                     `thrift:"1,required"`
	Schema     thrift.Slice[Element]     `thrift:"2,required"`
	Rows       int64                     `thrift:"3,required"`
	Groups     thrift.Slice[Group]       `thrift:"4,required"`
	Properties thrift.Slice[Property]    `thrift:"5,optional"`
	CreatedBy  string                    `thrift:"6,optional"`
	Orders     thrift.Slice[ColumnOrder] `thrift:"7,optional"`
	Encryption thrift.Null[struct{}]     `thrift:"8,optional"`
}

// Property is a KeyValue.
type Property struct {
	Key   string              `thrift:"1,required"`
	Value thrift.Null[string] `thrift:"2,optional"`
}

// ColumnOrder says what a column's bounds mean. With neither member set, it is an order unknown here.
type ColumnOrder struct {
	TypeDefined thrift.Null[struct{}] `thrift:"1,optional"`
	IEEE754     thrift.Null[struct{}] `thrift:"2,optional"`
}

// Element is a SchemaElement.
type Element struct {
	Type       thrift.Null[format.Type]                `thrift:"1,optional"`
	Length     thrift.Null[int32]                      `thrift:"2,optional"`
	Repetition thrift.Null[format.FieldRepetitionType] `thrift:"3,optional"`
	Name       string                                  `thrift:"4,required"`
	Children   thrift.Null[int32]                      `thrift:"5,optional"`
	Converted  thrift.Null[deprecated.ConvertedType]   `thrift:"6,optional"`
	Scale      thrift.Null[int32]                      `thrift:"7,optional"`
	Precision  thrift.Null[int32]                      `thrift:"8,optional"`
	FieldID    thrift.Null[int32]                      `thrift:"9,optional"`
	Logical    Logical                                 `thrift:"10,optional"`
}

// Group is a RowGroup.
type Group struct {
	Chunks      thrift.Slice[ChunkEntry]           `thrift:"1,required"`
	RawBytes    int64                              `thrift:"2,required"`
	Rows        int64                              `thrift:"3,required"`
	Sorting     thrift.Slice[format.SortingColumn] `thrift:"4,optional"`
	Offset      int64                              `thrift:"5,optional"`
	StoredBytes int64                              `thrift:"6,optional"`
}

// ChunkEntry is a ColumnChunk.
type ChunkEntry struct {
	OtherFile         string `thrift:"1,optional"`
	DeprecatedOffset  int64  `thrift:"2,writezero"`
	Chunk             Chunk  `thrift:"3,optional"`
	OffsetIndexOffset int64  `thrift:"4,optional"`
	OffsetIndexBytes  int32  `thrift:"5,optional"`
	ColumnIndexOffset int64  `thrift:"6,optional"`
	ColumnIndexBytes  int32  `thrift:"7,optional"`
}

// Chunk is a ColumnMetaData.
type Chunk struct {
	Type             format.Type                            `thrift:"1,required"`
	Encodings        thrift.Slice[format.Encoding]          `thrift:"2,required"`
	Path             thrift.Slice[string]                   `thrift:"3,writezero"`
	Codec            format.CompressionCodec                `thrift:"4,required"`
	Slots            int64                                  `thrift:"5,required"`
	RawBytes         int64                                  `thrift:"6,required"`
	StoredBytes      int64                                  `thrift:"7,required"`
	DataOffset       int64                                  `thrift:"9,required"`
	DictionaryOffset int64                                  `thrift:"11,optional"`
	Statistics       Statistics                             `thrift:"12,optional"`
	PageCounts       thrift.Slice[format.PageEncodingStats] `thrift:"13,optional"`
	BloomOffset      int64                                  `thrift:"14,optional"`
	BloomBytes       int32                                  `thrift:"15,optional"`
	Sizes            Sizes                                  `thrift:"16,optional"`
}

// Sizes is a SizeStatistics.
type Sizes struct {
	// TextBytes is the length of all the values of a byte array.
	TextBytes int64 `thrift:"1,optional"`
}

// DecodedBytes is about what the chunk takes once decompressed, with any shared prefixes restored.
func (c *Chunk) DecodedBytes() int64 {
	const usualRatio = 4
	switch {
	case !slices.Contains(c.Encodings, format.DeltaByteArray):
		return c.RawBytes
	case c.Sizes.TextBytes > 0:
		return max(c.RawBytes, c.Sizes.TextBytes)
	}
	return max(c.RawBytes, usualRatio*c.RawBytes)
}

// Start is where the chunk's first page is.
func (c *Chunk) Start() int64 {
	if c.DictionaryOffset > 0 && (c.DictionaryOffset < c.DataOffset || c.DataOffset == 0) {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

// Statistics describe a chunk. The legacy bounds were compared as signed, whatever the type.
type Statistics struct {
	LegacyMax []byte             `thrift:"1,optional"`
	LegacyMin []byte             `thrift:"2,optional"`
	Nulls     thrift.Null[int64] `thrift:"3,optional"`
	Max       []byte             `thrift:"5,optional"`
	Min       []byte             `thrift:"6,optional"`
	// These are pointers because decoding a thrift.Null[bool] took a third of a footer's time.
	MaxExact *bool              `thrift:"7,optional"`
	MinExact *bool              `thrift:"8,optional"`
	NaNs     thrift.Null[int64] `thrift:"9,optional"`
}

// ColumnIndex holds the statistics of a chunk's pages.
type ColumnIndex struct {
	OnlyNulls thrift.Slice[bool]   `thrift:"1,required"`
	Min       thrift.Slice[[]byte] `thrift:"2,required"`
	Max       thrift.Slice[[]byte] `thrift:"3,required"`
	Order     format.BoundaryOrder `thrift:"4,required"`
	Nulls     thrift.Slice[int64]  `thrift:"5,optional"`
}

// PageHeader comes before each page.
type PageHeader struct {
	Type        format.PageType                          `thrift:"1,required"`
	RawBytes    int32                                    `thrift:"2,required"`
	StoredBytes int32                                    `thrift:"3,required"`
	CRC         thrift.Null[int32]                       `thrift:"4,optional"`
	Data        thrift.Null[DataHeader]                  `thrift:"5,optional"`
	Dictionary  thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
	DataV2      thrift.Null[format.DataPageHeaderV2]     `thrift:"8,optional"`
}

// DataHeader is a DataPageHeader, less the statistics that the page index has replaced.
type DataHeader struct {
	Slots       int32           `thrift:"1,required"`
	Encoding    format.Encoding `thrift:"2,required"`
	DefEncoding format.Encoding `thrift:"3,required"`
	RepEncoding format.Encoding `thrift:"4,required"`
}
