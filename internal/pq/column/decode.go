package column

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/codec"
)

// Decoder reads chunks, reusing its buffers. It serves one goroutine at a time.
type Decoder struct {
	pager
	page, joined []byte
	numbers      []uint32
	prefixes     []uint64
	// inPlace says that the current page was decompressed to the end of the column's Data.
	inPlace bool
	// entries is the size of the dictionary, and slots how many the column has so far.
	entries, slots int
	hasDictionary  bool
}

var errRows = errors.New("its pages do not hold the rows that the footer gives")

// Decode makes c the rows [from, to) of a chunk, which must not be none. A dictionary is kept as one.
func (d *Decoder) Decode(c *Column, t Type, chunk Stored, from, to int) error {
	c.Reset(t)
	d.open(chunk)
	d.entries, d.slots, d.hasDictionary = 0, 0, false
	// A repeated row may go on in the next page, so it is whole only when another starts.
	skipped, seen := 0, 0
	for left := chunk.Slots; left > 0 && seen < to+int(min(t.MaxRep, 1)); {
		slots, err := d.nextDataPage(c)
		if err != nil {
			return err
		}
		if left -= int64(slots); slots < 0 || left < 0 {
			return errRows
		}
		if t.MaxRep == 0 && seen+slots <= from {
			d.skipBody()
			seen, skipped = seen+slots, seen+slots
			continue
		}
		words, data := len(c.Words), len(c.Data)
		rows, err := d.readDataPage(c, slots)
		if err != nil {
			return err
		}
		if seen += rows; from > 0 && seen <= from {
			c.Words, c.Data, c.Codes, c.Defs, c.Reps = c.Words[:words], c.Data[:data], c.Codes[:0], c.Defs[:0], c.Reps[:0]
			skipped, d.slots = seen, 0
		}
	}
	if seen < to || seen > chunk.Rows || from == 0 && t.MaxRep > 0 && c.Reps[0] != 0 {
		return errRows
	}
	if from > 0 || seen > to {
		c.keepSlots(c.slotOf(from-skipped), c.slotOf(to-skipped))
	}
	if len(c.Words) == 0 {
		c.Words = append(c.Words, 0)
	}
	return nil
}

func (c *Column) slotOf(row int) int {
	if c.Type.MaxRep == 0 {
		return row
	}
	for slot, rep := range c.Reps {
		if rep == 0 {
			if row--; row < 0 {
				return slot
			}
		}
	}
	return len(c.Reps)
}

// nextDataPage reads any dictionary on the way, and gives the page's number of slots.
func (d *Decoder) nextDataPage(c *Column) (int, error) {
	for {
		if err := d.readHeader(); err != nil {
			return 0, err
		}
		switch h := &d.header; {
		case h.Type == format.DataPage && h.Data.Valid:
			return int(h.Data.V.Slots), nil
		case h.Type == format.DataPageV2 && h.DataV2.Valid:
			return int(h.DataV2.V.NumValues), nil
		case h.Type == format.DictionaryPage && h.Dictionary.Valid:
			if err := d.readDictionary(c); err != nil {
				return 0, err
			}
		default:
			d.skipBody()
		}
	}
}

func (d *Decoder) readDictionary(c *Column) error {
	n := int(d.header.Dictionary.V.NumValues)
	if d.hasDictionary || d.slots > 0 || n < 0 || n > 8*int(d.header.RawBytes) {
		return errRange
	}
	d.entries, d.hasDictionary = n, true
	body, err := d.readBody()
	if err != nil {
		return err
	}
	if body, err = d.inflate(c, format.Plain, d.chunk.Codec, body, int(d.header.RawBytes)); err != nil {
		return err
	}
	return d.readValues(c, format.Plain, body, n)
}

// inflate decompresses a page: straight into the column, if its values can stay as they lie.
func (d *Decoder) inflate(c *Column, encoding format.Encoding, by format.CompressionCodec, src []byte, size int) ([]byte, error) {
	d.inPlace = c.Type.Spans() && (encoding == format.Plain || encoding == format.DeltaLengthByteArray)
	var dst []byte
	switch {
	case size < 0:
		return nil, errRange
	case d.inPlace:
		c.Data, dst = extend(c.Data, size)
	case by == format.Uncompressed:
		return src, nil
	default:
		d.page = resize(d.page, size+padding)
		dst = d.page[:size]
	}
	return dst, codec.Decompress(by, dst, src)
}

// A dataPage is a decompressed page of either version, in its sections.
type dataPage struct {
	reps, defs, values                 []byte
	repEncoding, defEncoding, encoding format.Encoding
}

