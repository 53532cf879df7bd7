package demand

import (
	"math"
	"slices"
)

// term fits the distribution of one place's constants.
func (f *family) term(place int, axis *Axis) Term {
	begins, ends := make([]float64, axis.Len()), make([]float64, axis.Len())
	var seen []Span
	var ranges float64
	varied := false
	for _, member := range f.members {
		share := member.bytes / f.bytes
		for _, span := range member.spans[place] {
			begins[span.Lo] += share
			ends[span.Hi] += share
			ranges += share
		}
		seen = append(seen, member.spans[place]...)
		varied = varied || !slices.Equal(member.spans[place], f.members[0].spans[place])
	}
	if f.places[place].points && len(seen) > 0 {
		begins = smoothPoints(axis, seen, begins, ranges)
		ends = begins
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
func smoothPoints(axis *Axis, seen []Span, logged []float64, total float64) []float64 {
	const guesses, rounds = 4, 30
	n := float64(len(seen))
	regions := min(max(int(math.Sqrt(n)), 2), 32)
	region := func(bin int) int { return min(int(axis.Before[bin]*float32(regions)), regions-1) }
	rows := func(bin int) float64 { return float64(axis.Before[bin+1] - axis.Before[bin]) }
	inBin, inRegion, regionRows := make([]float64, axis.Len()), make([]float64, regions), make([]float64, regions)
	for _, span := range seen {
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
	smoothed := make([]float64, axis.Len())
	for bin := range smoothed {
		chance := chances(bin, 0)
		chance[0] = logged[bin] / total
		smoothed[bin] = total * dot(weights[:], chance[:])
	}
	return smoothed
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
