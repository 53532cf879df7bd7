package column

import (
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func TestLegacyLevelsStartAtTheHighBit(t *testing.T) {
	got := make([]uint32, 8)
	readLegacyLevels(got, []byte{0b00000101, 0b00111001, 0b01110111}, 3)
	if want := []uint32{0, 1, 2, 3, 4, 5, 6, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// FuzzValues gives each value decoder bytes directly, with no page around them to be wrong first.
func FuzzValues(f *testing.F) {
	text := Encoder{c: Column{Type: Type{Physical: format.ByteArray}}}
	for _, s := range []string{"apple", "apply", ""} {
		text.c.appendBytes([]byte(s))
	}
	f.Add(text.appendFrontCoded(nil, text.c.Words), uint8(3))
	f.Add(text.appendLengthsAndText(nil, text.c.Words), uint8(3))
	f.Add(text.c.appendPlain(nil, text.c.Words), uint8(3))
	f.Add(appendHybrid(nil, []uint32{1, 0, 1}, 1), uint8(3))
	types := []Type{{Physical: format.Boolean}, {Physical: format.Int32, Length: 4}, {Physical: format.ByteArray}, {Physical: format.FixedLenByteArray, Length: 5}}
	f.Fuzz(func(t *testing.T, src []byte, n uint8) {
		_ = readHybrid(make([]uint32, n), src, int(n)%40)
		for _, kind := range types {
			for encoding := range format.ByteStreamSplit + 1 {
				c := Column{Type: kind}
				if new(Decoder).readValues(&c, encoding, src, int(n)) != nil {
					continue
				}
				// Hashing reads every span.
				if new(Hasher).Add(make([]uint64, n), &c, 0); c.Slots() != int(n) {
					t.Errorf("%s as %s gave %d values of %d", kind.Physical, encoding, c.Slots(), n)
				}
			}
		}
	})
}
