package report

import (
	"fmt"
	"strings"

	"floorplan/internal/measure"
	"floorplan/internal/phrase"
	"floorplan/internal/report/page"
)

const depthNote = "Overlap depth is how many row groups a search for one value may have to read: 1 is a perfect order."

var (
	spreadHeader = []string{"", ">count", ">smallest", ">median", ">largest"}
	columnHeader = []string{"column", "type", ">size", ">overlap depth", ""}
)

// Inspected words a table's layout today.
func Inspected(t *Text, in measure.Inspected) {
	t.Verdict("%s", inspectedVerdict(in))
	if in.Layout != nil {
		t.Line("%s", keptLayout(in))
	}
	t.Gap()
	t.Table(spreadHeader, spreadRows(in))
	t.Gap()
	t.Table(columnHeader, columnRows(in))
	t.Note("  %s", depthNote)
	if in.Ledger != nil {
		ledgerText(t, *in.Ledger)
	}
}

// InspectedPage is the HTML report of a table's layout today.
func InspectedPage(in measure.Inspected) page.Page {
	chapter := page.Chapter{Name: in.Table, Verdict: inspectedVerdict(in)}
	if in.Ledger != nil {
		chapter.Summary, chapter.Sections = keptLayout(in), []page.Section{LedgerSection(*in.Ledger)}
	}
	chapter.Sections = append(chapter.Sections,
		page.Section{Title: "Sizes", Grid: gridOf(spreadHeader, spreadRows(in))},
		page.Section{Title: "Columns", Intro: depthNote, Grid: gridOf(columnHeader, columnRows(in))})
	return page.Page{Title: "Layout of " + in.Table, Basis: "Measured from the files' statistics.", Chapters: []page.Chapter{chapter}}
}

func inspectedVerdict(in measure.Inspected) string {
	return fmt.Sprintf("%s (%s): %s, %s.", in.Table, in.Format, phrase.Plural(in.Rows, "row"), phrase.Bytes(in.Bytes))
}

func keptLayout(in measure.Inspected) string {
	return fmt.Sprintf("Its layout is %s, in which floorplan wrote %s of its %s.", in.Layout, phrase.Count(in.Files-in.ForeignFiles), phrase.Plural(in.Files, "file"))
}

func spreadRows(in measure.Inspected) [][]string {
	row := func(name string, count int, s measure.Spread, word func(int64) string) []string {
		return []string{name, phrase.Count(count), word(s.Min), word(s.Median), word(s.Max)}
	}
	rows := [][]string{
		row("files", in.Files, in.FileBytes, phrase.Bytes),
		row("row groups", in.Groups, in.GroupRows, func(rows int64) string { return phrase.Plural(rows, "row") }),
	}
	if in.Partitions > 0 {
		rows = append(rows, row("partitions", in.Partitions, in.PartitionBytes, phrase.Bytes))
	}
	return rows
}

func columnRows(in measure.Inspected) (rows [][]string) {
	for _, c := range in.Columns {
		depth, note := phrase.Count(c.Depth), ""
		switch {
		case c.Partition:
			note = "partition"
		case c.Unbounded > 0:
			note = "no statistics in " + phrase.Plural(c.Unbounded, "row group")
		case c.Depth == 0:
			depth = "-"
		}
		rows = append(rows, []string{c.Name, c.Type, phrase.Bytes(c.Bytes), depth, note})
	}
	return rows
}

// gridOf makes a page's table from what Text.Table takes.
func gridOf(header []string, rows [][]string) *page.Grid {
	var grid page.Grid
	for _, title := range header {
		title, figure := strings.CutPrefix(title, ">")
		grid.Columns = append(grid.Columns, page.Column{Title: title, Figure: figure})
	}
	for _, cells := range rows {
		grid.Rows = append(grid.Rows, page.Row{Cells: cells})
	}
	return &grid
}
