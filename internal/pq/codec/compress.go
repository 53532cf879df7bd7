package codec

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Names lists the compressions that can be written. The first is the default.
var Names = []string{"zstd", "snappy", "gzip", "lz4", "brotli", "none"}

var named = []format.CompressionCodec{format.Zstd, format.Snappy, format.Gzip, format.Lz4Raw, format.Brotli, format.Uncompressed}

// Named finds a compression. The empty name is the default.
func Named(name string) (format.CompressionCodec, error) {
	at := slices.Index(Names, strings.ToLower(name))
	if at < 0 && name != "" {
		return 0, fmt.Errorf("there is no compression %q: choose from %s", name, strings.Join(Names, ", "))
	}
	return named[max(at, 0)], nil
}

// Effort is how much of zstd is applied to a page. Other codecs always do all they can.
type Effort int

// The efforts, the cheapest first.
const (
	// Store frames the bytes as they are.
	Store Effort = iota
	// Huffman gives common bytes short codes. On values in random order, a search for repeats takes
	// several times as long and finds only chance matches, which cost more than they save.
	Huffman
	// Full also searches for repeats.
	Full
)

// Compressor reuses its tables and buffers. It serves one goroutine at a time.
type Compressor struct {
	zstd    *zstd.Encoder
	huffman huff0.Scratch
	lz4     lz4.Compressor
	streams map[format.CompressionCodec]stream
	trial   []byte
}

type stream interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Append compresses src, with one of the named codecs, after dst.
func (c *Compressor) Append(dst, src []byte, codec format.CompressionCodec, effort Effort) []byte {
	switch codec {
	case format.Zstd:
		if effort < Full {
			return c.appendLiteralFrame(dst, src, effort)
		}
		if c.zstd == nil {
			// The options are valid, so there is no error.
			c.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20))
		}
		return c.zstd.EncodeAll(src, dst)
	case format.Snappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):], src))]
	case format.Lz4Raw:
		// With this much room it cannot fail.
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
		n, _ := c.lz4.CompressBlock(src, dst[len(dst):cap(dst)])
		return dst[:len(dst)+n]
	case format.Gzip, format.Brotli:
		return c.appendStream(dst, src, codec)
	default:
		return append(dst, src...)
	}
}

func (c *Compressor) appendStream(dst, src []byte, codec format.CompressionCodec) []byte {
	if c.streams == nil {
		c.streams = map[format.CompressionCodec]stream{format.Gzip: gzip.NewWriter(nil), format.Brotli: brotli.NewWriterLevel(nil, 4)}
	}
	// The only errors are the writer's, and a buffer has none.
	buffer, w := bytes.NewBuffer(dst), c.streams[codec]
	w.Reset(buffer)
	_, _ = w.Write(src)
	_ = w.Close()
	return buffer.Bytes()
}
