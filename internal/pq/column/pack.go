package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/bitpack"

	"floorplan/internal/order"
)

// The encoders here can round widths up, so that a value keeps to the same bits of its bytes and
// the codec can see that some values are commoner than others.

func alignedWidth(width int) int {
	if width > 8 {
		return (width + 7) &^ 7
	}
	return min(1<<bits.Len(uint(width-1)), 2*width)
}

// appendPacked packs values, and zeros up to a multiple of a number of values.
func appendPacked[T uint32 | uint64](dst []byte, values []T, width, multiple int) []byte {
	size := (len(values) + multiple - 1) / multiple * multiple * width / 8
	dst, out := extend(dst, size+padding)
	if width > 0 {
		clear(out[len(values)*width/8 : size])
		bitpack.Pack(out, values, uint(width))
	}
	return dst[:len(dst)-padding]
}

// appendHybrid writes runs of repeated and of bit-packed values. The width is not zero.
func appendHybrid(dst []byte, values []uint32, width int) []byte {
	// A shorter run saves less than its two headers cost, once compressed.
	const runBits = 128
	shortest, start := max(runBits/width, 8), 0
	flush := func(end int) {
		if end > start {
			dst = binary.AppendUvarint(dst, uint64(end-start+7)/8<<1|1)
			dst = appendPacked(dst, values[start:end], width, 8)
		}
	}
	for i := 0; i+shortest <= len(values); {
		v := values[i]
		if (v^values[i+1])|(v^values[i+3])|(v^values[i+5])|(v^values[i+7])|(v^values[i+shortest/2])|(v^values[i+shortest-1]) != 0 {
			i += 8
			continue
		}
		end := i + 1
		for end < len(values) && values[end] == v {
			end++
		}
		if end-i < shortest {
			i += (end - i + 7) &^ 7
			continue
		}
		flush(i)
		dst = binary.AppendUvarint(dst, uint64(end-i)<<1)
		dst = le.AppendUint32(dst, v)[:len(dst)+packedBytes(1, width)]
		start, i = end, end
	}
	flush(len(values))
	return dst
}

const (
	deltaBlock = 256
	deltaMinis = 4
	deltaMini  = deltaBlock / deltaMinis
)

// appendDeltas writes DELTA_BINARY_PACKED. The integers are words xor flip, wrapping at typeBits.
func appendDeltas(dst []byte, words []uint64, flip uint64, typeBits uint, aligned bool) []byte {
	spare := (64 - typeBits) & 63
	dst = binary.AppendUvarint(append(binary.AppendUvarint(dst, deltaBlock), deltaMinis), uint64(len(words)))
	if len(words) == 0 {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64((words[0]^flip)<<spare)>>spare)
	var block [deltaBlock]uint64
	for last, rest := words[0], words[1:]; len(rest) > 0; {
		deltas, least := block[:min(len(rest), deltaBlock)], int64(1<<63-1)
		for i, w := range rest[:len(deltas)] {
			delta := int64((w-last)<<spare) >> spare
			deltas[i], least, last = uint64(delta), min(least, delta), w
		}
		dst, rest = appendDeltaBlock(dst, deltas, least, aligned), rest[len(deltas):]
	}
	return dst
}

func appendDeltaBlock(dst []byte, deltas []uint64, least int64, aligned bool) []byte {
	dst = append(binary.AppendVarint(dst, least), make([]byte, deltaMinis)...)
	for widthAt := len(dst) - deltaMinis; len(deltas) > 0; widthAt++ {
		mini := deltas[:min(len(deltas), deltaMini)]
		var all uint64
		for i := range mini {
			mini[i] -= uint64(least)
			all |= mini[i]
		}
		width := bits.Len64(all)
		if aligned {
			width = alignedWidth(width)
		}
		dst[widthAt] = byte(width)
		dst, deltas = appendPacked(dst, mini, width, deltaMini), deltas[len(mini):]
	}
	return dst
}

// appendPlain writes values that are not booleans as PLAIN.
func (c *Column) appendPlain(dst []byte, words []uint64) []byte {
	switch {
	case !c.Type.Spans():
		return c.Type.appendNumbers(dst, words)
	case c.Type.Length > 0:
		return c.appendText(dst, words)
	}
	for _, w := range words {
		dst = append(le.AppendUint32(dst, uint32(spanLength(w))), c.bytes(w)...)
	}
	return dst
}

// appendText writes values end to end, copying neighbours together.
func (c *Column) appendText(dst []byte, spans []uint64) []byte {
	var start, end uint64
	for _, w := range spans {
		if w>>lengthBits != end {
			dst = append(dst, c.Data[start:end]...)
			start = w >> lengthBits
		}
		end = w>>lengthBits + w&maxValueBytes
	}
	return append(dst, c.Data[start:end]...)
}

// appendLengthsAndText writes DELTA_LENGTH_BYTE_ARRAY.
func (e *Encoder) appendLengthsAndText(dst []byte, spans []uint64) []byte {
	e.lengths = resize(e.lengths, len(spans))
	for i, w := range spans {
		e.lengths[i] = w & maxValueBytes
	}
	return e.c.appendText(appendDeltas(dst, e.lengths, 0, 32, false), spans)
}

// appendFrontCoded writes DELTA_BYTE_ARRAY.
func (e *Encoder) appendFrontCoded(dst []byte, spans []uint64) []byte {
	e.lengths, e.suffixes = resize(e.lengths, len(spans)), resize(e.suffixes, len(spans))
	var previous []byte
	for i, w := range spans {
		text := e.c.bytes(w)
		shared := order.CommonPrefix(previous, text)
		e.lengths[i], e.suffixes[i], previous = uint64(shared), w+span(shared, 0)-uint64(shared), text
	}
	return e.appendLengthsAndText(appendDeltas(dst, e.lengths, 0, 32, false), e.suffixes)
}