func (d *Decoder) openDataPage(c *Column, slots int) (dataPage, error) {
	body, err := d.readBody()
	if err != nil {
		return dataPage{}, err
	}
	in, size, by := input{rest: body}, int(d.header.RawBytes), d.chunk.Codec
	if d.header.Type == format.DataPageV2 {
		h := &d.header.DataV2.V
		page := dataPage{repEncoding: format.RLE, defEncoding: format.RLE, encoding: h.Encoding}
		page.reps, page.defs = in.take(int(h.RepetitionLevelsByteLength)), in.take(int(h.DefinitionLevelsByteLength))
		if h.IsCompressed.Valid && !h.IsCompressed.V {
			by = format.Uncompressed
		}
		page.values, err = d.inflate(c, h.Encoding, by, in.rest, size-len(page.reps)-len(page.defs))
		return page, errors.Join(in.err, err)
	}
	h := &d.header.Data.V
	if in.rest, err = d.inflate(c, h.Encoding, by, body, size); err != nil {
		return dataPage{}, err
	}
	page := dataPage{repEncoding: h.RepEncoding, defEncoding: h.DefEncoding, encoding: h.Encoding}
	page.reps, page.defs = in.levels(h.RepEncoding, c.Type.MaxRep, slots), in.levels(h.DefEncoding, c.Type.MaxDef, slots)
	page.values = in.rest
	return page, in.err
}

func (in *input) levels(encoding format.Encoding, most uint8, slots int) []byte {
	switch {
	case most == 0:
		return nil
	case encoding == format.BitPacked:
		return in.take(packedBytes(slots, bits.Len8(most)))
	}
	return in.prefixed()
}

// readDataPage appends a page's slots, and gives how many rows start in it.
func (d *Decoder) readDataPage(c *Column, slots int) (rows int, err error) {
	page, err := d.openDataPage(c, slots)
	if err != nil || slots == 0 {
		return 0, err
	}
	rows = slots
	if c.Type.MaxRep > 0 {
		if c.Reps, err = d.readLevels(c.Reps, page.repEncoding, page.reps, c.Type.MaxRep, slots); err != nil {
			return 0, err
		}
		rows = count(c.Reps[d.slots:], 0)
	}
	present, err := d.readDefs(c, page, slots)
	if err != nil {
		return 0, err
	}
	if err := d.readPresent(c, page, present); err != nil {
		return 0, err
	}
	if present < slots && d.hasDictionary {
		c.Codes = spread(c.Codes, present, c.Defs[d.slots:], c.Type.MaxDef)
	} else if present < slots {
		c.Words = spread(c.Words, present, c.Defs[d.slots:], c.Type.MaxDef)
	}
	d.slots += slots
	return rows, nil
}

// readDefs gives how many of a page's slots hold a value.
func (d *Decoder) readDefs(c *Column, page dataPage, slots int) (present int, err error) {
	most := c.Type.MaxDef
	in := input{rest: page.defs}
	if most == 0 || page.defEncoding == format.RLE && in.uvarint() == uint64(slots)<<1 && slices.Equal(in.take(1), []byte{most}) {
		if len(c.Defs) > 0 {
			c.Defs = repeat(c.Defs, most, slots)
		}
		return slots, nil
	}
	hadNulls := len(c.Defs) > 0
	if c.Defs, err = d.readLevels(repeat(c.Defs, most, d.slots-len(c.Defs)), page.defEncoding, page.defs, most, slots); err != nil {
		return 0, err
	}
	if present = count(c.Defs[d.slots:], most); present == slots && !hadNulls {
		c.Defs = c.Defs[:0]
	}
	return present, nil
}

func (d *Decoder) readLevels(dst []uint8, encoding format.Encoding, src []byte, most uint8, n int) ([]uint8, error) {
	d.numbers = resize(d.numbers, n)
	if encoding == format.BitPacked {
		readLegacyLevels(d.numbers, src, bits.Len8(most))
	} else if err := readHybrid(d.numbers, src, bits.Len8(most)); err != nil {
		return dst, err
	}
	dst, levels := extend(dst, n)
	for i, level := range d.numbers {
		if level > uint32(most) {
			return dst, errRange
		}
		levels[i] = uint8(level)
	}
	return dst, nil
}

// readPresent appends a page's values. Once there is a dictionary, other values join it as entries.
func (d *Decoder) readPresent(c *Column, page dataPage, n int) error {
	var codes []uint32
	if d.hasDictionary {
		c.Codes, codes = extend(c.Codes, n)
	}
	if page.encoding != format.RLEDictionary && page.encoding != format.PlainDictionary { //nolint:staticcheck // older files have it
		for i := range codes {
			codes[i] = uint32(len(c.Words) + i)
		}
		return d.readValues(c, page.encoding, page.values, n)
	}
	if n == 0 {
		return nil
	}
	if !d.hasDictionary || len(page.values) == 0 {
		return errShort
	}
	if err := readHybrid(codes, page.values[1:], int(page.values[0])); err != nil {
		return err
	}
	if greatest(codes) >= uint32(d.entries) {
		return errRange
	}
	return nil
}

func greatest(codes []uint32) (most uint32) {
	for ; len(codes) >= 4; codes = codes[4:] {
		most = max(most, max(max(codes[0], codes[1]), max(codes[2], codes[3])))
	}
	for _, code := range codes {
		most = max(most, code)
	}
	return most
}

// spread moves the last n elements apart, to the slots that hold values, and zeroes the others.
func spread[T uint32 | uint64](s []T, n int, defs []uint8, most uint8) []T {
	s, _ = extend(s, len(defs)-n)
	slots := s[len(s)-len(defs):]
	for i := len(defs) - 1; i >= n; i-- {
		var present int
		if defs[i] == most {
			present = 1
		}
		n -= present
		slots[i] = slots[n] & -T(present)
	}
	return s
}
