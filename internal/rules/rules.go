// Package rules holds the field's rules of thumb for laying out a table. With figures alone they
// make the decision; beside a replay they explain it.
package rules

import (
	"cmp"

	"floorplan/internal/rent"
)

// Strategy is the rules' answer.
type Strategy string

// The strategies.
const (
	Sort   Strategy = "sort"
	Curve  Strategy = "curve"
	Bucket Strategy = "bucket"
	None   Strategy = "none"
)

// Reason is the stable code of why a table is best left alone.
type Reason string

// The reasons. Only a replay can give AlreadyOrdered or NoGain.
const (
	NoFilters      Reason = "no_filters"
	OneUnit        Reason = "one_unit"
	Unselective    Reason = "unselective"
	ManyColumns    Reason = "many_columns"
	RentWins       Reason = "rent_wins"
	AlreadyOrdered Reason = "already_ordered"
	NoGain         Reason = "no_gain"
)

// DefaultMaxSelectivity is the "few percent" of the rows above which ordering has little to give.
const DefaultMaxSelectivity = 0.05

// Figures describe a table and what is asked of it.
type Figures struct {
	Rows float64 `json:"rows"`
	// UnitRows is the size of what a reader skips.
	UnitRows float64 `json:"unit_rows"`
	// Selectivity is the share of rows that a query wants, queries weighed by the bytes they scan.
	Selectivity float64 `json:"selectivity"`
	// MaxSelectivity, when not zero, replaces DefaultMaxSelectivity.
	MaxSelectivity float64 `json:"-"`
	// Columns are those filtered on, by falling share.
	Columns []Column `json:"columns"`
	Sizes   Sizes    `json:"sizes"`
	// Join, if not nil, is the join that is repeated most.
	Join *Join `json:"-"`
	// Rent is nil when there is no saving to set it against.
	Rent *rent.Account `json:"-"`
}

// Units is how many units the table has.
func (f Figures) Units() float64 { return max(1, f.Rows/f.UnitRows) }

// Step is one question of the decision, answered with the table's figures.
type Step struct {
	// Rule is a stable code.
	Rule     string `json:"rule"`
	Question string `json:"question"`
	// Answer fits on a line, and Detail gives the grounds.
	Answer string `json:"answer"`
	Detail string `json:"detail,omitempty"`
}

// Decision is what the rules say, and how they came to it.
type Decision struct {
	Strategy Strategy `json:"strategy"`
	// Reason is set when Strategy is None.
	Reason Reason `json:"reason,omitempty"`
	// Keys are the columns to order or bucket by.
	Keys []string `json:"keys,omitempty"`
	// Payoff is the most that any order gains over a random one.
	Payoff float64 `json:"payoff"`
	// FloorUnits is the least that a query on one column touches when several share the order.
	FloorUnits float64    `json:"floor_units,omitempty"`
	Bucketing  *Bucketing `json:"bucketing,omitempty"`
	Steps      []Step     `json:"steps"`
}

// Decide walks the rules in order. It answers every question, even after one has settled the matter.
func Decide(f Figures) Decision {
	d := Decision{Payoff: Payoff(f.Rows, f.UnitRows, f.Selectivity)}
	nothingToSkip := d.askSkipping(f)
	d.askOrder(f)
	d.Reason = cmp.Or(nothingToSkip, d.Reason)
	d.askJoin(f)
	d.Steps = append(d.Steps, f.Sizes.step(f))
	if f.Rent != nil {
		d.Steps = append(d.Steps, RentStep(*f.Rent))
		if f.Rent.RentWins() {
			d.Reason = cmp.Or(d.Reason, RentWins)
		}
	}
	switch {
	case d.Bucketing != nil && d.Bucketing.Refusal == "":
		// A join gains whatever the filters want, and writers keep buckets at no rent.
		d.Strategy, d.Reason, d.Keys = Bucket, "", []string{f.Join.Key}
	case d.Reason != "":
		d.Strategy, d.Keys = None, nil
	}
	return d
}

// Explain says in a sentence why the table is best left alone.
func (r Reason) Explain() string {
	return map[Reason]string{
		NoFilters:      "No query has a filter that statistics can serve.",
		OneUnit:        "The table is a single unit, so no order lets a reader skip any of it.",
		Unselective:    "The queries that scan the most want too many of the rows for any order to help much.",
		ManyColumns:    "The filters are spread over too many columns for one order to serve them.",
		RentWins:       "Keeping an order under these writes would cost more than it saves.",
		AlreadyOrdered: "The table's order already serves these queries about as well as any other.",
		NoGain:         "No order that was tried reads enough less than today's to be worth a rewrite.",
	}[r]
}
