package table

import (
	"time"
	"unicode/utf8"

	"floorplan/internal/value"
)

// Statistics is how much of one column's bounds a format's own metadata keeps for a new file.
// The zero Statistics keeps them whole.
type Statistics struct {
	// Omitted says that the column has no bounds there.
	Omitted bool
	// Characters, when not zero, is the length of a string's bounds, or in bytes of a binary's.
	Characters int
	// Grain, when not zero, is what the bounds of a timestamp are rounded to.
	Grain time.Duration
	// Property is the table property that, given Setting, has omitted bounds kept or cut ones longer.
	Property, Setting string
}

// Keep widens true bounds to what the format would record of them.
func (s Statistics) Keep(t value.Type, b value.Bounds) value.Bounds {
	switch {
	case s.Omitted:
		return value.Bounds{NoNaNs: t.Kind != value.Float}
	case !b.Known:
	case s.Characters > 0 && t.Kind == value.String:
		b.Min.Bytes, b.Max.Bytes = firstCharacters(b.Min.Bytes, s.Characters), textCeiling(b.Max.Bytes, s.Characters)
	case s.Characters > 0 && t.Kind == value.Binary:
		b.Min.Bytes, b.Max.Bytes = b.Min.Bytes[:min(len(b.Min.Bytes), s.Characters)], binaryCeiling(b.Max.Bytes, s.Characters)
	case s.Grain > t.Unit && t.Kind == value.Timestamp:
		ticks := int64(s.Grain / t.Unit)
		low, high := value.FloorDiv(b.Min.Int(), ticks)*ticks, (value.FloorDiv(b.Max.Int(), ticks)+1)*ticks-1
		b.Known = low <= b.Min.Int() && b.Max.Int() <= high // false where rounding overflows
		b.Min, b.Max = value.OfInt(low), value.OfInt(high)
	}
	return b
}

func firstCharacters(text string, n int) string {
	for at := range text {
		if n--; n < 0 {
			return text[:at]
		}
	}
	return text
}

// textCeiling is valid UTF-8 of at most n characters that sorts at or after text, or text itself
// where there is none.
func textCeiling(text string, n int) string {
	for prefix := firstCharacters(text, n); prefix != "" && prefix != text; {
		last, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		if raised := prefix + string(last+1); utf8.ValidRune(last+1) && raised > text {
			return raised
		}
	}
	return text
}

func binaryCeiling(data string, n int) string {
	if len(data) <= n {
		return data
	}
	for last := n - 1; last >= 0; last-- {
		if data[last] < 0xff {
			return string(append([]byte(data[:last]), data[last]+1))
		}
	}
	return data
}
