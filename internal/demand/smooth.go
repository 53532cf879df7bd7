package demand

import (
	"math"
	"slices"
	"sort"
)

// weighted is one range of one query, with the query's share of its family's bytes.
type weighted struct {
	Span
	share float64
}

// term fits the distribution of one place's constants.
func (f *family) term(place int, axis *Axis) Term {
	var seen []weighted
	var ranges float64
	varied := false
	for _, member := range f.members {
		for _, span := range member.spans[place] {
			seen = append(seen, weighted{span, member.bytes / f.bytes})
			ranges += member.bytes / f.bytes
		}
		varied = varied || !slices.Equal(member.spans[place], f.members[0].spans[place])
	}
	if f.places[place].points {
		seen = smoothPoints(axis, seen)
	} else if !f.local {
		seen = smoothRanges(axis, seen)
	}
	begins, ends := make([]float64, axis.Len()), make([]float64, axis.Len())
	for _, span := range seen {
		begins[span.Lo] += span.share
		ends[span.Hi] += span.share
	}
	term := Term{Axis: f.places[place].axis, began: make([]float32, axis.Len()), ended: make([]float32, axis.Len())}
	var began, ended float64
	for bin := range axis.Len() {
		began += begins[bin]
		term.began[bin], term.ended[bin] = float32(began), float32(ended)
		ended += ends[bin]
	}
	if varied && ranges > 1.01 {
		term.scattered = float32(ranges)
	}
	return term
}

// smoothPoints blends the logged constants of an equality with three guesses at the next one: that
// values are asked for as often as they occur, that all are asked for alike, and that they lie near
// the logged ones. Each gets the weight with which it best predicts a constant that is left out.
func smoothPoints(axis *Axis, seen []weighted) []weighted {
	const guesses, rounds = 4, 30
	n := float64(len(seen))
	regions := min(max(int(math.Sqrt(n)), 2), 32)
	region := func(bin int) int { return min(int(axis.Before[bin]*float32(regions)), regions-1) }
	rows := func(bin int) float64 { return float64(axis.Before[bin+1] - axis.Before[bin]) }
	inBin, inRegion, regionRows := make([]float64, axis.Len()), make([]float64, regions), make([]float64, regions)
	logged, total := make([]float64, axis.Len()), 0.0
	for _, span := range seen {
		logged[span.Lo], total = logged[span.Lo]+span.share, total+span.share
		inBin[span.Lo]++
		inRegion[region(int(span.Lo))]++
	}
	for bin := range axis.Len() {
		regionRows[region(bin)] += rows(bin)
	}
	chances := func(bin int, leftOut float64) [guesses]float64 {
		others := max(n-leftOut, 1)
		return [guesses]float64{
			(inBin[bin] - leftOut) / others,
			rows(bin),
			float64(axis.end(bin)-axis.starts[bin]) / float64(axis.column.Values()+1),
			(inRegion[region(bin)] - leftOut) / others * rows(bin) / regionRows[region(bin)],
		}
	}

	weights := [guesses]float64{0.25, 0.25, 0.25, 0.25}
	for range rounds {
		credit := [guesses]float64{1} // a log of one query is taken half at its word
		for bin, count := range inBin {
			if count == 0 {
				continue
			}
			chance := chances(bin, 1)
			sum := dot(weights[:], chance[:])
			for guess := range credit {
				credit[guess] += count * weights[guess] * chance[guess] / sum
			}
		}
		for guess := range weights {
			weights[guess] = credit[guess] / (n + 1)
		}
	}
	smoothed := make([]weighted, axis.Len())
	for bin := range smoothed {
		chance := chances(bin, 0)
		smoothed[bin] = weighted{Span{uint16(bin), uint16(bin)}, weights[0]*logged[bin] + total*dot(weights[1:], chance[1:])}
	}
	return smoothed
}

// smoothRanges slides each range that the log has only once to places around it, keeping its share
// of the rows. The distance follows Silverman's rule, so it shrinks as the evidence grows.
func smoothRanges(axis *Axis, seen []weighted) (smoothed []weighted) {
	const copies = 16
	last := uint16(axis.Len() - 1)
	repeats := map[Span]int{}
	var sum, squares float64
	for _, span := range seen {
		repeats[span.Span]++
		middle := float64(axis.Before[span.Lo]+axis.Before[span.Hi+1]) / 2
		sum, squares = sum+middle, squares+middle*middle
	}
	n := float64(len(seen))
	lattice := latticeOf(axis, seen)
	for _, span := range seen {
		scatter := max(squares-sum*sum/n, 0)
		if span.Lo > 0 && span.Hi < last {
			scatter += 1.0 / 12 // a window may be anywhere until the log shows otherwise; a threshold stays
		}
		if repeats[span.Span] > 1 {
			smoothed = append(smoothed, span)
			continue
		}
		reach := float32(1.5 * math.Sqrt(scatter/n) * math.Pow(n, -0.2))
		from, to := axis.Before[span.Lo], axis.Before[span.Hi+1]
		for i := range copies {
			moved, shift := span.Span, reach*(2*float32(i)/(copies-1)-1)
			if span.Lo > 0 && span.Hi < last {
				shift = min(max(shift, -from), 1-to)
			}
			if span.Lo > 0 {
				moved.Lo = min(nearest(axis, lattice, from+shift), last)
			}
			if span.Hi < last {
				moved.Hi = max(nearest(axis, lattice, to+shift), moved.Lo+1) - 1
			}
			smoothed = append(smoothed, weighted{moved, span.share / copies})
		}
	}
	return smoothed
}

// latticeOf lists the bins at which a range may begin: the logged ones if they mostly recur, such
// as the first days of months, and otherwise all.
func latticeOf(axis *Axis, seen []weighted) []uint16 {
	logged := []uint16{0, uint16(axis.Len())}
	for _, span := range seen {
		logged = append(logged, span.Lo, span.Hi+1)
	}
	slices.Sort(logged)
	if logged = slices.Compact(logged); len(logged) <= len(seen) {
		return logged
	}
	all := make([]uint16, axis.Len()+1)
	for bin := range all {
		all[bin] = uint16(bin)
	}
	return all
}

// nearest finds the bin of a lattice that has closest to a share of the rows before it.
func nearest(axis *Axis, lattice []uint16, share float32) uint16 {
	i := sort.Search(len(lattice)-1, func(i int) bool { return axis.Before[lattice[i]]+axis.Before[lattice[i+1]] > 2*share })
	return lattice[i]
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
