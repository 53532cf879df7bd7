package layout

import (
	"errors"
	"math/bits"
	"slices"

	"floorplan/internal/value"
)

// AxisBits is the resolution of an axis. Curves over seven or eight columns use fewer of them.
const AxisBits = 10

// Axis turns a column's values into ranks, so that a curve treats all columns alike.
type Axis struct {
	Key
	// A value with n of Cuts at or below it has the coordinate Marks[n], below 1<<AxisBits.
	Cuts  []value.Value `json:"cuts"`
	Marks []uint16      `json:"marks"`
}

// CurveBits is how many leading bits of each coordinate a curve's key holds. It fits an int64.
func CurveBits(columns int) int { return min(AxisBits, 63/columns) }

// HilbertStep is one move of the automaton that turns a Z-order key into a Hilbert key.
type HilbertStep struct {
	Digit uint8
	State uint16
}

// HilbertSteps builds that automaton, after Hamilton's "Compact Hilbert Indices". A Z-order key is
// read from the top, one bit of each column at a time. In state s, from 0, digit d takes the step
// at s<<columns|d.
func HilbertSteps(columns int) []HilbertStep {
	corners := 1 << columns
	rotate := func(x, by int) int { by %= columns; return (x<<by | x>>(columns-by)) & (corners - 1) }
	gray := func(x int) int { return x ^ x>>1 }
	steps := make([]HilbertStep, columns*corners*corners)
	for state := range columns * corners {
		entry, axis := state%corners, state/corners
		for digit := range corners {
			enter, turn := 0, 0
			if digit > 0 {
				enter = gray((digit - 1) &^ 1)
				turn = bits.TrailingZeros(^uint((digit-1)|1)) % columns
			}
			next := (axis+turn+1)%columns*corners + (entry ^ rotate(enter, axis+1))
			corner := rotate(gray(digit), axis+1) ^ entry
			steps[state<<columns|corner] = HilbertStep{Digit: uint8(digit), State: uint16(next)}
		}
	}
	return steps
}

// curveAxis is an axis ready for use: each bin's coordinate is spread over its bits of a Z-order key.
type curveAxis struct {
	slot   int
	binner binner
	spread []uint64
}

func (p *Placer) bindCurve() error {
	n := len(p.Spec.Columns)
	if len(p.Axes) != n {
		return errors.New("the curve has no quantiles")
	}
	axes := make([]curveAxis, n)
	for i, axis := range p.Axes {
		slot, err := p.savedSlot(axis.Key)
		if err != nil {
			return err
		}
		if len(axis.Marks) != len(axis.Cuts)+1 || len(axis.Cuts) > maxCuts || !slices.IsSortedFunc(axis.Cuts, value.Compare) {
			return errors.New("the curve's quantiles are damaged")
		}
		axes[i] = curveAxis{slot: slot, binner: newBinner(axis.Cuts), spread: axis.Spread(i, n)}
	}
	var steps []HilbertStep
	if p.Spec.Kind == Hilbert {
		steps = HilbertSteps(n)
	}
	p.keys = append(p.keys, func(columns []value.Vector) value.Vector {
		keys := make([]uint64, columns[0].Len())
		for _, axis := range axes {
			for row, bin := range axis.binner.bins(&columns[axis.slot]) {
				keys[row] |= axis.spread[bin]
			}
		}
		if steps != nil {
			toHilbert(keys, steps, n)
		}
		return value.Vector{Type: wordType, Words: keys}
	})
	return nil
}

// Spread gives each mark's bits of a Z-order key. The first of n axes has the highest bit of each digit.
func (a Axis) Spread(axis, n int) []uint64 {
	spread := make([]uint64, len(a.Marks))
	for i, mark := range a.Marks {
		mark >>= AxisBits - CurveBits(n)
		for bit := range CurveBits(n) {
			spread[i] |= uint64(mark>>bit&1) << (bit*n + n - 1 - axis)
		}
	}
	return spread
}

// toHilbert takes a batch through one digit at a time, so that the rows' look-ups overlap.
func toHilbert(keys []uint64, steps []HilbertStep, columns int) {
	const batchRows = 1024
	mask := uint64(1)<<columns - 1
	for batch := range slices.Chunk(keys, batchRows) {
		var states [batchRows]uint16
		for shift := (CurveBits(columns) - 1) * columns; shift >= 0; shift -= columns {
			for i, key := range batch {
				digit := key >> (shift & 63) & mask
				step := steps[uint64(states[i])<<(columns&63)|digit]
				batch[i], states[i] = key^(digit^uint64(step.Digit))<<(shift&63), step.State
			}
		}
	}
}
