// Package codec compresses and decompresses Parquet pages.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errSize = errors.New("a page does not have the size that its header gives")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Decompress fills dst exactly. It may also overwrite dst's spare capacity, which makes zstd faster.
func Decompress(codec format.CompressionCodec, dst, src []byte) error {
	if len(dst) == 0 {
		return nil
	}
	n, err := decompress(codec, dst, src)
	if err == nil && n != len(dst) {
		return errSize
	}
	return err
}

func decompress(codec format.CompressionCodec, dst, src []byte) (int, error) {
	switch codec {
	case format.Uncompressed:
		copy(dst, src)
		return len(src), nil
	case format.Snappy:
		if n, err := s2.DecodedLen(src); err != nil || n != len(dst) {
			return n, err
		}
		out, err := s2.Decode(dst, src)
		return len(out), err
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return 0, err
		}
		out, err := decoder.DecodeAll(src, dst[:0])
		return copy(dst, out) + max(len(out)-len(dst), 0), err
	case format.Gzip:
		r, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return readAll(r, dst)
	case format.Brotli:
		return readAll(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Lz4:
		if hadoopLZ4(dst, src) {
			return len(dst), nil
		}
		return lz4.UncompressBlock(src, dst)
	case format.Lz4Raw:
		return lz4.UncompressBlock(src, dst)
	default:
		return 0, fmt.Errorf("its compression, %s, is not supported", codec)
	}
}

// readAll reads on to the end of the stream, where its checksum is.
func readAll(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

// hadoopLZ4 reports whether src is blocks, each after its two sizes. Writers have used the codec's
// one number both for that and for a bare block.
func hadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		raw, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; raw > len(dst) || stored > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], dst[:raw]); err != nil || n != raw {
			return false
		}
		dst, src = dst[raw:], src[stored:]
	}
	return len(src) == 0 && len(dst) == 0
}
