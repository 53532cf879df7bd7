package advisor_test

import (
	"fmt"
	"strings"
	"testing"

	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/bigquery/synthetic"
	"floorplan/internal/findings"
)

func TestAHundredJobsAreTakenForACutExport(t *testing.T) {
	cut := with(table("", aDay), func(t *synthetic.Table) { t.Queries[0].Count = 100 })
	r := report(t, read(t, cut), advisor.Options{})
	if r.Count([]findings.Code{advisor.ExportTruncated}) != 1 || !strings.Contains(r.Findings[0].Message, "jobs.jsonl") {
		t.Errorf("got %v", r.Findings)
	}
}

func TestDailyTablesAreReportedOnce(t *testing.T) {
	tables := []synthetic.Table{table("", aDay)}
	for day := 1; day <= 12; day++ {
		tables = append(tables, with(table(""), func(t *synthetic.Table) { t.Name = fmt.Sprintf("hits_202609%02d", day) }))
	}
	r := report(t, read(t, tables...), advisor.Options{})
	if len(r.Tables) != 1 || len(r.Findings) != 1 || !strings.HasPrefix(r.Findings[0].Message, "acme.analytics.hits_* is 12 tables") {
		t.Errorf("got %d tables and %v", len(r.Tables), r.Findings)
	}
}

func TestAJobThatReadNothingCostsNothing(t *testing.T) {
	probed := table("", aDay)
	probed.Queries = append(probed.Queries, synthetic.Query{SQL: "SELECT * FROM $table LIMIT 0", Count: 900})
	if a := advise(t, probed); a.Layout != "partition(day(ts))" || a.BytesPerQueryBefore != 2*tb/4 {
		t.Errorf("got %s, from %g a query", a.Layout, a.BytesPerQueryBefore)
	}
}

func TestJobsOfWhichNoneIsUnderstoodAreAnError(t *testing.T) {
	dir := t.TempDir()
	if err := synthetic.Write(dir, table("", "no_such_column = 1")); err != nil {
		t.Fatal(err)
	}
	if _, err := advisor.Read(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "no_such_column") {
		t.Errorf("got %v", err)
	}
}
