package workload

import (
	"math/rand/v2"
	"time"

	"floorplan/internal/sql/lex"
)

// keptBudget is the memory for the samples of all shapes.
const keptBudget = 48 << 20

// run is one statement, standing for weight statements of its shape that were logged around it.
type run struct {
	query              int
	weight             int64
	ran                time.Time
	rows, writtenBytes int64
	constants          lex.Constants
}

func (r run) size() int {
	const fields = 128 // with the slack of a growing slice
	return fields + len(r.constants)
}

// runs is an even sample of a shape's statements: one from each stretch of stride, chosen at
// random so that a log's own rhythm cannot bias it. The choice is the same on every reading.
type runs struct {
	kept          []run
	stride, total int64
}

// prefers reports whether a stretch should be stood for by r, when it merges with other.
func (r run) prefers(other run) bool {
	total := uint64(r.weight + other.weight)
	return rand.NewPCG(uint64(r.query), total).Uint64()%total < uint64(r.weight)
}

// add returns by how much the sample grew.
func (s *runs) add(r run, statement *lex.Shape) int {
	s.total += r.weight
	if len(s.kept) == 0 || s.kept[len(s.kept)-1].weight >= s.stride {
		r.constants = statement.Constants()
		s.kept = append(s.kept, r)
		return r.size()
	}
	last := &s.kept[len(s.kept)-1]
	before, weight := last.size(), last.weight+r.weight
	if r.prefers(*last) {
		r.constants = statement.Constants()
		*last = r
	}
	last.weight = weight
	return last.size() - before
}

// halve leaves the old slice as it was, so that a copy of a sample can be thinned on its own.
func (s *runs) halve() {
	halved := make([]run, 0, (len(s.kept)+1)/2)
	for i, r := range s.kept {
		if i%2 == 0 {
			halved = append(halved, r)
			continue
		}
		last := &halved[len(halved)-1]
		weight := last.weight + r.weight
		if r.prefers(*last) {
			*last = r
		}
		last.weight = weight
	}
	s.kept, s.stride = halved, 2*max(s.stride, 1)
}

// thin halves the costliest samples until all of them fit a budget or none can be halved, and
// returns their cost. Rare shapes thus keep every statement.
func thin(samples []*runs, budget int, cost func(run) int) int {
	costs := make([]int, len(samples))
	for {
		total, highest := 0, 0
		for i, s := range samples {
			costs[i] = 0
			for _, r := range s.kept {
				costs[i] += cost(r)
			}
			if total += costs[i]; len(s.kept) > 1 {
				highest = max(highest, costs[i])
			}
		}
		if total <= budget || highest == 0 {
			return total
		}
		for i, s := range samples {
			if len(s.kept) > 1 && costs[i] > highest/2 {
				s.halve()
			}
		}
	}
}
