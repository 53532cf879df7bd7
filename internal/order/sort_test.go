package order_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"floorplan/internal/order"
	"floorplan/internal/value"
)

func randomValue(r *rand.Rand, wide bool, spread int) value.Value {
	if !wide {
		return value.OfUint(r.Uint64() >> (64 - spread))
	}
	text := []byte(strings.Repeat("shared/", spread%7))
	for range r.IntN(spread/3 + 2) {
		text = append(text, "\x00a\xff"[r.IntN(3)])
	}
	return value.OfString(string(text))
}

func randomKey(r *rand.Rand, rows int) value.Vector {
	v := value.Vector{Type: value.Type{Kind: []value.Kind{value.Uint, value.Binary}[r.IntN(2)]}}
	spread, entries, coded := []int{1, 3, 12, 40, 64}[r.IntN(5)], rows, r.IntN(2) == 0
	if coded {
		entries = 1 + r.IntN(2*rows+1)
	}
	for range entries {
		v.Append(randomValue(r, v.Type.Wide(), spread))
	}
	if coded {
		v.Codes = make([]uint32, rows)
		for i := range v.Codes {
			v.Codes[i] = uint32(r.IntN(entries))
		}
	}
	if r.IntN(2) == 0 {
		v.Nulls = make([]bool, rows)
		for i := range v.Nulls {
			v.Nulls[i] = r.IntN(4) == 0
		}
	}
	return v
}

func TestSortAgreesWithComparisons(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := r.IntN([]int{4, 60, 2000}[seed%3])
		if seed < 2 {
			rows = 140_000
		}
		keys, tuples, want := make([]value.Vector, 1+r.IntN(3)), make([][]value.Value, rows), make([]uint32, rows)
		for k := range keys {
			keys[k] = randomKey(r, rows)
			for row := range tuples {
				tuples[row], want[row] = append(tuples[row], keys[k].At(row)), uint32(row)
			}
		}
		slices.SortStableFunc(want, func(a, b uint32) int { return slices.CompareFunc(tuples[a], tuples[b], value.Compare) })
		if !slices.Equal(order.Sort(keys), want) {
			t.Fatalf("seed %d: wrong order", seed)
		}
	}
}

func BenchmarkSort(b *testing.B) {
	for _, rows := range []int{50_000, 6_000_000} {
		r := rand.New(rand.NewPCG(1, 0))
		keys := []value.Vector{{Type: value.Type{Kind: value.Uint}}, {Type: value.Type{Kind: value.Uint}}}
		for range rows {
			keys[0].Append(value.OfUint(r.Uint64N(2500)))
			keys[1].Append(value.OfUint(r.Uint64N(200_000)))
		}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				order.Sort(keys)
			}
		})
	}
}
