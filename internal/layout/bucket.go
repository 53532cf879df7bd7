package layout

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/twmb/murmur3"

	"floorplan/internal/value"
)

// Hash names an engine's bucket function. The two disagree.
type Hash string

// The bucket functions.
const (
	SparkHash   Hash = ""
	IcebergHash Hash = "iceberg"
)

const sparkSeed = 42

// Accepts reports whether the engine can bucket a column of this type.
func (h Hash) Accepts(t value.Type) bool {
	if h == IcebergHash {
		return t.Kind != value.Bool && t.Kind != value.Float && t.Kind != value.Uint
	}
	return t.Kind != value.Time && t.Kind != value.UUID && t.Unit != time.Nanosecond && (t.Kind != value.Uint || t.Bits < 64)
}

// Buckets gives each row's bucket out of n. Iceberg leaves NULL as NULL; Spark hashes it.
func (h Hash) Buckets(v *value.Vector, n int) value.Vector {
	if h == IcebergHash {
		return mapEntries(v, wordType, func(entry int) uint64 { return uint64(IcebergBucket(v.Type, v.Entry(entry), n)) })
	}
	bucket := func(hash uint32) uint64 { return uint64((int(int32(hash))%n + n) % n) }
	buckets := mapEntries(v, wordType, func(entry int) uint64 { return bucket(sparkHash(v.Type, v.Entry(entry))) })
	if v.Nulls == nil {
		return buckets
	}
	words := make([]uint64, v.Len())
	for row := range words {
		words[row] = buckets.Words[v.EntryOf(row)]
		if v.Nulls[row] {
			words[row] = bucket(sparkSeed)
		}
	}
	return value.Vector{Type: wordType, Words: words}
}

func (p *Placer) bindBucket() error {
	slot, t, err := p.slot(p.Spec.Columns[0])
	if err != nil {
		return err
	}
	if !p.Hash.Accepts(t) {
		return fmt.Errorf("the engine cannot bucket %s, a %s: choose another key", p.Spec.Columns[0], t)
	}
	p.addFence(func(columns []value.Vector) value.Vector { return p.Hash.Buckets(&columns[slot], p.Spec.Buckets) })
	return nil
}

// IcebergBucket is the bucket, out of n, of a value that is not NULL.
func IcebergBucket(t value.Type, v value.Value, n int) int {
	return int(murmur3.Sum32(icebergBytes(t, v))&math.MaxInt32) % n
}

func icebergBytes(t value.Type, v value.Value) []byte {
	switch {
	case t.Kind == value.Decimal:
		return value.TwosComplement(t.Unscaled(v))
	case t.Wide():
		return []byte(v.Bytes)
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(wholeNumber(t, v)))
}

// wholeNumber is a narrow value as both engines hash it, times being in microseconds.
func wholeNumber(t value.Type, v value.Value) int64 {
	switch {
	case t.Kind == value.Bool || t.Kind == value.Uint:
		return int64(v.Word)
	case t.Unit == time.Nanosecond:
		return value.FloorDiv(v.Int(), int64(time.Microsecond))
	case t.Unit != 0:
		return v.Int() * int64(t.Unit/time.Microsecond)
	}
	return v.Int()
}

func sparkHash(t value.Type, v value.Value) uint32 {
	var word [8]byte
	width := 8
	switch {
	case t.Wide() && t.Kind == value.Decimal:
		return sparkMurmur(value.TwosComplement(t.Unscaled(v)))
	case t.Wide():
		return sparkMurmur([]byte(v.Bytes))
	case t.Kind == value.Float && t.Bits < 64:
		width = 4
		binary.LittleEndian.PutUint32(word[:], math.Float32bits(float32(v.Float())))
	case t.Kind == value.Float:
		binary.LittleEndian.PutUint64(word[:], math.Float64bits(v.Float()))
	default:
		if t.Kind == value.Bool || t.Kind == value.Date || t.Kind == value.Int && t.Bits <= 32 || t.Kind == value.Uint && t.Bits <= 16 {
			width = 4
		}
		binary.LittleEndian.PutUint64(word[:], uint64(wholeNumber(t, v)))
	}
	return sparkMurmur(word[:width])
}

// sparkMurmur is Murmur3 with Spark's own ending, which no library has: each byte left over is
// mixed in as a whole signed block.
func sparkMurmur(data []byte) uint32 {
	hash := uint32(sparkSeed)
	for rest := data; len(rest) > 0; {
		block, width := uint32(int8(rest[0])), 1
		if len(rest) >= 4 {
			block, width = binary.LittleEndian.Uint32(rest), 4
		}
		hash = bits.RotateLeft32(hash^bits.RotateLeft32(block*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
		rest = rest[width:]
	}
	hash ^= uint32(len(data))
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
