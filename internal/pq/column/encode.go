package column

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/codec"
	"floorplan/internal/pq/meta"
)

// A page is what a reader with a page index takes or skips. Each costs about 80 bytes of headers.
const (
	pageRows  = 16 << 10
	pageBytes = 1 << 20
)

// Options say how to encode a chunk.
type Options struct {
	Codec format.CompressionCodec
	// Basic allows only the plain and dictionary encodings.
	Basic bool
	Bloom bool
	// Hasty is for a chunk that will be read once: no trials, and no statistics.
	Hasty bool
}

// Encoded is a chunk, ready for a file. Its offsets count from the start of Pages.
type Encoded struct {
	Pages     []byte
	Meta      meta.Chunk
	Locations []format.PageLocation
	// Index is an encoded ColumnIndex, and Bloom a filter after its header. Either may be nil.
	Index, Bloom []byte
}

// Encoder makes chunks, reusing its buffers. It serves one goroutine at a time.
type Encoder struct {
	// c has a word or a code for each value that is present, and levels for each slot.
	c                        Column
	options                  Options
	slots, present, distinct int
	dictionary               dictionary
	interner                 interner
	compressor               codec.Compressor

	methods                             [6]method
	expanded, sample, lengths, suffixes []uint64
	levels                              []uint32
	body, stored, pages                 []byte
}

// load takes a gathered column, and closes up its NULLs.
func (e *Encoder) load(c Column) {
	e.c, e.slots = c, c.Slots()
	switch {
	case len(c.Defs) == 0:
	case c.coded():
		if e.c.Codes = closeUp(c.Codes, c.Defs, c.Type.MaxDef); len(e.c.Codes) == 0 {
			e.c.Words = nil
		}
	default:
		e.c.Words = closeUp(c.Words, c.Defs, c.Type.MaxDef)
	}
	e.present = e.c.Slots()
}

func closeUp[T any](s []T, defs []uint8, most uint8) []T {
	n := 0
	for i, def := range defs {
		s[n] = s[i]
		if def == most {
			n++
		}
	}
	return s[:n]
}

func (e *Encoder) word(i int) uint64 {
	if e.c.coded() {
		return e.c.Words[e.c.Codes[i]]
	}
	return e.c.Words[i]
}

// expand gives each value its own word.
func (e *Encoder) expand() {
	if e.c.coded() {
		e.expanded = resize(e.expanded, e.present)
		lookUp(e.expanded, e.c.Words, e.c.Codes)
		e.c.Words, e.c.Codes = e.expanded, nil
	}
}

// A page is a range of slots, and of the values present in them.
type page struct{ slot, endSlot, value, endValue, row, endRow int }

// Encode uses up a column from Gather. A hasty result's Pages are valid until the next call.
func (e *Encoder) Encode(c Column, options Options) Encoded {
	e.options = options
	e.load(c)
	m := e.choose()
	coded := m.encoding == format.RLEDictionary
	sorted := &e.dictionary
	if !coded || c.Type.Ranked {
		e.expand()
		sorted = nil
	}
	out := Encoded{Meta: meta.Chunk{Type: c.Type.Physical, Codec: options.Codec, Slots: int64(e.slots), Encodings: []format.Encoding{format.RLE, m.encoding}}}
	if e.pages = e.pages[:0]; coded {
		e.writeDictionary(&out)
	}
	var summaries []summary
	for p := (page{}); p.endSlot < e.slots; {
		p = e.pageAfter(p, c.Type.Spans() && !coded)
		if e.writeDataPage(&out, p, m); p.slot == 0 && c.Type.Spans() && !coded {
			e.reserveLike(p)
		}
		if !options.Hasty {
			summaries = append(summaries, e.summarisePage(p, sorted))
		}
	}
	out.Meta.StoredBytes, out.Meta.DataOffset = int64(len(e.pages)), out.Locations[0].Offset
	out.Meta.PageCounts = append(out.Meta.PageCounts, format.PageEncodingStats{PageType: format.DataPage, Encoding: m.encoding, Count: int32(len(out.Locations))})
	if !options.Hasty {
		out.Meta.Statistics, out.Index = e.statistics(summaries), e.columnIndex(summaries)
	}
	if m.encoding == format.DeltaByteArray {
		out.Meta.Sizes.TextBytes = int64(totalLength(e.c.Words))
	}
	if options.Bloom {
		out.Bloom = e.bloomFilter(coded)
	}
	out.Pages = e.finish()
	return out
}

// reserveLike makes room for the rest of a chunk of long values, if it shrinks as its first page did.
// A buffer that grew page by page would be held twice over at each step.
func (e *Encoder) reserveLike(first page) {
	const slack = 1.02
	shrunk := min(float64(len(e.pages))/float64(len(e.body)+1), 1)
	e.pages = slices.Grow(e.pages, int(slack*shrunk*float64(totalLength(e.c.Words[first.endValue:]))))
}

