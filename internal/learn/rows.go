package learn

import (
	"floorplan/internal/layout"
	"floorplan/internal/sample"
)

// rowSet is some rows, as indexes into each axis's bins.
type rowSet struct {
	bins [][]uint16
	rows []uint32
	// share is the part of the table that one row stands for.
	share float64
}

func (s rowSet) total() float64 { return s.share * float64(len(s.rows)) }

// thin copies at most n of the rows into arrays of their own, which stay in the processor's cache.
func (s rowSet) thin(n int) rowSet {
	picked := sample.Spread(len(s.rows), n, 1)
	few := rowSet{bins: make([][]uint16, len(s.bins)), rows: picked, share: s.total() / float64(len(picked))}
	for axis, bins := range s.bins {
		few.bins[axis] = make([]uint16, len(picked))
		for i, at := range picked {
			few.bins[axis][i] = bins[s.rows[at]]
		}
	}
	for i := range few.rows {
		few.rows[i] = uint32(i)
	}
	return few
}

// divide reorders the rows, and gives those below a cut and the rest.
func (s rowSet) divide(c cut) [2]rowSet {
	lower := layout.Divide(s.rows, s.bins[c.axis], c.bin)
	return [2]rowSet{{s.bins, s.rows[:lower], s.share}, {s.bins, s.rows[lower:], s.share}}
}
