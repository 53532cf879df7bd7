package codec

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// A dearer effort is chosen only if it saves this share, since it costs every reader time as well.
const worthwhile = 0.04

// Measure predicts how many bytes a sample will take, and finds the effort worth spending on its like.
func (c *Compressor) Measure(sample []byte, codec format.CompressionCodec) (float64, Effort) {
	size, effort := float64(len(sample)), Store
	if codec == format.Zstd {
		if coded := huffmanBytes(sample); coded < size*(1-worthwhile) {
			size, effort = coded, Huffman
		}
		if !repetitive(sample) {
			return size, effort
		}
	}
	c.trial = c.Append(c.trial[:0], sample, codec, Full)
	if full := float64(len(c.trial)); codec != format.Zstd || full < size*(1-worthwhile) {
		return full, Full
	}
	return size, effort
}

// huffmanBytes is the bytes' entropy, at no less than a bit each, and two bits a symbol for the table.
func huffmanBytes(sample []byte) float64 {
	var counts [256]int32
	for _, b := range sample {
		counts[b]++
	}
	total, size := log2(len(sample)), 0.0
	for _, n := range counts {
		if n > 0 {
			size += float64(n)*max(total-log2(int(n)), 1)/8 + 0.25
		}
	}
	return size
}

var smallLogs = func() (logs [256]float64) {
	for n := range logs {
		logs[n] = math.Log2(float64(n))
	}
	return logs
}()

func log2(n int) float64 {
	if n < len(smallLogs) {
		return smallLogs[n]
	}
	return math.Log2(float64(n))
}

// repetitive reports whether enough runs of six bytes, the least that zstd looks for, occur twice.
func repetitive(sample []byte) bool {
	const (
		tableBits = 10
		looked    = 2048
		enough    = 32 // one in so many
	)
	var seen [1 << tableBits]uint32
	sample = sample[:min(len(sample), looked)]
	repeats := 0
	for i := 0; i+8 <= len(sample); i++ {
		hash := (binary.LittleEndian.Uint64(sample[i:]) << 16) * 0x9E3779B185EBCA87
		slot, mark := &seen[hash>>(64-tableBits)], uint32(hash>>22)|1
		if *slot == mark {
			repeats++
		}
		*slot = mark
	}
	return repeats*enough > len(sample)
}
