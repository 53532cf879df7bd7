package column

import (
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/order"
	"floorplan/internal/pq/codec"
	"floorplan/internal/value"
)

// A method is one way to write a chunk's values.
type method struct {
	encoding format.Encoding
	// aligned rounds bit widths up for the codec's sake.
	aligned bool
	effort  codec.Effort
}

// findDictionary fills e.dictionary, in order and with only the values in use, unless most values differ.
func (e *Encoder) findDictionary() bool {
	// Up to this many possible codes a value, a table by code beats a table by hash.
	const denseRatio = 32
	c, d := &e.c, &e.dictionary
	switch {
	case e.present == 0 || c.Type.Physical == format.Boolean:
		return false
	case c.Type.Ranked:
		d.words, d.codes = append(d.words[:0], c.Words...), append(d.codes[:0], c.Codes...)
		return true
	case c.coded():
		least, most := uint32(0), uint32(len(c.Words)-1)
		if len(c.Words) > e.present {
			least, most = order.Extremes(c.Codes)
		}
		if int(most-least) < denseRatio*e.present {
			d.codes = append(d.codes[:0], c.Codes...)
			e.interner.compact(d, least, most, func(code uint32) uint64 { return c.Words[code] })
			return true
		}
		e.expand()
	case e.options.Hasty && !c.Type.Spans():
		return false
	case !c.Type.Spans():
		if least, most := order.Extremes(c.Words); most-least < uint64(e.present) {
			d.codes = resize(d.codes, e.present)
			for i, w := range c.Words {
				d.codes[i] = uint32(w - least)
			}
			e.interner.compact(d, 0, uint32(most-least), func(code uint32) uint64 { return least + uint64(code) })
			return true
		}
	}
	// Deltas are a good second to a dictionary, so that it must do better to be worth finding.
	limit := e.present*3/4 + 1
	if c.Type.integer() && !e.options.Basic {
		limit = e.present/2 + 1
	}
	if !e.interner.intern(d, c, c.Words, limit) {
		return false
	}
	d.sort(c)
	return true
}

// candidates lists the methods that DuckDB, Spark, Arrow and Polars all read, the quickest to read
// first. BYTE_STREAM_SPLIT is not among them, because Spark's vectorised reader lacks it.
func (e *Encoder) candidates(hasDictionary bool) []method {
	t, methods := e.c.Type, e.methods[:0]
	zstd := e.options.Codec == format.Zstd
	if hasDictionary {
		methods = append(methods, method{encoding: format.RLEDictionary})
		if width := e.codeWidth(false); zstd && alignedWidth(width) != width {
			methods = append(methods, method{encoding: format.RLEDictionary, aligned: true})
		}
		// With so few values to so many rows, nothing else can win by much.
		if t.Ranked || e.options.Hasty || !t.integer() && 8*len(e.dictionary.words) < e.present {
			return methods
		}
	}
	basic := e.options.Basic || t.Categorical || e.present == 0
	switch {
	case t.integer() && !basic && zstd:
		methods = append(methods, method{encoding: format.DeltaBinaryPacked}, method{encoding: format.DeltaBinaryPacked, aligned: true})
	case t.integer() && !basic:
		methods = append(methods, method{encoding: format.DeltaBinaryPacked})
	case t.Physical == format.ByteArray && t.Value.Kind != value.Decimal && !basic:
		return append(methods, method{encoding: format.DeltaLengthByteArray}, method{encoding: format.DeltaByteArray})
	}
	if hasDictionary && 8*len(e.dictionary.words) < e.present {
		return methods
	}
	return append(methods, method{encoding: format.Plain})
}

// choose tries each method on a sample from the middle of the chunk.
func (e *Encoder) choose() method {
	// A method that is slower to read must be this much smaller.
	const margin = 0.97
	hasDictionary := e.findDictionary()
	if hasDictionary && e.c.Type.Spans() && totalLength(e.dictionary.words)+4*len(e.dictionary.words) > maxValueBytes {
		hasDictionary = false
	}
	if e.distinct = e.present; hasDictionary {
		e.distinct = len(e.dictionary.words)
	}
	methods := e.candidates(hasDictionary)
	if e.options.Hasty || e.present == 0 {
		return method{encoding: methods[0].encoding, effort: codec.Full}
	}
	n := e.sampleSize(e.present, e.word)
	from := (e.present - n) / 2
	e.sample = resize(e.sample, n)
	for i := range e.sample {
		e.sample[i] = e.word(from + i)
	}
	var dictionaryBytes float64
	if hasDictionary {
		dictionaryBytes = e.measureDictionary()
	}
	best, least := method{}, math.Inf(1)
	for _, m := range methods {
		size := 0.0
		if m.encoding == format.RLEDictionary {
			e.body, size = e.appendCodes(e.body[:0], e.dictionary.codes[from:from+n], m), dictionaryBytes
		} else {
			e.body = e.appendValues(e.body[:0], e.sample, m)
		}
		sampleBytes, effort := e.measure(m.encoding)
		if size += sampleBytes * float64(e.present) / float64(n); size < least*margin {
			best, least = method{m.encoding, m.aligned, effort}, size
		}
	}
	return best
}

// measure predicts the size of e.body. Text repeats at distances that a sample does not show.
func (e *Encoder) measure(encoding format.Encoding) (float64, codec.Effort) {
	size, effort := e.compressor.Measure(e.body, e.options.Codec)
	if e.c.Type.Spans() && encoding != format.RLEDictionary && totalLength(e.sample) > 64*len(e.sample) {
		effort = codec.Full
	}
	return size, effort
}

func (e *Encoder) measureDictionary() float64 {
	const pageHeaderBytes = 30
	words := e.dictionary.words
	n := min(e.sampleSize(len(words), func(i int) uint64 { return words[i] }), 512)
	e.body = e.c.appendPlain(e.body[:0], words[(len(words)-n)/2:][:n])
	size, _ := e.compressor.Measure(e.body, e.options.Codec)
	return pageHeaderBytes + size*float64(len(words))/float64(n)
}

// sampleSize is how many of some words, from their middle, make a fair and cheap trial.
func (e *Encoder) sampleSize(words int, word func(i int) uint64) int {
	const sampleBytes = 32 << 10
	n := min(words, max(words/64, 1024), 4096)
	if e.c.Type.Spans() {
		for size, i := 0, 0; i < n; i++ {
			if size += spanLength(word((words-n)/2 + i)); size > sampleBytes {
				return i + 1
			}
		}
	}
	return n
}

func (e *Encoder) codeWidth(aligned bool) int {
	width := max(bits.Len(uint(len(e.dictionary.words)-1)), 1)
	if aligned {
		return alignedWidth(width)
	}
	return width
}

func (e *Encoder) appendCodes(dst []byte, codes []uint32, m method) []byte {
	width := e.codeWidth(m.aligned)
	return appendHybrid(append(dst, byte(width)), codes, width)
}

func (e *Encoder) appendValues(dst []byte, words []uint64, m method) []byte {
	switch t := e.c.Type; {
	case m.encoding == format.DeltaBinaryPacked:
		return appendDeltas(dst, words, t.flip(), uint(8*t.Length), m.aligned)
	case m.encoding == format.DeltaLengthByteArray:
		return e.appendLengthsAndText(dst, words)
	case m.encoding == format.DeltaByteArray:
		return e.appendFrontCoded(dst, words)
	case t.Physical == format.Boolean:
		return appendPacked(dst, words, 1, 8)
	default:
		return e.c.appendPlain(dst, words)
	}
}
