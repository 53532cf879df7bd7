package column

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"
)

// The decoders here are told how many values to expect. parquet-go's take that from their input,
// so that one damaged byte makes them allocate gigabytes.

var (
	errShort = errors.New("a page ends before its values do")
	errRange = errors.New("a page holds an impossible count, level or code")
)

// padding is how far bitpack reads and writes past the bytes that it needs.
const padding = bitpack.PaddingInt64

func packedBytes(values, width int) int { return (values*width + 7) / 8 }

func unpack[T uint32 | uint64](dst []T, src []byte, width int) error {
	size := packedBytes(len(dst), width)
	switch {
	case size > len(src):
		return errShort
	case size == 0:
		clear(dst)
		return nil
	case cap(src) < size+padding:
		src = append(make([]byte, 0, size+padding), src[:size]...)
	}
	bitpack.Unpack(dst, src[:size+padding], uint(width))
	return nil
}

// input is bytes being consumed. Its first failure sticks.
type input struct {
	rest []byte
	err  error
}

func (in *input) take(n int) []byte {
	if n < 0 || n > len(in.rest) {
		in.rest, in.err = nil, errShort
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) uvarint() uint64 {
	u, n := binary.Uvarint(in.rest)
	if n <= 0 {
		n = -1
	}
	in.take(n)
	return u
}

func (in *input) zigzag() uint64 {
	u := in.uvarint()
	return u>>1 ^ -(u & 1)
}

// prefixed takes bytes that follow their length.
func (in *input) prefixed() []byte {
	if length := in.take(4); in.err == nil {
		return in.take(int(le.Uint32(length)))
	}
	return nil
}

// readHybrid fills dst from runs of repeated and of bit-packed values.
func readHybrid(dst []uint32, src []byte, width int) error {
	if width > 32 {
		return errRange
	}
	in := input{rest: src}
	for len(dst) > 0 && in.err == nil {
		header := in.uvarint()
		n := int(min(header>>1, uint64(len(dst))))
		if header&1 == 0 {
			var v [4]byte
			copy(v[:], in.take(packedBytes(1, width)))
			fill(dst[:n], le.Uint32(v[:]))
		} else {
			n = min(8*n, len(dst))
			if err := unpack(dst[:n], in.take(packedBytes(n, width)), width); err != nil {
				return err
			}
		}
		dst = dst[n:]
	}
	return in.err
}

// readLegacyLevels reads the deprecated BIT_PACKED encoding, which starts at the high bit.
func readLegacyLevels(dst []uint32, src []byte, width int) {
	clear(dst)
	for bit := range min(len(dst)*width, 8*len(src)) {
		dst[bit/width] = dst[bit/width]<<1 | uint32(src[bit/8]>>(7-bit%8)&1)
	}
}

// readDeltas fills dst from DELTA_BINARY_PACKED, and returns what follows.
func readDeltas(dst []uint64, src []byte) ([]byte, error) {
	const maxBlock = 1 << 20
	in := input{rest: src}
	block, minis, total, last := in.uvarint(), in.uvarint(), in.uvarint(), in.zigzag()
	if in.err != nil || block > maxBlock || minis == 0 || minis > block || block/minis%8 != 0 || total != uint64(len(dst)) {
		return nil, errRange
	}
	dst[0], dst = last, dst[1:]
	for mini := int(block / minis); len(dst) > 0 && in.err == nil; {
		least := in.zigzag()
		for _, width := range in.take(int(minis)) {
			if len(dst) == 0 {
				break
			}
			deltas := dst[:min(mini, len(dst))]
			if width > 64 {
				return nil, errRange
			}
			// Some writers leave the last miniblock unpadded.
			if err := unpack(deltas, in.take(min(packedBytes(mini, int(width)), len(in.rest))), int(width)); err != nil {
				return nil, err
			}
			for i, delta := range deltas {
				last += least + delta
				deltas[i] = last
			}
			dst = dst[len(deltas):]
		}
	}
	return in.rest, in.err
}
