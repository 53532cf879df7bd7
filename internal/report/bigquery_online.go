package report

import (
	"fmt"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/client"
	"floorplan/internal/bigquery/compare"
	"floorplan/internal/bigquery/export"
	"floorplan/internal/phrase"
)

func billedAt[N phrase.Number](bytes N) string {
	return fmt.Sprintf("%s (%s)", phrase.Bytes(bytes), phrase.Money(advisor.Prices{}.OrDefault().Scan(float64(bytes))))
}

// BigQueryQuote shows the queries that are about to be billed.
func BigQueryQuote(t *Text, quote client.Quote) {
	rows := make([][]string, len(quote))
	for i, e := range quote {
		rows[i] = []string{e.Purpose, phrase.Bytes(e.Bytes), phrase.Bytes(e.CapBytes)}
	}
	t.Table([]string{"query", ">dry run", ">capped at"}, rows)
	bytes, capBytes := quote.Totals()
	t.Line("About %s, and at most %s, at the US on-demand price.", billedAt(bytes), billedAt(capBytes))
}

// BigQueryExport lists what an export wrote.
func BigQueryExport(t *Text, r *export.Result) {
	t.Verdict("Exported %s, for %s billed.", phrase.Plural(len(r.Files), "file"), billedAt(r.BilledBytes))
	rows := make([][]string, len(r.Files))
	for i, file := range r.Files {
		rows[i] = []string{file.Path, phrase.Plural(file.Rows, "row")}
	}
	t.Table([]string{"", ">"}, rows)
	t.Note("The jobs hold your queries' constants. Next: floorplan bigquery advise %s", r.Dir)
}

// BigQueryScript prints an export for someone else to run.
func BigQueryScript(t *Text, script export.Script) { indented(t, "", script.Shell) }

// BigQueryComparison words what each layout was billed.
func BigQueryComparison(t *Text, r compare.Result) {
	today, candidate := r.Total.Today, r.Total.Candidate
	t.Verdict("%s as %s: bytes billed %s, slot time %s (measured).", r.Table, r.Layout,
		phrase.Change(float64(today.BilledBytes), float64(candidate.BilledBytes)), phrase.Change(float64(today.SlotMillis), float64(candidate.SlotMillis)))
	header := []string{"query", ">today", ">candidate"}
	if r.Total.Flat != nil {
		header = append(header, ">flat")
	}
	r.Total.Shape = "all"
	var rows [][]string
	for _, costs := range append(r.Queries, r.Total) {
		row := []string{Clip(costs.Shape, paragraphWidth/2)}
		for _, cost := range []*client.Cost{&costs.Today, &costs.Candidate, costs.Flat}[:len(header)-1] {
			row = append(row, fmt.Sprintf("%s, %s slot-s", phrase.Bytes(cost.BilledBytes), phrase.Count(float64(cost.SlotMillis)/1000)))
		}
		rows = append(rows, row)
	}
	t.Gap()
	t.Table(header, rows)
	t.Gap()
	t.Note("One run of each, with the cache off. Layout today: %s. The comparison was billed %s.", r.TodayLayout, billedAt(r.BilledBytes))
	if r.Scratch != "" {
		t.Note("The copies are in %s, and expire in a day.", r.Scratch)
	}
}
