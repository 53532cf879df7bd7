package rules

import (
	"fmt"
	"math"

	"floorplan/internal/phrase"
)

const (
	// MostShare is the part of the filtered bytes that counts as most of them.
	MostShare = 0.8
	// maxCurveColumns is the most that a space-filling curve serves.
	maxCurveColumns = 4
	// severalUnits is how many one value must fill for a second key to have something to order.
	severalUnits = 2
	// shareDust forgives shares that were added up in floating point.
	shareDust = 1e-9
)

// Column is a column that queries filter on.
type Column struct {
	Name string `json:"name"`
	// Share is its part of the filtered bytes. A query's bytes are split evenly among its filter columns.
	Share float64 `json:"share"`
	// Distinct is its number of values and TopShare the commonest one's part of the rows; zero if unknown.
	Distinct float64 `json:"distinct,omitempty"`
	TopShare float64 `json:"top_share,omitempty"`
}

// Carriers are the leading columns that carry most of the filtered bytes. So does any other
// with half the first one's share: of five equal columns, none can be left out.
func Carriers(columns []Column) []Column {
	count, total := 0, 0.0
	for ; count < len(columns) && total < MostShare-shareDust; count++ {
		total += columns[count].Share
	}
	for count < len(columns) && 2*columns[count].Share >= columns[0].Share {
		count++
	}
	return columns[:count]
}

func totalShare(columns []Column) float64 {
	var total float64
	for _, c := range columns {
		total += c.Share
	}
	return total
}

// Floor is about the fewest units that a query on one of several independent columns can touch
// when all share one order: U^(1−1/d).
func Floor(units float64, columns int) float64 { return math.Pow(units, 1-1/float64(columns)) }

// SecondKeyHelps reports whether a sort on the column leaves runs of equal values longer than a unit.
func (c Column) SecondKeyHelps(units float64) bool {
	return (c.Distinct > 0 && c.Distinct < units) || c.TopShare*units >= severalUnits
}

// Order is the second rule's answer for the filters on a table of so many units.
func Order(columns []Column, units float64) (Strategy, []string) {
	carriers := Carriers(columns)
	switch {
	case len(carriers) == 0 || len(carriers) > maxCurveColumns:
		return None, nil
	case len(carriers) > 1:
		return Curve, namesOf(carriers)
	case len(columns) > 1 && columns[0].SecondKeyHelps(units):
		return Sort, namesOf(columns[:2])
	}
	return Sort, namesOf(carriers)
}

func namesOf(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// askOrder gives Order's answer with its grounds.
func (d *Decision) askOrder(f Figures) {
	carriers := Carriers(f.Columns)
	if d.Strategy, d.Keys = Order(f.Columns, f.Units()); len(carriers) == 0 {
		return
	}
	step := Step{Rule: "order", Question: "Which order?", Detail: describeShares(f.Columns)}
	carried := phrase.Percent(totalShare(carriers)) + " of the filtered bytes."
	switch d.Strategy {
	case Sort:
		step.Answer = fmt.Sprintf("A sort: %s carries %s", d.Keys[0], carried)
		d.Steps = append(d.Steps, step, secondKeyStep(f))
		return
	case Curve:
		step.Answer = fmt.Sprintf("A curve: %s share %s", phrase.List(d.Keys), carried)
		step.Detail += " Hilbert usually touches somewhat fewer units than Z-order."
	default:
		d.Reason, step.Answer = ManyColumns, fmt.Sprintf("No sort or curve: it takes %d columns to carry %s", len(carriers), carried)
		step.Detail += " Use indexes and statistics, or scan. A learned tree often still pays, which only a replay can show."
	}
	d.FloorUnits = Floor(f.Units(), len(carriers))
	d.Steps = append(d.Steps, step, Step{
		Rule:     "floor",
		Question: "What does sharing the order cost?",
		Answer: fmt.Sprintf("A query on one of %d columns touches about %s of %s at least.",
			len(carriers), phrase.Count(d.FloorUnits), phrase.Plural(f.Units(), "unit")),
		Detail: "That is U^(1−1/d), on average over independent columns. Correlated ones do better.",
	})
}

func describeShares(columns []Column) string {
	const shown = 8
	if len(columns) == 1 {
		return ""
	}
	var shares []string
	for _, c := range columns[:min(shown, len(columns))] {
		shares = append(shares, c.Name+" "+phrase.Percent(c.Share))
	}
	if len(columns) > shown {
		shares = append(shares, phrase.Plural(len(columns)-shown, "other"))
	}
	return "Shares: " + phrase.List(shares) + "."
}

func secondKeyStep(f Figures) Step {
	first, units := f.Columns[0], phrase.Plural(f.Units(), "unit")
	step := Step{Rule: "second_key", Question: "Does a second key help?"}
	values := fmt.Sprintf("%s has %s for %s.", first.Name, phrase.Plural(first.Distinct, "value"), units)
	switch {
	case first.SecondKeyHelps(f.Units()):
		step.Answer = "Yes: " + values
		if first.Distinct == 0 || first.Distinct >= f.Units() {
			step.Answer = fmt.Sprintf("Yes, under skew: the commonest value of %s fills %s.", first.Name, phrase.Plural(first.TopShare*f.Units(), "unit"))
		}
		if len(f.Columns) == 1 {
			step.Detail = "But no other column is filtered."
		}
	case first.Distinct == 0:
		step.Answer = fmt.Sprintf("Only if %s has fewer values than the %s, or one value fills several.", first.Name, units)
	default:
		step.Answer = "No, it does nothing: " + values
	}
	return step
}
