package learn

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"floorplan/internal/demand"
)

const (
	segments = 12
	// Powers from 0.5 to 0.8 do about as well. At 0.2 some tables read a fifth more.
	entropyPower, entropySteps = 0.6, 4096
	// likeness marks down the other cuts on an axis once one is chosen.
	likeness = 0.7
)

// cut divides a node's rows before a bin.
type cut struct {
	axis int
	bin  uint16
	// gain is the fall in the share of bytes read, and score what a greedy builder makes of it.
	gain, score float64
}

// cutter finds a node's best cuts. It holds one goroutine's scratch space.
type cutter struct {
	*builder
	// before[axis][i] counts the node's rows in the first i bins of its span.
	before  [][]int32
	chances []float32
	alive   []*demand.Shape
	tested  uint32
	places  []int
	sides   [][2]demand.Box
	cuts    []cut
}

func newCutter(b *builder) *cutter {
	c := &cutter{builder: b}
	for _, axis := range b.Model.Axes {
		c.before = append(c.before, make([]int32, axis.Len()+1))
	}
	return c
}

// count finds the shapes that still reach a node, and counts its rows along the axes that they test.
func (c *cutter) count(set rowSet, box *demand.Box) {
	c.alive, c.chances, c.tested = c.alive[:0], c.chances[:0], 0
	for i := range c.guide.Shapes {
		shape := &c.guide.Shapes[i]
		if chance := shape.Chance(box); chance > 0 {
			c.alive, c.chances = append(c.alive, shape), append(c.chances, chance)
			c.tested |= shape.Axes
		}
	}
	for axis, span := range box[:len(c.before)] {
		if span.Lo == span.Hi {
			c.tested &^= 1 << axis
		}
		if c.tested>>axis&1 == 0 {
			continue
		}
		before, bins := c.before[axis][:span.Hi-span.Lo+2], set.bins[axis]
		clear(before)
		for _, row := range set.rows {
			before[bins[row]-span.Lo+1]++
		}
		for i := 1; i < len(before); i++ {
			before[i] += before[i-1]
		}
	}
}

// tighten drops the empty ends of a node's spans, where they are too wide to be empty by chance.
// A rare value that the sample merely missed must stay, or no cut would be made to keep it out.
func (c *cutter) tighten(set rowSet, box *demand.Box) {
	const evidence = 8 // rows that the gap would hold if the node were like the table
	was := *box
	for i, axis := range c.Model.Axes {
		if c.tested>>i&1 == 0 {
			continue
		}
		span, before := was[i], c.before[i][:was[i].Hi-was[i].Lo+2]
		first, _ := slices.BinarySearch(before, 1)
		last, _ := slices.BinarySearch(before, int32(len(set.rows)))
		lo, hi := span.Lo+uint16(first-1), span.Lo+uint16(last-1)
		least := evidence * (axis.Before[span.Hi+1] - axis.Before[span.Lo]) / float32(len(set.rows))
		if axis.Before[lo]-axis.Before[span.Lo] >= least {
			box[i].Lo = lo
		}
		if axis.Before[span.Hi+1]-axis.Before[hi+1] >= least {
			box[i].Hi = hi
		}
	}
	if *box != was {
		c.count(set, box)
	}
}

// best gives up to n cuts of a counted node, best first, and as unlike one another as may be.
func (c *cutter) best(set rowSet, box *demand.Box, n int) []cut {
	c.cuts = c.cuts[:0]
	for axis := range c.Model.Axes {
		if c.tested>>axis&1 != 0 {
			c.propose(set, box[axis], axis)
			c.score(set, box, axis)
		}
	}
	byScore := func(a, b cut) int { return cmp.Compare(b.score, a.score) }
	for chosen := range min(n, len(c.cuts)) {
		rest := c.cuts[chosen:]
		top := slices.Index(rest, slices.MinFunc(rest, byScore))
		rest[0], rest[top] = rest[top], rest[0]
		for i := 1; i < len(rest) && chosen+1 < n; i++ {
			if rest[i].axis == rest[0].axis {
				rest[i].score *= likeness
			}
		}
	}
	return c.cuts[:min(n, len(c.cuts))]
}

