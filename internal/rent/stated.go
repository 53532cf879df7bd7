package rent

import (
	"errors"
	"math"
)

// Stated is what a user says about costs. Zero leaves a figure to the evidence, or to its default.
type Stated struct {
	Prices        Prices
	QueriesPerDay float64
	// Writes are those of one day.
	Writes Writes
	// RunsPerDay is how often the order is restored. The default is nightly.
	RunsPerDay float64
}

// Check refuses figures that make no sense.
func (s Stated) Check() error {
	w := s.Writes
	for _, figure := range []float64{
		s.Prices.ScanPerTB, s.Prices.RewritePerTB, s.QueriesPerDay, s.RunsPerDay,
		w.ScatteredBytes, w.ChangeBytes, w.AppendedBytes, w.RewrittenBytes,
	} {
		if !(figure >= 0) || math.IsInf(figure, 0) {
			return errors.New("prices and rates must be positive numbers")
		}
	}
	if (w.ScatteredBytes > 0) != (w.ChangeBytes > 0) {
		return errors.New("scattered changes need both --changed-per-day and --change-size")
	}
	if w.RewrittenBytes > 0 && w.ScatteredBytes == 0 {
		return errors.New("--rewritten-per-day is set against scattered changes: give --changed-per-day too")
	}
	return nil
}

// Terms are for a table of which nothing else is known. The caller adds the saving.
func (s Stated) Terms(tableBytes, unitBytes float64) Terms {
	t := Terms{
		TableBytes: tableBytes, UnitBytes: unitBytes, RunsPerDay: s.RunsPerDay,
		Prices:        s.Prices,
		QueriesPerDay: s.QueriesPerDay,
	}
	if s.Writes.Bytes() > 0 {
		t.Writes, t.Source = s.Writes, FromFlags
	}
	return t
}
