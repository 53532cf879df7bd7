package table

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"floorplan/internal/seeded"
	"floorplan/internal/value"
)

func TestKeptBoundsStillHoldTheValue(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		kept := Statistics{Characters: rapid.IntRange(1, 4).Draw(t, "characters"), Grain: time.Millisecond}
		text := rapid.StringOf(rapid.RuneFrom([]rune{'a', 0x7f, 'é', 0xd7ff, utf8.RuneError, utf8.MaxRune})).Draw(t, "text")
		for kind, v := range map[value.Type]value.Value{
			{Kind: value.String}:                            value.OfString(text),
			{Kind: value.Binary}:                            value.OfString(string(rapid.SliceOf(rapid.ByteMin(0xfd)).Draw(t, "binary"))),
			{Kind: value.Timestamp, Unit: time.Microsecond}: value.OfInt(rapid.Int64().Draw(t, "time")),
		} {
			b := kept.Keep(kind, value.BoundsOf(v))
			if b.Known && (v.Less(b.Min) || b.Max.Less(v)) {
				t.Fatalf("%s %v lies outside %v", kind, v, b)
			}
			if kind.Kind == value.String && (!utf8.ValidString(b.Min.Bytes) || !utf8.ValidString(b.Max.Bytes)) {
				t.Fatalf("bounds %v are not UTF-8", b)
			}
		}
	})
}

func TestLongTextIsCut(t *testing.T) {
	b := Statistics{Characters: 3}.Keep(value.Type{Kind: value.String}, value.BoundsOf(value.OfString(strings.Repeat("z", 5000))))
	if b.Min.Bytes != "zzz" || b.Max.Bytes != "zz{" {
		t.Errorf("bounds are %q to %q", b.Min.Bytes, b.Max.Bytes)
	}
}
