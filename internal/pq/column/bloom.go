package column

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/meta"
	"floorplan/internal/value"
)

// BloomBytes is the size of the filter written for a number of distinct values: a power of two, as
// Arrow demands, with at least ten bits a value, which lets about 1% of absent values through.
func BloomBytes(distinct int) int {
	return 1 << bits.Len(uint(max(distinct*10/8, bloom.BlockSize)-1))
}

func (c *Column) bloomHash(word uint64) uint64 {
	if c.Type.Spans() {
		return xxhash.Sum64(c.bytes(word))
	}
	var buffer [16]byte
	return xxhash.Sum64(c.Type.appendNumbers(buffer[:0], []uint64{word}))
}

func (e *Encoder) bloomFilter(coded bool) []byte {
	if e.c.Type.Physical == format.Boolean {
		return nil
	}
	words := e.c.Words
	if coded || e.distinct < e.present {
		words = e.dictionary.words
	}
	filter := make(bloom.SplitBlockFilter, BloomBytes(len(words))/bloom.BlockSize)
	for _, w := range words {
		filter.Insert(e.c.bloomHash(w))
	}
	return append(meta.Append(nil, &format.BloomFilterHeader{
		NumBytes:    int32(len(filter.Bytes())),
		Algorithm:   format.BloomFilterAlgorithm{Value: &format.SplitBlockAlgorithm{}},
		Hash:        format.BloomFilterHash{Value: &format.XxHash{}},
		Compression: format.BloomFilterCompression{Value: &format.BloomFilterUncompressed{}},
	}), filter.Bytes()...)
}

// BloomHash is what a filter knows a value by. There is none for a value with several stored forms.
func (t Type) BloomHash(v value.Value) (uint64, bool) {
	kind := t.Value.Kind
	if !t.Ordered() || v == value.Null || kind == value.Bool || kind == value.Decimal && t.Length == 0 ||
		kind == value.Float && (v == value.NaN || v.Float() == 0) {
		return 0, false
	}
	var c Column
	if err := c.SetVector(t, value.VectorOf(t.Value, v)); err != nil {
		return 0, false
	}
	return c.bloomHash(c.Words[0]), true
}
