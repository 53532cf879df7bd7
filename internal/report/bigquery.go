package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/phrase"
)

const (
	// A terminal gets the tables that matter most. --table, --html and --json have the others.
	rankedTables, detailedTables = 25, 5
	listedShapes                 = 5
)

// needAttention lists the tables that have advice or a finding. A table alone is always shown.
func needAttention(r *advisor.Report) []advisor.Advice {
	return slices.DeleteFunc(slices.Clone(r.Tables), func(a advisor.Advice) bool {
		return len(r.Tables) > 1 && len(a.Steps) == 0 && len(a.Findings) == 0
	})
}

func projectVerdict(r *advisor.Report) (verdict string, changes int) {
	basis := "predicted"
	for _, a := range r.Tables {
		if a.Change == advisor.Unchanged && len(a.Indexes) == 0 {
			continue
		}
		if changes++; a.SizeGuessed {
			basis = "a guess, since the exports lack table_storage and the jobs' bytes"
		}
	}
	if changes == 0 {
		return fmt.Sprintf("No new layout or index would pay, for %s.", phrase.Plural(len(r.Tables), "table")), 0
	}
	return fmt.Sprintf("Changing %d of %s would save about %s a month (%s).",
		changes, phrase.Plural(len(r.Tables), "table"), phrase.Money(r.SavedDollarsPerMonth), basis), changes
}

func projectBasis(r *advisor.Report) string {
	from := ""
	if len(r.Projects) > 0 {
		from = ", run in " + phrase.List(r.Projects)
	}
	onDemand := phrase.Money(r.Prices.PerTiB) + " a TiB"
	slots := phrase.Money(r.Prices.PerSlotHour) + " a slot-hour, if slot time falls as bytes do, which BigQuery does not promise"
	prices := map[advisor.Billing]string{
		advisor.OnDemand: onDemand, advisor.Slots: slots, advisor.AsLogged: onDemand + ", or in a reservation " + slots,
	}[r.Prices.Billing]
	return fmt.Sprintf("Understood %s of %s over %s%s. Priced at %s.",
		phrase.Count(r.Queries.Understood), phrase.Plural(r.Queries.Total, "query"), phrase.Plural(r.Days, "day"), from, prices)
}

func tableAction(a advisor.Advice) string {
	var actions []string
	if a.Change != advisor.Unchanged {
		actions = append(actions, a.Layout)
	}
	if len(a.Indexes) > 0 {
		actions = append(actions, "a search index on "+phrase.List(a.Indexes))
	}
	return cmp.Or(strings.Join(actions, ", and "), "keep today's layout")
}

func tableBasis(a advisor.Advice) string {
	basis := "No sample was given, so the rules and the log's constants decide."
	if a.Basis == advisor.ByReplay {
		basis = "A replay on the sample decides. BigQuery's blocks vary, so the saving is an estimate."
	}
	return phrase.Sentences(append([]string{basis}, a.Assumed...)...)
}

func beforeSource(a advisor.Advice) string {
	if a.BeforeMeasured {
		return "billed"
	}
	return "predicted"
}

func rankingRow(a advisor.Advice) []string {
	return []string{
		a.Name, phrase.Bytes(a.TableBytes), phrase.Money(a.DollarsPerMonth), phrase.Money(a.SavedDollarsPerMonth),
		phrase.Count(len(a.Findings)), tableAction(a),
	}
}

var rankingHeader = []string{"table", ">size", ">a month", ">saved", ">findings", "advice"}

// BigQueryAdvice words the audit of a project.
func BigQueryAdvice(t *Text, r *advisor.Report) {
	verdict, _ := projectVerdict(r)
	t.Verdict("%s", verdict)
	paragraph(t.Note, "", "", projectBasis(r))
	for _, reason := range r.Queries.Reasons {
		t.Note("  Not understood, %s: %s", phrase.Plural(reason.Queries, "query"), Clip(reason.Reason, paragraphWidth))
	}
	for _, finding := range r.Findings {
		paragraph(t.Line, "", "  ", fmt.Sprintf("[%s] %s %s", finding.Code, finding.Message, finding.Cure))
	}
	tables := needAttention(r)
	if len(tables) == 0 {
		return
	}
	var rows [][]string
	for _, a := range tables[:min(len(tables), rankedTables)] {
		rows = append(rows, rankingRow(a))
	}
	t.Gap()
	t.Table(rankingHeader, rows)
	for _, a := range tables[:min(len(tables), detailedTables)] {
		bigQueryTable(t, a)
	}
	t.Gap()
	if len(tables) > detailedTables {
		t.Note("%s more: see one with --table NAME, or all with --html FILE.", phrase.Plural(len(tables)-detailedTables, "table"))
	}
	t.Note("Nothing was changed. --out DIR saves the scripts, and `floorplan bigquery compare` proves a saving.")
}

func bigQueryTable(t *Text, a advisor.Advice) {
	t.Heading("%s: %s", a.Name, tableAction(a))
	if a.Queries > 0 {
		t.Line("  Layout today: %s.", a.LayoutToday)
		t.Line("  Per query: %s (%s), then %s (predicted), over %s.",
			phrase.Bytes(a.BytesPerQueryBefore), beforeSource(a), phrase.Bytes(a.BytesPerQueryAfter), phrase.Plural(a.Queries, "query"))
	}
	for _, step := range a.Reasons {
		paragraph(t.Line, "  ", "    ", phrase.Sentences(step.Question, step.Answer, step.Detail))
	}
	paragraph(t.Note, "  ", "  ", tableBasis(a))
	for i, finding := range a.Findings {
		if i == 0 {
			t.Heading("  Audit")
		}
		paragraph(t.Line, "  - ", "    ", fmt.Sprintf("%s %s [%s]", finding.Message, finding.Cure, finding.Code))
	}
	for i, step := range a.Steps {
		if i == 0 {
			t.Heading("  Steps")
		}
		paragraph(t.Line, fmt.Sprintf("  %d. ", i+1), "     ", fmt.Sprintf("%s (%s)", step.Purpose, step.File))
		for _, rejected := range step.Rejects[:min(len(step.Rejects), listedShapes)] {
			t.Note("       %s× %s", phrase.Count(rejected.Queries), Clip(rejected.Shape, paragraphWidth))
		}
		if step.File != advisor.MigrateFile && step.File != advisor.ResortFile {
			indented(t, "       ", step.Text)
		}
	}
	if a.DDL != "" {
		t.Heading("  As a new table")
		indented(t, "    ", a.DDL)
	}
	if a.Settings != nil {
		paragraph(t.Note, "  ", "  ", "--out also writes it for dbt, Dataform and Terraform. Read the warnings there first: those tools may drop the table.")
	}
}

func indented(t *Text, prefix, code string) {
	for line := range strings.SplitSeq(strings.TrimSpace(code), "\n") {
		t.Line("%s%s", prefix, line)
	}
}
