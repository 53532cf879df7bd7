package demand

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"floorplan/internal/predicate"
)

const (
	maxShapes = 128
	maxArms   = 8
	// A family is split no further than this, and never to make up a dependence from a few queries.
	minFamily = 16
)

// family is queries whose filters have the same terms in the same places.
type family struct {
	places  []place
	members []member
	bytes   float64
	// local marks a part of a family, split off for where its constants lie. Its ranges must stay there.
	local bool
}

// place says where a term stands: in an arm, or with arm 0 outside them.
type place struct {
	arm, axis int
	points    bool
}

// member is one query of a family, with the spans of each place.
type member struct {
	bytes float64
	spans [][]Span
}

func (m *Model) fitShapes(queries []Query, axisOf map[int]int) []Shape {
	var families []*family
	var total float64
	byPlaces := map[string]*family{}
	for _, query := range queries {
		places, spans := m.flatten(query.Filter.Only(func(column int) bool { _, ok := axisOf[column]; return ok }), axisOf)
		key := fmt.Sprint(places)
		if byPlaces[key] == nil {
			byPlaces[key] = &family{places: places}
			families = append(families, byPlaces[key])
		}
		byPlaces[key].add(member{query.Bytes, spans})
		total += query.Bytes
	}
	families = slices.DeleteFunc(families, func(f *family) bool { return f.bytes == 0 })
	slices.SortStableFunc(families, func(a, b *family) int { return cmp.Compare(b.bytes, a.bytes) })
	families = families[:min(len(families), maxShapes)]

	var shapes []Shape
	for len(families) > 0 {
		f := families[0]
		families = families[1:]
		if len(shapes)+len(families)+2 <= maxShapes {
			if halves := f.split(); halves != nil {
				families = append(families, halves...)
				continue
			}
		}
		shapes = append(shapes, m.shapeOf(f, total))
	}
	return shapes
}

func (f *family) add(m member) {
	f.members, f.bytes = append(f.members, m), f.bytes+m.bytes
}

// flatten reads a filter as terms and one OR of terms. Any other OR gives the terms that it implies.
func (m *Model) flatten(filter predicate.Filter, axisOf map[int]int) (places []place, spans [][]Span) {
	conjuncts := []predicate.Filter{filter}
	if filter.Op == predicate.OpAnd {
		conjuncts = filter.Args
	}
	arms := []predicate.Filter{filter}
	if i := slices.IndexFunc(conjuncts, func(f predicate.Filter) bool { return f.Op == predicate.OpOr && len(f.Args) <= maxArms }); i >= 0 {
		arms = append([]predicate.Filter{predicate.And(slices.Delete(slices.Clone(conjuncts), i, i+1)...)}, conjuncts[i].Args...)
	}
	for arm, part := range arms {
		for _, column := range part.Columns() {
			if implied := part.Only(func(other int) bool { return other == column }); implied.Op == predicate.OpIn {
				_, points := implied.Set.Points()
				places = append(places, place{arm, axisOf[column], points})
				spans = append(spans, m.Axes[axisOf[column]].spans(implied.Set))
			}
		}
	}
	return places, spans
}

// split halves a family whose terms depend on one another, such as a latitude and a longitude near
// the same few cities, or gives nil. Within the halves they depend less.
func (f *family) split() []*family {
	if len(f.members) < minFamily {
		return nil
	}
	classes := min(int(math.Sqrt(float64(len(f.members)))/2), 4)
	class := make([][]int, len(f.places))
	for i := range f.places {
		class[i] = f.classes(i, classes)
	}
	// Five standard deviations: many pairs are tried, and a false split thins the evidence.
	best, strongest := -1, 5.0
	for i, a := range f.places {
		for j, b := range f.places[:i] {
			if z := dependence(class[i], class[j], classes); z > strongest && (a.arm == b.arm || b.arm == 0) {
				best, strongest = j, z
			}
		}
	}
	if best < 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(class[best]))
	middle := min(sorted[(len(sorted)-1)/2], sorted[len(sorted)-1]-1)
	halves := []*family{{places: f.places, local: true}, {places: f.places, local: true}}
	for i, member := range f.members {
		halves[min(max(class[best][i]-middle, 0), 1)].add(member)
	}
	return halves
}

// classes puts each member in one of n classes of about equal size, by where one of its terms lies.
func (f *family) classes(place, n int) []int {
	positions := make([]int, len(f.members))
	for i, member := range f.members {
		if spans := member.spans[place]; len(spans) > 0 {
			positions[i] = 1 + int(spans[0].Lo) + int(spans[0].Hi)
		}
	}
	sorted := slices.Sorted(slices.Values(positions))
	for i, position := range positions {
		first, _ := slices.BinarySearch(sorted, position)
		next, _ := slices.BinarySearch(sorted, position+1)
		positions[i] = (first + next - 1) * n / (2 * len(sorted))
	}
	return positions
}

// dependence is the chi-squared statistic of two classings, in standard deviations above chance.
func dependence(a, b []int, classes int) float64 {
	both, inA, inB := make([]float64, classes*classes), make([]float64, classes), make([]float64, classes)
	for i := range a {
		both[a[i]*classes+b[i]]++
		inA[a[i]]++
		inB[b[i]]++
	}
	var chi float64
	for cell, seen := range both {
		if expected := inA[cell/classes] * inB[cell%classes] / float64(len(a)); expected > 0 {
			chi += (seen - expected) * (seen - expected) / expected
		}
	}
	freedom := float64((classes - 1) * (classes - 1))
	return (chi - freedom) / math.Sqrt(2*freedom)
}

func (m *Model) shapeOf(f *family, total float64) Shape {
	shape := Shape{Weight: float32(f.bytes / total)}
	for i, place := range f.places {
		term := f.term(i, m.Axes[place.axis])
		shape.Axes |= 1 << place.axis
		if place.arm == 0 {
			shape.Terms = append(shape.Terms, term)
			continue
		}
		for len(shape.Arms) < place.arm {
			shape.Arms = append(shape.Arms, nil)
		}
		shape.Arms[place.arm-1] = append(shape.Arms[place.arm-1], term)
	}
	return shape
}
