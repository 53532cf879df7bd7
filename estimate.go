package floorplan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"floorplan/internal/rent"
	"floorplan/internal/rules"
)

// Costs is what a user states about prices and rates. Zero leaves a figure to the evidence, or to its default.
type Costs = rent.Stated

// Prices are in dollars per terabyte scanned and rewritten.
type Prices = rent.Prices

// Writes is what arrives in a day.
type Writes = rent.Writes

// EstimateOptions describe a table that need not exist. Rows, UnitRows and Selectivity are required.
type EstimateOptions struct {
	// UnitRows is the size of what a reader skips: a file or a row group.
	Rows, UnitRows float64
	// Selectivity is the share of the rows that a query wants.
	Selectivity float64
	// MaxSelectivity is the share above which ordering is not advised. The default is 5%.
	MaxSelectivity float64
	// Columns counts filter columns of equal weight, and Shares gives each one's part of the filtered
	// bytes instead. The default is one column.
	Columns int
	Shares  []float64
	// Distinct is the number of values in the most filtered column, and TopShare the commonest one's part of the rows.
	Distinct, TopShare float64
	// RowBytes is a row's stored size, 100 by default, and ScannedShare the part that a query reads, all by default.
	RowBytes, ScannedShare float64
	// UnitsPerFile is above one where the unit is a row group.
	UnitsPerFile float64
	// JoinKey names the key of a repeated join with a table of JoinRows, by default as many as Rows.
	// JoinSkew is the commonest key's part of the rows.
	JoinKey            string
	JoinRows, JoinSkew float64
	Costs              Costs
}

// Estimation is the decision that the rules of thumb make from figures alone.
type Estimation = rules.Estimate

const (
	defaultRowBytes = 100
	// The limits are far above any table, and keep every product of figures finite.
	maxEstimateColumns = 10_000
	maxEstimateFigure  = 1e24
)

// Estimate decides on a layout from figures alone.
func Estimate(o EstimateOptions) (Estimation, error) {
	if err := cmp.Or(o.Costs.Check(), o.check(), o.checkColumns()); err != nil {
		return Estimation{}, optionsError{err}
	}
	rowBytes, scanned := cmp.Or(o.RowBytes, defaultRowBytes), cmp.Or(o.ScannedShare, 1)
	f := rules.Figures{Rows: o.Rows, UnitRows: o.UnitRows, Selectivity: o.Selectivity, MaxSelectivity: o.MaxSelectivity, Columns: o.columns()}
	f.Sizes = rules.Sizes{Bytes: o.Rows * rowBytes, Files: max(1, f.Units()/max(1, o.UnitsPerFile)), OneLevel: o.UnitsPerFile <= 1}
	if o.JoinKey != "" {
		other := cmp.Or(o.JoinRows, o.Rows) * rowBytes
		f.Join = &rules.Join{
			Key: o.JoinKey, Other: "the other table", Bytes: f.Sizes.Bytes, OtherBytes: other,
			ShuffledBytes: (f.Sizes.Bytes + other) * scanned, HotShare: o.JoinSkew,
		}
	}
	return rules.EstimateOf(f, scanned, o.Costs), nil
}

func (o EstimateOptions) check() error {
	if o.Rows < 1 || o.UnitRows < 1 || o.Selectivity <= 0 {
		return wrongOptions("give --rows and --unit-rows of 1 or more, and a --selectivity above zero")
	}
	for _, figure := range []float64{o.Rows, o.UnitRows, o.Distinct, o.RowBytes, o.UnitsPerFile, o.JoinRows} {
		if !(figure >= 0 && figure <= maxEstimateFigure) {
			return wrongOptions("%g is no count or size: expected 0 to %g", figure, maxEstimateFigure)
		}
	}
	for _, share := range append([]float64{o.Selectivity, o.MaxSelectivity, o.TopShare, o.ScannedShare, o.JoinSkew}, o.Shares...) {
		if !(share >= 0 && share <= 1) {
			return wrongOptions("%g is no share: write one part in a hundred as 0.01 or 1%%", share)
		}
	}
	if o.JoinKey == "" && o.JoinRows+o.JoinSkew > 0 {
		return wrongOptions("name the join's key with --join-key")
	}
	if o.Costs.Writes.Bytes() > 0 && o.Costs.QueriesPerDay == 0 {
		return wrongOptions("a write rate is set against a query rate: give --queries-per-day too")
	}
	return nil
}

func (o EstimateOptions) checkColumns() error {
	var percent float64
	for _, share := range o.Shares {
		percent += 100 * share
	}
	switch percent = math.Round(percent); {
	case o.Columns < 0 || o.Columns > maxEstimateColumns:
		return wrongOptions("--columns must be from 1 to %d", maxEstimateColumns)
	case o.Shares == nil:
		return nil
	case o.Columns != 0 && o.Columns != len(o.Shares):
		return wrongOptions("--columns says %d but --shares lists %d", o.Columns, len(o.Shares))
	case percent < 100*rules.MostShare || percent > 101:
		return wrongOptions("--shares add up to %g%%: list the columns that carry %g%% to 100%% of the filtered bytes", percent, 100*rules.MostShare)
	}
	return nil
}

// columns are named by their rank.
func (o EstimateOptions) columns() []rules.Column {
	shares := slices.Sorted(slices.Values(o.Shares))
	if count := max(1, o.Columns); shares == nil {
		shares = slices.Repeat([]float64{1 / float64(count)}, count)
	}
	slices.Reverse(shares)
	columns := make([]rules.Column, len(shares))
	for i, share := range shares {
		columns[i] = rules.Column{Name: fmt.Sprintf("column %d", i+1), Share: share}
	}
	columns[0].Distinct, columns[0].TopShare = o.Distinct, o.TopShare
	return columns
}
