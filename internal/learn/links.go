package learn

import (
	"math"

	"floorplan/internal/demand"
)

// link records that narrowing one axis narrows another, as a ship date does a receipt date.
type link struct {
	axis int
	// spans has, for each bin of the first axis, the bins of this one that its rows reach.
	spans []demand.Span
}

var nothing = demand.Span{Lo: math.MaxUint16}

func union(a, b demand.Span) demand.Span {
	return demand.Span{Lo: min(a.Lo, b.Lo), Hi: max(a.Hi, b.Hi)}
}

// within clips a span to another, leaving at least one bin.
func within(s, limit demand.Span) demand.Span {
	lo := min(max(s.Lo, limit.Lo), limit.Hi)
	return demand.Span{Lo: lo, Hi: max(min(s.Hi, limit.Hi), lo)}
}

// findLinks lists the links from each axis. A few rows rule most pairs out; all rows fit the rest.
func findLinks(m *demand.Model) [][]link {
	const glance = 8192
	links := make([][]link, len(m.Axes))
	for from, a := range m.Axes {
		for to, b := range m.Axes {
			if from == to || !narrows(a, b, envelope(a, b, max(len(a.Bins)/glance, 1))) {
				continue
			}
			if spans := envelope(a, b, 1); narrows(a, b, spans) {
				links[from] = append(links[from], link{to, spans})
			}
		}
	}
	return links
}

func envelope(a, b *demand.Axis, stride int) []demand.Span {
	spans := make([]demand.Span, a.Len())
	for i := range spans {
		spans[i] = nothing
	}
	for row := 0; row < len(a.Bins); row += stride {
		spans[a.Bins[row]] = union(spans[a.Bins[row]], demand.Span{Lo: b.Bins[row], Hi: b.Bins[row]})
	}
	return spans
}

// narrows reports whether thin slices of a leave out, on average, a tenth or more of b's rows.
func narrows(a, b *demand.Axis, spans []demand.Span) bool {
	const slice = 1.0 / 64
	var covered float32
	start, reach := 0, nothing
	for bin, span := range spans {
		reach = union(reach, span)
		if share := a.Before[bin+1] - a.Before[start]; (share >= slice || bin == len(spans)-1) && reach != nothing {
			covered += share * (b.Before[reach.Hi+1] - b.Before[reach.Lo])
			start, reach = bin+1, nothing
		}
	}
	return covered < 0.9
}

// narrow gives the box of one side of a cut: 0 is the lower.
func (b *builder) narrow(box demand.Box, c cut, side int) demand.Box {
	if side == 0 {
		box[c.axis].Hi = c.bin - 1
	} else {
		box[c.axis].Lo = c.bin
	}
	for _, l := range b.links[c.axis] {
		reach := nothing
		for _, span := range l.spans[box[c.axis].Lo : box[c.axis].Hi+1] {
			reach = union(reach, span)
		}
		box[l.axis] = within(reach, box[l.axis])
	}
	return box
}
