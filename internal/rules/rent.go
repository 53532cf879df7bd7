package rules

import (
	"fmt"

	"floorplan/internal/phrase"
	"floorplan/internal/rent"
)

// RentStep is the fourth rule: what an order saves, against what it costs to keep.
func RentStep(a rent.Account) Step {
	step := Step{Rule: "rent", Question: "Does it pay its rent?"}
	prices := fmt.Sprintf("Prices: %s a TB scanned, %s a TB rewritten.", phrase.Money(a.Prices.ScanPerTB), phrase.Money(a.Prices.RewritePerTB))
	m := a.Month
	switch {
	case a.PaybackQueries == 0:
		step.Answer = "There is no saving to pay it from."
	case m == nil:
		step.Answer = fmt.Sprintf("The rewrite is repaid after %s. Figures per month need a query rate.", phrase.Plural(a.PaybackQueries, "query"))
		step.Detail = phrase.Sentences(describeRatio(a), a.Assumed, prices)
	default:
		sums := fmt.Sprintf("a month saves %s (%s) and its rent is %s (%s).",
			phrase.Bytes(m.SavedBytes), phrase.Money(m.SavedDollars), phrase.Bytes(m.RentBytes), phrase.Money(m.RentDollars))
		step.Answer = "Yes: " + sums
		if a.RentWins() {
			step.Answer = "No: " + sums
		}
		step.Detail = phrase.Sentences(describePayback(a), describeFlip(a), describeWrites(a), a.Assumed, prices)
	}
	return step
}

func describeRatio(a rent.Account) string {
	if a.WritesPerQuery.Bytes() == 0 {
		return ""
	}
	return fmt.Sprintf("If each logged write were mended alone, the rent would be %s the saving; a run that mends many costs less.", phrase.Times(a.RentOverSaving))
}

func describePayback(a rent.Account) string {
	if a.Month.PaybackDays == 0 {
		return fmt.Sprintf("The first rewrite (%s) never pays back.", phrase.Money(a.FirstRewriteDollars))
	}
	return fmt.Sprintf("The first rewrite (%s) pays back in %s.", phrase.Money(a.FirstRewriteDollars), phrase.Plural(a.Month.PaybackDays, "day"))
}

func describeFlip(a rent.Account) string {
	switch flip := a.Month.FlipBytesPerDay; {
	case a.Free:
		return "The warehouse reclusters free."
	case flip == 0:
		return "No rate of such writes flips the answer, because a run rewrites each file once at most."
	case a.Writes.Bytes() == 0:
		return fmt.Sprintf("The answer flips at %s of appends a day.", phrase.Bytes(flip))
	default:
		return fmt.Sprintf("The answer flips at %s written a day, %s today's rate.", phrase.Bytes(flip), phrase.Times(flip/a.Writes.Bytes()))
	}
}

func describeWrites(a rent.Account) string {
	w := a.Writes
	if w.Bytes() == 0 {
		return "Nothing shows a write."
	}
	var kinds []string
	if w.ScatteredBytes > 0 {
		kinds = append(kinds, fmt.Sprintf("%s in scattered changes of %s, which at a %s file each would rewrite %s if no two met",
			phrase.Bytes(w.ScatteredBytes), phrase.Bytes(w.ChangeBytes), phrase.Bytes(a.UnitBytes), phrase.Bytes(a.Formula(w))))
	}
	if w.AppendedBytes > 0 {
		kinds = append(kinds, phrase.Bytes(w.AppendedBytes)+" of appends, ordered in batches")
	}
	text := fmt.Sprintf("Writes a day, from %s: %s.", a.Source, phrase.List(kinds))
	if w.RewrittenBytes > 0 {
		text += fmt.Sprintf(" The %s that the writers rewrite anyway is not counted.", phrase.Bytes(w.RewrittenBytes))
	}
	return text
}
