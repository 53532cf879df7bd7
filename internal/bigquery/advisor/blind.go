package advisor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/findings"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/sql/tree"
	"floorplan/internal/workload"
)

// hindrance is a condition that keeps a column from pruning, and what all its runs have lost. billed is in dollars.
type hindrance struct {
	workload.Blind
	waste
	queries, billed float64
}

// blindFilters reports each condition that hides a column which does prune, or should.
func (a *audit) blindFilters() {
	var all []*hindrance
	byText := map[string]*hindrance{}
	for _, r := range a.reads {
		for _, blind := range append(a.eitherOr(r), r.Blind...) {
			d, matters := a.designServing(blind.Column)
			if !matters || r.sought[blind.Column] != "" && blind.Better == "" {
				continue
			}
			h := byText[blind.Text]
			if h == nil {
				h = &hindrance{Blind: blind}
				byText[blind.Text], all = h, append(all, h)
			}
			lost := a.lostTo(blind, r, d)
			h.queries, h.billed = h.queries+r.Weight, h.billed+r.Weight*r.dollars
			h.bytes, h.dollars = h.bytes+r.Weight*lost, h.dollars+r.Weight*r.dollars*lost/cmp.Or(r.billed, 1)
		}
	}
	for _, h := range all {
		name := a.Schema[h.Column].Name()
		message := fmt.Sprintf("%s hides %s from pruning in %s.", h.Text, name, phrase.Plural(h.queries, "query"))
		if h.bytes <= 0 { // the log does not show what a filter that prunes would ask for
			message += fmt.Sprintf(" They are billed about %s a month.", phrase.Money(a.monthly(h.billed)))
		}
		a.report(findings.FilterCannotPrune, h.waste, message, a.cureOf(h.Blind))
	}
}

const orAnotherColumn = " … OR a test of another column"

// eitherOr finds the partition column in one branch of an OR, which BigQuery cannot prune by.
func (a *audit) eitherOr(r read) []workload.Blind {
	leaf := a.leaf(a.advised.Partition.Column)
	if r.prunesOn(leaf) || !slices.Contains(r.Filter.Columns(), leaf) {
		return nil
	}
	return []workload.Blind{{Column: leaf, Text: a.Schema[leaf].Name() + orAnotherColumn}}
}

// prunesOn reports whether a scan has a condition on a leaf that holds whatever its others do.
func (r read) prunesOn(leaf int) bool {
	_, wanted := r.wants[leaf]
	return wanted || slices.ContainsFunc(r.Unread, func(u workload.Unread) bool { return u.Column == leaf }) ||
		!r.Filter.Only(func(other int) bool { return other == leaf }).Always()
}

// lostTo is the bytes that one run would be spared under a design, if a condition were rewritten.
func (a *audit) lostTo(blind workload.Blind, r read, d catalog.Design) float64 {
	rewritten := r
	rewritten.wants = a.blindWants(r.Ran, blind)
	maps.Copy(rewritten.wants, r.wants)
	today := a.modelled(r, a.Today)
	return a.rescaled(r, today, a.modelled(r, d)) - a.rescaled(r, today, a.modelled(rewritten, d))
}

func (a *audit) cureOf(blind workload.Blind) string {
	name := a.Schema[blind.Column].Name()
	cure := fmt.Sprintf("Compare %s itself with constants", name)
	switch {
	case blind.Better != "":
		cure = "Write " + blind.Better + " instead"
	case strings.HasSuffix(blind.Text, orAnotherColumn):
		cure = fmt.Sprintf("Give every branch a range of %s", name)
	case strings.Contains(blind.Text, tree.Scalar+"("):
		cure = fmt.Sprintf("DECLARE a variable for the subquery's value, and compare %s with that", name)
	}
	if d, _ := a.designServing(blind.Column); !d.Equal(a.advised) && !d.Equal(a.Today) {
		cure += ", then partition by " + name
	}
	return cure + "."
}

// designServing is the advised design if it prunes on a leaf, or else one that would, for a time
// column of a large table that is not partitioned.
func (a *audit) designServing(leaf int) (catalog.Design, bool) {
	column, d := a.Column(a.Schema[leaf].Name()), a.advised
	switch {
	case column.Name == "":
		return d, false
	case column.Name == d.Partition.Column || column.Pseudo() || slices.Contains(d.Cluster, column.Name):
		return d, true
	case column.Name == a.Today.Partition.Column || slices.Contains(a.Today.Cluster, column.Name):
		return a.Today, true
	}
	d.Partition = catalog.Partitioning{Column: column.Name, Grain: layout.Day}
	return d, column.Grains() != nil && a.bytes >= largeBytes && !a.advised.Partition.Exists()
}
