package rules

import (
	"fmt"

	"floorplan/internal/phrase"
	"floorplan/internal/rent"
)

// Estimate is the decision for a table that is known only by its figures.
type Estimate struct {
	Decision
	Figures Figures `json:"figures"`
	// Rent is for the order that the filters call for, whether or not it is advised.
	Rent rent.Account `json:"rent"`
}

// EstimateOf decides from figures alone. A query reads scannedShare of the bytes of each row.
func EstimateOf(f Figures, scannedShare float64, stated rent.Stated) Estimate {
	terms := stated.Terms(f.Sizes.Bytes, f.Sizes.Bytes/f.Sizes.Files)
	terms.SavedBytesPerQuery = f.Sizes.Bytes * scannedShare * skippedShare(f)
	terms.Assumed = fmt.Sprintf("A row takes %s, of which a query reads %s.", phrase.Bytes(f.Sizes.Bytes/f.Rows), phrase.Percent(scannedShare))
	account := terms.Account()
	f.Rent = &account
	return Estimate{Decision: Decide(f), Figures: f, Rent: account}
}

// skippedShare is the part of the units that the average query skips once the columns that carry
// the filters share the order. Unordered, it skips none.
func skippedShare(f Figures) float64 {
	carriers := Carriers(f.Columns)
	touched := max(Floor(f.Units(), len(carriers)), f.Selectivity*f.Units())
	return totalShare(carriers) * (1 - touched/f.Units())
}