// finish lets go of the assembly, and of buffers that only unusual values need. It gives the pages.
func (e *Encoder) finish() []byte {
	const keptBytes = 4 << 20
	pages := e.pages
	if e.c = (Column{}); cap(e.body) > keptBytes {
		e.body, e.stored = nil, nil
	}
	if len(pages) > keptBytes {
		e.pages = nil
	} else if !e.options.Hasty {
		pages = slices.Clone(pages)
	}
	return pages
}

// pageAfter ends the next page at a row's end. If weighed, long values end it sooner.
func (e *Encoder) pageAfter(last page, weighed bool) page {
	c := &e.c
	p := page{last.endSlot, last.endSlot, last.endValue, last.endValue, last.endRow, last.endRow}
	if c.Type.MaxRep == 0 {
		whole := p
		whole.endSlot = min(p.slot+pageRows, e.slots)
		whole.endRow, whole.endValue = whole.endSlot, whole.endSlot
		if len(c.Defs) > 0 {
			whole.endValue = p.value + count(c.Defs[p.slot:whole.endSlot], c.Type.MaxDef)
		}
		if !weighed || totalLength(c.Words[p.value:whole.endValue]) <= pageBytes {
			return whole
		}
	}
	for size := 0; p.endSlot < e.slots; p.endSlot++ {
		if c.Type.MaxRep == 0 || c.Reps[p.endSlot] == 0 {
			if p.endRow-p.row == pageRows || size >= pageBytes {
				break
			}
			p.endRow++
		}
		if len(c.Defs) == 0 || c.Defs[p.endSlot] == c.Type.MaxDef {
			if size += 4; weighed {
				size += spanLength(c.Words[p.endValue])
			}
			p.endValue++
		}
	}
	return p
}

func (e *Encoder) writeDictionary(out *Encoded) {
	e.body = e.c.appendPlain(e.body[:0], e.dictionary.words)
	header := format.DictionaryPageHeader{NumValues: int32(len(e.dictionary.words)), Encoding: format.Plain}
	e.writePage(out, meta.PageHeader{Type: format.DictionaryPage, Dictionary: thrift.New(header)}, codec.Full)
	out.Meta.Encodings = append(out.Meta.Encodings, format.Plain)
	out.Meta.PageCounts = []format.PageEncodingStats{{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1}}
}

func (e *Encoder) writeDataPage(out *Encoded, p page, m method) {
	c, start := &e.c, len(e.pages)
	e.body = e.appendLevels(e.body[:0], c.Reps, c.Type.MaxRep, p, false)
	e.body = e.appendLevels(e.body, c.Defs, c.Type.MaxDef, p, p.endValue-p.value == p.endSlot-p.slot)
	// Levels that take a good part of the page may shrink where the values do not.
	levelBytes := len(e.body)
	if m.encoding == format.RLEDictionary {
		e.body = e.appendCodes(e.body, e.dictionary.codes[p.value:p.endValue], m)
	} else {
		e.body = e.appendValues(e.body, c.Words[p.value:p.endValue], m)
	}
	if 4*levelBytes > len(e.body) {
		m.effort = codec.Full
	}
	header := meta.DataHeader{Slots: int32(p.endSlot - p.slot), Encoding: m.encoding, DefEncoding: format.RLE, RepEncoding: format.RLE}
	e.writePage(out, meta.PageHeader{Type: format.DataPage, Data: thrift.New(header)}, m.effort)
	out.Locations = append(out.Locations, format.PageLocation{Offset: int64(start), CompressedPageSize: int32(len(e.pages) - start), FirstRowIndex: int64(p.row)})
}

// appendLevels writes a page's levels, which are all the greatest if full, after their length.
func (e *Encoder) appendLevels(dst []byte, levels []uint8, most uint8, p page, full bool) []byte {
	if most == 0 {
		return dst
	}
	dst = append(dst, 0, 0, 0, 0)
	start := len(dst)
	if full {
		dst = append(binary.AppendUvarint(dst, uint64(p.endSlot-p.slot)<<1), most)
	} else {
		e.levels = resize(e.levels, p.endSlot-p.slot)
		for i, level := range levels[p.slot:p.endSlot] {
			e.levels[i] = uint32(level)
		}
		dst = appendHybrid(dst, e.levels, bits.Len8(most))
	}
	le.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func (e *Encoder) writePage(out *Encoded, header meta.PageHeader, effort codec.Effort) {
	stored := e.body
	if e.options.Codec != format.Uncompressed {
		e.stored = e.compressor.Append(e.stored[:0], e.body, e.options.Codec, effort)
		stored = e.stored
	}
	header.RawBytes, header.StoredBytes = int32(len(e.body)), int32(len(stored))
	start := len(e.pages)
	e.pages = meta.Append(e.pages, &header)
	out.Meta.RawBytes += int64(len(e.pages) - start + len(e.body))
	e.pages = append(e.pages, stored...)
}