// propose lists the places worth scoring, as offsets into a span: the first and the last that
// leave a leaf's worth of rows on both sides, and in each of some equal segments between them the
// one where most queries' ranges begin or end.
func (c *cutter) propose(set rowSet, span demand.Span, axis int) {
	c.places = c.places[:0]
	before, edges := c.before[axis][:span.Hi-span.Lo+2], c.Model.Axes[axis].Edges[span.Lo:]
	rows, least := int32(len(set.rows)), int32(math.Ceil(c.least/set.share))
	first, _ := slices.BinarySearch(before, least)
	end, _ := slices.BinarySearch(before, rows-least+1)
	if end-first <= segments {
		for at := first; at < end; at++ {
			c.places = append(c.places, at)
		}
		return
	}
	c.places = append(c.places, first)
	for at, segment := first+1, 1; at < end-1; segment++ {
		limit := before[first] + int32(int(before[end-1]-before[first])*segment/segments)
		best := -1
		for ; at < end-1 && before[at] <= limit; at++ {
			if best < 0 || edges[at] >= edges[best] {
				best = at
			}
		}
		if best >= 0 {
			c.places = append(c.places, best)
		}
	}
	c.places = append(c.places, end-1)
}

// score weighs the proposed places. Dividing the gain by a power of the split's entropy keeps thin
// slices from either always winning or never.
func (c *cutter) score(set rowSet, box *demand.Box, axis int) {
	moved, weights := c.narrowAll(box, axis), entropyWeights()
	for i, at := range c.places {
		lower := float32(c.before[axis][at]) / float32(len(set.rows))
		var skipped float32
		for s, shape := range c.alive {
			if shape.Axes&moved != 0 {
				skipped += c.chances[s] - lower*shape.Chance(&c.sides[i][0]) - (1-lower)*shape.Chance(&c.sides[i][1])
			}
		}
		if gain := float64(skipped) * set.total(); skipped > 1e-7 {
			c.cuts = append(c.cuts, cut{axis, box[axis].Lo + uint16(at), gain, gain * weights[int(lower*entropySteps)]})
		}
	}
}

var entropyWeights = sync.OnceValue(func() *[entropySteps + 1]float64 {
	var weights [entropySteps + 1]float64
	for i := range weights {
		p := (float64(i) + 0.5) / (entropySteps + 1)
		weights[i] = math.Pow(-p*math.Log2(p)-(1-p)*math.Log2(1-p), -entropyPower)
	}
	return &weights
})

// narrowAll is narrow for both sides of every proposed place, in one pass over each link. It gives
// a mask of the axes that change.
func (c *cutter) narrowAll(box *demand.Box, axis int) (moved uint32) {
	span := box[axis]
	c.sides = slices.Grow(c.sides[:0], len(c.places))[:len(c.places)]
	for i, at := range c.places {
		c.sides[i] = [2]demand.Box{*box, *box}
		c.sides[i][0][axis].Hi, c.sides[i][1][axis].Lo = span.Lo+uint16(at)-1, span.Lo+uint16(at)
	}
	for _, l := range c.links[axis] {
		if c.tested>>l.axis&1 == 0 {
			continue
		}
		moved |= 1 << l.axis
		spans := l.spans[span.Lo : span.Hi+1]
		below, above, up, down := nothing, nothing, 0, len(spans)
		for i := range c.places {
			for ; up < c.places[i]; up++ {
				below = union(below, spans[up])
			}
			mirror := len(c.places) - 1 - i
			for ; down > c.places[mirror]; down-- {
				above = union(above, spans[down-1])
			}
			c.sides[i][0][l.axis], c.sides[mirror][1][l.axis] = within(below, box[l.axis]), within(above, box[l.axis])
		}
	}
	return moved | 1<<axis
}
