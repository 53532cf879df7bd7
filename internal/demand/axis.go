package demand

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/value"
)

const (
	// An axis has a bin for about every half unit, and at the most popular ends of queries' ranges.
	minQuantiles, maxQuantiles = 128, 4096
	maxEdges                   = 512
)

// Axis is a column divided into bins, between which a tree may cut.
type Axis struct {
	Column int
	// Bins are by sampled row.
	Bins []uint16
	// Before[b] is the share of rows in bins below b, for b up to Len.
	Before []float32
	// Edges[b] is the share of the bytes at stake whose ranges begin or end where bin b begins.
	Edges []float32

	column *sample.Column
	starts []int               // each bin's first rank
	asked  map[int]value.Value // by rank, the constant of a query that falls just before it
}

func newAxis(s *sample.Sample, column int, queries []Query, units int) *Axis {
	c := s.Columns[column]
	a := &Axis{Column: column, column: c, asked: map[int]value.Value{}}
	edges, repeats := a.edges(queries)
	ranks := slices.SortedFunc(maps.Keys(edges), func(x, y int) int { return cmp.Or(cmp.Compare(edges[y], edges[x]), x-y) })
	a.starts = append(ranks[:min(len(ranks), maxEdges)], 0, c.Values())
	if days := a.midnights(); days != nil {
		a.starts = append(a.starts, days...)
	} else if !repeats || len(ranks) > maxEdges {
		a.starts = append(a.starts, quantiles(c, min(max(2*units, minQuantiles), maxQuantiles))...)
	}
	a.starts = slices.DeleteFunc(a.starts, func(rank int) bool { return rank > 0 && int(c.Before[rank]) == s.Rows })
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)

	binOf := make([]uint16, c.Values()+1)
	for bin, start := range a.starts {
		a.Before = append(a.Before, float32(c.Before[start])/float32(s.Rows))
		a.Edges = append(a.Edges, float32(edges[start]))
		for rank := start; rank < a.end(bin); rank++ {
			binOf[rank] = uint16(bin)
		}
	}
	a.Before = append(a.Before, 1)
	a.Bins = make([]uint16, s.Rows)
	for row, rank := range c.Ranks {
		a.Bins[row] = binOf[rank]
	}
	return a
}

// edges weighs the ranks at which the queries' ranges begin and end. It also reports whether they
// repeat so regularly that the next query will use the same ones.
func (a *Axis) edges(queries []Query) (weights map[int]float64, repeats bool) {
	type edge struct {
		bytes  float64
		count  int
		ranged bool
	}
	edges := map[int]edge{}
	var total float64
	var ends, unseen int
	for _, query := range queries {
		total += query.Bytes
		for column, set := range query.Filter.Terms() {
			if column != a.Column {
				continue
			}
			for _, r := range set {
				for _, end := range []value.Value{r.Hi, r.Lo} {
					rank := a.column.Rank(end)
					e := edges[rank]
					edges[rank] = edge{e.bytes + query.Bytes, e.count + 1, e.ranged || !r.Point()}
					a.ask(rank, end)
					ends++
				}
			}
		}
	}
	weights = map[int]float64{}
	for rank, e := range edges {
		if e.count > 2 || e.ranged {
			weights[rank] = e.bytes / total
		}
		if e.count == 1 || e.count == 2 && !e.ranged {
			unseen += e.count
		}
	}
	return weights, unseen*50 < ends
}

// ask notes a constant as the place to cut, since rows that the sample lacks lie between ranks. Of
// several the greatest is kept, which is midnight rather than the second before it.
func (a *Axis) ask(rank int, constant value.Value) {
	if a.column.Type().Wide() || constant == (value.Value{}) || constant.Word >= value.NaN.Word {
		return
	}
	if constant.Bytes != "" {
		constant = value.Value{Word: constant.Word + 1}
	}
	if a.asked[rank].Less(constant) {
		a.asked[rank] = constant
	}
}

// midnights gives the ranks at which days begin, if the queries ask for whole days: those that the
// log happens not to name will be asked for too.
func (a *Axis) midnights() (ranks []int) {
	c, t := a.column, a.column.Type()
	if t.Kind != value.Timestamp || c.Values() == 0 {
		return nil
	}
	perDay, whole := t.PerDay(), 0
	for _, constant := range a.asked {
		if beforeMidnight := (perDay - constant.Int()%perDay) % perDay; beforeMidnight <= int64(time.Second/t.Unit) {
			whole++
		}
	}
	first, last := value.FloorDiv(c.Value(0).Int(), perDay), value.FloorDiv(c.Value(c.Values()-1).Int(), perDay)
	if 10*whole <= 9*len(a.asked) || last-first > maxQuantiles/4 {
		return nil
	}
	for day := first + 1; day <= last; day++ {
		midnight := value.OfInt(day * perDay)
		ranks = append(ranks, c.Rank(midnight))
		a.ask(c.Rank(midnight), midnight)
	}
	return ranks
}

// quantiles gives ranks at equal steps of rows, and a bin of its own to a value that fills a step.
func quantiles(c *sample.Column, n int) []int {
	var ranks []int
	step, next := max(len(c.Ranks)/n, 1), 0
	for rank := range c.Values() {
		if heavy := c.Count(rank) >= step; heavy || c.Values() <= n {
			ranks, next = append(ranks, rank), 0
		} else if int(c.Before[rank]) >= next {
			ranks, next = append(ranks, rank), int(c.Before[rank])+step
		}
	}
	return ranks
}

// Len is the number of bins.
func (a *Axis) Len() int { return len(a.starts) }

func (a *Axis) end(bin int) int {
	if bin+1 < len(a.starts) {
		return a.starts[bin+1]
	}
	return a.column.Values() + 1
}

// Cut is the value below which lie the bins before a bin.
func (a *Axis) Cut(bin uint16) value.Value {
	rank := a.end(int(bin) - 1)
	if constant, ok := a.asked[rank]; ok && rank < a.column.Values() {
		return constant
	}
	return a.column.Separator(rank)
}

// spans gives the bins that each range of a set reaches. A range beyond all the rows has none.
func (a *Axis) spans(set predicate.Set) []Span {
	c := a.column
	bin := func(rank int) uint16 { return uint16(sort.SearchInts(a.starts, rank+1) - 1) }
	var spans []Span
	for _, r := range set {
		from, to := c.Rank(r.Lo), c.Rank(r.Hi)
		empty := c.Before[from] == c.Before[to]
		if empty && (to == 0 || from >= c.Values()) {
			continue
		}
		spans = append(spans, Span{bin(from), bin(max(from, to-1))})
	}
	return spans
}
