package report

import (
	"time"

	"floorplan/internal/maintain"
	"floorplan/internal/phrase"
	"floorplan/internal/record"
	"floorplan/internal/report/page"
)

// shownRows is where a long list is cut short in text. JSON has it whole.
const shownRows = 10

// Maintained words a run of maintain.
func Maintained(t *Text, r maintain.Result) {
	t.Verdict("%s", upkeepVerdict(r))
	if r.Drift != nil && r.Action != record.Switched {
		paragraph(t.Line, "", "", "The queries have changed. A new layout would save "+phrase.Bytes(r.Drift.DailyLoss)+" a day; "+
			phrase.Bytes(r.Drift.Lost)+" has been lost so far, and the switch comes when that reaches its price, "+phrase.Bytes(r.Drift.SwitchCost)+" of scans.")
	}
	if r.Deferred && len(r.Groups) > 0 {
		t.Line("The budget kept some files out. The next run goes on from there.")
	}
	if len(r.Groups) > 0 {
		t.Heading("Bytes per query")
		rows := [][]string{{"before", phrase.Bytes(r.Before), "measured"}, {"after", phrase.Bytes(r.Predicted), "predicted"}}
		if !r.DryRun {
			rows = append(rows, []string{"after", phrase.Bytes(r.Measured), "measured, " + phrase.Change(r.Before, r.Measured)})
		}
		t.Table([]string{"", ">", ""}, rows)
		upkeepGroups(t, r)
	}
	t.Gap()
	if r.RateAssumed {
		t.Note("The log has no times, so %s a day are assumed. --log-days says what it spans.", phrase.Plural(r.QueriesPerDay, "query"))
	}
	t.Note("%s", LedgerVerdict(r.Ledger))
}

func upkeepVerdict(r maintain.Result) string {
	did := "Rewrote "
	if r.DryRun {
		did = "Would rewrite "
	}
	did += phrase.Bytes(r.BytesRewritten) + " of " + r.Table + "'s " + phrase.Bytes(r.TableBytes)
	if r.To != "" {
		did += " to " + r.To
	}
	switch r.Action {
	case record.Restored:
		return did + ", restoring the layout " + r.Layout.String() + "."
	case record.Switched:
		return did + ", in a new layout: " + r.Layout.String() + "."
	case record.Stopped:
		return "Upkeep of " + r.Table + " is stopped: writes now undo an order in about " + phrase.Plural(r.HorizonDays, "day") + ", before it has paid for itself."
	}
	if r.Deferred {
		return "Nothing was rewritten in " + r.Table + ": the files that may pay are larger than the budget. Raise --budget."
	}
	return "Nothing to rewrite in " + r.Table + ": no files would pay back within " + phrase.Plural(r.HorizonDays, "day") + "."
}

func upkeepGroups(t *Text, r maintain.Result) {
	t.Heading("Groups of files, by predicted return over %s", phrase.Plural(r.HorizonDays, "day"))
	var rows [][]string
	for _, g := range r.Groups[:min(len(r.Groups), shownRows)] {
		rows = append(rows, []string{phrase.Count(g.Files), phrase.Count(g.Runs), phrase.Bytes(g.Bytes), phrase.Bytes(g.SavedBytes), phrase.Times(g.Return), g.Partition})
	}
	t.Table([]string{">files", ">runs merged", ">size", ">scans saved", ">return", ""}, rows)
	andMore(t, len(r.Groups))
}

func andMore(t *Text, rows int) {
	if rows > shownRows {
		t.Note("  and %s more", phrase.Count(rows-shownRows))
	}
}

// LedgerVerdict says whether a layout is paying its rent.
func LedgerVerdict(ledger record.Ledger) string {
	last := ledger.Last()
	verdict := "it has yet to pay back"
	switch {
	case last.TotalCost == 0:
		return "The ledger has no rewrite yet."
	case last.Day == 0:
		return "Rewrites so far are priced at " + phrase.Bytes(last.TotalCost) + " of scans. Later runs of maintain count what they save."
	case last.TotalSaved >= last.TotalCost:
		verdict = "it is paying its rent"
	}
	return "In " + phrase.Plural(last.Day, "day") + " the layout has saved " + phrase.Bytes(last.TotalSaved) +
		" of scans, for rewrites priced at " + phrase.Bytes(last.TotalCost) + ": " + verdict + "."
}

var ledgerHeader = []string{"when", "action", ">rewritten", ">per query before", ">predicted", ">measured"}

func ledgerRows(ledger record.Ledger) (rows [][]string) {
	for _, e := range ledger.Entries[max(len(ledger.Entries)-shownRows, 0):] {
		row := []string{e.At.Format(time.DateOnly), string(e.Action), phrase.Bytes(e.BytesRewritten), "-", "-", "-"}
		if e.Before > 0 {
			row[3], row[4], row[5] = phrase.Bytes(e.Before), phrase.Bytes(e.Predicted), phrase.Bytes(e.Measured)
		}
		rows = append(rows, row)
	}
	return rows
}

func ledgerText(t *Text, ledger record.Ledger) {
	t.Heading("Ledger")
	t.Table(ledgerHeader, ledgerRows(ledger))
	if last := ledger.Last(); len(ledger.Entries) > 1 && last.TotalCost > 0 {
		const width = 60
		var cost, saved []rune
		for i, n := 0, min(len(ledger.Entries), width); i < n; i++ {
			e, top := ledger.Entries[(i+1)*len(ledger.Entries)/n-1], max(last.TotalCost, last.TotalSaved)
			cost, saved = append(cost, spark(e.TotalCost/top)), append(saved, spark(e.TotalSaved/top))
		}
		t.Gap()
		t.Table([]string{"", "", ">"}, [][]string{
			{"cost so far", string(cost), phrase.Bytes(last.TotalCost)},
			{"saved so far", string(saved), phrase.Bytes(last.TotalSaved)},
		})
	}
	t.Line("  %s", LedgerVerdict(ledger))
}

// spark is a bar whose height is a share of one.
func spark(share float64) rune {
	bars := []rune("▁▂▃▄▅▆▇█")
	return bars[min(max(int(share*float64(len(bars))), 0), len(bars)-1)]
}

// LedgerSection plots what a layout has cost against what it has saved.
func LedgerSection(ledger record.Ledger) page.Section {
	cost, saved := page.Series{Name: "rewrites, priced as scans", Tone: page.Cost}, page.Series{Name: "scans saved", Tone: page.Gain}
	for _, e := range ledger.Entries {
		cost.Points = append(cost.Points, page.Point{X: e.Day, Y: e.TotalCost})
		saved.Points = append(saved.Points, page.Point{X: e.Day, Y: e.TotalSaved})
	}
	return page.Section{
		Title: "Is the layout paying its rent?", Intro: LedgerVerdict(ledger), Grid: gridOf(ledgerHeader, ledgerRows(ledger)),
		Plots: []page.Plot{{
			Title:   "Cost and saving so far",
			Caption: "Savings are measured on each rewrite's new files, and counted for one horizon only.",
			X:       page.Axis{Label: "days of queries", Format: phrase.Count[float64]},
			Y:       page.Axis{Label: "bytes", Format: phrase.Bytes[float64]},
			Series:  []page.Series{cost, saved},
		}},
	}
}

// MaintainedPage is the HTML report of a run of maintain.
func MaintainedPage(r maintain.Result) page.Page {
	return page.Page{Title: "Upkeep of " + r.Table, Chapters: []page.Chapter{{
		Name: r.Table, Verdict: upkeepVerdict(r), Act: len(r.Groups) > 0, Sections: []page.Section{LedgerSection(r.Ledger)},
	}}}
}
