// Package demand models the queries to come: the chance that one touches a box of the table.
//
// A layout fitted to a log's very constants serves that log alone. So the model keeps, for each
// shape of filter, a smoothed distribution of each term's constants, and takes the terms to be
// independent unless the log shows otherwise. It guides the search; the pruner judges the result.
package demand

import (
	"cmp"
	"slices"

	"floorplan/internal/predicate"
	"floorplan/internal/sample"
)

// MaxAxes is the number of columns modelled. Those that carry the most bytes are taken.
const MaxAxes = 24

// Query is a filter and the bytes that are at stake: what its runs would read with no pruning.
type Query struct {
	Filter predicate.Filter
	Bytes  float64
}

// Model is fitted to one sample and one set of queries.
type Model struct {
	Sample *sample.Sample
	// Axes are by falling bytes at stake.
	Axes   []*Axis
	Shapes []Shape
}

// Span is the bins from Lo to Hi, both included.
type Span struct{ Lo, Hi uint16 }

// Box has a span for each axis.
type Box [MaxAxes]Span

// Shape is a kind of filter: all of Terms, and all the terms of any one of Arms if it has some.
type Shape struct {
	// Weight is its part of the bytes at stake.
	Weight float32
	Terms  []Term
	Arms   [][]Term
	// Axes has a bit for each axis that the shape tests.
	Axes uint32
}

// Term is the distribution of one condition's constants.
type Term struct {
	Axis int
	// began[b] is the mean number of its ranges that begin in bin b or before, and ended[b] that
	// of those that end before b.
	began, ended []float32
	// scattered is the number of ranges in an IN list whose values vary, or 0.
	scattered float32
}

// Fit models queries over a sample, finely enough for a table of so many units.
func Fit(s *sample.Sample, queries []Query, units int) *Model {
	m := &Model{Sample: s}
	axisOf := map[int]int{}
	for _, column := range busiest(s, queries) {
		axisOf[column] = len(m.Axes)
		m.Axes = append(m.Axes, newAxis(s, column, queries, units))
	}
	m.Shapes = m.fitShapes(queries, axisOf)
	return m
}

func busiest(s *sample.Sample, queries []Query) []int {
	bytes := make([]float64, len(s.Schema))
	var columns []int
	for _, query := range queries {
		for _, column := range query.Filter.Columns() {
			if s.Columns[column] == nil || query.Bytes == 0 {
				continue
			}
			if bytes[column] == 0 {
				columns = append(columns, column)
			}
			bytes[column] += query.Bytes
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(bytes[b], bytes[a]) })
	return columns[:min(len(columns), MaxAxes)]
}

// Bins gives each axis's bins, by sampled row.
func (m *Model) Bins() (bins [][]uint16) {
	for _, axis := range m.Axes {
		bins = append(bins, axis.Bins)
	}
	return bins
}

// Whole is the box that holds every sampled row.
func (m *Model) Whole() Box {
	var box Box
	for i, axis := range m.Axes {
		box[i].Hi = uint16(axis.Len() - 1)
	}
	return box
}

// Chance is the share of the bytes at stake whose queries would read a unit with these bounds.
func (m *Model) Chance(box *Box) float32 {
	var sum float32
	for i := range m.Shapes {
		sum += m.Shapes[i].Chance(box)
	}
	return sum
}

// Chance is the shape's part of Model.Chance.
func (s *Shape) Chance(box *Box) float32 {
	chance := s.Weight * all(s.Terms, box)
	if s.Arms == nil || chance == 0 {
		return chance
	}
	missed := float32(1)
	for _, arm := range s.Arms {
		missed *= 1 - all(arm, box)
	}
	return chance * (1 - missed)
}

func all(terms []Term, box *Box) float32 {
	chance := float32(1)
	for i := range terms {
		term := &terms[i]
		span := box[term.Axis]
		hits := term.began[span.Hi] - term.ended[span.Lo]
		if term.scattered != 0 {
			hits = anyHit(hits, term.scattered)
		}
		if hits < 1 {
			chance *= hits
		}
	}
	return chance
}

// anyHit is within a few percent of 1-(1-hits/n)^n, the chance that any of n values hits, and far quicker.
func anyHit(hits, n float32) float32 {
	overlap := hits * (n - 1) / (2 * n)
	return hits / (1 + overlap + overlap*overlap*(n-2)/(n+1))
}

// Held gives a model for a layout that is repeated within several boxes, such as partitions. The
// axes in the mask are taken to be settled by the box: their terms become part of each shape's weight.
func (m *Model) Held(mask uint32, boxes []Box, shares []float64) *Model {
	held := &Model{Sample: m.Sample, Axes: m.Axes}
	whole := m.Whole()
	settled := func(t Term) bool { return mask>>t.Axis&1 != 0 }
	for _, shape := range m.Shapes {
		var touched float32
		for i, box := range boxes {
			for axis := range m.Axes {
				if mask>>axis&1 == 0 {
					box[axis] = whole[axis]
				}
			}
			touched += float32(shares[i]) * shape.Chance(&box)
		}
		free := Shape{Weight: touched, Terms: slices.DeleteFunc(slices.Clone(shape.Terms), settled), Axes: shape.Axes &^ mask}
		for _, arm := range shape.Arms {
			free.Arms = append(free.Arms, slices.DeleteFunc(slices.Clone(arm), settled))
		}
		held.Shapes = append(held.Shapes, free)
	}
	return held
}

// Itemized gives a model in which each value of an IN list is a query of its own, or nil if there
// are no lists. A list reaches both sides of the first cuts on its column, and so gains nothing from
// them until later ones follow. Its values, taken singly, gain from the start.
func (m *Model) Itemized() *Model {
	isList := func(t Term) bool { return t.scattered != 0 }
	if !slices.ContainsFunc(m.Shapes, func(s Shape) bool { return slices.ContainsFunc(s.Terms, isList) }) {
		return nil
	}
	itemized := &Model{Sample: m.Sample, Axes: m.Axes}
	for _, shape := range m.Shapes {
		shape.Terms = slices.Clone(shape.Terms)
		for i, term := range shape.Terms {
			if isList(term) {
				shape.Weight *= term.scattered
				shape.Terms[i] = Term{Axis: term.Axis, began: divided(term.began, term.scattered), ended: divided(term.ended, term.scattered)}
			}
		}
		itemized.Shapes = append(itemized.Shapes, shape)
	}
	return itemized
}

func divided(figures []float32, by float32) []float32 {
	quotients := make([]float32, len(figures))
	for i, figure := range figures {
		quotients[i] = figure / by
	}
	return quotients
}
