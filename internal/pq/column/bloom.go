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

// bloomHashes hashes each value's plain encoding, less the length of a text.
func (e *Encoder) bloomHashes(words []uint64) []uint64 {
	c := &e.c
	e.sample = resize(e.sample, len(words))
	if c.Type.Spans() {
		for i, w := range words {
			e.sample[i] = xxhash.Sum64(c.bytes(w))
		}
		return e.sample
	}
	e.body = c.Type.appendNumbers(e.body[:0], words)
	for i := range words {
		e.sample[i] = xxhash.Sum64(e.body[i*c.Type.Length:][:c.Type.Length])
	}
	return e.sample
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
	filter.InsertBulk(e.bloomHashes(words))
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
	var e Encoder
	if err := e.c.SetVector(t, value.VectorOf(t.Value, v)); err != nil {
		return 0, false
	}
	return e.bloomHashes(e.c.Words[:1])[0], true
}
