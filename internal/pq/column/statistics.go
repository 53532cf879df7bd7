package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/order"
	"floorplan/internal/pq/meta"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// boundCharacters is long enough to tell most URLs and paths apart.
const boundCharacters = 128

// A summary describes a page. Its least and greatest words mean nothing if no value is present.
type summary struct {
	least, most          uint64
	present, nulls, nans int
}

// Statistics uses up a column from Gather, and describes it as Encode would.
func (e *Encoder) Statistics(c Column) meta.Statistics {
	e.load(c)
	var sorted *dictionary
	if e.c.coded() && !c.Type.Ranked {
		sorted = &dictionary{e.c.Words, e.c.Codes}
	} else {
		e.expand()
	}
	stats := e.statistics([]summary{e.summarisePage(page{endSlot: e.slots, endValue: e.present}, sorted)})
	e.c = Column{}
	return stats
}

// summarisePage goes by the codes of a sorted dictionary, if it is given one.
func (e *Encoder) summarisePage(p page, d *dictionary) summary {
	t := e.c.Type
	s := summary{present: p.endValue - p.value}
	s.nulls = p.endSlot - p.slot - s.present
	switch {
	case s.present == 0 || !t.Ordered():
		return s
	case d != nil:
		// A small dictionary's first and last entries are often both among a page's first codes.
		codes := d.codes[p.value:p.endValue]
		least, most := order.Extremes(codes[:min(len(codes), 8*len(d.words))])
		if (least > 0 || int(most) < len(d.words)-1) && len(codes) > 8*len(d.words) {
			least, most = order.Extremes(codes)
		}
		s.least, s.most = d.words[least], d.words[most]
	case t.Spans():
		s.least, s.most = e.c.extremeSpans(e.c.Words[p.value:p.endValue])
	default:
		s.least, s.most = order.Extremes(e.c.Words[p.value:p.endValue])
	}
	if t.Value.Kind == value.Float && (math.IsNaN(t.float(s.least)) || math.IsNaN(t.float(s.most))) {
		for i := p.value; i < p.endValue; i++ {
			if math.IsNaN(t.float(e.word(i))) {
				s.nans++
			}
		}
	}
	return s
}

// compare orders two words by their values.
func (c *Column) compare(a, b uint64) int {
	switch {
	case !c.Type.Spans():
		return cmp.Compare(a, b)
	case c.Type.Value.Kind != value.Decimal:
		return bytes.Compare(c.bytes(a), c.bytes(b))
	}
	var x, y [32]byte
	signExtend(x[:], c.bytes(a))
	signExtend(y[:], c.bytes(b))
	return cmp.Or(cmp.Compare(int8(x[0]), int8(y[0])), bytes.Compare(x[:], y[:]))
}

// head orders most spans by their first bytes alone. Spans with equal heads need compare.
func (c *Column) head(w uint64) uint64 {
	offset, length := w>>lengthBits, w&maxValueBytes
	if length >= 8 {
		return binary.BigEndian.Uint64(c.Data[offset:])
	}
	var padded [8]byte
	copy(padded[:], c.Data[offset:offset+length])
	return binary.BigEndian.Uint64(padded[:])
}

func (c *Column) extremeSpans(spans []uint64) (least, most uint64) {
	if c.Type.Value.Kind == value.Decimal && c.Type.Length == 0 {
		return slices.MinFunc(spans, c.compare), slices.MaxFunc(spans, c.compare)
	}
	var flip uint64
	if c.Type.Value.Kind == value.Decimal {
		flip = signBit
	}
	// Of equal heads, the bytes decide: decimals then have one sign and one length.
	least, most = spans[0], spans[0]
	low, high := c.head(least)^flip, c.head(most)^flip
	for _, w := range spans[1:] {
		head := c.head(w) ^ flip
		if head <= low && (head < low || bytes.Compare(c.bytes(w), c.bytes(least)) < 0) {
			least, low = w, head
		} else if head >= high && (head > high || bytes.Compare(c.bytes(w), c.bytes(most)) > 0) {
			most, high = w, head
		}
	}
	return least, most
}

// statistics gives no bounds to a chunk with a NaN. Bounds that left it out would be true to the
// format, but would make engines that order NaN last skip it for x > 5.
func (e *Encoder) statistics(pages []summary) meta.Statistics {
	var all summary
	for _, p := range pages {
		if p.present > 0 && (all.present == 0 || e.c.compare(p.least, all.least) < 0) {
			all.least = p.least
		}
		if p.present > 0 && (all.present == 0 || e.c.compare(p.most, all.most) > 0) {
			all.most = p.most
		}
		all.present, all.nulls, all.nans = all.present+p.present, all.nulls+p.nulls, all.nans+p.nans
	}
	stats := meta.Statistics{Nulls: thrift.New(int64(all.nulls))}
	if e.c.Type.Value.Kind == value.Float {
		stats.NaNs.Set(int64(all.nans))
	}
	if all.present > 0 && all.nans == 0 && e.c.Type.Ordered() {
		stats.Min, stats.Max = e.c.bounds(all)
		if e.c.Type.Physical == format.ByteArray {
			stats.MinExact = new(bytes.Equal(stats.Min, e.c.bytes(all.least)))
			stats.MaxExact = new(bytes.Equal(stats.Max, e.c.bytes(all.most)))
		}
	}
	return stats
}

// bounds are as statistics hold them. Neither is nil.
func (c *Column) bounds(s summary) (least, most []byte) {
	t := c.Type
	switch {
	case t.Physical == format.Boolean:
		return []byte{byte(s.least)}, []byte{byte(s.most)}
	case t.Spans():
		b := value.Bounds{Known: true, Min: value.OfString(string(c.bytes(s.least))), Max: value.OfString(string(c.bytes(s.most)))}
		if t.Physical == format.ByteArray {
			b = table.Statistics{Characters: boundCharacters}.Keep(t.Value, b)
		}
		return append([]byte{}, b.Min.Bytes...), append([]byte{}, b.Max.Bytes...)
	case t.Value.Kind == value.Float:
		// The format asks that a bound of zero cover both zeros.
		positiveZero := floatWord(0, uint(8*t.Length))
		if s.least == positiveZero {
			s.least--
		}
		if s.most == positiveZero-1 {
			s.most++
		}
	}
	both := t.appendNumbers(nil, []uint64{s.least, s.most})
	return both[:t.Length], both[t.Length:]
}

// columnIndex is nil where some page can have no bounds.
func (e *Encoder) columnIndex(pages []summary) []byte {
	if !e.c.Type.Ordered() || slices.ContainsFunc(pages, func(p summary) bool { return p.nans > 0 }) {
		return nil
	}
	index := meta.ColumnIndex{Order: format.Ascending}
	last := -1
	for i, p := range pages {
		var least, most []byte
		if p.present > 0 {
			least, most = e.c.bounds(p)
			// Truncation can upset the order of maxima.
			truncated := e.c.Type.Spans() && !bytes.Equal(most, e.c.bytes(p.most))
			if truncated || last >= 0 && (e.c.compare(pages[last].least, p.least) > 0 || e.c.compare(pages[last].most, p.most) > 0) {
				index.Order = format.Unordered
			}
			last = i
		}
		index.OnlyNulls, index.Nulls = append(index.OnlyNulls, p.present == 0), append(index.Nulls, int64(p.nulls))
		index.Min, index.Max = append(index.Min, least), append(index.Max, most)
	}
	return meta.Append(nil, &index)
}
