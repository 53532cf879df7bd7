package column

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/meta"
)

// Stored says where a chunk's pages are.
type Stored struct {
	File  io.ReaderAt
	Codec format.CompressionCodec
	// Bytes is the chunk's size in the file, and RawBytes its size once decoded.
	Offset, Bytes, RawBytes int64
	// Slack is how far the last page may overrun Bytes: parquet-mr once left a header uncounted.
	Slack int64
	Slots int64
	Rows  int
}

// windowBytes is read at a time: most chunks whole, and the rest without holding them twice.
const windowBytes = 4 << 20

// A pager walks a chunk's pages.
type pager struct {
	chunk  Stored
	next   int64 // from the start of the chunk
	buffer []byte
	window []byte // the bytes at next
	header meta.PageHeader
	// ahead is the least that is read at a time: little, after a page that was skipped unread.
	ahead int
}

func (p *pager) open(chunk Stored) { p.chunk, p.next, p.window, p.ahead = chunk, 0, nil, windowBytes }

// peek makes the window at least n bytes long, if the chunk has so many left.
func (p *pager) peek(n int) error {
	left := p.chunk.Bytes + p.chunk.Slack - p.next
	if len(p.window) >= n || int64(len(p.window)) >= left {
		return nil
	}
	size := int(min(int64(max(n, p.ahead)), left))
	kept := p.window
	p.buffer = resize(p.buffer, size+padding)
	p.window = p.buffer[:size]
	copy(p.window, kept)
	return ReadAt(p.chunk.File, p.window[len(kept):], p.chunk.Offset+p.next+int64(len(kept)))
}

// ReadAt fills dst from a file, or fails.
func ReadAt(file io.ReaderAt, dst []byte, offset int64) error {
	if n, err := file.ReadAt(dst, offset); n < len(dst) {
		return err
	}
	return nil
}

func (p *pager) skip(n int) {
	p.window = p.window[min(n, len(p.window)):]
	p.next += int64(n)
}

func (p *pager) skipBody() {
	const headerBytes = 4 << 10
	p.skip(int(p.header.StoredBytes))
	p.ahead = headerBytes
}

// readHeader moves to the body of the next page.
func (p *pager) readHeader() error {
	for want := 1; ; want = 2 * len(p.window) {
		if err := p.peek(want); err != nil {
			return err
		}
		p.header = meta.PageHeader{}
		n, err := meta.Decode(p.window, &p.header)
		if err == nil {
			p.skip(n)
			return p.checkSizes()
		}
		if len(p.window) < want || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return fmt.Errorf("a page header is damaged: %w", err)
		}
	}
}

// checkSizes believes a page's raw size if the footer agrees, or if it is modest in any case.
func (p *pager) checkSizes() error {
	const modestRatio = 64
	raw, stored := int64(p.header.RawBytes), int64(p.header.StoredBytes)
	if stored < 0 || p.next+stored > p.chunk.Bytes+p.chunk.Slack ||
		raw < 0 || raw > max(p.chunk.RawBytes, modestRatio*stored) || raw > maxValueBytes {
		return errors.New("a page header gives an impossible size")
	}
	return nil
}

// readBody is valid until the next read.
func (p *pager) readBody() ([]byte, error) {
	n := int(p.header.StoredBytes)
	p.ahead = windowBytes
	if err := p.peek(n); err != nil {
		return nil, err
	}
	body := p.window[:n]
	p.skip(n)
	if sum, has := p.header.CRC.Get(); has && uint32(sum) != crc32.ChecksumIEEE(body) {
		return nil, errors.New("a page fails its checksum")
	}
	return body, nil
}
