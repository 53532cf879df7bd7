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

// bloomHashes hashes each value's plain encoding, less the length of a text. It gives scratch back, perhaps grown.
func (c *Column) bloomHashes(hashes, words []uint64, scratch []byte) []byte {
	if c.Type.Spans() {
		for i, w := range words {
			hashes[i] = xxhash.Sum64(c.bytes(w))
		}
		return scratch
	}
	scratch = c.Type.appendNumbers(scratch[:0], words)
	for i := range words {
		hashes[i] = xxhash.Sum64(scratch[i*c.Type.Length:][:c.Type.Length])
	}
	return scratch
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
	e.sample = resize(e.sample, len(words))
	e.body = e.c.bloomHashes(e.sample, words, e.body)
	filter.InsertBulk(e.sample)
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
	var hash [1]uint64
	c.bloomHashes(hash[:], c.Words[:1], nil)
	return hash[0], true
}
