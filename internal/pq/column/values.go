package column

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// readValues appends n entries from a page that is not dictionary-coded.
func (d *Decoder) readValues(c *Column, encoding format.Encoding, src []byte, n int) error {
	t := c.Type
	var words []uint64
	c.Words, words = extend(c.Words, n)
	switch {
	case n == 0:
		return nil
	case t.Physical == format.Boolean:
		return d.readBooleans(words, encoding, src)
	case encoding == format.Plain && t.Length == 0:
		return readPrefixed(words, src, d.retain(c, src))
	case encoding == format.Plain:
		return d.readFixed(c, words, src)
	case encoding == format.ByteStreamSplit && t.Length > 0:
		if len(src) != n*t.Length {
			return errShort
		}
		d.joined = resize(d.joined, len(src))
		for stream := range t.Length {
			for i, b := range src[stream*n : stream*n+n] {
				d.joined[i*t.Length+stream] = b
			}
		}
		return d.readFixed(c, words, d.joined)
	case encoding == format.DeltaBinaryPacked && t.integer():
		_, err := readDeltas(words, src)
		t.normalise(words)
		return err
	case encoding == format.DeltaLengthByteArray && t.Length == 0:
		text, err := readLengths(words, src)
		if err == nil {
			layOut(words, d.retain(c, text))
		}
		return err
	case encoding == format.DeltaByteArray:
		return d.readFrontCoded(c, words, src)
	}
	return fmt.Errorf("%s values cannot have the encoding %s", t.Physical, encoding)
}

// retain makes the tail of the current page part of the column's Data, and gives its offset there.
func (d *Decoder) retain(c *Column, tail []byte) int {
	if !d.inPlace {
		c.Data = append(c.Data, tail...)
	}
	return len(c.Data) - len(tail)
}

func (d *Decoder) readBooleans(words []uint64, encoding format.Encoding, src []byte) error {
	if encoding == format.Plain {
		return unpack(words, src, 1)
	}
	if encoding != format.RLE {
		return fmt.Errorf("booleans cannot have the encoding %s", encoding)
	}
	in := input{rest: src}
	d.numbers = resize(d.numbers, len(words))
	err := readHybrid(d.numbers, in.prefixed(), 1)
	for i, bit := range d.numbers {
		words[i] = uint64(min(bit, 1))
	}
	return err
}

func (d *Decoder) readFixed(c *Column, words []uint64, src []byte) error {
	length := c.Type.Length
	switch {
	case len(src) < len(words)*length:
		return errShort
	case c.Type.Spans():
		fill(words, uint64(length))
		layOut(words, d.retain(c, src))
	default:
		c.Type.readNumbers(words, src)
	}
	return nil
}

// readPrefixed finds the values that each follow their length, in bytes that start at an offset of Data.
func readPrefixed(words []uint64, src []byte, offset int) error {
	at := 0
	for i := range words {
		if at+4 > len(src) {
			return errShort
		}
		length := int(le.Uint32(src[at:]))
		words[i] = span(offset+at+4, length)
		at += 4 + length
	}
	if at > len(src) {
		return errShort
	}
	return nil
}

// readLengths fills lengths, and returns the bytes that they measure.
func readLengths(lengths []uint64, src []byte) ([]byte, error) {
	text, err := readDeltas(lengths, src)
	var total uint64
	for i, length := range lengths {
		lengths[i] = length & (1<<32 - 1)
		total += lengths[i]
	}
	if err == nil && total > uint64(len(text)) {
		err = errShort
	}
	return text, err
}

// layOut turns lengths into the spans of values that lie end to end.
func layOut(words []uint64, offset int) {
	for i, length := range words {
		words[i] = span(offset, int(length))
		offset += int(length)
	}
}

// readFrontCoded reads DELTA_BYTE_ARRAY, where a value starts with a prefix of the one before.
func (d *Decoder) readFrontCoded(c *Column, words []uint64, src []byte) error {
	d.prefixes = resize(d.prefixes, len(words))
	src, err := readDeltas(d.prefixes, src)
	if err != nil {
		return err
	}
	if src, err = readLengths(words, src); err != nil {
		return err
	}
	var previous []byte
	d.joined = d.joined[:0]
	for i, suffix := range words {
		prefix, start := int(uint32(d.prefixes[i])), len(d.joined)
		if prefix > len(previous) || start > maxValueBytes || c.Type.Length > 0 && prefix+int(suffix) != c.Type.Length {
			return errRange
		}
		d.joined = append(append(d.joined, previous[:prefix]...), src[:suffix]...)
		previous, src = d.joined[start:], src[suffix:]
		words[i] = uint64(len(previous))
	}
	if c.Type.Length > 0 {
		return d.readFixed(c, words, d.joined)
	}
	layOut(words, d.retain(c, d.joined))
	return nil
}
