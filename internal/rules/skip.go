package rules

import (
	"cmp"
	"fmt"
	"math"

	"floorplan/internal/phrase"
)

// Payoff is the units read in random order over those read when clustered, U·min(1, sG) / max(1, sU),
// which equals min(G, 1/s, U, sN). A query that wants less than a row gains nothing and loses nothing.
func Payoff(rows, unitRows, selectivity float64) float64 {
	payoff, _ := payoffLimit(rows, unitRows, selectivity)
	return payoff
}

// PayoffUnindexed is Payoff for a reader with only min and max, which skip nothing of a random order.
func PayoffUnindexed(units, selectivity float64) float64 { return min(units, 1/selectivity) }

// payoffLimit also names the least of the four terms.
func payoffLimit(rows, unitRows, selectivity float64) (float64, string) {
	least, limit := math.Inf(1), ""
	for _, term := range []struct {
		value float64
		name  string
	}{
		{1 / selectivity, "the share of rows wanted"},
		{unitRows, "the rows in a unit"},
		{rows / unitRows, "the number of units"},
		{selectivity * rows, "the number of rows wanted"},
	} {
		if term.value < least {
			least, limit = term.value, term.name
		}
	}
	// Twelve digits drop the dust of binary fractions, so that 10⁻⁶ of 10⁸ rows is 100.
	scale := math.Pow(10, 12-math.Ceil(math.Log10(max(1, least))))
	return math.Round(max(1, least)*scale) / scale, limit
}

// askSkipping is the first rule. It returns the reason to go no further, if there is one.
func (d *Decision) askSkipping(f Figures) Reason {
	wanted := fmt.Sprintf("weighed by the bytes they scan, queries want %s of the rows", phrase.Percent(f.Selectivity))
	step := Step{Rule: "skipping", Question: "Is there anything to skip?", Answer: "Yes: " + wanted + "."}
	var reason Reason
	switch limit := cmp.Or(f.MaxSelectivity, DefaultMaxSelectivity); {
	case len(f.Columns) == 0:
		reason, step.Answer = NoFilters, "No: no filter can prune."
		step.Detail = "Look to encodings and file sizes."
	case f.Units() <= 1:
		reason, step.Answer = OneUnit, fmt.Sprintf("No: all %s fit in one unit.", phrase.Plural(f.Rows, "row"))
	case f.Selectivity > limit:
		reason, step.Answer = Unselective, "Little: "+wanted+"."
		step.Detail = fmt.Sprintf("Above %s, look to encodings and file sizes. That limit is a default and no law.", phrase.Percent(limit))
	}
	d.Steps = append(d.Steps, step, payoffStep(f))
	return reason
}

func payoffStep(f Figures) Step {
	payoff, limit := payoffLimit(f.Rows, f.UnitRows, f.Selectivity)
	step := Step{
		Rule:     "payoff",
		Question: "What could an order gain?",
		Answer:   fmt.Sprintf("At most %s over a random order, limited by %s.", phrase.Times(payoff), limit),
		Detail: fmt.Sprintf("That is min(G, 1/s, U, sN) for N = %s in U = %s of G = %s, and s = %s.",
			phrase.Plural(f.Rows, "row"), phrase.Plural(f.Units(), "unit"), phrase.Count(f.UnitRows), phrase.Percent(f.Selectivity)),
	}
	if matches := f.Selectivity * f.UnitRows; matches <= 1 && f.Units() > 1 && f.Selectivity > 0 {
		step.Detail += fmt.Sprintf(" In a random order matches fall in %s of the units, but min/max rules out almost none.", phrase.Percent(-math.Expm1(-matches)))
		if unindexed := PayoffUnindexed(f.Units(), f.Selectivity); unindexed > 1.05*payoff {
			step.Answer = fmt.Sprintf("At most %s over a random order with a perfect index, limited by %s; %s with min/max alone.",
				phrase.Times(payoff), limit, phrase.Times(unindexed))
		}
	}
	return step
}
