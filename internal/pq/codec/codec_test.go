package codec

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func draw(n int, next func(r *rand.Rand) byte) []byte {
	r, data := rand.New(rand.NewPCG(1, 1)), make([]byte, n)
	for i := range data {
		data[i] = next(r)
	}
	return data
}

func noise(r *rand.Rand) byte  { return byte(r.Uint32()) }
func skewed(r *rand.Rand) byte { return byte(8 * r.ExpFloat64()) }

func TestEveryCodecAndEffortRoundTrips(t *testing.T) {
	var c Compressor
	for _, codec := range named {
		for effort := range Full + 1 {
			for _, page := range [][]byte{draw(1, noise), draw(70, skewed), make([]byte, 5000), draw(maxBlockBytes, skewed), draw(maxBlockBytes+9, noise)} {
				stored, back := c.Append([]byte("header"), page, codec, effort)[len("header"):], make([]byte, len(page))
				if err := Decompress(codec, back, stored); err != nil || !bytes.Equal(back, page) {
					t.Errorf("%s, effort %d, %d bytes: %v", codec, effort, len(page), err)
				}
				if Decompress(codec, make([]byte, len(page)+1), stored) == nil {
					t.Errorf("%s filled a page that was too long", codec)
				}
			}
		}
	}
}

func TestEffortFitsTheBytes(t *testing.T) {
	var c Compressor
	for want, sample := range map[Effort][]byte{Store: draw(4096, noise), Huffman: draw(4096, skewed), Full: bytes.Repeat(draw(256, noise), 16)} {
		predicted, effort := c.Measure(sample, format.Zstd)
		actual := float64(len(c.Append(nil, sample, format.Zstd, effort)))
		if effort != want || predicted < 0.95*actual || predicted > 1.05*actual {
			t.Errorf("effort %d, want %d; predicted %.0f bytes of %.0f", effort, want, predicted, actual)
		}
	}
}
