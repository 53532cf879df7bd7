package report

import (
	"maps"
	"slices"
	"time"

	"floorplan/internal/phrase"
	"floorplan/internal/workload"
)

// What a terminal shows of a workload. The JSON has it all.
const (
	workloadTables = 20
	workloadRows   = 10
	workloadWidth  = 100
)

// Workload writes what a log does to each table.
func Workload(t *Text, s workload.Summary) {
	t.Verdict("%s", s.Queries)
	if !s.First.IsZero() {
		t.Line("They ran from %s to %s, UTC.", s.First.Format(time.DateOnly), s.Last.Format(time.DateOnly))
	}
	if s.Undecided > 0 {
		t.Note("In %s a column could belong to several tables. Only advise, which has the schema, counts it.", phrase.Plural(s.Undecided, "statement"))
	}
	for _, table := range s.Tables[:min(len(s.Tables), workloadTables)] {
		tableWorkload(t, table)
	}
	if more := len(s.Tables) - workloadTables; more > 0 {
		t.Gap()
		t.Note("--json lists the other %s.", phrase.Plural(more, "table"))
	}
	if len(s.Queries.Reasons) > 0 {
		t.Heading("Not understood")
	}
	for _, r := range s.Queries.Reasons {
		t.Line("  %s: %s", phrase.Plural(r.Queries, "query"), r.Reason)
		if r.Example != "" {
			t.Note("    %s", Clip(r.Example, workloadWidth))
		}
	}
}

func tableWorkload(t *Text, table *workload.TableSummary) {
	t.Heading("%s: read by %s, %s with no filter", table.Name, phrase.Plural(table.Queries, "query"), phrase.Count(table.Unfiltered))
	var rows [][]string
	row := func(use, column string, queries int64, how string) {
		rows = append(rows, []string{use, column, phrase.Percent(float64(queries) / float64(table.Queries)), Clip(how, workloadWidth)})
	}
	for _, f := range table.Filters[:min(len(table.Filters), workloadRows)] {
		var tests []string
		for _, test := range f.Tests {
			tests = append(tests, string(test))
		}
		row("filter", f.Column, f.Queries, phrase.List(tests))
	}
	for _, j := range table.Joins[:min(len(table.Joins), workloadRows)] {
		row("join", j.Column, j.Queries, j.Table+"."+j.Key)
	}
	for _, h := range table.Hidden[:min(len(table.Hidden), workloadRows)] {
		use, how := "cannot prune", h.Condition
		if h.NotRead {
			use = "not read"
		}
		if h.Better != "" {
			how += "; write " + h.Better
		}
		row(use, h.Column, h.Queries, how)
	}
	if rows != nil {
		t.Table([]string{"use", "column", ">queries", "how"}, rows)
	}
	var writes []string
	for _, kind := range slices.Sorted(maps.Keys(table.Writes)) {
		writes = append(writes, phrase.Plural(table.Writes[kind], string(kind)))
	}
	if writes != nil {
		t.Line("  Written by %s.", phrase.List(writes))
	}
}
