package codec

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
)

// The parts of a zstd frame (RFC 8878) that it takes to hold literals alone.
const (
	frameMagic = 0xFD2FB528
	// frameDescriptor says that there is one segment, whose size follows in four bytes.
	frameDescriptor = 0b1010_0000
	maxBlockBytes   = 128 << 10
	rawBlock        = 0
	compressedBlock = 2
	// huffmanLiterals says that there are four streams with a new table, and two sizes of 18 bits.
	huffmanLiterals     = 0b11_10
	literalsHeaderBytes = 5
	noSequences         = 0
	minHuffmanBytes     = 64
)

func (c *Compressor) appendLiteralFrame(dst, src []byte, effort Effort) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst, frameMagic), frameDescriptor)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for last := false; !last; {
		block := src[:min(len(src), maxBlockBytes)]
		src = src[len(block):]
		last = len(src) == 0
		if coded := c.code(block, effort); coded == nil {
			dst = append(appendBlockHeader(dst, rawBlock, len(block), last), block...)
		} else {
			dst = appendBlockHeader(dst, compressedBlock, literalsHeaderBytes+len(coded)+1, last)
			dst = appendLittleEndian(dst, huffmanLiterals|uint64(len(block))<<4|uint64(len(coded))<<22, literalsHeaderBytes)
			dst = append(append(dst, coded...), noSequences)
		}
	}
	return dst
}

// code is nil for a block that is better stored.
func (c *Compressor) code(block []byte, effort Effort) []byte {
	if effort == Store || len(block) < minHuffmanBytes {
		return nil
	}
	c.huffman.Reuse = huff0.ReusePolicyNone
	coded, _, err := huff0.Compress4X(block, &c.huffman)
	if err != nil || literalsHeaderBytes+len(coded)+1 >= len(block) {
		return nil
	}
	return coded
}

func appendBlockHeader(dst []byte, kind uint64, size int, last bool) []byte {
	header := kind<<1 | uint64(size)<<3
	if last {
		header |= 1
	}
	return appendLittleEndian(dst, header, 3)
}

func appendLittleEndian(dst []byte, n uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+size]
}
