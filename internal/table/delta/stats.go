package delta

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// stats is a file's statistics, or a part of them: a JSON object with fields, or else a literal.
type stats struct {
	fields  map[string]*stats
	literal json.RawMessage
}

const (
	numRecords = "numRecords"
	minValues  = "minValues"
	maxValues  = "maxValues"
	nullCount  = "nullCount"
)

var countType = value.Type{Kind: value.Int, Bits: 64}

// lastMillisecond is the last that a time can be rounded up to. Tables use later ones to mean "for ever".
var lastMillisecond = time.Date(9999, time.December, 31, 23, 59, 59, 999_000_000, time.UTC)

func (s *stats) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &s.fields)
	}
	s.literal = slices.Clone(data)
	return nil
}

func (s *stats) MarshalJSON() ([]byte, error) {
	if s.literal != nil {
		return s.literal, nil
	}
	return json.Marshal(s.fields)
}

func (s *stats) String() string {
	if s.fields == nil {
		return ""
	}
	text, _ := s.MarshalJSON() // set writes only valid literals
	return string(text)
}

// parseStats takes statistics that are not JSON, such as a bare NaN, as absent.
func parseStats(text string) *stats {
	var s stats
	if json.Unmarshal([]byte(text), &s) != nil {
		return nil
	}
	return &s
}

// get reads a value, and reports whether there is one of the type.
func (s *stats) get(t value.Type, section string, path ...string) (value.Value, bool) {
	for _, name := range append([]string{section}, path...) {
		if s != nil {
			s = s.fields[name]
		}
	}
	if s == nil || len(s.literal) == 0 {
		return value.Value{}, false
	}
	text := string(s.literal)
	if text[0] == '"' && json.Unmarshal(s.literal, &text) != nil {
		return value.Value{}, false
	}
	v, err := t.Parse(text)
	return v, err == nil && v != value.NaN
}

// set records a value, unless JSON has no way to write it.
func (s *stats) set(path schema.Path, t value.Type, v value.Value) {
	literal := literalOf(t, v)
	if literal == nil {
		return
	}
	for _, name := range path {
		if s.fields == nil {
			s.fields = map[string]*stats{}
		}
		if s.fields[name] == nil {
			s.fields[name] = &stats{}
		}
		s = s.fields[name]
	}
	s.literal = literal
}

func literalOf(t value.Type, v value.Value) json.RawMessage {
	switch {
	case v == value.Null, t.Kind == value.Float && (v == value.NaN || math.IsInf(v.Float(), 0)):
	case t.Calendar() && (t.Time(v).Year() < 1 || t.Time(v).Year() > 9999):
	case t.Kind == value.Bool, t.Kind == value.Int, t.Kind == value.Float, t.Kind == value.Decimal:
		return []byte(t.Format(v))
	case t.Kind == value.Date:
		return strconv.AppendQuote(nil, t.Format(v))
	case t.Kind == value.Timestamp:
		layout := "2006-01-02T15:04:05.000"
		if t.Time(v).After(lastMillisecond) {
			layout += "000"
		}
		if t.Zoned {
			layout += "Z"
		}
		return strconv.AppendQuote(nil, t.Time(v).Format(layout))
	case t.Kind == value.String && utf8.ValidString(v.Bytes):
		text, _ := json.Marshal(v.Bytes) // a string always encodes
		return text
	}
	return nil
}

// rows is the file's number of rows, deleted ones too, or -1.
func (s *stats) rows() int64 {
	if n, ok := s.get(countType, numRecords); ok {
		return n.Int()
	}
	return -1
}

// bounds is what the statistics prove. Other writers cut a maximum down: a time to its
// millisecond, and a string to its prefix.
func (s *stats) bounds(column schema.Column, kept table.Statistics) value.Bounds {
	t, path := column.Type, column.Stored
	b := value.Bounds{NoNaNs: t.Kind != value.Float}
	if !column.Orderable() {
		return b
	}
	if nulls, ok := s.get(countType, nullCount, path...); ok {
		b.NoNulls, b.OnlyNulls = nulls.Int() == 0, nulls.Int() > 0 && nulls.Int() == s.rows()
	}
	least, hasLeast := s.get(t, minValues, path...)
	most, hasMost := s.get(t, maxValues, path...)
	if !hasLeast || !hasMost || t.Kind == value.Binary {
		return b
	}
	if t.Kind == value.String && utf8.RuneCountInString(most.Bytes) >= min(kept.Characters, defaultCharacters) {
		most.Bytes += string(utf8.MaxRune)
	}
	b.Known, b.Min, b.Max = true, least, most
	return table.Statistics{Grain: kept.Grain}.Keep(t, b)
}

// statsOf describes a new file as the table's properties ask. If one column's bounds cannot be written,
// none are: deltalake 1.5 skips, for any filter on a column, a file that has bounds for others only.
func statsOf(file *pq.File, snapshot *table.Snapshot) (string, error) {
	var s stats
	s.set(schema.Path{numRecords}, countType, value.OfInt(file.Rows()))
	complete := true
	for i, column := range snapshot.Schema {
		kept := snapshot.Statistics[i]
		if kept.Omitted || column.Partition || !column.Orderable() {
			continue
		}
		summary, err := file.Summarise(i)
		if err != nil {
			return "", err
		}
		in := func(section string) schema.Path { return append(schema.Path{section}, column.Stored...) }
		s.set(in(nullCount), countType, value.OfInt(summary.Nulls))
		if summary.Bounds.OnlyNulls || column.Type.Kind == value.Binary {
			continue
		}
		b, writable := loggedBounds(column.Type, summary.Bounds, kept)
		if complete = complete && writable; complete {
			s.set(in(minValues), column.Type, b.Min)
			s.set(in(maxValues), column.Type, b.Max)
		}
	}
	if !complete {
		delete(s.fields, minValues)
		delete(s.fields, maxValues)
	}
	return s.String(), nil
}

// loggedBounds widens true bounds to what the log keeps, and reports whether it can hold them.
func loggedBounds(t value.Type, b value.Bounds, kept table.Statistics) (value.Bounds, bool) {
	if !b.Known || !b.NoNaNs { // Spark sorts NaN last, and would trust a maximum that leaves it out
		return b, false
	}
	if t.Kind == value.Timestamp && t.Time(b.Max).Before(lastMillisecond) { // so that cutting it to milliseconds rounds it up
		b.Max, _ = t.OfTime(t.Time(b.Max).Add(kept.Grain - time.Microsecond))
	}
	b = table.Statistics{Characters: kept.Characters}.Keep(t, b)
	return b, literalOf(t, b.Min) != nil && literalOf(t, b.Max) != nil && !b.Max.Less(b.Min)
}
